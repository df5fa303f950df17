"""An experiment as checkpoints, teachers and policies record it: as plain data, to compare and to rebuild."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, Container, Iterator, Mapping

from holosoma.config_types.experiment import ExperimentConfig

from rpl_sim2sim.errors import InputError
from rpl_training.config import tree
from rpl_training.presets.holosoma_types import BoxTerrainCfg

Record = Mapping[str, Any]
"""An experiment's `to_serializable_dict()`, or some of its sections."""

_TASK_MANAGERS = ("robot", "observation", "action", "termination", "randomization", "command")
_COMPARED = (*_TASK_MANAGERS, "terrain", "reward", "curriculum", "algo", "simulator", "training")
_MOTIONS = "command.setup_terms.arm_reference.params.motions"
_FREE_TO_CHANGE = (
    *(f"algo.config.{name}" for name in ("steps", "minutes", "num_learning_iterations")),
    *(f"algo.config.{name}" for name in ("checkpoint_interval_s", "report_interval_s")),
    *(f"training.{name}" for name in ("checkpoint", "project", "name", "multigpu")),
    "simulator.config.mujoco_warp",
    # Files are compared by their content instead.
    "training.teacher_checkpoint",
    "algo.config.shipped_teachers",
    _MOTIONS,
)
_NAMES_IN_RUN_CONFIG = {
    r"training\.num_envs": "envs",
    r"training\.": "",
    r"reward\.terms\.": "rewards.",
    r"terrain\.terrain_term\.terrain_config": "terrain.shares",
    r"terrain\.terrain_term\.num_rows": "terrain.levels",
    r"terrain\.terrain_term\.num_cols": "terrain.columns",
    r"terrain\.terrain_term\.": "terrain.",
    r"observation\.groups\.sensors\.terms\.depth\.params\.": "rig.",
    r"observation\.clip_observations": "observations.limit",
    r"observation\.(.*)\.history_length": r"observations.\1.frames",
    r"observation\.(.*)\.enable_noise": r"observations.\1.noisy",
    r"observation\.": "observations.",
    r"(command|termination)\.\w*terms\.(\w+)\.params\.": r"\1s.\2.",
    r"(randomization|curriculum)\.\w*terms\.(\w+)\.params\.": r"\1.\2.",
    r"simulator\.config\.sim\.fps": "physics.rate_hz",
    r"simulator\.config\.sim\.control_decimation": "physics.steps_per_control",
    r"simulator\.config\.sim\.max_episode_length_s": "physics.episode_s",
    r"robot\.control\.stiffness\.(\w+)": r"robot.gains.\1.kp",
    r"robot\.control\.damping\.(\w+)": r"robot.gains.\1.kd",
    r"robot\.control\.action_scale$": "robot.action_scale_rad",
    r"robot\.control\.action_clip_value": "robot.action_limit",
    r"robot\.init_state\.default_joint_angles": "robot.default_pose_rad",
}
"""How a path in an experiment starts, and what users call that. The first that matches counts."""


def differences(saved: Record, present: Record, learner: str) -> list[str]:
    """A line for each setting that shapes training and has changed. `learner` is `expert` or `student`."""
    lines = []
    is_recurrent = present["algo"]["config"].get("architecture") == "recurrent"
    unused_shape = "algo.config.network" if is_recurrent else "algo.config.recurrent"
    for section in _COMPARED:
        for path, old, new in _differing(saved.get(section, present[section]), present[section], section):
            if not tree.is_within(path, (*_FREE_TO_CHANGE, unused_shape)):
                lines.append(f"{_users_name(path, learner)} was {_shown(old)}, and is now {_shown(new)}")
    return lines


def _differing(old: Any, new: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        if tree.plain(old) != tree.plain(new):
            yield path, old, new
        return
    # These are laid out in a network's input in their order.
    if re.search(r"^observation.*\.(terms|cameras)$", path) and list(old) != list(new):
        yield path, list(old), list(new)
        return
    for key in {**old, **new}:
        yield from _differing(old.get(key), new.get(key), f"{path}.{key}")


def _users_name(path: str, learner: str) -> str:
    for pattern, name in {r"algo\.config\.": f"{learner}.", **_NAMES_IN_RUN_CONFIG}.items():
        if re.match(pattern, path):
            return re.sub(pattern, name, path, count=1)
    return path


def _shown(value: Any) -> str:
    return "set" if isinstance(value, dict) else "unset" if value is None else str(value)


def motions_path(record: Record) -> str:
    """The path of the motion library that an experiment plays, or nothing if its motions are generated."""
    return record["command"]["setup_terms"]["arm_reference"]["params"].get("motions", "")


def task_of(record: Record) -> dict[str, Any]:
    """The sections that an evaluation needs: the robot and its world, without rewards or a learner."""
    task = {section: record[section] for section in (*_TASK_MANAGERS, "terrain")}
    return {**task, "sim": record["simulator"]["config"]["sim"]}


def with_task(experiment: ExperimentConfig, task: Record, source: str, trusted: Container[str]) -> ExperimentConfig:
    """`experiment` with the task that the file `source` records. It may name RPL's modules and the `trusted` ones."""
    for path, value in tree.leaves(task).items():
        if path.endswith(".func") or ".obstacles." in path:
            module = value.partition(":")[0]
            if not module.startswith("rpl_training.") and module not in trusted:
                raise InputError(
                    f"{source} was trained with code from {module}. If you trust that, add --import-file {module}.py"
                )
    sections = {name: tree.parse(type(getattr(experiment, name)), task[name], name) for name in _TASK_MANAGERS}
    terrain_term = tree.parse(BoxTerrainCfg, task["terrain"]["terrain_term"], "terrain")
    simulator = experiment.simulator
    sim = tree.parse(type(simulator.config.sim), task["sim"], "sim")
    return replace(
        experiment,
        **sections,
        terrain=replace(experiment.terrain, terrain_term=terrain_term),
        simulator=replace(simulator, config=replace(simulator.config, sim=sim)),
    )
