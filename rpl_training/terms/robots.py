"""What terms want to know about the robots, derived from the simulator's state."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Tuple

import numpy as np
import torch
from holosoma.envs.base_task.base_task import BaseTask

from rpl_sim2sim.robot.payload import PAYLOAD_BODIES
from rpl_training.config.checks import require
from rpl_training.ops.joints import LEGS
from rpl_training.ops.tensors import assign_where, gravity_direction, into_heading, yaw_of
from rpl_training.terrain.scene import HeightProbes, grid_m

SOLE_DEPTH_M = 0.035
"""From the ankle down to the sole."""
SCAN_DEPTH_M = 0.72
"""How far below the pelvis the scan reads zero."""
FOOT_SCAN_LINE = (-0.24, 0.24, 13)
"""Its ends in metres from the middle of the sole, and its number of points."""
SOLE_MIDDLE_M = 0.035
"""Ahead of the ankle."""
DIVERGED_SPEED = 500.0
"""In m/s or rad/s: only a solver that has blown up gets there."""
RIM_M = np.array([(0.17, 0.0), (-0.1, 0.0), (SOLE_MIDDLE_M, 0.075), (SOLE_MIDDLE_M, -0.075)])
"""Points 0.05 m outside the sole: past the toe, the heel and each side."""


@dataclass(frozen=True)
class ScanGrid:
    """The points of the height map: along the robot, then across it."""

    points: Tuple[int, int] = (32, 8)
    spacing_m: Tuple[float, float] = (0.0625, 0.1)

    @property
    def offsets_m(self) -> np.ndarray:
        """The points' offsets from the pelvis, as [point, 3]."""
        along_m, across_m = ((np.arange(n) - (n - 1) / 2) * step for n, step in zip(self.points, self.spacing_m))
        return grid_m(along_m, across_m, -SCAN_DEPTH_M)


def foot_scan_offsets_m(crosswise: bool = False) -> np.ndarray:
    """From the ankle: a line along the sole, and with `crosswise` another across it."""
    line_m = np.linspace(*FOOT_SCAN_LINE)
    along_m = grid_m(SOLE_MIDDLE_M + line_m, np.zeros(1), -SOLE_DEPTH_M)
    across_m = grid_m(np.array([SOLE_MIDDLE_M]), line_m, -SOLE_DEPTH_M)
    return np.vstack([along_m, across_m]) if crosswise else along_m


