"""Ways in which the simulated robot and its world can be made harder than nominal."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Optional, Tuple, get_args

from rpl_sim2sim.errors import InputError, require_within
from rpl_sim2sim.robot.variants import MODELLED_VARIANT, variant_refusal

PUSH_INTERVAL_S = 3.0
CONDITION_LIMITS = {
    "payload_kg": (0, 20),
    "friction": (0.05, 2),
    "action_delay_s": (0, 1),
    "motor_strength": (0.1, 2),
    "camera_error_deg": (-20, 20),
    "push_m_s": (0, 3),
    "patch_share": (0, 0.4),
}
CARTON_M = (0.30, 0.36, 0.25)
BOX_SIDE_LIMITS_M = (0.02, 1.0)

Sensors = Literal["stereo", "ideal"]
ArmPose = Literal["rest", "carry", "wide", "raised"]


@dataclass(frozen=True)
class Conditions:
    """The defaults are a nominal robot with real sensors. A value outside CONDITION_LIMITS raises InputError."""

    payload_kg: float = 0.0
    """Mass that is split between the palms."""
    friction: float = 0.8
    """The coefficient between the robot and the course."""
    action_delay_s: float = 0.0
    """How long a command takes to reach the motors."""
    motor_strength: float = 1.0
    """Scales torques and their limits."""
    camera_error_deg: float = 0.0
    """Every camera points this much further down than the policy was told."""
    push_m_s: float = 0.0
    """The pelvis's velocity jumps by this much at each `push`, which a trial makes every PUSH_INTERVAL_S."""
    blind: bool = False
    """The policy gets a constant depth image."""
    sensors: Sensors = "stereo"
    """`stereo` has the faults of real cameras, IMUs and encoders, drawn anew at each reset. `ideal` has none."""
    patch_share: float = 0.0
    """One round patch without readings covers this share of every camera's image, at a new place after each reset."""
    dark: Optional[str] = None
    """The name of a camera that gives no readings."""
    carry_m: Optional[Tuple[float, float, float]] = None
    """The length, width and height of a box between the palms. Its mass is `payload_kg`."""
    arms: Optional[ArmPose] = None
    """The pose that the arms take once the policy runs. None is `carry` with a box, and `rest` without."""
    variant: int = MODELLED_VARIANT
    """The `mode_machine` of a G1 whose waist, torque curves and friction to simulate."""

    def __post_init__(self) -> None:
        for name, limits in CONDITION_LIMITS.items():
            require_within(name, getattr(self, name), *limits)
        _require_among("sensors", self.sensors, get_args(Sensors))
        _require_among("arms", self.arm_pose, get_args(ArmPose))
        if refusal := variant_refusal(self.variant):
            raise InputError(refusal)
        if self.carry_m is not None:
            require_box("carry_m", self.carry_m)
        faults = {"a camera error": self.camera_error_deg, "a patch": self.patch_share, "a dark camera": self.dark}
        for fault, value in faults.items():
            if self.blind and value:
                raise InputError(f"{fault} would do nothing to a blind robot")

    @property
    def arm_pose(self) -> ArmPose:
        """The pose in which the arms are held."""
        if self.arms is not None:
            return self.arms
        return "rest" if self.carry_m is None else "carry"


def require_box(name: str, size_m: Tuple[float, ...]) -> None:
    """Raise InputError unless this is the length, width and height of a box that a G1 could hold."""
    if not isinstance(size_m, (tuple, list)) or len(size_m) != 3:
        raise InputError(f"{name} needs a length, a width and a height in metres; got {size_m!r}")
    for side, side_m in zip(("length", "width", "height"), size_m):
        require_within(f"the {side} of {name}, in metres,", side_m, *BOX_SIDE_LIMITS_M)


def _require_among(name: str, value: str, choices: Tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


NOMINAL = Conditions()
