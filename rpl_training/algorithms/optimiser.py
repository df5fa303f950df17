"""Adam for use inside a CUDA graph."""

from __future__ import annotations

import torch
from torch import nn


class GuardedAdam:
    """Clips the gradient, and skips a step whose gradient is not finite. All its state stays in place."""

    def __init__(self, module: nn.Module, learning_rate: float, max_grad_norm: float) -> None:
        self._parameters = dict(module.named_parameters())
        self._max_grad_norm = max_grad_norm
        device = next(module.parameters()).device
        self.learning_rate = torch.tensor(learning_rate, device=device)
        self.skipped_steps = torch.zeros((), device=device)
        self._adam = torch.optim.Adam(
            module.parameters(), self.learning_rate, betas=(0.9, 0.995), fused=True, capturable=device.type == "cuda"
        )
        # Adam would make these at its first step, too late to load a checkpoint into.
        for parameter in module.parameters():
            moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
            self._adam.state[parameter] = {"step": torch.zeros((), device=device), **moments}

    def step(self, loss: torch.Tensor) -> None:
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self._parameters.values(), self._max_grad_norm)
        unusable = (~norm.isfinite()).float()
        # The flag through which torch's gradient scaler makes fused Adam skip a step.
        self._adam.found_inf = unusable  # type: ignore[attr-defined]
        self._adam.step()
        self._adam.zero_grad(set_to_none=True)
        self.skipped_steps += unusable

    def state_tensors(self) -> dict[str, torch.Tensor]:
        moments = {
            f"{name}.{key}": tensor
            for name, parameter in self._parameters.items()
            for key, tensor in self._adam.state[parameter].items()
        }
        return {"learning_rate": self.learning_rate, **moments}