class Robots:
    """Each property has a leading axis of robots. Pairs of feet, knees and hands are left, then right."""

    def __init__(self, env: BaseTask) -> None:
        self._sim = sim = env.simulator
        self._dt = env.dt
        body = sim.body_names.index
        feet = [body(f"{side}_{env.robot_config.foot_body_name}") for side in ("left", "right")]
        self.feet = torch.tensor(feet, device=env.device)
        self.knees = torch.tensor([body("left_knee_link"), body("right_knee_link")], device=env.device)
        self.hands = torch.tensor([body(name) for name in PAYLOAD_BODIES], device=env.device)
        self.torso = body(env.robot_config.torso_name)

        groups = env.observation_manager.cfg.groups.values()
        params = {name: term.params for group in groups for name, term in group.terms.items()}
        self.scan_grid = ScanGrid(**params.get("height_scan", {}))
        require(all(count % 4 == 0 for count in self.scan_grid.points), "height_scan's points must be multiples of 4")
        crosswise = params.get("foot_scans", {}).get("crosswise")
        for name, term in env.reward_manager.cfg.terms.items():
            reads_across = term.weight and term.func == "rpl_training.terms.rewards:near_miss"
            require(crosswise or not reads_across, f"the reward {name} needs foot_scans with crosswise on")
        self.scan_error_m = env.buffer("robots.scan_error", 3)
        """How far from their true places both scans measure, in the tile's frame."""
        erring_probes = partial(HeightProbes, sim.scene, level=True, error_m=self.scan_error_m)
        self.scan = erring_probes([body("pelvis")], self.scan_grid.offsets_m)
        self.foot_scan = erring_probes(feet, foot_scan_offsets_m(**params.get("foot_scans", {})))
        sole = grid_m(np.linspace(-0.05, 0.12, 5), np.array([-0.025, 0.025]), -SOLE_DEPTH_M)
        rim = np.column_stack([RIM_M, np.full(len(RIM_M), -SOLE_DEPTH_M)])
        self.foot_probes = HeightProbes(sim.scene, feet, np.vstack([sole, rim]), level=False)

        self.joint_is_locked = env.buffer("robots.joint_is_locked", env.num_dof, dtype=torch.bool)
        """[robot, joint]: whether it stays at zero, whatever the action."""
        self.phase_time_s = env.buffer("robots.phase_time", 2)
        """[robot, foot]: time since touchdown, or minus the time since lift-off."""
        self.foot_forces_w = torch.zeros(round(env.dt / env.sim_dt), env.num_envs, 2, 3, device=env.device)
        """[physics step, robot, foot, 3] in newtons, over the last control step."""
        self._last_foot_position_m = env.buffer("robots.last_foot_position", 2, 3)

    def advance_phase_times(self) -> None:
        """Count one more control step of each foot's stance or swing."""
        stance_s = self.phase_time_s.clamp(min=0) + self._dt
        swing_s = self.phase_time_s.clamp(max=0) - self._dt
        self.phase_time_s.copy_(torch.where(self._sim.foot_supported, stance_s, swing_s))

    def remember_feet(self) -> None:
        """Note where the feet are, for their velocity over the next control step."""
        self._last_foot_position_m.copy_(self.foot_position_m)

    def reset(self, mask: torch.Tensor) -> None:
        """Forget the masked robots' stances and swings."""
        assign_where(self.phase_time_s, mask, 0.0)

    def sideways_gap_m(self, pair: torch.Tensor) -> torch.Tensor:
        """How far the left of two bodies is to the left of the right one."""
        left_m, right_m = self._sim.body_position_m[:, pair].unbind(1)
        return into_heading(left_m - right_m, self.yaw_rad)[:, 1]

    @property
    def diverged(self) -> torch.Tensor:
        """Whose state is not finite, or has exploded."""
        sim = self._sim
        motion = (sim.base_position_m, sim.base_velocity_w, sim.base_angular_velocity_b, sim.dof_pos, sim.dof_vel)
        # Phrased so that NaN fails.
        return ~(torch.cat(motion, dim=1).abs() < DIVERGED_SPEED).all(dim=1)

    @property
    def yaw_rad(self) -> torch.Tensor:
        """The base's heading."""
        return yaw_of(self._sim.base_quat_wxyz)

    @property
    def gravity_b(self) -> torch.Tensor:
        """The world's down in the base's frame."""
        return gravity_direction(self._sim.base_quat_wxyz)

    @property
    def planar_velocity_m_s(self) -> torch.Tensor:
        """The base's forward and leftward speed."""
        return into_heading(self._sim.base_velocity_w, self.yaw_rad)

    @property
    def leg_angles_rad(self) -> torch.Tensor:
        """[robot, leg, joint]: hip pitch, roll and yaw, knee, and ankle pitch and roll."""
        return self._sim.dof_pos[:, LEGS].view(-1, 2, 6)

    @property
    def sole_clearance_m(self) -> torch.Tensor:
        """Height of each sole probe above the terrain, as [robot, foot, probe]."""
        return self.foot_probes.clearance_m[..., : -len(RIM_M)]

    @property
    def rim_clearance_m(self) -> torch.Tensor:
        """Height above the terrain of the probes around each sole, as [robot, foot, probe]."""
        return self.foot_probes.clearance_m[..., -len(RIM_M) :]

    @property
    def foot_position_m(self) -> torch.Tensor:
        """Where the ankles are, as [robot, foot, 3]."""
        return self._sim.body_position_m[:, self.feet]

    @property
    def foot_velocity_w(self) -> torch.Tensor:
        """Each foot's mean velocity over the last control step."""
        return (self.foot_position_m - self._last_foot_position_m) / self._dt

    @property
    def base_height_m(self) -> torch.Tensor:
        """The pelvis's height above the lower sole: a ray down from the pelvis might find a pit."""
        return self._sim.base_position_m[:, 2] - self.foot_position_m[..., 2].amin(dim=1) + SOLE_DEPTH_M
