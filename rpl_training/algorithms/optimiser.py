"""Adam, and Muon beside it, for use inside a CUDA graph."""

from __future__ import annotations

import torch
from torch import nn

from rpl_training.algorithms.muon import Muon
from rpl_training.config.learners import LearnerConfig
from rpl_training.ops import ranks


class GuardedAdam:
    """Averages the gradient over ranks, clips it, and skips a step if it is not finite. Its state stays in place."""

    def __init__(self, module: nn.Module, learning_rate: float, config: LearnerConfig) -> None:
        """With `orthogonal_updates`, Muon leaves to Adam only the vectors and the output layers."""
        ranks.copy_from_first(parameter.detach() for parameter in module.parameters())
        self._parameters = dict(module.named_parameters())
        self._max_grad_norm = config.max_grad_norm
        device = next(module.parameters()).device
        self.learning_rate = torch.tensor(learning_rate, device=device)
        self.skipped_steps = torch.zeros((), device=device)
        hidden = {
            name: parameter
            for name, parameter in self._parameters.items()
            if config.orthogonal_updates and name.endswith("weight") and parameter.dim() > 1 and ".output." not in name
        }
        self._muon = Muon(hidden, config.weight_decay) if hidden else None
        self._for_adam = {name: parameter for name, parameter in self._parameters.items() if name not in hidden}
        self._adam = torch.optim.AdamW(
            self._for_adam.values(),
            self.learning_rate,
            config.adam_betas,
            weight_decay=config.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )
        # Adam would make these at its first step, too late to load a checkpoint into.
        for parameter in self._for_adam.values():
            moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
            self._adam.state[parameter] = {"step": torch.zeros((), device=device), **moments}

    def step(self, loss: torch.Tensor) -> None:
        """Take one step down the loss's gradient."""
        loss.backward()
        ranks.average(parameter.grad for parameter in self._parameters.values() if parameter.grad is not None)
        norm = nn.utils.clip_grad_norm_(self._parameters.values(), self._max_grad_norm)
        unusable = (~norm.isfinite()).float()
        # The flag through which torch's gradient scaler makes fused Adam skip a step.
        self._adam.found_inf = unusable  # type: ignore[attr-defined]
        self._adam.step()
        self._adam.zero_grad(set_to_none=True)
        if self._muon is not None:
            self._muon.step(self.learning_rate, norm.isfinite())
        self.skipped_steps += unusable

    def state_tensors(self) -> dict[str, torch.Tensor]:
        """The learning rate and moments by name, to save or to copy into."""
        moments = {
            f"{name}.{key}": tensor
            for name, parameter in self._for_adam.items()
            for key, tensor in self._adam.state[parameter].items()
        }
        if self._muon is not None:
            moments["muon_momentum"] = self._muon.momentum
        return {"learning_rate": self.learning_rate, **moments}
