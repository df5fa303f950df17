"""Turns a true depth image into what a stereo camera reads. `rpl_sim2sim.policy.stereo` describes the faults."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.policy.stereo import EDGE_STEP, LATTICE_COLUMNS, SHADOW_TOLERANCE, STRENGTH, WORLD_CELL_M, StereoFaults
from rpl_sim2sim.sim.cameras import View

TOUCHING_M = 1e-3
"""Whatever touches the lens counts as this far away, so that its disparity is finite."""
BEYOND_RANGE = 1.5
"""At edges and for noise, nothing counts as further away than this many times `far_m`."""
WORLD_CELLS = 64
"""The patches on the ground repeat after this many squares. It is a power of two, so a mask gives the remainder."""


def stereo_readable(depth_m: np.ndarray, focal_length_px: float, baseline_m: float, near_m: float) -> np.ndarray:
    """Which pixels of a true image [row, column] a flawless stereo pair reads. Infinity means that nothing was hit.

    It reads none that is nearer than `near_m`, in a shadow, or in the band at the left.
    """
    rows, columns = depth_m.shape
    disparity_px = focal_length_px * baseline_m / np.maximum(depth_m, TOUCHING_M)
    # Each row of the right image gets two columns at its left, for all that misses it, and one at its right.
    landing = np.maximum(np.arange(columns, dtype=disparity_px.dtype) - disparity_px, -2)
    row_starts = 2 + (columns + 3) * np.arange(rows)[:, None]
    below = (row_starts + np.floor(landing).astype(int)).ravel()
    largest_px = np.zeros(rows * (columns + 3), disparity_px.dtype)
    for neighbour in (below, below + 1):
        np.maximum.at(largest_px, neighbour, disparity_px.ravel())
    nearest = np.floor(landing + 0.5).astype(int)
    in_shadow = largest_px[row_starts + nearest] > disparity_px + SHADOW_TOLERANCE * columns
    return (depth_m >= near_m) & (nearest >= 0) & ~in_shadow


def draw_up_to(largest: float, rng: np.random.Generator) -> float:
    """The size, for one trial, of a fault that is given as "up to" `largest`."""
    return largest * min(max(rng.uniform(*STRENGTH), 0.0), 1.0)


def patch_radius_px(size: tuple[int, int], share: float) -> float:
    """The radius of a disc that covers `share` of an image of (rows, columns)."""
    return math.sqrt(share * math.prod(size) / math.pi)


def disc(size: tuple[int, int], centre_px: np.ndarray, radius_px: float) -> np.ndarray:
    """Which pixels of an image of (rows, columns) lie within a disc, whose centre counts from the top left corner."""
    down_px, right_px = _from_point_px(size, centre_px)
    return np.hypot(down_px, right_px) < radius_px


class StereoCamera:
    """One camera with the faults that it has drawn for one trial. `lens` is its own format."""

    def __init__(self, lens: DepthFormat, faults: StereoFaults, rng: np.random.Generator) -> None:
        self._lens = lens
        self._rng = rng
        size = lens.camera_size
        self._scale = 1 + rng.uniform(-faults.scale_error, faults.scale_error)
        self._noise_per_m = draw_up_to(faults.noise_per_m, rng)
        self._is_shadowless = rng.random() < faults.shadowless_chance
        self._edge_hole_chance = draw_up_to(faults.edge_hole_chance, rng)
        self._flying_chance = draw_up_to(faults.flying_chance, rng)
        blotch_share = draw_up_to(faults.blotch_share, rng)
        self._blotch_level = NormalDist().inv_cdf(blotch_share) if blotch_share else -math.inf
        self._lattice = [_lattice_weights(pixels, cell_px=size[1] / LATTICE_COLUMNS) for pixels in size]
        self._neighbours = _neighbours(size)
        self._ground_patches = GroundPatches(faults, rng)
        self._strap = Strap(size, faults, rng) if rng.random() < faults.strap_chance else None
        radius_px = patch_radius_px(size, rng.uniform(*faults.lens_patch_share))
        self._lens_patch = disc(size, rng.uniform(0, size), radius_px) & (rng.random() < faults.lens_patch_chance)

    def read(self, view: View) -> np.ndarray:
        """One frame as [row, column] in metres. NaN is no reading, and infinity is out of range."""
        lens = self._lens
        true_m = view.depth_m if self._strap is None else self._strap.drawn_into(view.depth_m, self._rng)
        baseline_m = 0.0 if self._is_shadowless else lens.baseline_m
        has_reading = stereo_readable(true_m, view.focal_length_px, baseline_m, lens.near_m)
        has_reading &= ~self._lens_patch
        has_reading &= ~self._ground_patches.cover(view)
        has_reading &= self._smooth_field() > self._blotch_level

        bounded_m = np.minimum(true_m, BEYOND_RANGE * lens.far_m)
        noise_m = self._noise_per_m * bounded_m**2 * self._smooth_field()
        depth_m = self._scale * self._with_spoilt_edges(true_m, bounded_m) + noise_m
        return np.where(has_reading & (depth_m >= lens.near_m), depth_m, np.float32(np.nan))

    def _with_spoilt_edges(self, true_m: np.ndarray, bounded_m: np.ndarray) -> np.ndarray:
        """The image with holes and flying pixels at its edges."""
        own_m = bounded_m.ravel()
        picked = 4 * np.arange(own_m.size) + self._rng.integers(4, size=own_m.size)
        neighbour_m = own_m[self._neighbours[picked]]
        edge = np.flatnonzero(np.abs(neighbour_m - own_m) > EDGE_STEP * np.minimum(own_m, neighbour_m))
        hole_draw, flying_draw, share = self._rng.random((3, len(edge)))
        between_m = own_m[edge] + share * (neighbour_m[edge] - own_m[edge])
        depth_m = true_m.flatten()
        depth_m[edge] = np.where(flying_draw < self._flying_chance, between_m, depth_m[edge])
        depth_m[edge[hole_draw < self._edge_hole_chance]] = np.nan
        return depth_m.reshape(true_m.shape)

    def _smooth_field(self) -> np.ndarray:
        """A new image of standard normal values, which vary over the lattice's cells."""
        rows, columns = self._lattice
        return rows @ self._rng.standard_normal((rows.shape[1], columns.shape[1]), np.float32) @ columns.T


