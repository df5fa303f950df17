"""Decides what the motors are told at each control step. It knows nothing of transports, devices or clocks."""

from __future__ import annotations

import enum
from dataclasses import dataclass, replace
from typing import Callable

import numpy as np

from rpl_sim2sim.control.monitor import FollowingWatch, LimitWatch, SensorWatch, battery_trouble, motor_trouble
from rpl_sim2sim.control.supervisor import Supervisor
from rpl_sim2sim.errors import OutputError
from rpl_sim2sim.inputs.operator import Input, Operator
from rpl_sim2sim.policy.runner import Policy
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.robot.remote import Button, Remote, is_stop
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import NO_TELEMETRY, Telemetry
from rpl_sim2sim.robot.variants import variant_refusal
from rpl_sim2sim.robot.waist import locked_motors, with_locked_at_zero, without_locked

RAMP_S = 1.0
LONGEST_GAP_S = 0.14
"""Without a usable state, the last command is held for this long."""
FALLEN_GRAVITY_Z = -0.5
"""Gravity in the pelvis's frame at 60 degrees of tilt."""
ALL_BUTTONS = ~0
NO_STATE = "no state is arriving"


class Mode(enum.Enum):
    """What the controller is doing. The values are what the operator is told."""

    IDLE = "idle"
    """Nothing has been sent yet."""
    RAMPING = "ramping to the default pose"
    HOLDING = "holding the default pose"
    RUNNING = "running"
    DAMPING = "damping"


@dataclass(frozen=True)
class Arming:
    """What it takes to start the robot, besides a sound state and depth."""

    preflight: Callable[[], str] = lambda: ""
    """Is asked at each press of Start, and gives a reason not to."""
    real_robot: bool = False
    """A stop button must have been pressed once, and the network runs only at a second press of Start."""
    dry_run: bool = False
    """The commands go nowhere, so the motors are not expected to follow them."""


