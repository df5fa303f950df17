"""The policy's end of the DDS link through Unitree's own unitree_sdk2py."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
from unitree_sdk2py.core import channel as dds
from unitree_sdk2py.idl import default
from unitree_sdk2py.idl.unitree_go.msg.dds_ import WirelessController_
from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowCmd_, LowState_
from unitree_sdk2py.utils.crc import CRC

from rpl_sim2sim.errors import LinkError
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.link import check_command
from rpl_sim2sim.transport.timing import Pacer

REPEAT_PERIOD_S = 0.01
MOTOR_ENABLED = 1


class Sdk2pyLink:
    """Callbacks only keep the newest message. Its checksum is verified on reading, at 50 Hz rather than 500."""

    def __init__(self, channel: Channel) -> None:
        if channel.dds_config is not None:
            # The SDK has no argument for this, and without the private ports a sim would be on a robot's.
            if not hasattr(dds, "ChannelConfigHasInterface"):
                raise LinkError("this unitree_sdk2py cannot be given the simulation's ports")
            dds.ChannelConfigHasInterface = channel.dds_config
        dds.ChannelFactoryInitialize(0, channel.interface)
        self._crc = CRC()
        self._state = default.unitree_hg_msg_dds__LowState_()
        self._newest: dict[str, Any] = {}
        self._subscribers = []
        for topic, kind in (("rt/lowstate", LowState_), ("rt/wirelesscontroller", WirelessController_)):
            self._subscribers.append(dds.ChannelSubscriber(topic, kind))
            self._subscribers[-1].Init(lambda message, topic=topic: self._newest.update({topic: message}))
        self._publisher = dds.ChannelPublisher("rt/lowcmd", LowCmd_)
        self._publisher.Init()
        self._command: Any = None
        self._sending = threading.Lock()
        threading.Thread(target=self._repeat, daemon=True).start()

    def read(self) -> tuple[RobotState, Remote]:
        """The last messages that arrived intact, however old; zeros before the first."""
        newest = self._newest.get("rt/lowstate")
        remote = self._newest.get("rt/wirelesscontroller")
        if newest is not None and newest.crc == self._crc.Crc(newest):
            self._state = newest
        imu = self._state.imu_state
        motors = self._state.motor_state[: len(MOTOR_JOINTS)]
        values = (imu.quaternion, imu.gyroscope, [motor.q for motor in motors], [motor.dq for motor in motors])
        state = RobotState(*(np.array(field, np.float32) for field in values))
        return state, Remote() if remote is None else Remote(remote.keys, remote.lx, remote.ly, remote.rx)

    def write(self, command: MotorCommand) -> None:
        """Send a command, and repeat it until the next."""
        check_command(command)
        message = default.unitree_hg_msg_dds__LowCmd_()
        message.mode_machine = self._state.mode_machine
        for motor, values in zip(message.motor_cmd, np.transpose(command).tolist()):
            motor.mode = MOTOR_ENABLED
            motor.q, motor.kp, motor.kd = values
        message.crc = self._crc.Crc(message)
        with self._sending:
            self._command = message
            self._publisher.Write(message)

    def _repeat(self) -> None:
        """As the other binding does, so that one lost packet does not lose a command."""
        pacer = Pacer(REPEAT_PERIOD_S)
        while True:
            pacer.wait()
            with self._sending:
                if self._command is not None:
                    self._publisher.Write(self._command)
