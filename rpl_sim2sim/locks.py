"""Locks between processes."""

from __future__ import annotations

import fcntl
import os
from contextlib import ExitStack
from pathlib import Path

from rpl_sim2sim.errors import InputError


def lock_folder(folder: Path, refusal: str) -> ExitStack:
    """Lock `folder` until the result is closed or this process ends, or raise InputError(refusal) if it is taken.

    Unlike a file, a folder can be locked by any user.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(refusal) from None
        return stack.pop_all()
