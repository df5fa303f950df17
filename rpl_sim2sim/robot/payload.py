"""Bodies in the palms whose mass is the carried load, in training and in sim2sim."""

from __future__ import annotations

import mujoco

PAYLOAD_BODIES = ("left_payload", "right_payload")
PAYLOAD_SITES = ("left_palm", "right_palm")
EMPTY_MASS_KG = 1e-3
TORSO_FRONT_M = 0.15
"""A carried box stays this far ahead of the torso's origin, which clears the chest and a camera on it."""


def add_payload_bodies(spec: mujoco.MjSpec, mass_per_hand_kg: float = 0.0) -> None:
    """Add a body to each palm of the G1 in `spec`."""
    for name, site in zip(PAYLOAD_BODIES, PAYLOAD_SITES):
        palm = spec.site(site)
        mass_kg = EMPTY_MASS_KG + mass_per_hand_kg
        # A ball of 5 cm radius.
        inertia = [0.4 * mass_kg * 0.05**2] * 3
        palm.parent.add_body(name=name, pos=palm.pos, mass=mass_kg, inertia=inertia, ipos=[0, 0, 0], explicitinertial=1)
