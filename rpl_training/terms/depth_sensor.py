"""The depth cameras as an observation term: randomised, masked, slower than control and delayed."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from holosoma.managers.observation.base import ObservationTermBase

from rpl_training.config.checks import check_rig, require
from rpl_training.config.rig import RigConfig
from rpl_training.config.tree import parse
from rpl_training.depth.renderer import DepthRenderer
from rpl_training.ops.tensors import assign_where, uniform


class DepthSensor(ObservationTermBase):
    """Its params are the fields of a `RigConfig`."""

    def setup(self) -> None:
        env = self.env
        rig = parse(RigConfig, self.cfg.params, "rig")
        check_rig(rig)
        for camera in rig.named_cameras:
            require(camera.body in env.body_names, f"rig.cameras.{camera.name}.body: the G1 has no {camera.body}")
        self.cameras = rig.named_cameras
        self.format = rig.format
        self.period_steps = rig.format.period_steps
        self._faults = faults = rig.faults

        self.renderer = DepthRenderer(env.simulator.scene, env.body_names, self.cameras, self.format)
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

        shape = (len(self.cameras), self.format.ring_frames, *self.format.input_size)
        self._ring = env.buffer("depth.ring", *shape, dtype=torch.half)
        self._strength = env.buffer("depth.strength")
        self.stale = env.buffer("depth.stale", dtype=torch.bool)
        """Robots whose episode began after the last frame, so that their images are still of the one before."""
        self.refresh = env.graphs.replayed(self._take_frame)

    def __call__(self, env: Any = None, **_: Any) -> torch.Tensor:
        """The delayed images, as [robot, camera, frame, row, column] with the newest frame first."""
        return self._ring[:, :, self.format.delay_frames :]

    def reset(self, mask: torch.Tensor) -> None:
        assign_where(self._strength, mask, uniform(self._faults.strength, mask).clamp(0, 1))
        self.stale.logical_or_(mask)

    def _take_frame(self) -> None:
        renderer = self.renderer
        renderer.seed.random_()
        renderer.noise_share.copy_(self._strength * self._faults.noise_share)
        renderer.dropout_chance.copy_(self._strength * self._faults.dropout_chance)
        thresholds = self._mask_thresholds[self.env.terrain.has_stones.long()]
        drawn_mask = (uniform((0, 1), self._strength)[:, None] >= thresholds).sum(dim=1)
        renderer.hidden_columns.copy_(self._side_masks[drawn_mask])
        frame = renderer.network_input().half()[:, :, None]
        # As in deployment, an episode's first frame fills the whole ring.
        older = torch.where(self.stale.view(-1, 1, 1, 1, 1), frame, self._ring[:, :, :-1])
        torch.cat([frame, older], dim=2, out=self._ring)
        self.stale.fill_(False)
