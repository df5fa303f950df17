"""Our training with learning: `expert|lanes ROBOTS`, or `student|transformer ROBOTS CAMERAS`.

`expert` and `student` are those of `fast`, and `lanes` is the expert of `quick`.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import turns
from rpl_training.algorithms.trainer import build_trainer
from rpl_training.ops.graphs import WARM_UP_CALLS
from rpl_training.ops.ranks import pick_device
from rpl_training.presets import FAST, FAST_TRANSFORMER, QUICK
from rpl_training.presets.derive import experiment_for
from rpl_training.presets.observations import RIGS

STAGES = {
    "expert": (FAST, "base"),
    "lanes": (QUICK, "base"),
    "student": (FAST, "student"),
    "transformer": (FAST_TRANSFORMER, "student"),
}


def parts_s(trainer: Any) -> dict[str, float]:
    """An iteration's steps of the task without any network, and of the physics alone. The actions are held."""
    env = trainer.env
    steps = range(trainer.rollout_steps)
    physics_step = env.graphs.replayed(env.simulator.simulate_at_each_physics_step)
    for _ in range(WARM_UP_CALLS + 1):
        physics_step()
    task_s = turns.median_s(lambda: [env.step({"actions": env.actions}) for _ in steps], repeats=1)
    # Without the task nobody is reset, so this is timed before the robots have fallen.
    env.reset_all()
    physics_step_s = turns.median_s(physics_step, repeats=40)
    return {"task_s": task_s, "physics_s": physics_step_s * len(steps) * round(env.dt / env.sim_dt)}


def main(name: str, robots: str, cameras: str = "2") -> None:
    preset, stage = STAGES[name]
    config = preset.changed({"envs": int(robots), "rig.cameras": RIGS[int(cameras)]})
    with tempfile.TemporaryDirectory() as folder:
        trainer = build_trainer(experiment_for(config, stage), pick_device(), Path(folder))
        trainer.iterate()
        turns.await_turn()
        iteration_s = turns.median_s(trainer.iterate, repeats=7)
        steps_per_s = trainer.rollout_steps * int(robots) / iteration_s
        turns.report(iteration_s=iteration_s, steps_per_s=steps_per_s, **parts_s(trainer))


if __name__ == "__main__":
    main(*sys.argv[1:])
