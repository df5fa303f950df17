"""The motors in each G1. Curves, friction and rotor inertia are unitree_rl_lab's, from its unitree_actuators.py."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.variants import VARIANTS, Variant

LINKAGE_LIMIT_NM = 35.0
"""Two motors drive each ankle, and the waist's roll and pitch, through rods. This is the limit in Unitree's URDFs."""


class Actuator(NamedTuple):
    """One joint's drive, as numbers, or every joint's, as arrays in Unitree's motor order."""

    driving_nm: Any
    """The peak torque in the direction of motion."""
    braking_nm: Any
    corner_rad_s: Any
    """From this speed the peak falls in a straight line, to nothing at `no_load_rad_s`."""
    no_load_rad_s: Any
    dry_friction_nm: Any
    viscous_friction_nm_s: Any
    armature_kg_m2: Any

    def limit_nm(self, torque_nm: Any, velocity_rad_s: Any) -> Any:
        """The most that it gives at this velocity, in the direction of `torque_nm`."""
        peak_nm = np.where(torque_nm * velocity_rad_s > 0, self.driving_nm, self.braking_nm)
        share = (self.no_load_rad_s - np.abs(velocity_rad_s)) / (self.no_load_rad_s - self.corner_rad_s)
        return peak_nm * np.minimum(np.maximum(share, 0.0), 1.0)


MOTORS = {
    "7520-14.3": Actuator(71.0, 83.3, 22.63, 35.52, 1.6, 0.16, 0.01018),
    "7520-22.5": Actuator(111.0, 131.0, 14.5, 22.7, 2.4, 0.24, 0.0251),
    "5020-16": Actuator(24.8, 31.9, 30.86, 40.13, 0.6, 0.06, 0.00361),
    "4010-25": Actuator(4.8, 8.6, 15.3, 24.76, 0.6, 0.06, 0.00425),
    # Unitree gives no friction for this one, so it has that of its neighbours in size.
    "5010-16": Actuator(9.5, 17.0, 27.0, 41.5, 0.6, 0.06, 0.0022),
}


def actuators_of(mode_machine: int) -> Actuator:
    """Every joint's drive in this variant."""
    return Actuator(*np.transpose([_actuator(joint, VARIANTS[mode_machine]) for joint in MOTOR_JOINTS]))


def _actuator(joint: str, variant: Variant) -> Actuator:
    small = MOTORS["5020-16"]
    linkage = small._replace(
        driving_nm=LINKAGE_LIMIT_NM,
        braking_nm=LINKAGE_LIMIT_NM,
        dry_friction_nm=2 * small.dry_friction_nm,
        viscous_friction_nm_s=2 * small.viscous_friction_nm_s,
        armature_kg_m2=2 * small.armature_kg_m2,
    )
    special = {
        "hip_pitch": MOTORS[variant.hip_pitch_motor],
        **dict.fromkeys(("hip_yaw", "waist_yaw"), MOTORS["7520-14.3"]),
        **dict.fromkeys(("hip_roll", "knee"), MOTORS["7520-22.5"]),
        **dict.fromkeys(("ankle", "waist_roll", "waist_pitch"), linkage),
        **dict.fromkeys(("wrist_pitch", "wrist_yaw"), MOTORS[variant.wrist_motor]),
    }
    return next((actuator for part, actuator in special.items() if part in joint), small)
