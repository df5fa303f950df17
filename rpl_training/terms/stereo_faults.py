"""Draws the faults that each stereo camera has for an episode."""

from __future__ import annotations

import math
from typing import Sequence

import torch

from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.policy.stereo import STRENGTH, StereoFaults
from rpl_training.depth.stereo import StereoDepth
from rpl_training.ops.tensors import assign_where, uniform
from rpl_training.terms.task import Task

_DRAWS = (
    *("late", "drop", "dead", "scale", "noise", "shadowless", "edge_hole", "flying", "blotch"),
    *("world_patch", "world_seed", "patch", "patch_area", "patch_column", "patch_row"),
    *("strap", "strap_width", "strap_depth", "strap_angle", "strap_column", "strap_row"),
)
_WORLD_SEEDS = 1 << 24


class EpisodeFaults:
    """Its state is a draw from 0 to 1 for each property of each camera. What cameras share, the first one draws."""

    def __init__(self, env: Task, settings: StereoFaults, stereo: StereoDepth, format: DepthFormat) -> None:
        self._settings = settings
        self._stereo = stereo
        self._rows, self._columns = format.camera_size
        self._baseline_m = stereo.baseline_m.clone()
        self._table = env.buffer("depth.draws", stereo.scale.shape[1], len(_DRAWS))
        self._draws = dict(zip(_DRAWS, self._table.unbind(2)))

    def redraw(self, mask: torch.Tensor) -> None:
        """Give the masked robots new faults."""
        assign_where(self._table, mask, uniform((0, 1), self._table))

    @property
    def late_chance(self) -> torch.Tensor:
        """That each robot's frame comes later than its others."""
        return self._up_to("late", self._settings.late_chance)[:, 0]

    @property
    def drop_chance(self) -> torch.Tensor:
        """That each camera's frame never comes, as [robot, camera]."""
        return self._up_to("drop", self._settings.drop_chance)

    @property
    def is_dead(self) -> torch.Tensor:
        """Which cameras are dark, as [robot, camera]."""
        return self._draws["dead"] < self._settings.dead_chance

    def apply(self, obstructed: torch.Tensor) -> None:
        """Set the faults of the next frame. Only the `obstructed` robots get straps and lens patches."""
        settings = self._settings
        stereo = self._stereo
        stereo.baseline_m.copy_(self._baseline_m * (self._draws["shadowless"] >= settings.shadowless_chance))
        stereo.scale.copy_(self._within("scale", (1 - settings.scale_error, 1 + settings.scale_error)))
        stereo.noise_per_m.copy_(self._up_to("noise", settings.noise_per_m))
        stereo.edge_hole_chance.copy_(self._up_to("edge_hole", settings.edge_hole_chance))
        stereo.flying_chance.copy_(self._up_to("flying", settings.flying_chance))
        stereo.blotch_level.copy_(math.sqrt(2) * torch.erfinv(2 * self._up_to("blotch", settings.blotch_share) - 1))
        stereo.world_patch_chance.copy_(self._up_to("world_patch", settings.world_patch_chance)[:, 0])
        stereo.world_seed.copy_(self._draws["world_seed"][:, 0] * _WORLD_SEEDS)

        has_patch = (self._draws["patch"] < settings.lens_patch_chance) & obstructed[:, None]
        area_px = self._within("patch_area", settings.lens_patch_share) * self._rows * self._columns
        radius_px = (area_px / math.pi).sqrt() * has_patch
        stereo.lens_patch_px.copy_(torch.stack([*self._pixel("patch"), radius_px], dim=2))

        has_strap = (self._draws["strap"] < settings.strap_chance) & obstructed[:, None]
        width_px = self._within("strap_width", settings.strap_width_share) * self._columns * has_strap
        angle_rad = self._within("strap_angle", (0, math.pi))
        column, row = self._pixel("strap")
        offset_px = column * angle_rad.cos() + row * angle_rad.sin() + width_px * uniform((-1, 1), width_px)
        stereo.strap_px.copy_(torch.stack([angle_rad.cos(), angle_rad.sin(), offset_px, width_px / 2], dim=2))
        stereo.strap_depth_m.copy_(self._within("strap_depth", settings.strap_depth_m))

    def _within(self, name: str, bounds: Sequence[float]) -> torch.Tensor:
        return bounds[0] + (bounds[1] - bounds[0]) * self._draws[name]

    def _up_to(self, name: str, largest: float) -> torch.Tensor:
        return largest * self._within(name, STRENGTH).clamp(0, 1)

    def _pixel(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        """A column and a row anywhere in the image."""
        return self._within(f"{name}_column", (0, self._columns - 1)), self._within(f"{name}_row", (0, self._rows - 1))