class Strap:
    """A straight strap that hangs across one camera's view."""

    def __init__(self, size: tuple[int, int], faults: StereoFaults, rng: np.random.Generator) -> None:
        down_px, right_px = _from_point_px(size, rng.uniform(0, size))
        angle_rad = rng.uniform(0, math.pi)
        width_px = rng.uniform(*faults.strap_width_share) * size[1]
        self._widths_aside = (down_px * math.cos(angle_rad) + right_px * math.sin(angle_rad)) / width_px
        self._depth_m = rng.uniform(*faults.strap_depth_m)

    def drawn_into(self, depth_m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The image with the strap in it, swayed anew."""
        is_strap = np.abs(self._widths_aside - rng.uniform(-1, 1)) < 0.5
        return np.where(is_strap, np.minimum(depth_m, self._depth_m), depth_m)


class GroundPatches:
    """Round patches of the world that one camera cannot read, such as puddles or glare."""

    def __init__(self, faults: StereoFaults, rng: np.random.Generator) -> None:
        count = WORLD_CELLS**2
        radius = rng.uniform(*faults.world_patch_radius_m, count) / WORLD_CELL_M
        self._centres = rng.uniform(radius, 1 - radius, (2, count))
        self._squared_radius = radius**2 * (rng.random(count) < draw_up_to(faults.world_patch_chance, rng))

    def cover(self, view: View) -> np.ndarray:
        """Which pixels show a point within a patch, as [row, column]."""
        is_hit = np.isfinite(view.depth_m)
        depth_m = np.where(is_hit, view.depth_m, 0).ravel()
        # In sides of a square, as are the centres and the radii.
        x, y = ((view.origin_m[axis] + depth_m * view.directions[:, axis]) / WORLD_CELL_M for axis in (0, 1))
        square_x, square_y = np.floor(x), np.floor(y)
        square = (square_x.astype(int) & WORLD_CELLS - 1) * WORLD_CELLS + (square_y.astype(int) & WORLD_CELLS - 1)
        centre_x, centre_y = self._centres
        squared_distance = (x - square_x - centre_x[square]) ** 2 + (y - square_y - centre_y[square]) ** 2
        return is_hit & (squared_distance < self._squared_radius[square]).reshape(is_hit.shape)


def _from_point_px(size: tuple[int, int], point_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each pixel's middle is below a point and to its right."""
    return np.arange(size[0])[:, None] + 0.5 - point_px[0], np.arange(size[1]) + 0.5 - point_px[1]


def _lattice_weights(pixels: int, cell_px: float) -> np.ndarray:
    """[pixel, node]: interpolates between the lattice's nodes along one axis, keeping the variance."""
    cells = (np.arange(pixels) + 0.5) / cell_px
    weights = (1 - np.abs(cells[:, None] - np.arange(math.ceil(cells[-1]) + 1))).clip(min=0)
    return (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)


def _neighbours(size: tuple[int, int]) -> np.ndarray:
    """The indices of each pixel's four neighbours, all in a row. At the border a pixel stands in for the missing."""
    index = np.pad(np.arange(math.prod(size)).reshape(size), 1, mode="edge")
    return np.stack([index[:-2, 1:-1], index[2:, 1:-1], index[1:-1, :-2], index[1:-1, 2:]], axis=2).ravel()
