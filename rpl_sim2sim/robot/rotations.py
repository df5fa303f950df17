"""Directions from a quaternion's four parts, which may be numbers, arrays or tensors. Training shares these."""

from __future__ import annotations

from typing import Any


def down_in_body(w: Any, x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    """The world's down in the body's frame, as x, y and z."""
    return 2 * (w * y - x * z), -2 * (w * x + y * z), 2 * (x * x + y * y) - 1


def heading_yx(w: Any, x: Any, y: Any, z: Any) -> tuple[Any, Any]:
    """The body's forward axis in the world, in the order that `atan2` takes."""
    return 2 * (w * z + x * y), 1 - 2 * (y * y + z * z)
