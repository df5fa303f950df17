"""The experts' actors and critics: an MLP over observation groups, with a CNN in front of the height map."""

from __future__ import annotations

from typing import Mapping, Sequence

import torch
from torch import nn

from rpl_training.env.robots import SCAN_SHAPE
from rpl_training.networks.layers import Mlp, mixed_precision

HEIGHT_MAP_GROUP = "height_map"


class HeightMapEncoder(nn.Module):
    """Convolutions of kernel 4 and stride 2.

    On maps this small, GPUs convolve slowly but multiply matrices fast. So each layer is applied to the unit vectors,
    which gives its matrix, and the batch is multiplied by that.
    """

    def __init__(self, shape: tuple[int, int], channels: Sequence[int] = (8, 16)) -> None:
        super().__init__()
        sizes = [1, *channels]
        self.layers = nn.ModuleList(nn.Conv2d(a, b, 4, stride=2, padding=1) for a, b in zip(sizes, sizes[1:]))
        for index, layer in enumerate(self.layers):
            nn.init.orthogonal_(layer.get_parameter("weight"))
            input_shape = (sizes[index], shape[0] >> index, shape[1] >> index)
            unit_vectors = torch.eye(torch.Size(input_shape).numel()).view(-1, *input_shape)
            layer.register_buffer("unit_vectors", unit_vectors, persistent=False)
        self.output_size = channels[-1] * (shape[0] >> len(channels)) * (shape[1] >> len(channels))

    def forward(self, heights: torch.Tensor) -> torch.Tensor:
        """[batch, rows * columns] to [batch, output_size]"""
        layer: nn.Conv2d
        with mixed_precision(heights):
            for layer in self.layers:  # type: ignore[assignment]
                responses = nn.functional.conv2d(layer.unit_vectors, layer.weight, None, layer.stride, layer.padding)
                bias = layer.bias[:, None, None].expand(responses.shape[1:]).flatten()
                heights = nn.functional.elu(nn.functional.linear(heights, responses.flatten(1).T, bias))
        return heights


class ExpertNetwork(nn.Module):
    def __init__(
        self, group_sizes: Mapping[str, int], hidden_sizes: Sequence[int], output_size: int, output_gain: float = 1.0
    ) -> None:
        super().__init__()
        self.group_sizes, self.hidden_sizes = dict(group_sizes), tuple(hidden_sizes)
        sizes = dict(group_sizes)
        if HEIGHT_MAP_GROUP in sizes:
            self.encoder = HeightMapEncoder(SCAN_SHAPE)
            sizes[HEIGHT_MAP_GROUP] = self.encoder.output_size
        self.mlp = Mlp(sum(sizes.values()), hidden_sizes, output_size, output_gain)

    def forward(self, observations: Mapping[str, torch.Tensor]) -> torch.Tensor:
        return self.mlp(
            *(self.encoder(observations[g]) if g == HEIGHT_MAP_GROUP else observations[g] for g in self.group_sizes)
        )
