"""The paper's student: a CNN per camera, the velocity gate, a Transformer and an MLP; an MLP for the arms."""

from __future__ import annotations

import torch
from torch import nn

from rpl_sim2sim.policy.description import PolicyDescription
from rpl_training.config.learners import StudentShape
from rpl_training.networks.gate import VelocityGate
from rpl_training.networks.layers import LayerNorm, Linear, Mlp, rounded
from rpl_training.networks.student import LOWER_ACTION_GAIN, CameraEncoders, Frames, Student


class Block(nn.Module):
    """A pre-norm Transformer layer, written out so that it exports and can skip the tokens that nobody reads."""

    def __init__(self, shape: StudentShape) -> None:
        super().__init__()
        self._heads = shape.heads
        self._head_size = shape.width // shape.heads
        self.attention_norm = LayerNorm(shape.width)
        self.query_key_value = Linear(shape.width, 3 * shape.width)
        self.mix = Linear(shape.width, shape.width)
        self.feed_forward = nn.Sequential(
            LayerNorm(shape.width),
            Linear(shape.width, shape.feed_forward),
            nn.GELU(),
            Linear(shape.feed_forward, shape.width),
        )

    def forward(self, tokens: torch.Tensor, only_last: bool) -> torch.Tensor:
        projected = self.query_key_value(self.attention_norm(tokens))
        by_head = projected.reshape(-1, tokens.shape[1], 3, self._heads, self._head_size)
        query, key, value = by_head.permute(2, 0, 3, 1, 4)
        if only_last:
            tokens, query = tokens[:, -1:], query[:, :, -1:]
            # Batches of one-row matrix products are slow; these sums are the same thing.
            attention = ((query * key).sum(dim=3, keepdim=True) * self._head_size**-0.5).softmax(dim=2)
            attended = (attention * value).sum(dim=2, keepdim=True)
        else:
            attended = (query @ key.transpose(2, 3) * self._head_size**-0.5).softmax(dim=3) @ value
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        return tokens + self.feed_forward(tokens)


class TransformerStudent(Student):
    """It has no memory: its percept is the features of the delayed frames that it is given."""

    def __init__(self, description: PolicyDescription, shape: StudentShape) -> None:
        super().__init__()
        self.description = description
        self._shape = shape
        self._frames = description.history_frames
        cameras = description.cameras
        self.gate = VelocityGate(cameras, shape)
        self.tokenisers = CameraEncoders(description, shape.channels, nn.ELU, "student.network.channels")
        cells = self.tokenisers.cells
        self._feature_shape = (shape.channels[-1], len(cameras), cells)
        self.percept_size = shape.channels[-1] * len(cameras) * cells
        frame_size = sum(term.size for term in description.frame)
        self.embed_depth = Linear(cells * len(cameras), shape.width)
        self._frame_padding = -frame_size % 8
        self.embed_state = Linear(frame_size + self._frame_padding, shape.width)
        # Blank tokens round the sequence up to a length that tensor cores like.
        tokens = shape.channels[-1] + self._frames
        self._blank_tokens = -tokens % 8
        self.positions = nn.Parameter(0.1 * torch.randn(self._blank_tokens + tokens, shape.width))
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        history_size = frame_size * self._frames
        arm_joints = len(description.arm_joints)
        head_size = shape.width + history_size * shape.head_reads_history
        self.lower = Mlp(head_size, shape.hidden_sizes, len(description.joints) - arm_joints, 0.3)
        self.upper = Mlp(history_size, shape.hidden_sizes, arm_joints, 0.3)

    def forward(
        self, proprioception: torch.Tensor, depth: torch.Tensor, velocity_command: torch.Tensor
    ) -> torch.Tensor:
        """[batch, history], [batch, camera, frame, row, column] and [batch, 2] in m/s, to [batch, joint]."""
        return self.act(proprioception, self.tokenisers(depth).flatten(1), None, velocity_command)

    def perceive(self, frames: Frames, percept: torch.Tensor) -> torch.Tensor:
        return self.tokenisers(frames.depth.flatten(0, 1)).reshape(*frames.starts.shape, -1)

    def act(
        self,
        proprioception: torch.Tensor,
        percept: torch.Tensor,
        frame_step: torch.Tensor | None,
        velocity_m_s: torch.Tensor,
    ) -> torch.Tensor:
        features = percept.reshape(-1, *self._feature_shape)
        # Each CNN channel is a token, holding that channel's cells from all cameras.
        seen = self.embed_depth(rounded(features * self.gate(velocity_m_s)[:, None, :, None]).flatten(2))
        frames = proprioception.reshape(-1, self._frames, proprioception.shape[1] // self._frames)
        felt = self.embed_state(nn.functional.pad(rounded(frames), (0, self._frame_padding)))
        tokens = nn.functional.pad(torch.cat([seen, felt], dim=1), (0, 0, self._blank_tokens, 0))
        tokens = tokens + self.positions.to(tokens.dtype)
        for block in self.blocks:
            tokens = block(tokens, only_last=block is self.blocks[-1])
        inputs = (proprioception, tokens[:, 0]) if self._shape.head_reads_history else (tokens[:, 0],)
        lower = LOWER_ACTION_GAIN * self.lower(*inputs)
        return torch.cat([lower, self.upper(proprioception)], dim=1)
