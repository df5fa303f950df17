"""The depth cameras as an observation term: randomised, masked, slower than control and delayed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Tuple, Union

import numpy as np
import torch
from holosoma.managers.observation.base import ObservationTermBase

from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_training.depth.renderer import DepthRenderer
from rpl_training.ops.tensors import assign_where, uniform
from rpl_training.terrain.tiles import Range


@dataclass(frozen=True)
class SensorFaults:
    """Errors are uniform within plus and minus the given size."""

    mount_shift_m: float = 0.015
    mount_turn_deg: Union[float, Tuple[float, float, float]] = 2.5
    """About each axis of the camera's body."""
    fov_error_deg: float = 2.0
    noise_share: float = 0.1
    dropout_chance: float = 0.05
    strength: Range = (-0.3, 1.3)
    """Each episode scales noise and dropout by a draw from this, cut to 0..1, so that clean images occur too.

    Dropout pulls the resized image nearer. A student that had always seen it would misjudge a camera without.
    """
    side_masks: Tuple[Tuple[int, int], ...] = ((0, 0), (60, 20), (90, 50))
    """Columns hidden on the left and on the right. One mask is drawn per robot and frame."""
    side_mask_chances: Tuple[float, ...] = (0.3, 0.35, 0.35)
    side_mask_chances_on_stones: Tuple[float, ...] = (0.3, 0.5, 0.2)


class DepthCameras(ObservationTermBase):
    """Params: `cameras` (the fields of each `Camera`, by name), and the fields of `format` and `faults`."""

    def setup(self) -> None:
        env, params = self.env, self.cfg.params
        self.cameras = tuple(Camera(name=name, **fields) for name, fields in params["cameras"].items())
        self.format = DepthFormat(**params.get("format", {}))
        self.period_steps = self.format.period_steps
        self._faults = faults = SensorFaults(**params.get("faults", {}))
        self.renderer = DepthRenderer(env.simulator.scene, env.body_names, self.cameras, self.format)
        errors = np.random.default_rng(env.seed).uniform(-1, 1, (env.num_envs, len(self.cameras), 7))
        self.renderer.set_mount_errors(
            errors[..., :3] * faults.mount_shift_m,
            errors[..., 3:6] * faults.mount_turn_deg,
            errors[..., 6] * faults.fov_error_deg,
        )
        self._side_masks = torch.tensor(faults.side_masks, dtype=torch.int32, device=env.device)
        chances = torch.tensor([faults.side_mask_chances, faults.side_mask_chances_on_stones], device=env.device)
        self._mask_thresholds = chances.cumsum(dim=1)[:, :-1]

        shape = (len(self.cameras), self.format.ring_frames, *self.format.input_size)
        self._ring = env.buffer("depth.ring", *shape, dtype=torch.half)
        self._strength = env.buffer("depth.strength")
        self.stale = env.buffer("depth.stale", dtype=torch.bool)
        """Robots whose episode began after the last frame, so that their images are still of the one before."""
        self.refresh = env.graphs.replayed(self._take_frame)

    def __call__(self, env: Any = None, **_: Any) -> torch.Tensor:
        """[robot, camera, frame, row, column], newest frame first."""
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
        renderer.hidden_columns.copy_(self._side_masks[(uniform((0, 1), thresholds[:, :1]) >= thresholds).sum(dim=1)])
        frame = renderer.network_input().half()[:, :, None]
        # As in deployment, an episode's first frame fills the whole ring.
        older = torch.where(self.stale.view(-1, 1, 1, 1, 1), frame, self._ring[:, :, :-1])
        torch.cat([frame, older], dim=2, out=self._ring)
        self.stale.fill_(False)
