"""Lets one robot walk in the training simulator, for a viewer. It runs on the CPU, and leaves the GPU to training."""

from __future__ import annotations

import itertools
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import numpy as np
import torch
from holosoma.config_types.curriculum import CurriculumManagerCfg
from holosoma.config_types.experiment import ExperimentConfig
from holosoma.config_types.reward import RewardManagerCfg

from rpl_sim2sim.course.steering import FACING_RAD
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.viewers.tiles import Moment, TilePage, TileVideo
from rpl_training.algorithms.checkpoints import is_student
from rpl_training.algorithms.teachers import Teachers
from rpl_training.env import LocoManipulation, build_task
from rpl_training.env.description import describe, require_same_task
from rpl_training.ops import files
from rpl_training.presets.changes import with_terrain, with_training
from rpl_training.workflows.evaluation.episodes import open_student, student_in, with_sensors_for

DEVICE = "cpu"
TILE_VARIANTS = 4
DEFAULT_DIFFICULTY = 2 / 3
SCAN_RANGE_M = 0.6
"""In the height map's picture, white and black are this far above and below the robot's own level."""


@dataclass(frozen=True)
class Choice:
    """What is to be walked. Without a kind, each obstacle of the task comes in turn."""

    kind: str | None
    level: int | None
    direction: str
    seed: int


def policy_in(run_or_file: Path) -> Path:
    """A run stands for its newest checkpoint. A file, or a folder of teachers, stands for itself."""
    if not run_or_file.exists():
        raise InputError(f"{run_or_file}: no such run or file")
    saved = [*run_or_file.glob(files.CHECKPOINT_NAME), *run_or_file.glob(f"*/{files.CHECKPOINT_NAME}")]
    if not saved and run_or_file.is_dir() and not any(run_or_file.rglob("*.pt")):
        raise InputError(f"{run_or_file} has no checkpoint; a stage writes its first after a minute of training")
    return max(saved, key=lambda path: path.stat().st_mtime, default=run_or_file)


class Player:
    """Every episode opens the policy anew, and so follows a stage that is still training."""

    def __init__(self, policy: Path, experiment: ExperimentConfig, choice: Choice) -> None:
        self._policy = policy
        self._is_student = is_student(policy)
        terrain = experiment.terrain.terrain_term
        with_share = [kind for kind, share in terrain.terrain_config.items() if share]
        self._kinds = [choice.kind] if choice.kind else [kind for kind in with_share if kind != "flat"] or with_share
        self._level = round(DEFAULT_DIFFICULTY * (terrain.num_rows - 1)) if choice.level is None else choice.level
        if self._level >= terrain.num_rows:
            raise InputError(f"--level must be from 0 to {terrain.num_rows - 1}, got {self._level}")
        experiment = with_sensors_for(experiment, open_student(policy, DEVICE)[0] if self._is_student else None)
        shares = dict.fromkeys(self._kinds, 1.0)
        experiment = with_terrain(experiment, terrain_config=shares, num_cols=len(shares), tiles_per_cell=TILE_VARIANTS)
        experiment = with_training(experiment, num_envs=1, seed=choice.seed)
        experiment = replace(experiment, curriculum=CurriculumManagerCfg(), reward=RewardManagerCfg({}))
        self.env = build_task(experiment, DEVICE, fusing=False)
        self.env.command.fixed_facing_rad.fill_(FACING_RAD[choice.direction])

    def film(self, path: Path, duration_s: float) -> None:
        """Write a video of this much simulated time."""
        with closing(TileVideo(path, self.env.dt)) as video:
            self.walk(video, duration_s)
        print(f"Wrote {path}")

    def serve(self, port: int, duration_s: float) -> None:
        """Serve a page on loopback for this much simulated time."""
        with closing(TilePage(port, self.env.dt)) as page:
            print(f"Open {page.url}", flush=True)
            self.walk(page, duration_s)

    @torch.no_grad()
    def walk(self, viewer: TilePage | TileVideo, duration_s: float) -> None:
        """Show this much simulated time, and print how each episode ends."""
        env = self.env
        steps_left = duration_s / env.dt
        for kind in itertools.cycle(self._kinds):
            env.terrain.assign_kinds({kind: 1.0})
            env.terrain.level.fill_(self._level)
            env.reset_all()
            act = self._open_policy()
            viewer.begin(env.terrain.tiles[int(env.terrain.tile)].boxes)
            place = f"{kind}, level {self._level}"
            for step in itertools.count(1):
                viewer.show(_moment(env, place))
                env.step({"actions": act()})
                steps_left -= 1
                if env.reset_buf or steps_left < 0.5:
                    print(f"{place}: {_outcome(env)} after {step * env.dt:.1f} s", flush=True)
                    break
            if steps_left < 0.5:
                return

    def _open_policy(self) -> Callable[[], torch.Tensor]:
        if not self._is_student:
            return Teachers([self._policy], self.env).actions
        description, run_student = open_student(self._policy, DEVICE)
        require_same_task(description, describe(self.env), self._policy)
        return student_in(self.env, description, run_student)


def _outcome(env: LocoManipulation) -> str:
    if not env.reset_buf:
        return "still going"
    return "succeeded" if env.succeeded else "ran out of time" if env.time_out_buf else "fell or left the route"


def _moment(env: LocoManipulation, place: str) -> Moment:
    sim = env.simulator
    robots = env.robots
    clearance_m = robots.scan.clearance_m[0, 0].numpy()
    # From above, with the robot facing right.
    height_map = clearance_m.reshape(robots.scan_grid.points).T[None, ::-1] / (2 * SCAN_RANGE_M)
    images = {"Height map, facing right": height_map}
    for sensor in env.observation_manager.sensors.values():
        seen = sensor()[0].float().numpy()
        names = ", ".join(camera.name for camera in sensor.cameras)
        newest = np.where(seen[:, 1] > 0, seen[:, 0], np.nan) if sensor.has_memory else seen[:, 0]
        images[f"Given to the student: {names}"] = newest

    offsets_m = robots.scan_grid.offsets_m
    across_m = (offsets_m[:, 0] + 1j * offsets_m[:, 1]) * np.exp(1j * robots.yaw_rad.item())
    from_base_m = np.column_stack([across_m.real, across_m.imag, offsets_m[:, 2] - clearance_m])
    speeds_m_s = {
        "commanded": env.command.velocity[0, :2].norm().item(),
        "actual": sim.base_velocity_w[0, :2].norm().item(),
    }
    forces_n = dict(zip(("left", "right"), sim.foot_force_w[0].norm(dim=1).tolist()))
    return Moment(
        qpos=torch.cat([sim.base_position_m[0], sim.base_quat_wxyz[0], sim.dof_pos[0]]).double().numpy(),
        scanned_m=sim.base_position_m[0].numpy() + from_base_m,
        images=images,
        figures={"terrain": place, "speed": "{actual:.2f} m/s, commanded {commanded:.2f}".format(**speeds_m_s)},
        charts={"Speed (m/s)": speeds_m_s, "Foot force (N)": forces_n},
    )
