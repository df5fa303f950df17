"""The options of each command, as tyro reads them. Groups only arrange the help: their flags have no prefix.

This imports nothing heavy, so that help and refusals are quick.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Callable, Dict, Literal, Optional, Tuple

from typing_extensions import Annotated
from tyro.conf import Positional, arg

from rpl_sim2sim.errors import InputError, require_within
from rpl_sim2sim.sim.conditions import CARTON_M, CONDITION_LIMITS, NOMINAL, ArmPose, Conditions, Sensors, require_box
from rpl_sim2sim.sim.plan import HOLD_LIMITS_DEG, PLAN_LIMITS, STOP_LIMITS_S, FaultKind, Plan, StopControl, StopPlace
from rpl_sim2sim.transport.bindings import DEFAULT_TRANSPORT, SimTransport, Transport
from rpl_sim2sim.transport.channel import CHANNELS, LOOPBACK, Channel

CONDITION_OF_OPTION = {
    "payload": "payload_kg",
    "friction": "friction",
    "action_delay": "action_delay_s",
    "motor_strength": "motor_strength",
    "camera_error": "camera_error_deg",
    "patch": "patch_share",
}
PLAN_FIELD_OF_OPTION = {"speed": "speed_m_s", "trials": "trials", "seed": "seed"}

NameOrFile = Annotated[str, arg(metavar="NAME_OR_FILE")]
Seconds = Annotated[float, arg(metavar="S")]
Speed = Annotated[float, arg(metavar="M_S")]
RouteText = Annotated[Optional[str], arg(metavar='"X,Y[,Z] X,Y[,Z] ..."', help_behavior_hint="")]
OptionalFile = Annotated[Optional[Path], arg(metavar="FILE", help_behavior_hint="")]


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _numbered_channel(number: int, interface: str = LOOPBACK) -> Channel:
    require_within("--channel", number, 0, CHANNELS - 1)
    return Channel(number, interface)


@dataclass(frozen=True)
class WorldOptions:
    """The course and the simulated robot."""

    course: NameOrFile = "gentle"
    """gentle, paper, stairs, building, a TOML file, or an OBJ, STL, GLB or MJCF file with --route."""
    route: RouteText = None
    """The way through a mesh, in metres. A z picks the floor."""
    direction: Literal["forward", "backward", "left", "right"] = "forward"
    """The way in which the robot walks along the course."""
    payload: Annotated[float, arg(metavar="KG")] = NOMINAL.payload_kg
    """Mass, split between the hands."""
    carry: Annotated[Optional[str], arg(metavar="box|LxWxH", help_behavior_hint="")] = None
    """A box that the cameras see, whose mass is --payload: a 0.30x0.36x0.25 carton, or a size in metres."""
    arms: Annotated[Optional[ArmPose], arg(metavar="POSE", help_behavior_hint="(default: rest, or carry)")] = None
    """rest, carry, wide or raised."""
    sensors: Sensors = NOMINAL.sensors
    """With the faults of real stereo cameras, IMUs and encoders, or with none."""
    patch: Annotated[float, arg(metavar="SHARE")] = NOMINAL.patch_share
    """A round patch without readings covers this much of every image."""
    dark: Annotated[Optional[str], arg(metavar="CAMERA", help_behavior_hint="")] = None
    """This camera gives no readings."""
    friction: Annotated[float, arg(metavar="MU")] = NOMINAL.friction
    """The course's coefficient of friction."""
    action_delay: Seconds = NOMINAL.action_delay_s
    """How long a command takes to reach the motors."""
    motor_strength: Annotated[float, arg(metavar="SHARE")] = NOMINAL.motor_strength
    """Scales torques and their limits."""
    camera_error: Annotated[float, arg(metavar="DEG")] = NOMINAL.camera_error_deg
    """Pitches the cameras further down."""
    variant: Annotated[int, arg(metavar="MODE_MACHINE")] = NOMINAL.variant
    """Simulate this G1's waist and motors: 5, 11, 13 or 15, or with a locked waist 6, 12, 14 or 16."""
    blind: bool = False
    """Feed the policy a constant depth image."""

    def conditions(self, push_m_s: float = 0.0, depth_delay_s: float = 0.0) -> Conditions:
        """These options, checked, together with those of other groups that they bear on."""
        for option, name in CONDITION_OF_OPTION.items():
            require_within(_flag(option), getattr(self, option), *CONDITION_LIMITS[name])
        require_within("--push", push_m_s, *CONDITION_LIMITS["push_m_s"])
        faults = {"--camera-error": self.camera_error, "--patch": self.patch, "--dark": self.dark}
        for flag, value in {**faults, "--depth-delay": depth_delay_s}.items():
            if self.blind and value:
                raise InputError(f"{flag} would do nothing with --blind")
        values = {name: getattr(self, option) for option, name in CONDITION_OF_OPTION.items()}
        same_names = {name: getattr(self, name) for name in ("blind", "sensors", "dark", "arms", "variant")}
        return Conditions(**values, **same_names, push_m_s=push_m_s, carry_m=self._box_m())

    def _box_m(self) -> Optional[Tuple[float, float, float]]:
        if self.carry is None:
            return None
        if self.carry == "box":
            return CARTON_M
        try:
            length_m, width_m, height_m = map(float, self.carry.lower().split("x"))
        except ValueError:
            raise InputError(f"--carry must be box, or metres such as 0.3x0.36x0.25; got {self.carry!r}") from None
        require_box("--carry", (length_m, width_m, height_m))
        return length_m, width_m, height_m


