"""What every student offers to distillation, evaluation and export."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import nn

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_training.networks.layers import HalvingConvolution, rounded

LOWER_ACTION_GAIN = 3.0
"""Leg actions are this large, and the head learns faster with outputs near 1."""


class Frames(NamedTuple):
    """Consecutive depth frames. Every tensor begins with the axes [frame, robot]."""

    depth: torch.Tensor
    """Then [camera, channel, row, column]."""
    age_s: torch.Tensor
    """Then [camera]."""
    proprioception: torch.Tensor
    """As it was when the frame was taken."""
    starts: torch.Tensor
    """Whether the frame is its episode's first."""


class Student(nn.Module):
    """Both actors of a policy. `perceive` runs once for each depth frame, and `act` at every control step.

    `forward` does both, with the inputs and outputs that the description names.
    """

    description: PolicyDescription
    percept_size: int

    def perceive(self, frames: Frames, percept: torch.Tensor) -> torch.Tensor:
        """What the student makes of each frame, as [frame, robot, value], given its percept before the first."""
        raise NotImplementedError

    def act(
        self, proprioception: torch.Tensor, percept: torch.Tensor, frame_step: torch.Tensor, velocity_m_s: torch.Tensor
    ) -> torch.Tensor:
        """Actions [robot, joint]. `frame_step` [robot, 1] counts the steps since the percept's frame."""
        raise NotImplementedError

    def judge(self, percept: torch.Tensor) -> torch.Tensor:
        """The `obstructions`, as [robot, direction, logit]. Only a student whose description has an envelope does."""
        raise NotImplementedError


class CameraEncoders(nn.ModuleList):
    """A CNN for each camera. Each layer halves the image, and the last has no activation."""

    def __init__(
        self, description: PolicyDescription, channels: tuple[int, ...], activation: type[nn.Module], setting: str
    ) -> None:
        _, cameras, input_channels, rows, columns = description.input_shapes["depth"]
        if min(rows, columns) >> len(channels) == 0:
            raise InputError(f"{setting} has more layers than can halve {rows, columns} pixels")
        super().__init__(_cnn([input_channels, *channels], activation) for _ in range(cameras))
        self.cells = (rows >> len(channels)) * (columns >> len(channels))

    def forward(self, depth: torch.Tensor) -> torch.Tensor:
        """From [batch, camera, channel, row, column] to [batch, channel, camera, cell]."""
        images = (rounded(depth[:, index]).contiguous(memory_format=torch.channels_last) for index in range(len(self)))
        return torch.stack([cnn(image).flatten(2) for cnn, image in zip(self, images)], dim=2)


def _cnn(sizes: list[int], activation: type[nn.Module]) -> nn.Sequential:
    return nn.Sequential(*[m for a, b in zip(sizes, sizes[1:]) for m in (HalvingConvolution(a, b), activation())][:-1])
