"""The simulated motors: PD control with a delay, a strength, and Unitree's torque-speed curves."""

from __future__ import annotations

from collections import deque

import numpy as np

from rpl_sim2sim.robot.actuators import actuators_of
from rpl_sim2sim.robot.motors import MOTOR_JOINTS, MotorCommand
from rpl_sim2sim.sim.conditions import Conditions


class Motors:
    """Turns a command per physics step into torques. Until the first command reaches them, the motors damp."""

    def __init__(self, conditions: Conditions, timestep_s: float, inertia_kg_m2: np.ndarray | float = np.inf) -> None:
        """`inertia_kg_m2` is what each motor feels."""
        self._actuators = actuators = actuators_of(conditions.variant)
        self._load = np.zeros((2, len(MOTOR_JOINTS)))
        """The torque that was last asked of each motor in Nm, and its velocity then in rad/s."""
        self._free_load = np.array([np.minimum(actuators.driving_nm, actuators.braking_nm), actuators.corner_rad_s])
        """Up to this load a motor gives all that is asked."""
        # More damping than stops a joint within one step would make it chatter. A real motor's loop is far faster.
        self._largest_kd = inertia_kg_m2 / timestep_s
        self._strength = conditions.motor_strength
        whole_steps, self._late_share = divmod(round(conditions.action_delay_s / timestep_s, 9), 1)
        self._queue_length = int(whole_steps) + 2
        self.reset()

    def reset(self) -> None:
        """Drop the commands that are still on their way."""
        self._sent = MotorCommand.damping()
        self._queue = deque([self._as_applied(self._sent)] * self._queue_length, maxlen=self._queue_length)

    @property
    def limit_nm(self) -> np.ndarray:
        """The most that each motor could give in the last step."""
        return self._strength * np.maximum(self._actuators.limit_nm(*self._load), 1e-9)

    def step(self, command: MotorCommand, position_rad: np.ndarray, velocity_rad_s: np.ndarray) -> np.ndarray:
        """Send `command`, and return the torques for this physics step.

        A command that arrives within a step acts for its share of that step, so the delay is never rounded.
        One that is sent in several steps in a row is read only in the first.
        """
        self._queue.append(self._queue[-1] if command is self._sent else self._as_applied(command))
        self._sent = command
        torque_nm = self._torque_nm(self._queue[1], position_rad, velocity_rad_s)
        if self._late_share:
            earlier_nm = self._torque_nm(self._queue[0], position_rad, velocity_rad_s)
            torque_nm += self._late_share * (earlier_nm - torque_nm)
        return torque_nm

    def _as_applied(self, command: MotorCommand) -> MotorCommand:
        """A copy in double precision, with the damping limited."""
        target_rad, kp, kd = np.array(command, float)
        return MotorCommand(target_rad, kp, np.minimum(kd, self._largest_kd))

    def _torque_nm(self, command: MotorCommand, position_rad: np.ndarray, velocity_rad_s: np.ndarray) -> np.ndarray:
        wanted_nm = command.kp * (command.target_rad - position_rad) - command.kd * velocity_rad_s
        self._load[0] = wanted_nm
        self._load[1] = velocity_rad_s
        if not np.count_nonzero(np.abs(self._load) > self._free_load):
            return self._strength * wanted_nm
        limit_nm = self.limit_nm
        # Not clip, which takes several times as long on so few values.
        return np.minimum(np.maximum(self._strength * wanted_nm, -limit_nm), limit_nm)
