"""Layers that the experts and the student share. They compute in the precision of their input.

That takes the place of `torch.autocast`, which keeps torch from caching a compiled graph whole.
"""

from __future__ import annotations

from typing import Sequence

import torch
from torch import nn


def working_dtype(device: str | torch.device) -> torch.dtype:
    return torch.bfloat16 if torch.device(device).type == "cuda" else torch.float


def rounded(values: torch.Tensor) -> torch.Tensor:
    return values.to(working_dtype(values.device))


class Linear(nn.Linear):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(values, self.weight.to(values.dtype), self.bias.to(values.dtype))


class LayerNorm(nn.LayerNorm):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return super().forward(values.float()).to(values.dtype)


class HalvingConvolution(nn.Conv2d):
    bias: torch.Tensor

    def __init__(self, input_channels: int, output_channels: int) -> None:
        super().__init__(input_channels, output_channels, 4, stride=2, padding=1)
        nn.init.kaiming_normal_(self.weight)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        weight, bias = self.weight.to(images.dtype), self.bias.to(images.dtype)
        if images.is_cuda and self.in_channels % 8:
            return convolve_blocks(images, weight, bias)
        return self._conv_forward(images, weight, bias)


def convolve_blocks(images: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    """What HalvingConvolution gives, with each 2 x 2 block of pixels taken as channels: tensor cores need 8."""
    rows, columns = images.shape[2:]
    padded = nn.functional.pad(images, (1, 1 - columns % 2, 1, 1 - rows % 2))
    blocks = nn.functional.pixel_unshuffle(padded, 2).contiguous(memory_format=torch.channels_last)
    return nn.functional.conv2d(blocks, nn.functional.pixel_unshuffle(weight, 2), bias)


class Mlp(nn.Module):
    """ELU layers over the concatenation of its inputs. On a GPU they run in bfloat16, all but the last."""

    def __init__(
        self, input_size: int, hidden_sizes: Sequence[int], output_size: int, output_gain: float = 1.0
    ) -> None:
        super().__init__()
        # Tensor cores are several times slower on rows whose length is not a multiple of 8.
        self._padding = -input_size % 8
        self.input_width = input_size + self._padding
        sizes = [self.input_width, *hidden_sizes]
        self.hidden = nn.Sequential(*(m for a, b in zip(sizes, sizes[1:]) for m in (Linear(a, b), nn.ELU())))
        self.output = Linear(sizes[-1], output_size)
        with torch.no_grad():
            self.output.weight.mul_(output_gain)
            self.output.bias.mul_(output_gain)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        parts = [rounded(part) for part in inputs]
        padding = [torch.zeros_like(parts[0][:, :1]).expand(-1, self._padding)] if self._padding else []
        return self.output(self.hidden(torch.cat([*parts, *padding], dim=1)).float())
