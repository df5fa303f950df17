"""The student with memory: a CNN for each camera and a GRU at every depth frame, and two MLPs at every step."""

from __future__ import annotations

import math
from dataclasses import replace

import torch
from torch import nn

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.obstruction import OUTPUT_SHAPE
from rpl_training.config.learners import RecurrentShape
from rpl_training.networks.layers import Linear, Mlp, rounded
from rpl_training.networks.student import LOWER_ACTION_GAIN, CameraEncoders, Frames, Student

DEPTH_GAIN = 4.0
"""A stair's edge is a tenth of the depth's range, which this brings nearer to the size of the other channel."""
AGE_GAIN_PER_S = 10.0
FREE_LOGIT = -3.0
JUDGEMENT_GAIN = 4.0
"""A new judge finds every way free, and soon gets to sure logits."""


class RecurrentStudent(Student):
    """Its percept, which the exported file calls `memory`, is the GRU's state and then the newest images' features."""

    channel_gains: torch.Tensor
    frame_steps: torch.Tensor

    def __init__(self, description: PolicyDescription, shape: RecurrentShape) -> None:
        super().__init__()
        self._state_size = shape.state_size
        self.percept_size = shape.state_size + shape.seen_size
        self.description = description = replace(description, memory_size=self.percept_size)
        cameras = len(description.cameras)
        history_size = description.input_shapes["proprioception"][1]
        period = description.depth.period_steps
        self.register_buffer("channel_gains", torch.tensor([DEPTH_GAIN, 1.0]).view(-1, 1, 1), persistent=False)
        self.register_buffer("frame_steps", torch.arange(float(period)), persistent=False)

        # ONNX Runtime folds ReLU into a convolution, whereas ELU is a step of its own.
        self.encoders = CameraEncoders(description, shape.channels, nn.ReLU, "student.recurrent.channels")
        self.see = Linear(shape.channels[-1] * cameras * self.encoders.cells, shape.seen_size)
        self._padding = -(history_size + cameras) % 8
        self.feel = Linear(history_size + cameras + self._padding, shape.felt_size)
        self.gates_from_input = Linear(shape.seen_size + shape.felt_size, 3 * shape.state_size)
        self.gates_from_state = Linear(shape.state_size, 3 * shape.state_size)
        arm_joints = len(description.arm_joints)
        lower_joints = len(description.joints) - arm_joints
        self.lower = Mlp(history_size + self.percept_size + period, shape.lower_hidden_sizes, lower_joints, 0.3)
        self.upper = Mlp(history_size, shape.upper_hidden_sizes, arm_joints, 0.3)
        if description.envelope:
            self.obstructions = Mlp(self.percept_size, shape.judge_hidden_sizes, math.prod(OUTPUT_SHAPE), 0.05)

    def forward(
        self,
        proprioception: torch.Tensor,
        depth: torch.Tensor,
        depth_age_s: torch.Tensor,
        frame_step: torch.Tensor,
        memory: torch.Tensor,
    ) -> tuple[torch.Tensor, ...]:
        """The description's outputs. The images count only where `frame_step` is 0."""
        seen, gates = self._encode(depth, depth_age_s, proprioception)
        refreshed = torch.cat([self._remember(gates, memory[:, : self._state_size]), seen.float()], dim=1)
        memory = torch.where(frame_step == 0, refreshed, memory)
        outputs = (self.act(proprioception, memory, frame_step), memory)
        return (*outputs, self.judge(memory)) if self.description.envelope else outputs

    def perceive(self, frames: Frames, percept: torch.Tensor) -> torch.Tensor:
        inputs = (values.flatten(0, 1) for values in (frames.depth, frames.age_s, frames.proprioception))
        seen, gates = (values.unflatten(0, frames.starts.shape) for values in self._encode(*inputs))
        state = percept[:, : self._state_size]
        states = []
        for frame_gates, starts in zip(gates.unbind(0), frames.starts.unbind(0)):
            state = self._remember(frame_gates, torch.where(starts[:, None], 0.0, state))
            states.append(state)
        return torch.cat([torch.stack(states), seen.float()], dim=2)

    def act(
        self,
        proprioception: torch.Tensor,
        percept: torch.Tensor,
        frame_step: torch.Tensor,
        velocity_m_s: torch.Tensor | None = None,
    ) -> torch.Tensor:
        lower = LOWER_ACTION_GAIN * self.lower(proprioception, percept, frame_step == self.frame_steps)
        return torch.cat([lower, self.upper(proprioception)], dim=1)

    def judge(self, percept: torch.Tensor) -> torch.Tensor:
        return FREE_LOGIT + JUDGEMENT_GAIN * self.obstructions(percept).view(-1, *OUTPUT_SHAPE)

    def _encode(
        self, depth: torch.Tensor, age_s: torch.Tensor, proprioception: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The images' features, and the part of the GRU's gates that does not depend on its state."""
        elu = nn.functional.elu
        seen = elu(self.see(elu(self.encoders(depth * self.channel_gains)).flatten(1)))
        sensed = torch.cat([rounded(proprioception), rounded(AGE_GAIN_PER_S * age_s)], dim=1)
        felt = elu(self.feel(nn.functional.pad(sensed, (0, self._padding))))
        return seen, self.gates_from_input(torch.cat([seen, felt], dim=1))

    def _remember(self, gates: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        reset, keep, new = gates.float().chunk(3, dim=1)
        own_reset, own_keep, own_new = self.gates_from_state(rounded(state)).float().chunk(3, dim=1)
        candidate = torch.tanh(new + torch.sigmoid(reset + own_reset) * own_new)
        return candidate + torch.sigmoid(keep + own_keep) * (state - candidate)
