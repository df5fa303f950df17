import os

import numpy as np
import pytest

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.robot.remote import Remote
from rpl_sim2sim.robot.telemetry import Telemetry
from rpl_sim2sim.transport.channel import Channel
from rpl_sim2sim.transport.fingerprint import fingerprint
from rpl_sim2sim.transport.memory import MemoryLink

STIFF = MotorCommand(np.linspace(-1, 1, 29), np.full(29, 40.0), np.full(29, 2.0))
STICKS = Remote(0x8004, 0.1, -0.2, 0.3)


def test_state_telemetry_and_commands_arrive_as_they_were_sent(channel, upright):
    robot, policy = MemoryLink(channel), MemoryLink(channel)
    fault_bits = np.full(29, 2.0**32 - 1)
    robot.publish(upright, STICKS, 1.5, Telemetry(casing_c=np.arange(29), fault_bits=fault_bits, battery_percent=40))
    policy.write(STIFF)

    assert fingerprint(*policy.read()) == fingerprint(upright, STICKS)
    assert fingerprint(robot.read_command()) == fingerprint(STIFF)
    told = policy.read_telemetry()
    assert (told.battery_percent, told.tick_s, told.mode_machine) == (40, 1.5, 5)
    assert np.array_equal([told.casing_c, told.fault_bits], [np.arange(29), fault_bits])
    assert np.isnan(told.winding_c).all()


def test_what_an_earlier_run_left_is_not_heard(channel, upright):
    earlier = MemoryLink(channel)
    earlier.publish(upright, STICKS, 0.0)
    earlier.write(STIFF)

    later = MemoryLink(channel)
    assert not np.any(later.read_command()) and not later.hears_rival()
    state, remote = later.read()
    assert not state.quat_wxyz.any() and remote == Remote()


def test_a_half_written_message_leaves_the_last_whole_one(channel):
    robot, policy = MemoryLink(channel), MemoryLink(channel)
    policy.write(MotorCommand.damping())
    robot.read_command()
    before = channel.path("command").read_bytes()
    policy.write(STIFF)
    channel.path("command").write_bytes(channel.path("command").read_bytes()[:200] + before[200:])
    assert fingerprint(robot.read_command()) == fingerprint(MotorCommand.damping())


def test_only_another_process_is_a_rival_and_only_while_it_sends(channel, monkeypatch):
    policy, rival = MemoryLink(channel), MemoryLink(channel)
    policy.write(STIFF)
    assert not policy.hears_rival()
    with monkeypatch.context() as patch:
        patch.setattr(os, "getpid", lambda: 0)
        rival.write(MotorCommand(*np.zeros((3, 29))))
    assert [policy.hears_rival(), policy.hears_rival()] == [True, False]


def test_a_locked_waist_gets_no_gain(channel, upright):
    robot, policy = MemoryLink(channel), MemoryLink(channel)
    robot.publish(upright, Remote(), 0.0, Telemetry(mode_machine=6))
    policy.write(STIFF)
    limp = [joint for joint, kp in zip(MOTOR_JOINTS, robot.read_command().kp) if not kp]
    assert limp == ["waist_roll_joint", "waist_pitch_joint"]


def test_a_real_interface_is_refused(monkeypatch):
    monkeypatch.setattr("socket.if_nameindex", lambda: [(2, "robot")])
    with pytest.raises(InputError, match="a real robot needs DDS"):
        MemoryLink(Channel(interface="robot"))