@dataclass(frozen=True)
class TrialOptions:
    """The autopilot's trials."""

    speed: Speed = Plan.speed_m_s
    """Along the course."""
    stop: Seconds = Plan.stop_s
    """Stand this long halfway along each flight of stairs."""
    stop_on: StopPlace = Plan.stop_on
    """Where --stop stands: on stairs, or on stones, gaps and beams."""
    stop_by: StopControl = Plan.stop_by
    """How --stop stands: by pressing R2, or by letting go of the sticks."""
    turn_round: bool = False
    """Turn round halfway along the first flight, and walk back."""
    hold_stick: Annotated[Optional[float], arg(metavar="DEG", help_behavior_hint="")] = None
    """Start at this angle to the route and never steer, to see whether the robot stops by itself."""
    push: Speed = NOMINAL.push_m_s
    """A shove in a random direction, every 3 s."""
    trials: int = 1
    """How many to make."""
    seed: int = Plan.seed
    """Seeds the starting poses, the sensors' faults and the shoves."""
    fault: Annotated[Optional[FaultKind], arg(help_behavior_hint="")] = None
    """Make this go wrong at a random place in each trial, and count the falls."""
    gait: bool = False
    """Also measure clearance, foot force and time at limits."""
    json: bool = False
    """Print the result as one JSON object."""

    def plan(self, direction: str) -> Plan:
        """These options, checked."""
        for option, name in PLAN_FIELD_OF_OPTION.items():
            require_within(_flag(option), getattr(self, option), *PLAN_LIMITS[name])
        if self.stop:
            require_within("--stop", self.stop, *STOP_LIMITS_S)
        if self.hold_stick is not None:
            require_within("--hold-stick", self.hold_stick, *HOLD_LIMITS_DEG)
        manner = (self.stop_on, self.turn_round, self.hold_stick, self.stop_by)
        return Plan(direction, self.speed, self.stop, self.trials, self.seed, self.gait, self.fault, *manner)

    def refuse_any(self) -> None:
        """Raise InputError if any of these options is set, for a command that will make no trials."""
        for field in fields(self):
            if getattr(self, field.name) != field.default:
                raise InputError(
                    f"{_flag(field.name)} is for the autopilot's trials, and would do nothing while you drive"
                )


@dataclass(frozen=True)
class WebOptions:
    """Watching in a browser."""

    web: bool = False
    """Show it in a browser, on this machine or through an SSH tunnel."""
    port: int = 8080
    """Of that page. If it is taken, the next free one is used."""


@dataclass(frozen=True)
class ViewOptions(WebOptions):
    """Watching the run."""

    headless: bool = False
    """Open no window, even with a display."""
    video: OptionalFile = None
    """Film the run as .mp4 or .gif."""


@dataclass(frozen=True)
class LinkOptions:
    """Where the robot or the simulator is."""

    channel: int = 0
    """A simulator's channel on loopback."""
    interface: Annotated[str, arg(metavar="NAME")] = LOOPBACK
    """A REAL robot's network interface, such as eth0."""

    def open(self) -> Channel:
        """These options, checked."""
        if self.channel and self.interface != LOOPBACK:
            raise InputError("--channel is for the simulator, and cannot go with --interface")
        return _numbered_channel(self.channel, self.interface)


@dataclass(frozen=True)
class WithOwnCode:
    """The options of every command that opens a policy or a course."""

    import_file: OptionalFile = None
    """A Python file of yours, with its own kinds of section or observations."""


@dataclass(frozen=True)
class WithPolicy(WithOwnCode):
    """The options of every command that opens a policy."""

    policy: NameOrFile = "fast"
    """fast, omni (four cameras, any direction), head (the stock head camera) or an ONNX file."""


@dataclass(frozen=True)
class RunsPolicy(WithPolicy):
    """The options of every command that runs a policy."""

    depth_delay: Seconds = 0.0
    """Delays the images further. A negative one makes up for a slow camera, if the policy has no memory."""