class Controller:
    """Start ramps to the default pose and then runs the policy. After damping, only a new Start moves the robot.

    It rides through a short loss of state, and damps when the robot cannot be controlled any more. For all that lies
    between, a running policy has a `Supervisor`.
    """

    def __init__(self, policy: Policy, say: Callable[[str], None], arming: Arming | None = None) -> None:
        """Resets `policy` and takes it over. `say` gets a line for the operator whenever something changes."""
        self.policy = policy
        self._say = say
        self._arming = arming or Arming()
        self._period_s = policy.description.control_period_s
        self._longest_gap_steps = round(LONGEST_GAP_S / self._period_s)
        self.reset()

    def reset(self) -> None:
        """Forget all, as at launch. This is for simulators: an idle controller sends nothing, not even damping."""
        self.policy.reset()
        self.mode = Mode.IDLE
        self.telemetry = NO_TELEMETRY
        """What the robot reported with the last step's state."""
        self._sensors = SensorWatch(self.policy.joints, self._period_s)
        self._limits = LimitWatch(self._period_s, self._say)
        # A button that is down at launch is not a press.
        self._held = ALL_BUTTONS
        self._stop_is_tried = not self._arming.real_robot
        self._missed_steps = 0
        self._was_ready = True
        self._dark_cameras: dict[str, str] = {}
        self._command: MotorCommand | None = None
        self._forget_the_run()

    @property
    def operator(self) -> Operator:
        """What the operator has chosen in this run."""
        return self._supervisor.operator

    @property
    def reaction(self) -> str:
        """What is being done about a fault, or why the robot damps. Otherwise an empty string."""
        return self._damping_notice if self.mode is Mode.DAMPING else self._supervisor.reaction

    def retire(self, reason: str) -> None:
        """End the run gently: a running robot stands on level ground and crouches before it damps."""
        if self.mode is Mode.RUNNING:
            self._supervisor.retire(reason)
        elif self.mode in (Mode.RAMPING, Mode.HOLDING):
            self._command = self._damp(reason)

    def step(
        self,
        state: RobotState | None,
        depth_m: np.ndarray | None,
        controls: Input,
        link_fault: str = "",
        telemetry: Telemetry = NO_TELEMETRY,
    ) -> MotorCommand | None:
        """The command for one control period, or None while nothing may be sent.

        `state` and `depth_m` are None unless a new one has come. `link_fault` is the link's reason to damp at once.
        """
        self.policy.see(depth_m)
        self._take_in(telemetry)
        if state is not None:
            state = with_locked_at_zero(state, telemetry.mode_machine)
        gap = self._gap(state, controls)
        usable = None if gap else state
        fault = link_fault or self._fault(usable, gap, controls.remote)
        was_ready = self._was_ready
        self._was_ready = not fault
        pressed = self._presses(controls.remote)
        if controls.lost:
            self._supervisor.lose(controls.lost)

        if self.mode in (Mode.IDLE, Mode.DAMPING):
            # A button that is down when a robot appears is no press either: its remote arrives with it.
            wants_start = pressed & Button.START and self._may_start(fault or gap, controls.remote) and was_ready
            if wants_start and usable is not None:
                self._command = self._start(usable)
        elif fault:
            self._command = self._damp(fault)
        elif usable is not None:
            self._command = self._control(usable, depth_m, controls, pressed)
        else:
            # The last command is held, and a press waits for the next usable state.
            self._held &= ~pressed
        return None if self._command is None else without_locked(self._command, telemetry.mode_machine)

    def _take_in(self, telemetry: Telemetry) -> None:
        self.telemetry = telemetry
        self._limits.step(telemetry)
        if self._limits.passed:
            self.retire(self._limits.passed)

    def _gap(self, state: RobotState | None, controls: Input) -> str:
        """Why this step has nothing to act on. Missed steps are worked off one by one, so that frequent gaps add up."""
        gap = NO_STATE if state is None else self._sensors.judge(state)
        if not gap and not np.isfinite(controls.remote).all():
            gap = "the remote's message is not valid"
        too_many = self._longest_gap_steps + 1
        self._missed_steps = min(self._missed_steps + 1, too_many) if gap else max(self._missed_steps - 1, 0)
        return gap

    def _fault(self, state: RobotState | None, gap: str, remote: Remote) -> str:
        """The reason to damp at once."""
        if is_stop(remote.buttons):
            return "the operator asked for it"
        if state is None:
            is_lasting = self._missed_steps > self._longest_gap_steps
            return gap if is_lasting or self.mode is Mode.IDLE else ""
        return "the robot has fallen" if state.gravity_b[2] > FALLEN_GRAVITY_Z else self._sensors.frozen

    def _presses(self, remote: Remote) -> int:
        """The buttons that have just gone down. With L2 they are Unitree's own combinations, and count for nothing."""
        if not self._stop_is_tried and is_stop(remote.buttons) and not is_stop(self._held):
            self._stop_is_tried = True
            self._say("the stop button works")
        pressed = remote.buttons & ~self._held
        self._held = remote.buttons
        return 0 if remote.buttons & Button.L2 else pressed

    def _may_start(self, fault: str, remote: Remote) -> bool:
        telemetry = self.telemetry
        objection = (
            fault
            or self.policy.depth_fault
            or ("" if telemetry.mode_machine is None else variant_refusal(telemetry.mode_machine))
            or motor_trouble(telemetry)
            or battery_trouble(telemetry)
            or ("a stick is not centred" if any(remote[1:]) else "")
            or self._arming.preflight()
            or ("" if self._stop_is_tried else "press the stop button once, to show that it works")
        )
        if objection:
            self._say(f"not starting: {objection}")
        return not objection

    def _enter(self, mode: Mode, reason: str = "") -> None:
        self.mode = mode
        self._say(f"{mode.value}: {reason}" if reason else mode.value)

    def _forget_the_run(self) -> None:
        self.policy.reset(keep_depth=True)
        self._supervisor = Supervisor(self.policy, self._say)
        self._following = FollowingWatch(self.policy.joints, self._period_s)

    def _damp(self, reason: str) -> MotorCommand:
        self._forget_the_run()
        self._damping_notice = f"damping: {reason}"
        self._enter(Mode.DAMPING, reason)
        return MotorCommand.damping()

    def _start(self, state: RobotState) -> MotorCommand:
        self._forget_the_run()
        self._ramp_from_rad = state.joint_position_rad
        self._ramp_steps = 0
        self._enter(Mode.RAMPING)
        return self._ramp()

    def _control(self, state: RobotState, depth_m: np.ndarray | None, controls: Input, pressed: int) -> MotorCommand:
        if self.mode is Mode.RAMPING:
            return self._ramp()
        if self.mode is Mode.RUNNING:
            return self._run(state, depth_m, controls, pressed)
        if pressed & Button.START and self._may_start("", controls.remote):
            self._enter(Mode.RUNNING)
        return self.policy.default_pose

    def _ramp(self) -> MotorCommand:
        self._ramp_steps += 1
        share = min(self._ramp_steps * self._period_s / RAMP_S, 1.0)
        if share == 1 and self._arming.real_robot:
            self._enter(Mode.HOLDING, "lower the robot onto its feet, and press Start again")
        elif share == 1:
            self._enter(Mode.RUNNING)
        goal = self.policy.default_pose
        target_rad = (1 - share) * self._ramp_from_rad + share * goal.target_rad
        return MotorCommand(target_rad, share * goal.kp, goal.kd)

    def _run(self, state: RobotState, depth_m: np.ndarray | None, controls: Input, pressed: int) -> MotorCommand:
        self._report_cameras()
        if self._command is not None and not self._arming.dry_run:
            sent = without_locked(self._command, self.telemetry.mode_machine)
            if straggler := self._following.judge(state, self.telemetry.torque_nm, sent):
                self.retire(straggler)
        command = self._supervisor.command(state, depth_m, controls, pressed)
        if self._supervisor.damping_reason:
            return self._damp(self._supervisor.damping_reason)
        if locked_motors(self.telemetry.mode_machine).any():
            command = replace(command, waist_roll_rad=None, waist_pitch_rad=None)
        try:
            motor_command = self.policy.act(state, command)
        except OutputError as error:
            return self._damp(str(error))
        self._supervisor.heed_caution(controls)
        return motor_command

    def _report_cameras(self) -> None:
        """One dark camera of several is ridden through. If all are dark the robot stands, and says so then."""
        dark_cameras = self.policy.camera_faults
        if not self.policy.depth_fault:
            for name in sorted(dark_cameras.keys() - self._dark_cameras.keys()):
                self._say(f"warning: camera {name} is dark: {dark_cameras[name]}")
        self._dark_cameras = dark_cameras
