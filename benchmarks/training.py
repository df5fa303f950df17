"""Our training with learning: `expert ROBOTS`, or `student ROBOTS CAMERAS`."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from benchmarks import turns
from rpl_training.ops.ranks import pick_device
from rpl_training.presets import experiments
from rpl_training.presets.changes import with_depth
from rpl_training.presets.observations import RIGS
from rpl_training.workflows.pipeline import Run, build_trainer


def main(stage: str, robots: str, cameras: str = "2") -> None:
    preset = (
        experiments.fast_base if stage == "expert" else with_depth(experiments.fast_student, cameras=RIGS[int(cameras)])
    )
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder), pick_device(), num_envs=int(robots))
        trainer = build_trainer(run.configure(preset, minutes=10.0), run.device, run.folder)
        trainer.iterate()
        turns.await_turn()
        iteration_s = turns.median_s(trainer.iterate, repeats=7)
        turns.report(iteration_s=iteration_s, steps_per_s=trainer.rollout_steps * int(robots) / iteration_s)


if __name__ == "__main__":
    main(*sys.argv[1:])
