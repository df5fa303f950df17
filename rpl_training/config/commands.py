"""What the robot is told to do, and the forces on its hands."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional, Tuple

from pydantic import Field
from typing_extensions import Annotated

from rpl_sim2sim.course.steering import HEADING_GAIN_PER_S
from rpl_sim2sim.policy.obstruction import Envelope
from rpl_training.config.values import (
    NonNegative,
    NonNegativeRange,
    Positive,
    PositiveRange,
    Range,
    Settings,
    Share,
    ShareBelowOne,
)


@dataclass(frozen=True)
class LocomotionConfig(Settings):
    """Robots cross lanes, and roam on open ground."""

    crossing_speed_m_s: NonNegativeRange = (0.4, 0.95)
    """Along a lane."""
    crossing_heading_offset_rad: NonNegative = 0.3
    """Half of the crossings without stones are made at an angle of up to this."""
    crosses_backwards: bool = True
    """In half of the episodes."""
    crosses_at_any_heading: bool = False
    """Otherwise forwards or backwards. Sideways, speeds shrink as the roaming ranges do."""
    lengthwise_and_sideways_shares: Tuple[Share, Share] = (0.45, 0.35)
    """Of the robots that may cross at any heading. The others do so at an angle between the two."""
    steers_sideways: bool = True
    """Back to the lane's centre line. Otherwise a crossing is commanded no sideways speed."""
    heading_gain_per_s: NonNegative = HEADING_GAIN_PER_S
    """The commanded yaw rate for each radian of heading error."""
    dead_band_m_s: NonNegative = 0.0
    """A slower crossing becomes stepping in place."""
    crossing_pause_chance: Share = 0.35
    """That a new command on a lane is to stand, away from stones."""
    pause_on_footholds_share: Share = 0.0
    """On and near stones, gaps and beams, the chance of a pause is this share of the above."""
    hurry_chance: Share = 0.0
    """That a new command to cross forwards is faster, up to the top roaming speed."""
    stray_chance: Share = 0.0
    """That a new command on a route leaves it: the robot turns at random, also towards walls and drops."""
    turn_round_share: Share = 0.0
    """Of the robots that leave their route: they turn round on the spot, and then walk back the way they came."""
    standing_start_chance: Share = 0.3
    """That an episode on a lane begins standing."""
    pause_s: PositiveRange = (0.5, 3.0)
    """How long a robot stands on a lane."""
    roaming_forward_m_s: Range = (-1.0, 1.0)
    """On open ground. It is also the range that the exported policy accepts."""
    roaming_leftward_m_s: Range = (-0.5, 0.5)
    """On open ground. It is also the range that the exported policy accepts."""
    roaming_stand_chance: Share = 0.4
    """That a new command on open ground is to stand."""
    roaming_in_place_chance: Share = 0.15
    """That a walking command on open ground has no speed."""
    range_end_share: ShareBelowOne = 0.2
    """Of the roaming speeds and stances, this share lies at an end of its range, where tracking is hardest."""
    redraw_s: PositiveRange = (2.5, 5.0)
    """How long a command lasts."""
    stance_chance: Share = 0.7
    """That a standing robot is given each of a height, a waist yaw and a waist pitch."""
    stance_on_obstacles: bool = False
    """Otherwise stances occur only on open ground and at a lane's start."""
    base_height_m: Positive = 0.75
    """While walking: the pelvis above the lower sole."""
    base_height_offset_m: Range = (-0.3, 0.0)
    """Added to the walking height in a stance."""
    waist_yaw_rad: Range = (-1.0, 1.0)
    """In a stance."""
    waist_pitch_rad: Range = (-0.2, 0.45)
    """In a stance."""
    height_rate_m_s: Positive = 0.4
    """How fast the commanded height moves to a new goal."""
    waist_rate_rad_s: Positive = 1.5
    """How fast the commanded waist angles move to a new goal."""


@dataclass(frozen=True)
class RefusalConfig(Settings):
    """The commanded speed is cut before walls, and before drops, steps and gaps that are beyond the envelope."""

    enabled: bool = False
    """A recurrent student then learns to find such ground itself."""
    envelope: Envelope = Envelope()
    stop_m: PositiveRange = (0.35, 0.65)
    """From the pelvis to what it stops for. Drawn for each episode."""
    sight_m: PositiveRange = (0.8, 1.6)
    """An expert is braked only from this near, as a student may be. Drawn for each episode."""


@dataclass(frozen=True)
class ArmReferenceConfig(Settings):
    """The motions that the arms are to follow."""

    motions: str = ""
    """The path of a motion library. If empty, motions are generated."""
    clips: Annotated[int, Field(ge=2)] = 256
    """How many are generated, counting the one at rest."""
    clip_length_s: Annotated[float, Field(ge=2.5)] = 10.0
    """Of one loop."""
    frozen_chance: Share = 0.3
    """That an episode holds one pose of its clip."""
    rest_chance: Share = 0.3
    """That an episode keeps the arms in the default pose."""


@dataclass(frozen=True)
class HandForceConfig(Settings):
    """Forces on each hand that stand for an unknown load."""

    horizontal_n: Range = (-8.0, 8.0)
    """Along each horizontal axis of the world."""
    vertical_n: Range = (-25.0, 5.0)
    """Negative pulls down."""
    zero_chance: Share = 0.4
    """That the force along an axis is zero."""
    reach_m: Range = (0.0, 0.1)
    """How far past the palm the force acts."""
    torque_share: Positive = 0.8
    """The force is scaled down until, with the payload, it takes at most this share of any arm joint's limit."""
    redraw_s: Optional[Positive] = 5.0
    """The mean time between new forces. None redraws them with the locomotion command."""
    rise_time_s: Positive = 0.3
    """The time constant with which a new force sets in."""


@dataclass(frozen=True)
class LoadConfig(Settings):
    """The shape of what a recurrent student carries, drawn for each episode. Its mass is the robot's payload."""

    experts_hold_it: bool = False
    """An expert's arms take the poses that hold a box, too."""
    box_chance: Share = 0.4
    """That the arms hold a box between the palms."""
    box_length_m: PositiveRange = (0.15, 0.45)
    box_height_m: PositiveRange = (0.15, 0.4)
    box_overhang_m: Range = (-0.04, 0.04)
    """How far the box reaches past each palm, sideways."""
    grip_m: NonNegative = 0.05
    """The palms are up to this far from the middle of the box, along it and up it."""
    bag_chance: Share = 0.12
    """Without a box: that a bag hangs from a hand, for each hand."""
    bag_side_m: PositiveRange = (0.15, 0.4)
    """Its length and its height."""
    bag_thickness_m: PositiveRange = (0.06, 0.2)
    bag_handle_m: NonNegativeRange = (0.03, 0.15)


@dataclass(frozen=True)
class CommandsConfig(Settings):
    """Speeds, stances, refusal, arm motions, hand forces and loads."""

    locomotion: LocomotionConfig = LocomotionConfig()
    refusal: RefusalConfig = RefusalConfig()
    arm_reference: ArmReferenceConfig = ArmReferenceConfig()
    hand_forces: HandForceConfig = HandForceConfig()
    load: LoadConfig = LoadConfig()
