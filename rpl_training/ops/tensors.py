"""Small tensor helpers. None copies from the host, so all can be captured in a CUDA graph."""

from __future__ import annotations

from typing import Sequence

import torch

from rpl_sim2sim.robot.rotations import down_in_body, heading_yx


def assign_where(target: torch.Tensor, mask: torch.Tensor, value: torch.Tensor | float) -> None:
    """Overwrite the rows of `target` that belong to the masked robots."""
    target.copy_(torch.where(mask.view(-1, *[1] * (target.dim() - 1)), value, target))


def uniform(bounds: Sequence[float], like: torch.Tensor) -> torch.Tensor:
    """Draws within `bounds`, of the shape and device of `like`."""
    return bounds[0] + (bounds[1] - bounds[0]) * torch.rand(like.shape, device=like.device)


def chance(probability: float | torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """Booleans that are true with `probability`, of the shape and device of `like`."""
    return torch.rand(like.shape, device=like.device) < probability


def rotate(quat_wxyz: torch.Tensor, vector: torch.Tensor) -> torch.Tensor:
    """A vector of a body's frame, in the world's."""
    return _rotate(quat_wxyz[..., :1], quat_wxyz[..., 1:], vector)


def rotate_inverse(quat_wxyz: torch.Tensor, vector: torch.Tensor) -> torch.Tensor:
    """A vector of the world's frame, in a body's."""
    return _rotate(quat_wxyz[..., :1], -quat_wxyz[..., 1:], vector)


def _rotate(real: torch.Tensor, imaginary: torch.Tensor, vector: torch.Tensor) -> torch.Tensor:
    twice_cross = 2 * torch.linalg.cross(imaginary, vector.expand_as(imaginary))
    return vector + real * twice_cross + torch.linalg.cross(imaginary, twice_cross)


def turn_between(before_wxyz: torch.Tensor, after_wxyz: torch.Tensor) -> torch.Tensor:
    """The rotation vector, in the world's frame, of a small turn."""
    (real_0, vector_0), (real_1, vector_1) = (quat.split([1, 3], dim=-1) for quat in (before_wxyz, after_wxyz))
    half = real_0 * vector_1 - real_1 * vector_0 + torch.linalg.cross(vector_0, vector_1)
    return 2 * half * (before_wxyz * after_wxyz).sum(dim=-1, keepdim=True).sign()


def gravity_direction(quat_wxyz: torch.Tensor) -> torch.Tensor:
    """The world's down in a body's frame."""
    return torch.stack(down_in_body(*quat_wxyz.unbind(-1)), dim=-1)


def yaw_of(quat_wxyz: torch.Tensor) -> torch.Tensor:
    """The angle in radians from the world's x axis to a body's heading."""
    return torch.atan2(*heading_yx(*quat_wxyz.unbind(-1)))


def into_heading(vector_w: torch.Tensor, yaw_rad: torch.Tensor) -> torch.Tensor:
    """The forward and leftward parts of a world vector."""
    x, y = vector_w[..., 0], vector_w[..., 1]
    cos, sin = yaw_rad.cos(), yaw_rad.sin()
    return torch.stack([cos * x + sin * y, cos * y - sin * x], dim=-1)
