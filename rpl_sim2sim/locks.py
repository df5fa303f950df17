"""Locks between processes."""

from __future__ import annotations

import fcntl
from pathlib import Path
from typing import BinaryIO

from rpl_sim2sim.errors import InputError


def hold_lock(path: Path, refusal: str) -> BinaryIO:
    """Held until the returned file is closed, or this process ends in any way."""
    lock = path.open("ab")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise InputError(refusal) from None
    return lock
