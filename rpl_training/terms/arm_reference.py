"""The 14 arm angles that the upper body is to follow, played from generated or recorded motion clips."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from holosoma.managers.command.base import CommandTermBase
from scipy.interpolate import PchipInterpolator

from rpl_training.config.commands import ArmReferenceConfig
from rpl_training.config.tree import parse
from rpl_training.config.values import Range
from rpl_training.motions import library
from rpl_training.ops import mirror
from rpl_training.ops.joints import ARMS
from rpl_training.ops.tensors import assign_where, chance

LEFT_ARM_RANGES_RAD = np.array(
    [(-1.3, 0.5), (0.25, 0.9), (-0.2, 0.7), (-0.4, 1.3), (-1.0, 1.0), (-0.6, 0.6), (-0.6, 0.6)]
)
"""Shoulder pitch, roll and yaw, elbow, and wrist roll, pitch and yaw. They keep the hands clear of the body."""
KEYFRAME_INTERVAL_S = (0.7, 2.5)
REST_CHANCE_BY_WALLS = 0.9
"""Wide motions would hit the walls, whatever the legs did."""


def generate_clips(
    ranges_rad: np.ndarray, rest_rad: np.ndarray, count: int, times_s: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Smooth loops [clip, time, joint] through random poses."""
    clips = []
    for _ in range(count):
        keys = round(times_s[-1] / rng.uniform(*KEYFRAME_INTERVAL_S))
        poses = rng.uniform(ranges_rad[:, 0], ranges_rad[:, 1], size=(keys, len(rest_rad)))
        poses = rest_rad + min(rng.uniform(0.2, 1.4), 1.0) * (poses - rest_rad)
        # This interpolant never overshoots, so the clip keeps within the ranges.
        clips.append(PchipInterpolator(np.linspace(0, times_s[-1], keys + 1), [*poses, poses[0]])(times_s))
    return np.array(clips)


class ArmReference(CommandTermBase):
    """Its params are the fields of an `ArmReferenceConfig`."""

    def setup(self) -> None:
        env = self.env
        self.settings = settings = parse(ArmReferenceConfig, self.cfg.params, "commands.arm_reference")
        times_s = np.arange(0, settings.clip_length_s, env.dt)
        rest_rad = env.default_joint_pos_rad[ARMS].cpu().numpy()
        if settings.motions:
            clips = library.as_loops(
                library.read(Path(settings.motions), env.joints[ARMS]), times_s, settings.clip_length_s
            )
            ranges_rad = np.column_stack(
                [np.minimum(clips.min(axis=(0, 1)), rest_rad), np.maximum(clips.max(axis=(0, 1)), rest_rad)]
            )
        else:
            ranges_rad = np.sort(self._both_arms(LEFT_ARM_RANGES_RAD.T).T, axis=1)
            clips = generate_clips(ranges_rad, rest_rad, settings.clips - 1, times_s, np.random.default_rng(env.seed))
        self.ranges: dict[str, Range] = dict(zip(env.dof_names[ARMS], map(tuple, ranges_rad.tolist())))
        # Clip 0 stays at rest.
        clips = np.concatenate([np.broadcast_to(rest_rad, clips[:1].shape), clips])
        self._clips_rad = torch.tensor(clips, dtype=torch.float, device=env.device)
        self._motion_clips = len(clips)
        self._clip = env.buffer("arms.clip", dtype=torch.long)
        self._frame = env.buffer("arms.frame", dtype=torch.long)
        self._playing = env.buffer("arms.playing", dtype=torch.bool)

    @property
    def angles_rad(self) -> torch.Tensor:
        """The present reference, as [robot, arm joint]."""
        return self._clips_rad[self._clip, self._frame]

    def _both_arms(self, left_rad: np.ndarray) -> np.ndarray:
        """From [pose, left joint] to [pose, arm joint], with the right arm mirrored."""
        right_sign = mirror.joints(ARMS)(self.env).sign[left_rad.shape[1] :].numpy()
        return np.hstack([left_rad, left_rad * right_sign])

    def set_held_poses(self, left_rad: np.ndarray) -> None:
        """Give `hold` its poses, as [pose, left joint]. They are mirrored, and kept within `ranges`."""
        low_rad, high_rad = np.array(list(self.ranges.values())).T
        poses_rad = self._clips_rad.new_tensor(self._both_arms(left_rad).clip(low_rad, high_rad))
        still_clips_rad = poses_rad[:, None].expand(-1, self._clips_rad.shape[1], -1)
        self._clips_rad = torch.cat([self._clips_rad[: self._motion_clips], still_clips_rad])

    def hold(self, mask: torch.Tensor) -> None:
        """For this episode, the masked robots keep one of the held poses."""
        assign_where(self._clip, mask, torch.randint_like(self._clip, self._motion_clips, len(self._clips_rad)))

    def reset(self, mask: torch.Tensor) -> None:
        frames = self._clips_rad.shape[1]
        moving = ~chance(torch.where(self.env.terrain.has_walls, REST_CHANCE_BY_WALLS, self.settings.rest_chance), mask)
        assign_where(self._clip, mask, torch.randint_like(self._clip, 1, self._motion_clips) * moving)
        assign_where(self._frame, mask, torch.randint_like(self._frame, frames))
        assign_where(self._playing, mask, ~chance(self.settings.frozen_chance, mask))

    def step(self) -> None:
        self._frame.copy_((self._frame + self._playing) % self._clips_rad.shape[1])
