"""What is wrong with a real stereo camera's depth, as plain data. Training and sim2sim each make these faults."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Tuple

STRENGTH = (-0.3, 1.3)
"""A fault that is given "up to" a size gets a share of it: a draw from this range, cut to 0..1."""
SHADOW_TOLERANCE = 1 / 128
"""A pixel is in shadow if the right lens sees, in its place, a disparity larger by this share of the image's width."""
EDGE_STEP = 0.1
"""Two neighbouring pixels are at an edge if their depths differ by this share of the nearer one."""
LATTICE_COLUMNS = 16
"""Smooth noise and blotches vary over square cells, of which this many span the image's width."""
WORLD_CELL_M = 0.7
"""The ground plane is divided into squares of this side, each with one round patch or none."""


@dataclass(frozen=True)
class StereoFaults:
    """Each camera draws its faults anew for each episode, and all cameras share the latency. Ranges are uniform.

    Three faults follow from the lens alone: nothing is read nearer than `near_m`, where the right lens's view is
    blocked (a shadow), or where it ends (a band at the left).
    """

    latency_s: Tuple[float, float] = (0.03, 0.2)
    """From the exposure until the frame arrives. The policy is not told it."""
    late_chance: float = 0.1
    """Up to this: that a frame comes later than the others."""
    longest_lateness_s: float = 0.04
    drop_chance: float = 0.05
    """Up to this: that a frame never comes."""
    blackout_interval_s: float = 30.0
    """The mean time between the moments at which a camera goes dark."""
    blackout_s: Tuple[float, float] = (0.1, 0.3)
    dead_chance: float = 0.0
    """That a camera is dark from the start."""
    scale_error: float = 0.02
    """All depths are multiplied by 1 plus or minus at most this."""
    noise_per_m: float = 0.012
    """Up to this: the standard deviation of the smooth noise, over the depth squared. A D435 has 0.004."""
    shadowless_chance: float = 0.0
    """That the camera's software fills in its shadows and its band."""
    edge_hole_chance: float = 0.5
    """Up to this: that a pixel has no reading, if it is at an edge with a neighbour picked at random."""
    flying_chance: float = 0.5
    """Up to this: that such a pixel instead reads something between its own depth and that neighbour's."""
    blotch_share: float = 0.05
    """Up to this share of the image has no readings, in blotches that change with each frame."""
    world_patch_chance: float = 0.25
    """Up to this: that a square of the ground plane has a round patch without readings, at every height."""
    world_patch_radius_m: Tuple[float, float] = (0.04, 0.15)
    lens_patch_chance: float = 0.25
    """That one round patch without readings stays at one place in the image, anywhere."""
    lens_patch_share: Tuple[float, float] = (0.005, 0.05)
    """Of the image's area."""
    strap_chance: float = 0.1
    """That a straight strap hangs across the view, at any angle and through any point."""
    strap_width_share: Tuple[float, float] = (0.02, 0.08)
    """Of the image's width. The strap sways by its own width from frame to frame."""
    strap_depth_m: Tuple[float, float] = (0.05, 0.4)
