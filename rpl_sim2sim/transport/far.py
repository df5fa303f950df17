"""The DDS link through far-unitree-sdk, the default binding."""

from __future__ import annotations

import ctypes
import os
import sys
from collections import deque

import numpy as np
import unitree_interface as unitree

from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.robot.telemetry import NO_TELEMETRY, Telemetry
from rpl_sim2sim.robot.variants import MODELLED_VARIANT
from rpl_sim2sim.robot.waist import without_locked
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.link import check_command

ECHOED_COMMANDS = 50
"""The binding hears its own commands too. This many of the last are known as its own."""


class FarLink:
    """Has both ends: the policy reads state and writes commands, and the sim does the reverse."""

    def __init__(self, channel: Channel) -> None:
        _silence_native_output()
        kinds = (unitree.RobotType.G1, unitree.MessageType.HG)
        self._dds = unitree.UnitreeInterface(channel.interface, *kinds, dds_config=channel.dds_config)
        # Its destructor aborts the process if a message arrives meanwhile, so it must never run.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._dds))
        self._state = self._dds.read_low_state()
        self._sent: deque[int] = deque(maxlen=ECHOED_COMMANDS)

    def read(self) -> tuple[RobotState, Remote]:
        """The last messages that arrived, however old; zeros before the first."""
        state = self._state = self._dds.read_low_state()
        remote = self._dds.read_wireless_controller()
        arrays = _arrays(state.imu.quat, state.imu.omega, state.motor.q, state.motor.dq)
        return RobotState(*arrays), Remote(remote.keys, remote.lx, remote.ly, remote.rx)

    def read_telemetry(self) -> Telemetry:
        """What came with the state of the last `read`. The binding drops the rest, and its tick is always 0."""
        motor = self._state.motor
        torque_nm, casing_c, voltage_v = _arrays(motor.tau_est, motor.temperature, motor.voltage)
        return Telemetry(torque_nm, casing_c, voltage_v=voltage_v, mode_machine=int(self._state.mode_machine))

    def hears_rival(self) -> bool:
        """Whether the last command on the topic, however old, is another's. One of all zeros looks like none."""
        heard = self._dds.read_incoming_command()
        if any(heard.dq_target) or any(heard.tau_ff):
            return True
        command = _arrays(heard.q_target, heard.kp, heard.kd)
        return bool(np.any(command)) and fingerprint(tuple(command)) not in self._sent

    def write(self, command: MotorCommand) -> None:
        """Send a command. The binding repeats it at 500 Hz, until the next."""
        check_command(command)
        command = without_locked(command, self._dds.read_low_state().mode_machine)
        self._sent.append(fingerprint(command))
        message = unitree.MotorCommand(len(MOTOR_JOINTS))
        message.q_target, message.kp, message.kd = (field.tolist() for field in command)
        self._dds.write_low_command(message)

    def publish(self, state: RobotState, remote: Remote, time_s: float, telemetry: Telemetry = NO_TELEMETRY) -> None:
        """Send what a robot would: its remote, and its state with the telemetry that this binding carries."""
        sticks = unitree.WirelessController()
        sticks.keys, sticks.lx, sticks.ly, sticks.rx = remote
        self._dds.publish_wireless_controller(sticks)
        message = unitree.LowState(len(MOTOR_JOINTS))
        message.imu.quat, message.imu.omega, message.motor.q, message.motor.dq = (field.tolist() for field in state)
        message.tick = round(time_s * 1000) % 2**32
        message.motor.tau_est = np.nan_to_num(telemetry.torque_nm).tolist()
        message.motor.temperature = np.nan_to_num(telemetry.casing_c).astype(int).tolist()
        message.mode_machine = MODELLED_VARIANT if telemetry.mode_machine is None else telemetry.mode_machine
        self._dds.publish_low_state(message)

    def read_command(self) -> MotorCommand:
        """The last command that anyone sent; zeros before the first."""
        command = self._dds.read_incoming_command()
        return MotorCommand(*_arrays(command.q_target, command.kp, command.kd))


def _silence_native_output() -> None:
    """The binding prints debug lines for as long as it lives. Only Python keeps the real standard output."""
    sys.stdout.flush()
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _arrays(*lists: list[float]) -> list[np.ndarray]:
    return [np.array(values, np.float32) for values in lists]
