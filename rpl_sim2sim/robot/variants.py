"""The G1s that RPL runs on, by Unitree's `mode_machine`. The facts are those of unitree_ros's g1_description."""

from __future__ import annotations

from typing import NamedTuple


class Variant(NamedTuple):
    """How one G1 with 29 motors differs from the others."""

    hip_pitch_motor: str
    wrist_motor: str
    """Of the wrists' pitch and yaw."""
    waist_is_locked: bool


VARIANTS = {
    5: Variant("7520-14.3", "4010-25", waist_is_locked=False),
    6: Variant("7520-14.3", "4010-25", waist_is_locked=True),
    11: Variant("7520-22.5", "4010-25", waist_is_locked=False),
    12: Variant("7520-22.5", "4010-25", waist_is_locked=True),
    13: Variant("7520-14.3", "5010-16", waist_is_locked=False),
    14: Variant("7520-14.3", "5010-16", waist_is_locked=True),
    15: Variant("7520-22.5", "5010-16", waist_is_locked=False),
    16: Variant("7520-22.5", "5010-16", waist_is_locked=True),
}
MODELLED_VARIANT = 5
"""The variant that the shipped MuJoCo model is of."""
OTHER_ROBOTS = {
    **dict.fromkeys((1, 4, 10), "a G1 with 23 joints"),
    **dict.fromkeys((2, 3), "an early G1 with weaker hips and another waist"),
    9: "a G1 with arms only",
}


def variant_refusal(mode_machine: int) -> str:
    """Why RPL does not run on this robot, or an empty string if it does."""
    if mode_machine in VARIANTS:
        return ""
    robot = OTHER_ROBOTS.get(mode_machine, "an unknown robot")
    return f"mode_machine {mode_machine} is {robot}; RPL runs on {', '.join(map(str, VARIANTS))}"
