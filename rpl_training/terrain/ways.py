"""The truth about straight ways from each robot: what a student's `obstructions` are trained to say."""

from __future__ import annotations

import numpy as np
import torch
import warp as wp

from rpl_sim2sim.policy.obstruction import Envelope
from rpl_training.terrain import way_kernels
from rpl_training.terrain.kernels import Scene


class WayProbes:
    """Set `heading_rad` [robot, way], from forward towards left, and `measure`. The tensors stay in place."""

    def __init__(self, scene: Scene, pelvis: int, heading_rad: torch.Tensor, envelope: Envelope) -> None:
        self._device = scene.tile.device
        self.heading_rad = heading_rad
        heading = wp.from_torch(heading_rad)
        self._height = wp.zeros((*heading.shape, way_kernels.LINES, way_kernels.SAMPLES), device=self._device)
        self._found = wp.zeros(heading.shape, dtype=wp.vec2, device=self._device)
        by_direction = wp.mat33(np.transpose([envelope.step_m, envelope.flight_m, envelope.gap_m]).ravel())
        self._probe_inputs = [scene, pelvis, heading, self._height]
        self._judge_inputs = [self._height, heading, by_direction]
        self.height_m = wp.to_torch(self._height)
        """[robot, way, line, sample]: the terrain above the soles of an upright robot."""
        self.free_m, self.cause = wp.to_torch(self._found).unbind(2)
        """[robot, way]: how far the pelvis is from what blocks the way, and which of the CAUSES that is."""

    def measure(self, among_footholds: torch.Tensor) -> None:
        """Robots `among_footholds` may step aside for their ground, as on stones and beams."""
        wp.launch(way_kernels.probe_ways, self._height.shape, self._probe_inputs, device=self._device)
        inputs = [*self._judge_inputs, wp.from_torch(among_footholds), self._found]
        wp.launch(way_kernels.judge_ways, self._found.shape, inputs, device=self._device)
