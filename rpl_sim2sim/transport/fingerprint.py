"""Tells messages apart, since those of the DDS binding show neither a sequence number nor an age."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np


def fingerprint(*messages: tuple[Any, ...]) -> int:
    """Equal for a message and for what comes out of DDS at the other end."""
    return zlib.crc32(np.hstack([field for message in messages for field in message]).astype(np.float32).tobytes())