@dataclass(frozen=True)
class Demo(RunsPolicy):
    """Let the autopilot walk a course, or drive yourself."""

    drive: bool = False
    """Drive with a pad, the keyboard or teleoperation, instead of the autopilot."""
    channel: Annotated[Optional[int], arg(metavar="INT", help_behavior_hint="(default: a free one from 100)")] = None
    """The channel on which --drive listens for teleoperation."""
    record: OptionalFile = None
    """Save state, commands and depth, for `plot`."""
    world: WorldOptions = WorldOptions()
    trial: TrialOptions = TrialOptions()
    view: ViewOptions = ViewOptions()

    def teleoperation_channel(self) -> Optional[Channel]:
        """The channel that was asked for, if any."""
        return None if self.channel is None else _numbered_channel(self.channel)


@dataclass(frozen=True)
class Score(RunsPolicy):
    """Count how many trials of a course the policy completes."""

    jobs: Annotated[Optional[int], arg(metavar="INT", help_behavior_hint="(default: one per core)")] = None
    """How many trials run at once. The result is the same for any number."""
    two_process: bool = False
    """Run the policy in a process of its own, over the default transport."""
    failure_videos: Annotated[Optional[Path], arg(metavar="FOLDER", help_behavior_hint="")] = None
    """Film the last 4 s of each failed trial."""
    world: WorldOptions = WorldOptions()
    trial: TrialOptions = TrialOptions(trials=Plan.trials)


@dataclass(frozen=True)
class Sim(WithPolicy):
    """Run the simulator, for a policy process started separately."""

    channel: int = 0
    """The channel on loopback."""
    transport: SimTransport = DEFAULT_TRANSPORT
    """DDS, as on the robot, or shared memory."""
    lockstep: bool = False
    """Take turns instead of keeping real time. Give it to the policy too."""
    autopilot: bool = False
    """Run trials instead of being driven."""
    world: WorldOptions = WorldOptions()
    trial: TrialOptions = TrialOptions()
    view: ViewOptions = ViewOptions()


@dataclass(frozen=True)
class RunPolicy(RunsPolicy):
    """Run the policy, for a simulator or a robot."""

    transport: Transport = DEFAULT_TRANSPORT
    """A DDS binding, or shared memory, which reaches only a simulator."""
    lockstep: bool = False
    """Take turns instead of keeping real time. Give it to the simulator too."""
    unattended: bool = False
    """Obey only the remote on the link, and print nothing."""
    dry_run: bool = False
    """Run everything, and send nothing."""
    record: OptionalFile = None
    """Save state, commands and depth, for `plot`."""
    link: LinkOptions = LinkOptions()


@dataclass(frozen=True)
class Cameras(WithPolicy):
    """Publish real cameras' depth for the policy."""

    sources: Annotated[Positional[Tuple[str, ...]], arg(metavar="CAMERA=KIND:WHICH", help_behavior_hint="")] = ()
    """One for each of the policy's cameras, such as front=zed:12345678."""
    link: LinkOptions = LinkOptions()


@dataclass(frozen=True)
class Check(RunsPolicy):
    """Verify link, robot variant, motors, sensors and cameras, without moving anything."""

    transport: Transport = DEFAULT_TRANSPORT
    """A DDS binding, or shared memory, which reaches only a simulator."""
    link: LinkOptions = LinkOptions()


@dataclass(frozen=True)
class Drawing:
    """The options of the commands that draw a file."""

    file: Positional[NameOrFile]
    """What to draw."""
    output: Annotated[Optional[Path], arg(metavar="PNG", help_behavior_hint="(default: its name with .png)")] = None
    """The picture to write."""

    def picture_path(self) -> Path:
        """Where the picture goes. It can never be the file that is drawn."""
        output = self.output or Path(f"{Path(self.file).stem}.png")
        if output.suffix.lower() != ".png" or output.resolve() == Path(self.file).resolve():
            raise InputError(f"{output}: the picture needs a name of its own that ends in .png")
        return output


@dataclass(frozen=True)
class DrawCourse(WithOwnCode, Drawing):
    """Draw a course to a PNG."""

    route: RouteText = None
    """The way through a mesh, in metres. A z picks the floor."""


@dataclass(frozen=True)
class Plot(WebOptions, Drawing):
    """Draw a recording to a PNG, or play it in a browser."""


COMMANDS: Dict[str, Callable[..., Any]] = {
    "demo": Demo,
    "score": Score,
    "sim": Sim,
    "policy": RunPolicy,
    "cameras": Cameras,
    "check": Check,
    "course": DrawCourse,
    "plot": Plot,
}
