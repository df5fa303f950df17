"""The experts' actors and critics: an MLP over observation groups, with a CNN in front of the height map."""

from __future__ import annotations

import math
from typing import Mapping, Sequence

import torch
from torch import nn

from rpl_training.config.terms import HEIGHT_MAP_GROUP
from rpl_training.networks.layers import Mlp, rounded

ENCODER_CHANNELS = (8, 16)


class SmallMapConvolution(nn.Module):
    """A convolution of kernel 4 and stride 2 on flattened maps [batch, channel * row * column].

    On maps this small, GPUs convolve slowly but multiply matrices fast. So the convolution is applied to the unit
    vectors, which gives its matrix, and the batch is multiplied by that.
    """

    unit_vectors: torch.Tensor
    _frozen_matrix: torch.Tensor | None = None

    def __init__(self, input_shape: tuple[int, int, int], channels: int) -> None:
        super().__init__()
        self.output_shape = (channels, input_shape[1] // 2, input_shape[2] // 2)
        self.weight = nn.Parameter(nn.init.orthogonal_(torch.empty(channels, input_shape[0], 4, 4)))
        self.bias = nn.Parameter(torch.zeros(channels, 1, 1))
        self.register_buffer("unit_vectors", torch.eye(math.prod(input_shape)).view(-1, *input_shape), persistent=False)

    def freeze(self) -> None:
        """Work the matrix out once, for weights that will neither change nor move to another device."""
        self._frozen_matrix = self._matrix().detach()

    def _matrix(self) -> torch.Tensor:
        return nn.functional.conv2d(rounded(self.unit_vectors), rounded(self.weight), stride=2, padding=1).flatten(1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        matrix = self._matrix() if self._frozen_matrix is None else self._frozen_matrix
        return nn.functional.linear(rounded(maps), matrix.T, rounded(self.bias).expand(self.output_shape).flatten())


class ExpertNetwork(nn.Module):
    """An actor or a critic. It reads the groups named in `group_sizes`, in that order."""

    def __init__(
        self,
        group_sizes: Mapping[str, int],
        scan_shape: tuple[int, int],
        hidden_sizes: Sequence[int],
        output_size: int,
        output_gain: float = 1.0,
    ) -> None:
        super().__init__()
        self.group_sizes = dict(group_sizes)
        self.hidden_sizes = tuple(hidden_sizes)
        sizes = dict(group_sizes)
        if HEIGHT_MAP_GROUP in sizes:
            first = SmallMapConvolution((1, *scan_shape), ENCODER_CHANNELS[0])
            second = SmallMapConvolution(first.output_shape, ENCODER_CHANNELS[1])
            self.encoder = nn.Sequential(first, nn.ELU(), second, nn.ELU())
            sizes[HEIGHT_MAP_GROUP] = math.prod(second.output_shape)
        self.mlp = Mlp(sum(sizes.values()), hidden_sizes, output_size, output_gain)

    def forward(self, observations: Mapping[str, torch.Tensor]) -> torch.Tensor:
        return self.mlp(
            *(self.encoder(observations[g]) if g == HEIGHT_MAP_GROUP else observations[g] for g in self.group_sizes)
        )
