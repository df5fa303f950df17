"""The student's cameras: where they are, what images they make, and what is wrong with those."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Dict, Optional, Tuple

from pydantic import Field
from typing_extensions import Annotated

from rpl_sim2sim.policy.depth import Camera, DepthFormat
from rpl_sim2sim.policy.stereo import STRENGTH, StereoFaults
from rpl_training.config.values import Name, NonNegative, Positive, Range, Settings, Share


@dataclass(frozen=True)
class CameraMount(Settings):
    """A camera's pose on the robot, and its lens where that differs from the rig's `format`."""

    body: str
    """The link that carries it."""
    position_m: Tuple[float, float, float]
    """Of the optical centre, in that link's frame."""
    yaw_deg: float
    """0 looks forward, and 90 to the left."""
    pitch_down_deg: float
    """0 looks at the horizon, and 90 straight down."""
    roll_deg: float = 0.0
    """About the optical axis, clockwise as seen from behind the camera."""
    horizontal_fov_deg: Optional[Positive] = None
    near_m: Optional[Positive] = None
    far_m: Optional[Positive] = None
    baseline_m: Optional[NonNegative] = None


@dataclass(frozen=True)
class SensorFaults(Settings):
    """Errors are uniform within plus and minus the given size."""

    mount_shift_m: NonNegative = 0.015
    """Along each axis of the camera's link."""
    mount_turn_deg: Tuple[NonNegative, NonNegative, NonNegative] = (2.5, 2.5, 2.5)
    """About each axis of the camera's link."""
    fov_error_deg: NonNegative = 2.0
    noise_share: NonNegative = 0.1
    """The standard deviation of a pixel, as a share of its depth."""
    dropout_chance: Share = 0.05
    """That a pixel has no reading."""
    strength: Range = STRENGTH
    """Each episode scales noise and dropout by a draw from this, cut to 0..1, so that clean images occur too.

    Dropout pulls the resized image nearer. A student that had always seen it would misjudge a camera without.
    """
    side_mask_shares: Tuple[Tuple[Share, Share], ...] = ((0.0, 0.0), (0.25, 0.0833), (0.375, 0.2083))
    """For each mask, the shares of the image's width that it hides on the left and on the right."""
    side_mask_chances: Tuple[Share, ...] = (0.3, 0.35, 0.35)
    """Of each mask. One is drawn for each robot and frame."""
    side_mask_chances_on_stones: Tuple[Share, ...] = (0.3, 0.5, 0.2)


@dataclass(frozen=True)
class RigConfig(Settings):
    """The student's cameras, their depth format and their faults."""

    cameras: Annotated[Dict[Name, CameraMount], Field(min_length=1)]
    format: DepthFormat = DepthFormat()
    faults: SensorFaults = SensorFaults()
    stereo: StereoFaults = StereoFaults()
    """A recurrent student's cameras have these faults too."""

    @property
    def named_cameras(self) -> tuple[Camera, ...]:
        """The cameras as a policy's description lists them."""
        return tuple(Camera(name=name, **asdict(mount)) for name, mount in self.cameras.items())
