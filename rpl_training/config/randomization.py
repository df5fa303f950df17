"""How robots differ from each other and from episode to episode. Every range is drawn uniformly."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Tuple

from rpl_training.config.values import NonNegative, NonNegativeRange, Positive, PositiveRange, Range, Settings, Share


@dataclass(frozen=True)
class Scaling(Settings):
    """Drawn once for each robot, and for each of its links or gains."""

    scale: PositiveRange


@dataclass(frozen=True)
class TorsoMass(Settings):
    """Drawn once for each robot."""

    added_kg: Range = (-1.0, 2.5)


@dataclass(frozen=True)
class Payload(Settings):
    """Real mass, equal in both hands. Drawn once for each robot."""

    per_hand_kg: NonNegativeRange = (0.0, 2.5)
    empty_chance: Share = 0.35


@dataclass(frozen=True)
class TorsoCentreOfMass(Settings):
    """Drawn once for each robot."""

    shift_m: Range = (-0.03, 0.03)
    """Along each axis."""
    forward_share: NonNegative = 1.0
    """Scales the shift along the forward axis."""


@dataclass(frozen=True)
class Motors(Settings):
    """Unitree's torque-speed curves, friction and rotors. Drawn once for each robot."""

    variants: Tuple[Literal[5, 6, 11, 12, 13, 14, 15, 16], ...] = ()
    """Each robot is one of these, by `mode_machine`. With none, motors have flat limits and no friction."""
    strength: PositiveRange = (0.88, 1.1)
    """Scales each joint's peak torque."""
    friction_scale: NonNegativeRange = (0.0, 1.5)
    """Scales all of a robot's joints' friction."""
    armature_scale: PositiveRange = (0.85, 1.25)
    """Scales each joint's rotor inertia."""


@dataclass(frozen=True)
class Friction(Settings):
    """Between the robot and the terrain. Drawn for each episode."""

    coefficient: NonNegativeRange = (0.45, 1.25)
    slope_margin: float = 0.25
    """Within its range, friction is at least the tile's steepest slope plus this."""


@dataclass(frozen=True)
class ActionDelay(Settings):
    """From an action to the servos. Drawn for each episode."""

    longest_s: NonNegative = 0.02
    """A whole number of physics steps, and at most 1 s."""


@dataclass(frozen=True)
class StartPose(Settings):
    """Where an episode begins."""

    before_obstacle_m: NonNegativeRange = (0.5, 1.4)
    offset_m: NonNegative = 0.12
    """To either side of the centre line."""
    yaw_rad: NonNegative = 0.2
    """To either side of the commanded heading."""
    joint_rad: NonNegative = 0.08
    """To either side of each joint's reference."""


@dataclass(frozen=True)
class Pushes(Settings):
    """Jumps in the base's velocity."""

    speed_m_s: NonNegative = 0.25
    """The largest, along each horizontal axis."""
    mean_interval_s: Positive = 5.0


@dataclass(frozen=True)
class ScanError(Settings):
    """An expert that misplaces the terrain a little learns to leave the margins that a student needs."""

    horizontal_m: NonNegative = 0.0
    """The standard deviation along each horizontal axis."""
    vertical_m: NonNegative = 0.0
    duration_s: Positive = 1.0
    """The time constant with which the error changes."""


@dataclass(frozen=True)
class RandomizationConfig(Settings):
    """Masses, payload, gains, motors, friction, action delay, start pose, pushes and the scans' error."""

    link_masses: Scaling = Scaling((0.9, 1.15))
    torso_mass: TorsoMass = TorsoMass()
    payload: Payload = Payload()
    torso_centre_of_mass: TorsoCentreOfMass = TorsoCentreOfMass()
    gains: Scaling = Scaling((0.88, 1.1))
    motors: Motors = Motors()
    friction: Friction = Friction()
    action_delay: ActionDelay = ActionDelay()
    start_pose: StartPose = StartPose()
    pushes: Pushes = Pushes()
    scan_error: ScanError = ScanError()
