"""The DDS link through far-unitree-sdk, the default binding."""

from __future__ import annotations

import ctypes
import os
import sys

import numpy as np
import unitree_interface as unitree

from rpl_sim2sim.robot.motors import MOTOR_JOINTS, ROBOT_VARIANT, MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import check_command


class FarLink:
    """Has both ends: the policy reads state and writes commands, and the sim does the reverse."""

    def __init__(self, channel: Channel) -> None:
        _silence_native_output()
        kinds = (unitree.RobotType.G1, unitree.MessageType.HG)
        self._dds = unitree.UnitreeInterface(channel.interface, *kinds, dds_config=channel.dds_config)
        # Its destructor aborts the process if a message arrives meanwhile, so it must never run.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._dds))

    def read(self) -> tuple[RobotState, Remote]:
        """The last messages that arrived, however old; zeros before the first."""
        state = self._dds.read_low_state()
        remote = self._dds.read_wireless_controller()
        arrays = _arrays(state.imu.quat, state.imu.omega, state.motor.q, state.motor.dq)
        return RobotState(*arrays), Remote(remote.keys, remote.lx, remote.ly, remote.rx)

    def read_variant(self) -> int:
        """The `mode_machine` of the last state."""
        return int(self._dds.read_low_state().mode_machine)

    def write(self, command: MotorCommand) -> None:
        """Send a command. The binding repeats it at 500 Hz, until the next."""
        check_command(command)
        message = unitree.MotorCommand(len(MOTOR_JOINTS))
        message.q_target, message.kp, message.kd = (field.tolist() for field in command)
        self._dds.write_low_command(message)

    def publish(self, state: RobotState, remote: Remote, time_s: float) -> None:
        """Send what a robot would: its remote and its state."""
        sticks = unitree.WirelessController()
        sticks.keys, sticks.lx, sticks.ly, sticks.rx = remote
        self._dds.publish_wireless_controller(sticks)
        message = unitree.LowState(len(MOTOR_JOINTS))
        message.imu.quat, message.imu.omega, message.motor.q, message.motor.dq = (field.tolist() for field in state)
        message.tick = round(time_s * 1000) % 2**32
        message.mode_machine = ROBOT_VARIANT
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
