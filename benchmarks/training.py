"""Our training with learning: `expert ROBOTS`, or `student ROBOTS CAMERAS`."""

from __future__ import annotations

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from holosoma.config_types.experiment import ExperimentConfig

from benchmarks import turns
from rpl_training.pipeline import Run, build_trainer, pick_device
from rpl_training.presets import experiments


def with_cameras(preset: ExperimentConfig, count: int) -> ExperimentConfig:
    """One looking down, the preset's two, or those and two to the sides."""
    groups = preset.observation.groups
    term = groups["sensors"].terms["depth"]
    pair = term.params["cameras"]
    sides = {
        name: {**pair["front"], "position_m": (0.0, 0.13 * sign, 0.02), "yaw_deg": 90.0 * sign}
        for name, sign in (("left", 1), ("right", -1))
    }
    cameras = {1: {"down": {**pair["front"], "pitch_down_deg": 90.0}}, 2: pair, 4: {**pair, **sides}}[count]
    sensors = replace(groups["sensors"], terms={"depth": replace(term, params={"cameras": cameras})})
    return replace(preset, observation=replace(preset.observation, groups={**groups, "sensors": sensors}))


def main(stage: str, robots: str, cameras: str = "2") -> None:
    preset = experiments.fast_base if stage == "expert" else with_cameras(experiments.fast_student, int(cameras))
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder), pick_device(), num_envs=int(robots))
        trainer = build_trainer(run.configure(preset, minutes=10.0), run.device, run.folder)
        trainer.iterate()
        turns.await_turn()
        iteration_s = turns.median_s(trainer.iterate, repeats=7)
        turns.report(iteration_s=iteration_s, steps_per_s=trainer.rollout_steps * int(robots) / iteration_s)


if __name__ == "__main__":
    main(*sys.argv[1:])
