"""Muon: momentum whose singular values are all made about 1, so that rare directions are learnt as fast as common ones.

The method and its constants are Keller Jordan's. The size of a step matches Adam's, as Moonshot AI propose.
"""

from __future__ import annotations

from typing import Mapping

import torch
from torch import nn

from rpl_training.networks.layers import rounded

MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS = 5
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
ADAM_STEP_RMS = 0.2


def orthogonalised(matrices: torch.Tensor) -> torch.Tensor:
    """[batch, row, column], with each singular value brought near 1. It is quickest with fewer rows than columns."""
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    result = rounded(matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12))
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = result @ result.mT
        result = torch.baddbmm(result, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), result, beta=a)
    return result


class Muon:
    """Its matrices lie in one zero-padded batch, since a GPU would spend longer on starting their small kernels.

    torch's own Muon takes them one by one, takes no convolutions, and cannot skip a step within a CUDA graph.
    """

    def __init__(self, weights: Mapping[str, nn.Parameter], weight_decay: float) -> None:
        self._weights: list[torch.Tensor] = list(weights.values())
        self._weight_decay = weight_decay
        shapes = [_lying(weight).shape for weight in self._weights]
        rows, columns = (max(sizes) + -max(sizes) % 8 for sizes in zip(*shapes))
        self.momentum = self._weights[0].new_zeros(len(shapes), rows, columns)
        self._batch = torch.zeros_like(self.momentum)
        self._slots = [matrix[: shape[0], : shape[1]] for matrix, shape in zip(self._batch, shapes)]
        self._scales = self._batch.new_tensor([ADAM_STEP_RMS * shape[1] ** 0.5 for shape in shapes]).view(-1, 1, 1)

    @torch.no_grad()
    def step(self, learning_rate: torch.Tensor, is_usable: torch.Tensor) -> None:
        """Follow the weights' gradients and clear them. Nothing else changes unless `is_usable`."""
        for weight, slot in zip(self._weights, self._slots):
            assert weight.grad is not None
            slot.copy_(_lying(weight.grad))
            weight.grad = None
        gradient = torch.where(is_usable, self._batch, self.momentum)
        self.momentum.lerp_(gradient, 1 - MOMENTUM)
        rate = learning_rate * is_usable
        torch.mul(self._orthogonalised(gradient.lerp_(self.momentum, MOMENTUM)), rate * self._scales, out=self._batch)
        if self._weight_decay:
            torch._foreach_mul_(self._weights, 1 - rate * self._weight_decay)
        for weight, slot in zip(self._weights, self._slots):
            _lying(weight).sub_(slot)

    def _orthogonalised(self, batch: torch.Tensor) -> torch.Tensor:
        if batch.is_cuda:
            return orthogonalised(batch)
        # A CPU would spend most of its time on the padding.
        for matrix, slot in zip(batch, self._slots):
            unpadded = matrix[None, : slot.shape[0], : slot.shape[1]]
            unpadded.copy_(orthogonalised(unpadded))
        return batch


def _lying(weight: torch.Tensor) -> torch.Tensor:
    """A view of a layer's weight as a matrix with no more rows than columns."""
    matrix = weight.view(len(weight), -1)
    return matrix.T if len(matrix) > matrix.shape[1] else matrix
