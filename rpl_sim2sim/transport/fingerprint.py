"""Tells messages apart, since those of the DDS binding show neither a sequence number nor an age."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np


def fingerprint(*messages: tuple[Any, ...]) -> int:
    """A checksum that is equal for messages and for what comes out of DDS at the other end, in float32."""
    return zlib.crc32(np.hstack([field for message in messages for field in message]).astype(np.float32).tobytes())
