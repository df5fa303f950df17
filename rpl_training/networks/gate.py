"""The velocity gate, which fades out the cameras that look away from where the robot is sent."""

from __future__ import annotations

import math
from typing import Sequence

import torch
from torch import nn

from rpl_sim2sim.policy.depth import Camera
from rpl_training.config.learners import StudentShape

STEEPEST_ONE_SIDED_PITCH_DEG = 75.0
"""Up to this pitch, a camera looks one way. Steeper, it sees more and more of the ground on all sides."""


class VelocityGate(nn.Module):
    """It has no weights."""

    directions: torch.Tensor

    def __init__(self, cameras: Sequence[Camera], shape: StudentShape) -> None:
        super().__init__()
        self._shape = shape
        self._has_choice = len(cameras) > 1
        directions = torch.tensor([camera.ground_direction for camera in cameras])
        if not shape.gate_by_yaw_alone:
            directions *= torch.tensor([_one_sidedness(camera) for camera in cameras])[:, None]
        self.register_buffer("directions", directions, persistent=False)

    def forward(self, velocity_command: torch.Tensor) -> torch.Tensor:
        """From [batch, 2] in m/s to [batch, camera]: near 1 for a camera that looks that way, and 0 if away."""
        shape = self._shape
        towards_m_s = (velocity_command[:, None] * self.directions).sum(dim=2)
        if not shape.gate_by_yaw_alone:
            # If all look away, the best placed one counts as looking across, so that the robot is never blind.
            towards_m_s = towards_m_s - towards_m_s.amax(dim=1, keepdim=True).clamp(max=0)
        gate = torch.sigmoid(shape.gate_gain_s_m * (towards_m_s + shape.gate_offset_m_s))
        # A single camera serves every direction. A constant would drop the command from the ONNX file's inputs.
        return gate * (gate >= shape.gate_cutoff) if self._has_choice else gate.clamp(min=1)


def _one_sidedness(camera: Camera) -> float:
    """1 for a camera that looks along its yaw, 0 straight down, and -1 if it is pitched over to look behind."""
    share = math.cos(math.radians(camera.pitch_down_deg)) / math.cos(math.radians(STEEPEST_ONE_SIDED_PITCH_DEG))
    return max(-1.0, min(share, 1.0))
