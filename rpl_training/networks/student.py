"""The depth student: a CNN per camera, the velocity gate, a Transformer and an MLP; an MLP for the arms."""

from __future__ import annotations

import torch
from torch import nn

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_training.config.learners import StudentShape
from rpl_training.networks.gate import VelocityGate
from rpl_training.networks.layers import HalvingConvolution, LayerNorm, Linear, Mlp, rounded

LOWER_ACTION_GAIN = 3.0
"""Leg actions are this large, and the head learns faster with outputs near 1."""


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


class Student(nn.Module):
    """Both actors of a policy, from proprioception, depth and the commanded velocity to the actions."""

    def __init__(self, description: PolicyDescription, shape: StudentShape) -> None:
        super().__init__()
        self.description = description
        self._shape = shape
        self._frames = description.history_frames
        depth = description.depth
        cameras = description.cameras
        if min(depth.input_size) >> len(shape.channels) == 0:
            raise InputError(f"student.network.channels has more layers than can halve {depth.input_size} pixels")
        self.gate = VelocityGate(cameras, shape)
        self.tokenisers = nn.ModuleList(_tokeniser(depth.history_frames, shape.channels) for _ in cameras)
        cells = self.tokenisers[0](torch.zeros(1, depth.history_frames, *depth.input_size))[0, 0].numel()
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
        return self.act(proprioception, self.see(depth), velocity_command)

    def see(self, depth: torch.Tensor) -> torch.Tensor:
        """Features [batch, channel, camera, cell]. They hold until the next depth frame."""
        images = (
            rounded(depth[:, index]).contiguous(memory_format=torch.channels_last) for index in range(depth.shape[1])
        )
        return torch.stack([cnn(image).flatten(2) for cnn, image in zip(self.tokenisers, images)], dim=2)

    def act(self, proprioception: torch.Tensor, features: torch.Tensor, velocity_command: torch.Tensor) -> torch.Tensor:
        """Actions [batch, joint], given the features that `see` made."""
        # Each CNN channel is a token, holding that channel's cells from all cameras.
        seen = self.embed_depth(rounded(features * self.gate(velocity_command)[:, None, :, None]).flatten(2))
        frames = proprioception.reshape(-1, self._frames, proprioception.shape[1] // self._frames)
        felt = self.embed_state(nn.functional.pad(rounded(frames), (0, self._frame_padding)))
        tokens = nn.functional.pad(torch.cat([seen, felt], dim=1), (0, 0, self._blank_tokens, 0))
        tokens = tokens + self.positions.to(tokens.dtype)
        for block in self.blocks:
            tokens = block(tokens, only_last=block is self.blocks[-1])
        inputs = (proprioception, tokens[:, 0]) if self._shape.head_reads_history else (tokens[:, 0],)
        lower = LOWER_ACTION_GAIN * self.lower(*inputs)
        return torch.cat([lower, self.upper(proprioception)], dim=1)


def _tokeniser(frames: int, channels: tuple[int, ...]) -> nn.Sequential:
    sizes = [frames, *channels]
    return nn.Sequential(*[m for a, b in zip(sizes, sizes[1:]) for m in (HalvingConvolution(a, b), nn.ELU())][:-1])
