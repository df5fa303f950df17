"""Real stereo cameras, for a recurrent student: late, sometimes silent, and partly hidden by what the robot carries."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import torch
import warp as wp

from rpl_sim2sim.policy.caution import CORRECTION_M_S
from rpl_sim2sim.policy.depth import BLANK_SHARE, OLDEST_IMAGE_S, POOLED_CHANNELS
from rpl_sim2sim.policy.sight import STAND_SHARE, Ways, direction_of
from rpl_sim2sim.policy.vision import OLDEST_IMAGE_PERIODS
from rpl_training.depth.stereo import StereoDepth
from rpl_training.ops.tensors import assign_where, chance, uniform
from rpl_training.terms.camera_sensor import CameraSensor
from rpl_training.terms.stereo_faults import EpisodeFaults
from rpl_training.terrain.kernels import Scene
from rpl_training.terrain.scene import make_scene

SMOOTHING = 0.4
"""The weight of the newest frame in the hidden share."""
BOX_LIFT_M = 0.025
"""For each frame in which the way is hidden."""
MOST_HIDDEN_FRAMES = 4
"""After this many in a row, all obstructions are taken away."""


class StereoSensor(CameraSensor):
    """A late image is rendered when it arrives, from the poses that the robot's bodies had at its exposure.

    Where so much is hidden that a deployed robot would refuse to walk, training clears the view instead: it lifts the
    box a little, and if that does not help it takes every obstruction away.
    """

    has_memory = True

    def setup(self) -> None:
        env = self.env
        sim = env.simulator
        self._exposed_position_m = sim.body_position_m.clone()
        self._exposed_quat_wxyz = sim.body_quat_wxyz.clone()
        super().setup()
        self.format = replace(self.format, delay_frames=0, history_frames=1)
        stereo = self.rig.stereo
        self.stereo = StereoDepth(self.renderer, stereo.world_patch_radius_m)
        self.faults = EpisodeFaults(env, stereo, self.stereo, self.format)
        self._load = env.command_manager.get_state("load")

        self._period_s = self.period_steps * env.dt
        self._oldest_s = max(OLDEST_IMAGE_S, OLDEST_IMAGE_PERIODS * self._period_s)
        moments = math.ceil((stereo.latency_s[1] + stereo.longest_lateness_s) / env.dt) + self.period_steps + 1
        self._past_poses = env.buffer("depth.past_poses", moments, *sim.body_position_m.shape[:2], 7, shared=True)
        """[moment, robot, body, 7]: a ring of positions and wxyz quaternions, one for each control step."""
        self._newest = env.buffer("depth.newest", 1, dtype=torch.long, shared=True)
        self._robots = torch.arange(env.num_envs, device=env.device)

        cameras = len(self.cameras)
        self._images = env.buffer("depth.images", cameras, POOLED_CHANNELS, *self.format.input_size, dtype=torch.half)
        self.age_s = env.buffer("depth.age", cameras)
        self.starts = env.buffer("depth.starts", dtype=torch.bool)
        self.latency_s = env.buffer("depth.latency")
        self._longest_wait_steps = env.buffer("depth.longest_wait")
        self._blackout_left_s = env.buffer("depth.blackout_left", cameras)

        ways = Ways.of(self.cameras, self.format, env.command.settings.base_height_m)
        self._ways = Ways(*(torch.tensor(table, device=env.device) for table in ways))
        self._is_watched = self._ways.is_watched
        self._hidden_share = env.buffer("depth.hidden_share")
        self._hidden_frames = env.buffer("depth.hidden_frames", dtype=torch.long)
        self._obstructed = env.buffer("depth.obstructed", dtype=torch.bool)
        """Robots that still have their load, straps, lens patches and dead cameras."""

    def __call__(self, env: Any = None, **_: Any) -> torch.Tensor:
        """Each camera's newest image, as [robot, camera, channel, row, column]. A dark camera's is zeros."""
        return self._images

    def record(self) -> None:
        sim = self.env.simulator
        self._newest.copy_((self._newest + 1) % len(self._past_poses))
        self._past_poses.index_copy_(0, self._newest, torch.cat([sim.body_position_m, sim.body_quat_wxyz], dim=2)[None])

    def _scene_to_render(self) -> Scene:
        present = self.env.simulator.scene
        return make_scene(present.tiles, wp.to_torch(present.tile), self._exposed_position_m, self._exposed_quat_wxyz)

    def _take_frame(self) -> None:
        self._begin_episodes(self.stale)
        # A camera that is out of step with the policy has its frame wait. The policy is told that part of the age.
        wait_s = (uniform((0, 1), self.stale) * (self._longest_wait_steps + 1)).floor() * self.env.dt
        lateness_s = uniform((0, self.rig.stereo.longest_lateness_s), wait_s) * chance(self.faults.late_chance, wait_s)
        self._expose(ago_s=self.latency_s + lateness_s + wait_s)
        self.faults.apply(self._obstructed)
        self._receive(self.stereo.pooled(), wait_s)
        self._clear_hidden_ways()

    def _begin_episodes(self, mask: torch.Tensor) -> None:
        self.faults.redraw(mask)
        assign_where(self.latency_s, mask, uniform(self.rig.stereo.latency_s, mask))
        # Most cameras are faster than the policy, so short waits are the common ones.
        assign_where(self._longest_wait_steps, mask, (self.period_steps * uniform((0, 1), mask) ** 3).floor())
        assign_where(self.age_s, mask, self._oldest_s)
        assign_where(self._blackout_left_s, mask, 0.0)
        assign_where(self._hidden_share, mask, STAND_SHARE)
        assign_where(self._hidden_frames, mask, 0)
        self._obstructed.logical_or_(mask)

    def _expose(self, ago_s: torch.Tensor) -> None:
        """Put the renderer's robots and loads where they were. Before its episode, a robot was as it began."""
        ago_steps = torch.minimum((ago_s / self.env.dt).round().long(), self.env.episode_length_buf)
        poses = self._past_poses[(self._newest - ago_steps) % len(self._past_poses), self._robots]
        self._exposed_position_m.copy_(poses[..., :3])
        self._exposed_quat_wxyz.copy_(poses[..., 3:])
        if self._load is not None:
            pose, half_size_m = self._load.boxes(self._exposed_position_m, self._exposed_quat_wxyz)
            self.renderer.carried_pose.copy_(pose)
            self.renderer.carried_half_size_m.copy_(half_size_m * self._obstructed[:, None, None])

    def _receive(self, images: torch.Tensor, wait_s: torch.Tensor) -> None:
        """Keep each camera's last usable image until it is too old, as deployment does."""
        stereo = self.rig.stereo
        left_s = self._blackout_left_s
        goes_dark = chance(self._period_s / stereo.blackout_interval_s, left_s)
        left_s.copy_(torch.where(goes_dark, uniform(stereo.blackout_s, left_s), left_s - self._period_s))
        is_silent = (left_s > 0) | chance(self.faults.drop_chance, left_s)
        is_silent |= self.faults.is_dead & self._obstructed[:, None]
        arrives = ~is_silent & (images[:, :, 1].mean(dim=(2, 3)) >= BLANK_SHARE)

        age_s = torch.where(arrives, wait_s[:, None], self.age_s + self._period_s)
        is_dark = age_s > self._oldest_s + self.env.dt / 2
        self.age_s.copy_(torch.where(is_dark, self._oldest_s + self._period_s, age_s))
        held = self._images * ~is_dark[:, :, None, None, None]
        torch.where(arrives[:, :, None, None, None], images.half(), held, out=self._images)

    def _clear_hidden_ways(self) -> None:
        forward_m_s, leftward_m_s, _ = self.env.command.velocity.unbind(1)
        direction = direction_of(torch.atan2(leftward_m_s, forward_m_s)).long()
        cells = self._ways.cell[direction][:, :, None].expand(-1, -1, POOLED_CHANNELS, -1)
        hidden_share = self._ways.hidden_share(direction, self._images.flatten(3).gather(3, cells))
        is_crossing = (torch.hypot(forward_m_s, leftward_m_s) > CORRECTION_M_S) & ~self.env.terrain.is_open_ground
        self._hidden_share.lerp_(hidden_share, SMOOTHING)
        # As in deployment, one hidden frame is enough to keep a walk from starting.
        assign_where(self._hidden_share, ~is_crossing, STAND_SHARE)
        is_hidden = torch.minimum(self._hidden_share, hidden_share) > STAND_SHARE
        is_hidden &= is_crossing & self._is_watched[direction]
        self._hidden_frames.copy_((self._hidden_frames + 1) * is_hidden)
        self._obstructed.logical_and_(self._hidden_frames < MOST_HIDDEN_FRAMES)
        if self._load is not None:
            self._load.lift_box(BOX_LIFT_M * is_hidden)
