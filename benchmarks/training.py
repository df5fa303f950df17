"""Our training with learning: `expert ROBOTS`, `student ROBOTS CAMERAS` or `transformer ROBOTS CAMERAS`."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from benchmarks import turns
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.ops.ranks import pick_device
from rpl_training.presets import FAST, FAST_TRANSFORMER
from rpl_training.presets.derive import experiment_for
from rpl_training.presets.observations import RIGS


def main(stage: str, robots: str, cameras: str = "2") -> None:
    preset = FAST_TRANSFORMER if stage == "transformer" else FAST
    config = preset.changed({"envs": int(robots), "rig.cameras": RIGS[int(cameras)]})
    experiment = experiment_for(config, "base" if stage == "expert" else "student")
    with tempfile.TemporaryDirectory() as folder:
        trainer = build_trainer(experiment, pick_device(), Path(folder))
        trainer.iterate()
        turns.await_turn()
        iteration_s = turns.median_s(trainer.iterate, repeats=7)
        turns.report(iteration_s=iteration_s, steps_per_s=trainer.rollout_steps * int(robots) / iteration_s)


if __name__ == "__main__":
    main(*sys.argv[1:])
