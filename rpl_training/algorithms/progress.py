"""Reports training progress on the console, to TensorBoard, and to W&B if a run has been started there."""

from __future__ import annotations

from pathlib import Path
from typing import Mapping

import torch
import wandb
from torch.utils.tensorboard import SummaryWriter

from rpl_training.env.task import LocoManipulation
from rpl_training.ops import ranks
from rpl_training.ops.joints import PARTS

HARMLESS_OVERFLOW_SHARE = 1e-4
"""Of the steps. Falling robots overflow in about a tenth of this."""


class Progress:
    """The reports of one stage, from `steps` and `elapsed_s` on."""

    def __init__(self, env: LocoManipulation, log_dir: Path, steps: int, elapsed_s: float) -> None:
        self._env = env
        self._name = log_dir.name
        # Drops what an interrupted run logged after its last checkpoint.
        self._writer = SummaryWriter(str(log_dir), purge_step=steps + 1)
        self._steps = steps
        self.elapsed_s = elapsed_s
        env.statistics.take()
        env.reward_manager.term_totals.zero_()

    def report(self, steps: int, elapsed_s: float, left_s: float, metrics: Mapping[str, float]) -> None:
        """Report on this rank's robots since the last time. `steps` are those of all ranks."""
        env = self._env
        tally = env.statistics.take()
        new_steps = steps - self._steps
        own_steps = new_steps / ranks.count()
        # The iteration that compiles is not timed.
        rate = new_steps / (elapsed_s - self.elapsed_s) if elapsed_s > self.elapsed_s else 0.0
        reward_rates = env.reward_manager.term_totals.cpu() * env.num_envs / own_steps
        env.reward_manager.term_totals.zero_()
        self._steps = steps
        self.elapsed_s = elapsed_s

        scalars = {
            **metrics,
            **{f"reward/{name}": value for name, value in zip(env.reward_manager.active_terms, reward_rates.tolist())},
            "speed/steps_per_s": rate,
            "speed/elapsed_s": elapsed_s,
            "curriculum/hand_force_scale": env.hand_forces.scale.mean().item(),
            "faults/diverged_robots": tally.diverged,
            "faults/contact_overflows": tally.overflows,
        }
        if tally.episodes.any():
            scalars["episode/length_s"] = tally.mean_episode_steps * env.dt
            scalars.update({f"episode/{part}_return": value for part, value in zip(PARTS, tally.mean_returns)})
        parts = [f"{self._name} {_clock(elapsed_s)}, {_clock(left_s)} left", f"{_si(steps)} steps, {_si(rate)}/s"]
        for kind, robots in env.terrain.robots_of_kind.items():
            index = env.terrain.kinds.index(kind)
            episodes = tally.episodes[index].sum().item()
            scalars[f"level/{kind}"] = level = torch.mean(env.terrain.level[robots].float()).item()
            success = "-"
            if episodes:
                scalars[f"success/{kind}"] = tally.successes[index].sum().item() / episodes
                scalars[f"falls/{kind}"] = tally.falls[index].sum().item() / episodes
                success = f"{scalars[f'success/{kind}']:.0%}"
            parts.append(f"{kind} {success} at level {level:.1f}")
        if tally.diverged:
            parts.append(f"{tally.diverged} robots diverged and were reset")
        if tally.overflows > HARMLESS_OVERFLOW_SHARE * own_steps:
            parts.append(f"contact overflow in {tally.overflows} steps: {env.simulator.overflow_advice}")
        print(" | ".join(parts), flush=True)
        for name, value in scalars.items():
            self._writer.add_scalar(name, value, steps)
        if wandb.run is not None:
            wandb.log(scalars, step=steps)

    def close(self) -> None:
        """Flush what TensorBoard has not yet written."""
        self._writer.close()


def _clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _si(count: float) -> str:
    return f"{count / 1e6:.2f}M" if count >= 1e6 else f"{count / 1e3:.1f}k"
