"""Both ends of the Unitree DDS link, through far-unitree-sdk. A process can open only one."""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np
import unitree_interface as unitree

from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.messages import MOTOR_JOINTS, MotorCommand, Remote, RobotState

# The binding's domain is fixed at 0, so a port base of their own is what keeps pairs apart, and away from any robot.
_LOOPBACK_ONLY = """<CycloneDDS><Domain Id="any">
<General><Interfaces><NetworkInterface name="lo"/></Interfaces><AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><Ports><Base>{port_base}</Base></Ports>
<Peers><Peer Address="127.0.0.1"/></Peers></Discovery>
</Domain></CycloneDDS>"""


def _silence_native_output() -> None:
    """The binding prints debug lines for as long as it lives. Only Python keeps the real standard output."""
    sys.stdout.flush()
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _open(channel: Channel) -> Any:
    _silence_native_output()
    config = _LOOPBACK_ONLY.format(port_base=channel.port_base)
    return unitree.UnitreeInterface("lo", unitree.RobotType.G1, unitree.MessageType.HG, dds_config=config)


def _arrays(*lists: list[float]) -> list[np.ndarray]:
    return [np.array(values, np.float32) for values in lists]


class PolicyLink:
    """Reads give the last message that arrived, however old."""

    def __init__(self, channel: Channel) -> None:
        self._dds = _open(channel)

    def read_state(self) -> RobotState:
        state = self._dds.read_low_state()
        return RobotState(*_arrays(state.imu.quat, state.imu.omega, state.motor.q, state.motor.dq))

    def read_remote(self) -> Remote:
        remote = self._dds.read_wireless_controller()
        return Remote(remote.keys, remote.lx, remote.ly, remote.rx)

    def write(self, command: MotorCommand) -> None:
        # The binding checks nothing, and would put whatever lies behind a short list on the wire.
        if np.shape(command) != (3, len(MOTOR_JOINTS)) or not np.isfinite(command).all():
            raise ValueError("a motor command needs a finite value for every motor")
        message = unitree.MotorCommand(len(MOTOR_JOINTS))
        message.q_target, message.kp, message.kd = (field.tolist() for field in command)
        self._dds.write_low_command(message)


class RobotLink:
    """The simulated robot's end."""

    def __init__(self, channel: Channel) -> None:
        self._dds = _open(channel)

    def publish(self, state: RobotState, remote: Remote, time_s: float) -> None:
        sticks = unitree.WirelessController()
        sticks.keys, sticks.lx, sticks.ly, sticks.rx = remote
        self._dds.publish_wireless_controller(sticks)
        message = unitree.LowState(len(MOTOR_JOINTS))
        message.imu.quat, message.imu.omega, message.motor.q, message.motor.dq = (field.tolist() for field in state)
        message.tick = round(time_s * 1000) % 2**32
        self._dds.publish_low_state(message)

    def read_command(self) -> MotorCommand:
        command = self._dds.read_incoming_command()
        return MotorCommand(*_arrays(command.q_target, command.kp, command.kd))
