"""The boxes and bags that a student carries, as its cameras see them. Their mass is the payload in the palms."""

from __future__ import annotations

import numpy as np
import torch
from holosoma.managers.command.base import CommandTermBase

from rpl_sim2sim.robot.payload import TORSO_FRONT_M
from rpl_training.config.commands import LoadConfig
from rpl_training.config.tree import parse
from rpl_training.ops.tensors import assign_where, chance, rotate, rotate_inverse, uniform, yaw_of

HOLDING_RANGES_RAD = np.array(
    [(-0.4, 0.05), (0.25, 0.45), (-0.2, 0.25), (-0.05, 0.45), (-0.5, 0.5), (-0.2, 0.2), (-0.2, 0.2)]
)
"""Of a left arm that holds a box: shoulder pitch, roll and yaw, elbow, and wrist roll, pitch and yaw."""
HOLDING_POSES = 128


class CarriedLoad(CommandTermBase):
    """Its params are the fields of a `LoadConfig`. It has to come after the arm reference, which a box overrides."""

    def setup(self) -> None:
        env = self.env
        self.settings = parse(LoadConfig, self.cfg.params, "commands.load")
        low_rad, high_rad = HOLDING_RANGES_RAD.T
        poses_rad = np.random.default_rng(env.seed).uniform(low_rad, high_rad, (HOLDING_POSES, len(low_rad)))
        env.arm_reference.set_held_poses(poses_rad)
        self.has_box = env.buffer("load.has_box", dtype=torch.bool)
        self._box_m = env.buffer("load.box", 5)
        """Half its length, its overhang, half its height, and how far its middle is ahead of and above the palms'."""
        self._bag_half_size_m = env.buffer("load.bag_half_size", 2, 3)
        """[robot, hand, 3]: zeros for none."""
        self._bag_handle_m = env.buffer("load.bag_handle", 2)

    def reset(self, mask: torch.Tensor) -> None:
        settings = self.settings
        assign_where(self.has_box, mask, chance(settings.box_chance, mask))
        self.env.arm_reference.hold(mask & self.has_box)
        grip_m = (-settings.grip_m, settings.grip_m)
        box_m = [
            uniform(settings.box_length_m, mask) / 2,
            uniform(settings.box_overhang_m, mask),
            uniform(settings.box_height_m, mask) / 2,
            uniform(grip_m, mask),
            uniform(grip_m, mask),
        ]
        assign_where(self._box_m, mask, torch.stack(box_m, dim=1))

        per_hand = self._bag_handle_m
        has_bag = chance(settings.bag_chance, per_hand) & ~self.has_box[:, None]
        sides = (settings.bag_side_m, settings.bag_thickness_m, settings.bag_side_m)
        bag_size_m = torch.stack([uniform(side_m, per_hand) for side_m in sides], dim=2)
        assign_where(self._bag_half_size_m, mask, bag_size_m / 2 * has_bag[..., None])
        assign_where(self._bag_handle_m, mask, uniform(settings.bag_handle_m, per_hand))

    def step(self) -> None:
        """A load stays for the episode."""

    def lift_box(self, height_m: torch.Tensor) -> None:
        """Move each robot's box up between its palms."""
        self._box_m[:, -1] += height_m

    def boxes(self, body_position_m: torch.Tensor, body_quat_wxyz: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For bodies in these poses: positions with xyzw quaternions [robot, hand, 7], and half sizes [robot, hand, 3].

        A box counts as the left hand's.
        """
        robots = self.env.robots
        palms_m = body_position_m[:, robots.hands]
        torso_m = body_position_m[:, robots.torso]
        torso_wxyz = body_quat_wxyz[:, robots.torso]

        half_yaw_rad = (yaw_of(torso_wxyz) / 2)[:, None].expand(-1, 2)
        zero = torch.zeros_like(half_yaw_rad)
        below_m = self._bag_handle_m + self._bag_half_size_m[..., 2]
        bag_m = palms_m - torch.stack([zero, zero, below_m], dim=2)
        pose = torch.cat([bag_m, torch.stack([zero, zero, half_yaw_rad.sin(), half_yaw_rad.cos()], dim=2)], dim=2)
        half_size_m = self._bag_half_size_m.clone()

        half_length_m, overhang_m, half_height_m, ahead_m, above_m = self._box_m.unbind(1)
        x_m, y_m, z_m = rotate_inverse(torso_wxyz, palms_m.mean(dim=1) - torso_m).unbind(1)
        in_torso_m = torch.stack(
            [torch.maximum(x_m + ahead_m, TORSO_FRONT_M + half_length_m), y_m, z_m + above_m], dim=1
        )
        box_pose = torch.cat([torso_m + rotate(torso_wxyz, in_torso_m), torso_wxyz.roll(-1, dims=1)], dim=1)
        half_width_m = ((palms_m[:, 0] - palms_m[:, 1]).norm(dim=1) / 2 + overhang_m).clamp(min=0)
        assign_where(pose[:, 0], self.has_box, box_pose)
        assign_where(half_size_m[:, 0], self.has_box, torch.stack([half_length_m, half_width_m, half_height_m], dim=1))
        return pose, half_size_m
