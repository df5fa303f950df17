"""What both kinds of student's cameras share: mounts with errors, the paper's faults, and a rate of their own."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from holosoma.managers.observation.base import ObservationTermBase

from rpl_training.config.checks import check_rig
from rpl_training.config.rig import RigConfig
from rpl_training.config.tree import parse
from rpl_training.depth.renderer import DepthRenderer
from rpl_training.ops.tensors import assign_where, uniform
from rpl_training.terrain.kernels import Scene


class CameraSensor(ObservationTermBase):
    """An observation term whose params are the fields of a `RigConfig`. The task calls `refresh` for each frame."""

    has_memory: bool
    """Which kind of student reads it."""

    def setup(self) -> None:
        env = self.env
        self.rig = rig = parse(RigConfig, self.cfg.params, "rig")
        check_rig(rig, self.has_memory)
        self.cameras = rig.named_cameras
        self.format = rig.format
        self.period_steps = rig.format.period_steps
        faults = rig.faults

        self.renderer = DepthRenderer(self._scene_to_render(), env.body_names, self.cameras, self.format)
        errors = np.random.default_rng(env.seed).uniform(-1, 1, (env.num_envs, len(self.cameras), 7))
        self.renderer.set_mount_errors(
            errors[..., :3] * faults.mount_shift_m,
            errors[..., 3:6] * faults.mount_turn_deg,
            errors[..., 6] * faults.fov_error_deg,
        )
        hidden_columns = torch.tensor(faults.side_mask_shares, device=env.device) * self.format.camera_size[1]
        self._side_masks = hidden_columns.round().int()
        chances = torch.tensor([faults.side_mask_chances, faults.side_mask_chances_on_stones], device=env.device)
        self._mask_thresholds = chances.cumsum(dim=1)[:, :-1]

        self._strength = env.buffer("depth.strength")
        self.stale = env.buffer("depth.stale", dtype=torch.bool)
        """Robots whose episode began after the last frame, so that their images are still of the one before."""
        self.age_s = torch.zeros(env.num_envs, len(self.cameras), device=env.device)
        """[robot, camera]: how long ago each image arrived, as of the last frame."""
        self.starts = torch.zeros_like(self.stale)
        """Robots for which the last frame is their episode's first."""
        self.latency_s = torch.zeros_like(self._strength)
        """How old an image is when it arrives."""
        self.refresh = env.graphs.replayed(self._refresh)

    def __call__(self, env: Any = None, **_: Any) -> torch.Tensor:
        """The network's input, as [robot, camera, channel, row, column]."""
        raise NotImplementedError

    def reset(self, mask: torch.Tensor) -> None:
        assign_where(self._strength, mask, uniform(self.rig.faults.strength, mask).clamp(0, 1))
        self.stale.logical_or_(mask)

    def record(self) -> None:
        """Called after every control step, once the bodies' poses are up to date."""

    def _scene_to_render(self) -> Scene:
        return self.env.simulator.scene

    def _refresh(self) -> None:
        renderer = self.renderer
        renderer.seed.random_()
        renderer.noise_share.copy_(self._strength * self.rig.faults.noise_share)
        renderer.dropout_chance.copy_(self._strength * self.rig.faults.dropout_chance)
        thresholds = self._mask_thresholds[self.env.terrain.has_stones.long()]
        drawn_mask = (uniform((0, 1), self._strength)[:, None] >= thresholds).sum(dim=1)
        renderer.hidden_columns.copy_(self._side_masks[drawn_mask])
        self._take_frame()
        self.starts.copy_(self.stale)
        self.stale.fill_(False)

    def _take_frame(self) -> None:
        raise NotImplementedError
