"""What both learners share: the timed loop, checkpoints, exact resume and stopping on Ctrl-C."""

from __future__ import annotations

import signal
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

import torch
import wandb
from holosoma.agents.base_algo.base_algo import BaseAlgo

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms.optimiser import GuardedAdam
from rpl_training.algorithms.progress import Progress
from rpl_training.env.task import LocoManipulation
from rpl_training.ops import files, ranks
from rpl_training.ops.graphs import is_cuda


@dataclass
class Counters:
    """How far the present stage has come."""

    iterations: int = 0
    elapsed_s: float = 0.0
    inherited_iterations: int = 0
    """Those of the stage that this one was forked from."""

    def share_done(self, minutes: float, iterations: int) -> float:
        return min(1.0, max(self.iterations / iterations, self.elapsed_s / (60 * minutes)))


class Trainer(BaseAlgo):
    checkpoint_kind: str
    rollout_steps: int
    networks: torch.nn.Module
    optimisers: dict[str, GuardedAdam]

    def __init__(
        self, device: str, env: LocoManipulation, config: Any, log_dir: Path, multi_gpu_cfg: Any = None
    ) -> None:
        super().__init__(env, config, device, multi_gpu_cfg)
        self.log_dir = Path(log_dir)
        self.counters = Counters()
        self._warm = False
        torch.set_float32_matmul_precision("high")

    def iterate(self) -> None:
        """Collect one rollout and learn from it."""
        raise NotImplementedError

    def metrics(self) -> dict[str, torch.Tensor]:
        """Scalars about the last iteration."""
        raise NotImplementedError

    def finish(self) -> Path:
        """Write the stage's product next to its checkpoint, and return where."""
        raise NotImplementedError

    def checkpoint_extras(self) -> dict[str, Any]:
        return {}

    def check_fit(self, content: dict[str, Any], path: Path) -> None:
        """Refuse a checkpoint whose extras are of another task."""

    @property
    def share_done(self) -> float:
        return self.counters.share_done(self.config.minutes, self.config.num_learning_iterations)

    @property
    def samples(self) -> int:
        return self.counters.iterations * self.rollout_steps * self.env.num_envs * ranks.count()

    def replayed_update(self, update: Callable[[], None]) -> Callable[[], None]:
        """With several ranks an update waits for the others, which is left out of graphs."""
        return self.env.graphs.replayed(update) if ranks.count() == 1 else update

    def learn(self) -> None:
        """Train until the stage's budget is spent. After Ctrl-C or SIGTERM it saves, then raises KeyboardInterrupt."""
        counters, leading = self.counters, ranks.rank() == 0
        progress = Progress(self.env, self.log_dir, self.samples, counters.elapsed_s) if leading else None
        saved_s, stopping = counters.elapsed_s, False
        with _deferred_signals() as received:
            while self.share_done < 1 and not stopping:
                self._timed_iteration()
                # Ranks take every decision alike, so they share one clock and each other's signals.
                counters.elapsed_s, signals = ranks.largest([counters.elapsed_s, len(received)], self.device)
                stopping = signals > 0
                last = self.share_done >= 1 or stopping
                if progress and (last or counters.elapsed_s - progress.elapsed_s >= self.config.report_interval_s):
                    self._report(progress)
                if last or counters.elapsed_s - saved_s >= self.config.checkpoint_interval_s:
                    self.save()
                    saved_s = counters.elapsed_s
        if progress:
            progress.close()
        if stopping or received:
            raise KeyboardInterrupt
        if leading:
            product = self.finish()
            if wandb.run is not None:
                for path in (self.log_dir / files.CHECKPOINT_NAME, product):
                    wandb.save(str(path), base_path=str(self.log_dir))
        ranks.wait_for_all()

    def _timed_iteration(self) -> None:
        compiling = self.env.graphs.enabled and not self._warm
        if compiling:
            ranks.say("Compiling and capturing kernels: a few minutes the first time, much less once cached.")
        started_s = time.monotonic()
        self.iterate()
        if is_cuda(self.device):
            torch.cuda.synchronize(self.device)
        self.counters.iterations += 1
        self.counters.elapsed_s += 0.0 if compiling else time.monotonic() - started_s
        self._warm = True

    def _report(self, progress: Progress) -> None:
        scalars = self.metrics()
        for name, optimiser in self.optimisers.items():
            scalars[f"{name}/learning_rate"] = optimiser.learning_rate
            scalars[f"faults/{name}_skipped_updates"] = optimiser.skipped_steps
        elapsed_s = self.counters.elapsed_s
        left_s = elapsed_s * (1 / self.share_done - 1)
        progress.report(self.samples, elapsed_s, left_s, {name: value.item() for name, value in scalars.items()})

    def save(self) -> None:
        """Rank 0 writes one file for all."""
        state = self.env.get_checkpoint_state()
        state["tensors"] = {name: tensor.cpu() for name, tensor in state["tensors"].items()}
        own = {"env": state, "random": {torch.device(self.device).type: self._generator.get_state()}}
        per_rank = ranks.gather(own)
        if per_rank:
            content = {
                **self._checkpoint_metadata(self.counters.iterations),
                **self.checkpoint_extras(),
                "counters": asdict(self.counters),
                "networks": self.networks.state_dict(),
                "optimisers": {name: optimiser.state_tensors() for name, optimiser in self.optimisers.items()},
                **own,
                "other_ranks": per_rank[1:],
            }
            files.write(self.log_dir / files.CHECKPOINT_NAME, self.checkpoint_kind, content)

    def load(self, path: str | Path) -> None:
        """Everything is copied in place, so captured graphs stay valid."""
        content = files.read(Path(path), self.checkpoint_kind)
        per_rank, saved = [content, *content.get("other_ranks", [])], content["experiment_config"]["training"]
        if len(per_rank) != ranks.count():
            raise InputError(f"{path} was trained by {len(per_rank)} processes, and resumes only with as many")
        for setting in ("num_envs", "seed"):
            if saved[setting] != getattr(self.env.training_config, setting):
                raise InputError(f"{path} was trained with {setting} = {saved[setting]}, and resumes only with that")
        self.check_fit(content, Path(path))
        self.counters = Counters(**content["counters"])
        files.load_weights(self.networks, content["networks"], Path(path))
        for name, optimiser in self.optimisers.items():
            for key, tensor in optimiser.state_tensors().items():
                tensor.copy_(content["optimisers"][name][key])
        own = per_rank[ranks.rank()]
        self.env.load_checkpoint_state(own["env"])
        # A CPU's random state means nothing to a GPU, or the reverse.
        if torch.device(self.device).type in own["random"]:
            self._generator.set_state(own["random"][torch.device(self.device).type])

    @property
    def _generator(self) -> torch.Generator:
        on_gpu = is_cuda(self.device)
        return torch.cuda.default_generators[torch.device(self.device).index] if on_gpu else torch.default_generator


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM instead of raising them, so that an iteration is never cut in half."""
    received: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM)
    previous = [signal.signal(number, lambda caught, _: received.append(caught)) for number in stops]
    try:
        yield received
    finally:
        for number, handler in zip(stops, previous):
            signal.signal(number, handler)
