"""What both learners share: the loop, checkpoints, exact resume and stopping on Ctrl-C."""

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
from holosoma.config_types.experiment import ExperimentConfig
from holosoma.utils.helpers import get_class

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import checkpoints
from rpl_training.algorithms.optimiser import GuardedAdam
from rpl_training.algorithms.progress import Progress
from rpl_training.config import tree
from rpl_training.env.build import build_task
from rpl_training.env.task import LocoManipulation
from rpl_training.ops import files, ranks
from rpl_training.ops.graphs import is_cuda

EARLIER_CHECKPOINTS = 2
"""How many are kept beside the newest."""


@dataclass
class Counters:
    """How far the present stage has come."""

    iterations: int = 0
    steps: int = 0
    """Control steps, summed over the robots of all ranks."""
    elapsed_s: float = 0.0
    inherited_steps: int = 0
    """Those of the stage that this one was forked from."""
    critic_only_iterations: int = 0
    """For this many iterations, only the critics keep what they learn."""


class Trainer(BaseAlgo):
    """A subclass makes its networks and optimisers in `setup`, and learns in `iterate`."""

    section: str
    """Its name in a `RunConfig`."""
    checkpoint_kind: str
    rollout_steps: int
    networks: torch.nn.Module
    optimisers: dict[str, GuardedAdam]

    def __init__(
        self, device: str, env: LocoManipulation, config: Any, log_dir: Path, multi_gpu_cfg: Any = None
    ) -> None:
        super().__init__(env, tree.parse(type(config), config, self.section), device, multi_gpu_cfg)
        self.log_dir = Path(log_dir)
        self.counters = Counters()
        self.init = ""
        """The value of `--init` that the stage began with, if any."""
        self.is_fine_tuning = False
        """Whether the first weights were trained ones."""
        self.inherited_sources: dict[str, str] = {}
        """The hash of the base expert, if this stage is a fork."""
        self._resumed_sources: dict[str, str] = {}
        self._sources: dict[str, str] = {}
        """As they were when learning began: a file may be replaced while it goes on."""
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
        """What this kind of checkpoint holds besides the common content."""
        return {}

    def sources(self) -> dict[str, str]:
        """Hashes of the files that this stage learns from. They must be the same when it resumes."""
        return {**checkpoints.motions_source(self.record), **self.inherited_sources}

    @property
    def record(self) -> dict[str, Any]:
        """The stage's experiment, as its checkpoint records it."""
        return self._checkpoint_metadata()["experiment_config"]

    @property
    def share_done(self) -> float:
        """How much of the stage's budget is spent, from 0 to 1."""
        return self.config.share_done(self.counters.steps, self.counters.elapsed_s, self.counters.iterations)

    def replayed_update(self, update: Callable[[], None]) -> Callable[[], None]:
        """With several ranks an update waits for the others, which is left out of graphs."""
        return self.env.graphs.replayed(update) if ranks.count() == 1 else update

    def learn(self) -> None:
        """Train until the stage's budget is spent. After Ctrl-C or SIGTERM it saves, then raises KeyboardInterrupt."""
        self._sources = self.sources()
        if changed := checkpoints.changed_sources(self._resumed_sources, self._sources):
            raise InputError(f"the checkpoint resumes only with what it learnt from; changed: {', '.join(changed)}")
        counters = self.counters
        leading = ranks.rank() == 0
        progress = Progress(self.env, self.log_dir, counters.steps, counters.elapsed_s) if leading else None
        saved_s = counters.elapsed_s
        stopping = False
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
            path = self.log_dir / files.CHECKPOINT_NAME
            ranks.say(f"Saved {path} after {counters.steps:,} steps. To resume, repeat the command.")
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
        with self._actors_held_at_first():
            self.iterate()
        if is_cuda(self.device):
            torch.cuda.synchronize(self.device)
        self.counters.iterations += 1
        self.counters.steps += self.rollout_steps * self.env.num_envs * ranks.count()
        self.counters.elapsed_s += 0.0 if compiling else time.monotonic() - started_s
        self._warm = True

    @contextmanager
    def _actors_held_at_first(self) -> Iterator[None]:
        """New critics give wild advantages. Undoing their effect still lets the optimiser's state and rate settle."""
        is_held = self.counters.iterations < self.counters.critic_only_iterations
        weights = self.networks.state_dict() if is_held else {}
        before = {name: tensor.clone() for name, tensor in weights.items() if ".critic." not in name}
        yield
        for name, tensor in before.items():
            weights[name].copy_(tensor)

    def _report(self, progress: Progress) -> None:
        scalars = self.metrics()
        for name, optimiser in self.optimisers.items():
            scalars[f"{name}/learning_rate"] = optimiser.learning_rate
            scalars[f"faults/{name}_skipped_updates"] = optimiser.skipped_steps
        elapsed_s = self.counters.elapsed_s
        left_s = elapsed_s * (1 / self.share_done - 1)
        progress.report(self.counters.steps, elapsed_s, left_s, {name: value.item() for name, value in scalars.items()})

    def save(self) -> None:
        """Replace the stage's checkpoint. Rank 0 writes one file for all."""
        state = self.env.get_checkpoint_state()
        state["tensors"] = {name: tensor.cpu() for name, tensor in state["tensors"].items()}
        own = {"env": state, "random": {torch.device(self.device).type: self._generator.get_state()}}
        per_rank = ranks.gather(own)
        if per_rank:
            content = {
                **self._checkpoint_metadata(self.counters.iterations),
                **self.checkpoint_extras(),
                "sources": self._sources or self.sources(),
                "init": self.init,
                "is_fine_tuning": self.is_fine_tuning,
                "counters": asdict(self.counters),
                "networks": self.networks.state_dict(),
                "optimisers": {name: optimiser.state_tensors() for name, optimiser in self.optimisers.items()},
                **own,
                "other_ranks": per_rank[1:],
            }
            files.keep_copy(self.log_dir / files.CHECKPOINT_NAME, EARLIER_CHECKPOINTS)
            files.write(self.log_dir / files.CHECKPOINT_NAME, self.checkpoint_kind, content)

    def load(self, path: str | Path) -> None:
        """Resume from a checkpoint. One that was trained with other settings is refused."""
        content = checkpoints.read(Path(path), self.checkpoint_kind)
        checkpoints.require_same_settings(content, self.record, Path(path))
        self.restore(content, Path(path))
        self._resumed_sources = content.get("sources", {})

    def restore(self, content: dict[str, Any], path: Path) -> None:
        """Take over the state in the checkpoint `path`. It is copied in place, so captured graphs stay valid."""
        self._resumed_sources = {}
        self.init = content.get("init", "")
        self.is_fine_tuning = content.get("is_fine_tuning", False)
        self.counters = Counters(**content["counters"])
        files.load_weights(self.networks, content["networks"], path)
        for name, optimiser in self.optimisers.items():
            for key, tensor in optimiser.state_tensors().items():
                tensor.copy_(content["optimisers"][name][key])
        own = [content, *content["other_ranks"]][ranks.rank()]
        self.env.load_checkpoint_state(own["env"])
        # A CPU's random state means nothing to a GPU, or the reverse.
        if torch.device(self.device).type in own["random"]:
            self._generator.set_state(own["random"][torch.device(self.device).type])

    @property
    def _generator(self) -> torch.Generator:
        on_gpu = is_cuda(self.device)
        return torch.cuda.default_generators[torch.device(self.device).index] if on_gpu else torch.default_generator


def build_trainer(experiment: ExperimentConfig, device: str, log_dir: Path) -> Any:
    """The experiment's learner on a new task, as Holosoma's launcher would make it. Its robots are this rank's."""
    env = build_task(experiment, device)
    learner_class = get_class(experiment.algo._target_)
    trainer = learner_class(device=device, env=env, config=experiment.algo.config, log_dir=log_dir)
    trainer.setup()
    trainer.attach_checkpoint_metadata(experiment)
    return trainer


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
