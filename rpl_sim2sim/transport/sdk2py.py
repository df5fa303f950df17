"""The policy's end of the DDS link through Unitree's own unitree_sdk2py."""

from __future__ import annotations

import math
import threading
from typing import Any

import numpy as np
from cyclonedds.domain import DomainParticipant
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from unitree_sdk2py.core import channel as dds
from unitree_sdk2py.idl import default
from unitree_sdk2py.idl.unitree_go.msg.dds_ import WirelessController_
from unitree_sdk2py.idl.unitree_hg.msg.dds_ import BmsState_, LowCmd_, LowState_
from unitree_sdk2py.utils.crc import CRC

from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import Telemetry
from rpl_sim2sim.robot.waist import without_locked
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import check_command
from rpl_sim2sim.transport.timing import Pacer

REPEAT_PERIOD_S = 0.01
MOTOR_ENABLED = 1


class Inbox:
    """The newest message that another process has sent on a topic.

    The SDK's own subscribers decode every message in Python, which at the state's rate takes much of a core.
    """

    def __init__(self, participant: DomainParticipant, topic: str, kind: type) -> None:
        self._kind = kind
        self._reader = DataReader(participant, Topic(participant, topic, kind), Qos(Policy.IgnoreLocal.Process))

    def take(self) -> Any:
        """The newest message, or None if none has come since the last call. Never waits."""
        # DDS also reports a writer that has left, as a sample of another kind.
        return next((sample for sample in self._reader.take() if isinstance(sample, self._kind)), None)


class Sdk2pyLink:
    """Has all that the robot reports, which the default binding does not."""

    def __init__(self, channel: Channel) -> None:
        if channel.dds_config is not None:
            # The SDK has no argument for this, and without the private ports a sim would be on a robot's.
            if not hasattr(dds, "ChannelConfigHasInterface"):
                raise LinkError("this unitree_sdk2py cannot be given the simulation's ports")
            dds.ChannelConfigHasInterface = channel.dds_config
        try:
            self._crc = CRC()
        except OSError as error:
            raise InputError(
                f"unitree_sdk2py lacks its CRC library: install it with pip install -e ({error})"
            ) from None
        dds.ChannelFactoryInitialize(0, channel.interface)
        # It joins the domain that the SDK has just set up, and so is on the same interface and ports.
        participant = DomainParticipant(0)
        self._states = Inbox(participant, "rt/lowstate", LowState_)
        self._remotes = Inbox(participant, "rt/wirelesscontroller", WirelessController_)
        self._batteries = Inbox(participant, "rt/lf/bmsstate", BmsState_)
        self._commands = Inbox(participant, "rt/lowcmd", LowCmd_)
        self._state = default.unitree_hg_msg_dds__LowState_()
        self._remote = Remote()
        self._battery_percent = math.nan
        self._publisher = dds.ChannelPublisher("rt/lowcmd", LowCmd_)
        self._publisher.Init()
        self._command: Any = None
        self._sending = threading.Lock()
        threading.Thread(target=self._repeat, daemon=True).start()

    def read(self) -> tuple[RobotState, Remote]:
        """The last messages that arrived intact, however old; zeros before the first."""
        if (state := self._states.take()) is not None and state.crc == self._crc.Crc(state):
            self._state = state
        if (remote := self._remotes.take()) is not None:
            self._remote = Remote(remote.keys, remote.lx, remote.ly, remote.rx)
        imu = self._state.imu_state
        values = (imu.quaternion, imu.gyroscope, self._of_motors("q"), self._of_motors("dq"))
        return RobotState(*(np.array(field, np.float32) for field in values)), self._remote

    def read_telemetry(self) -> Telemetry:
        """What came with the state of the last `read`, and the battery's last report."""
        if (battery := self._batteries.take()) is not None:
            self._battery_percent = float(battery.soc)
        casing_c, winding_c = self._of_motors("temperature").T
        return Telemetry(
            torque_nm=self._of_motors("tau_est"),
            casing_c=casing_c,
            winding_c=winding_c,
            voltage_v=self._of_motors("vol"),
            fault_bits=self._of_motors("motorstate"),
            battery_percent=self._battery_percent,
            tick_s=self._state.tick / 1000,
            mode_machine=self._state.mode_machine,
            remote_bytes=bytes(self._state.wireless_remote),
        )

    def hears_rival(self) -> bool:
        """Whether another process has sent any command since the last call."""
        return self._commands.take() is not None

    def write(self, command: MotorCommand) -> None:
        """Send a command, and repeat it until the next."""
        check_command(command)
        message = default.unitree_hg_msg_dds__LowCmd_()
        message.mode_machine = self._state.mode_machine
        for motor, values in zip(message.motor_cmd, np.transpose(without_locked(command, message.mode_machine))):
            motor.mode = MOTOR_ENABLED
            motor.q, motor.kp, motor.kd = values.tolist()
        message.crc = self._crc.Crc(message)
        with self._sending:
            self._command = message
            self._publisher.Write(message)

    def _of_motors(self, field: str) -> np.ndarray:
        return np.array([getattr(motor, field) for motor in self._state.motor_state[: len(MOTOR_JOINTS)]], float)

    def _repeat(self) -> None:
        """As the other binding does, so that one lost packet does not lose a command."""
        pacer = Pacer(REPEAT_PERIOD_S)
        while True:
            pacer.wait()
            with self._sending:
                if self._command is not None:
                    self._publisher.Write(self._command)
