"""A renderer's images as stereo cameras would give them."""

from __future__ import annotations

import math
from typing import Any

import torch
import warp as wp

from rpl_sim2sim.policy.depth import POOLED_CHANNELS
from rpl_sim2sim.policy.stereo import LATTICE_COLUMNS, StereoFaults
from rpl_training.depth import kernels, stereo_kernels
from rpl_training.depth.renderer import DepthRenderer


class StereoDepth:
    """The public tensors are settings, to be changed in place. They are [robot, camera] unless they say otherwise.

    As made, cameras have only the faults that follow from their lens. The renderer's own `seed`, `noise_share`,
    `dropout_chance` and `hidden_columns` apply too, and a dropped or hidden pixel has no reading.
    """

    def __init__(
        self, renderer: DepthRenderer, world_patch_radius_m: tuple[float, float] = StereoFaults.world_patch_radius_m
    ) -> None:
        self._renderer = renderer
        self._device = device = renderer.seed.device
        self._faults = stereo_kernels.Faults()
        self._faults.world_patch_radius_m = wp.vec2(*world_patch_radius_m)
        views = renderer.focal_length_px.shape
        robots = views[:1]

        def setting(name: str, shape: tuple[int, ...], start: float = 0.0, dtype: Any = float) -> torch.Tensor:
            array = wp.full(math.prod(shape), start, dtype=dtype, device=str(device))
            setattr(self._faults, name, array)
            return wp.to_torch(array).unflatten(0, shape)

        self.baseline_m = setting("baseline_m", views)
        """Zero gives neither shadows nor a band."""
        self.baseline_m[:] = torch.tensor([lens.baseline_m for lens in renderer.lenses])
        self.scale = setting("scale", views, start=1.0)
        self.noise_per_m = setting("noise_per_m", views)
        self.edge_hole_chance = setting("edge_hole_chance", views)
        self.flying_chance = setting("flying_chance", views)
        self.blotch_level = setting("blotch_level", views, start=-math.inf)
        """Blotches are where a smooth field of unit variance is below this."""
        self.lens_patch_px = setting("lens_patch_px", views, dtype=wp.vec3)
        """[robot, camera, 3]: the column and row of its centre, and its radius."""
        self.strap_px = setting("strap_px", views, dtype=wp.vec4)
        """[robot, camera, 4]: its unit normal as column and row, its offset along that, and half its width."""
        self.strap_depth_m = setting("strap_depth_m", views)
        self.world_patch_chance = setting("world_patch_chance", robots)
        """[robot]"""
        self.world_seed = setting("world_seed", robots, start=0, dtype=int)
        """[robot]: places the world's patches."""
        self._faults.seed = wp.from_torch(renderer.seed)
        self._faults.noise_share = wp.from_torch(renderer.noise_share)
        self._faults.dropout_chance = wp.from_torch(renderer.dropout_chance)
        self._faults.hidden_columns = wp.from_torch(renderer.hidden_columns, dtype=wp.vec2i)

        view_count, bands, columns = renderer.band_threads
        lattice_rows = renderer.views.rows * LATTICE_COLUMNS // columns + 2
        self._lattice = torch.zeros(view_count, lattice_rows, LATTICE_COLUMNS + 1, 2, device=device)
        self._faults.lattice = wp.from_torch(self._lattice, dtype=wp.vec2)
        self._left_m = torch.zeros(view_count, bands * kernels.BAND_ROWS, columns, device=device)
        self._right_disparity = torch.zeros_like(self._left_m, dtype=torch.int32)
        self._pooled = torch.zeros(view_count, POOLED_CHANNELS, *renderer.format.input_size, device=device)

    def pooled(self) -> torch.Tensor:
        """Faulty images as `DepthFormat.pool` makes them, as [robot, camera, channel, row, column].

        The next call overwrites them.
        """
        renderer = self._renderer
        device = str(self._device)
        self._lattice.normal_()
        self._right_disparity.zero_()
        lenses = (self._faults, self._left_m, self._right_disparity)
        casting = (*renderer.project(), *lenses)
        wp.launch(stereo_kernels.cast_for_both_lenses, renderer.band_threads, casting, device=device)
        cells = (len(self._pooled), *renderer.format.input_size)
        reading = (renderer.scene, renderer.views, *lenses, self._pooled)
        wp.launch(stereo_kernels.read_and_pool, cells, reading, device=device)
        return self._pooled.unflatten(0, self.scale.shape)
