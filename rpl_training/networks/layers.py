"""Layers that the experts and the student share."""

from __future__ import annotations

from typing import Sequence

import torch
from torch import nn


def mixed_precision(like: torch.Tensor) -> torch.autocast:
    # The cast cache would outlive a CUDA graph's capture.
    return torch.autocast("cuda", torch.bfloat16, enabled=like.is_cuda, cache_enabled=False)


class Mlp(nn.Module):
    """ELU layers over the concatenation of its inputs. On a GPU they run in bfloat16, all but the last."""

    def __init__(
        self, input_size: int, hidden_sizes: Sequence[int], output_size: int, output_gain: float = 1.0
    ) -> None:
        super().__init__()
        # Tensor cores are several times slower on rows whose length is not a multiple of 8.
        self._padding = -input_size % 8
        sizes = [input_size + self._padding, *hidden_sizes]
        self.hidden = nn.Sequential(*(m for a, b in zip(sizes, sizes[1:]) for m in (nn.Linear(a, b), nn.ELU())))
        self.output = nn.Linear(sizes[-1], output_size)
        with torch.no_grad():
            self.output.weight.mul_(output_gain)
            self.output.bias.mul_(output_gain)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        first = inputs[0]
        padding = [torch.zeros_like(first[:, : self._padding])] if self._padding else []
        with mixed_precision(first):
            features = self.hidden(torch.cat([*(part.to(first.dtype) for part in inputs), *padding], dim=1))
        return self.output(features.float())
