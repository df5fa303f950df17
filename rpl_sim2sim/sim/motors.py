"""The simulated motors: PD control with a delay, a strength, and Unitree's torque-speed curves."""

from __future__ import annotations

from collections import deque

import numpy as np

from rpl_sim2sim.robot.actuators import actuators_of
from rpl_sim2sim.robot.motors import MotorCommand
from rpl_sim2sim.sim.conditions import Conditions


class Motors:
    """Turns a command per physics step into torques. Until the first command reaches them, the motors damp."""

    def __init__(self, conditions: Conditions, timestep_s: float, inertia_kg_m2: np.ndarray | float = np.inf) -> None:
        """`inertia_kg_m2` is what each motor feels."""
        self._actuators = actuators_of(conditions.variant)
        self.limit_nm = conditions.motor_strength * self._actuators.braking_nm
        """As of the last step."""
        # More damping than stops a joint within one step would make it chatter. A real motor's loop is far faster.
        self._largest_kd = inertia_kg_m2 / timestep_s
        self._strength = conditions.motor_strength
        whole_steps, self._late_share = divmod(round(conditions.action_delay_s / timestep_s, 9), 1)
        self._queue_length = int(whole_steps) + 2
        self.reset()

    def reset(self) -> None:
        """Drop the commands that are still on their way."""
        self._queue = deque([MotorCommand.damping()] * self._queue_length, maxlen=self._queue_length)

    def step(self, command: MotorCommand, position_rad: np.ndarray, velocity_rad_s: np.ndarray) -> np.ndarray:
        """Send `command`, and return the torques for this physics step.

        A command that arrives within a step acts for its share of that step, so the delay is never rounded.
        """
        self._queue.append(command)
        torque_nm = self._torque_nm(self._queue[1], position_rad, velocity_rad_s)
        if self._late_share:
            earlier_nm = self._torque_nm(self._queue[0], position_rad, velocity_rad_s)
            torque_nm += self._late_share * (earlier_nm - torque_nm)
        return torque_nm

    def _torque_nm(self, command: MotorCommand, position_rad: np.ndarray, velocity_rad_s: np.ndarray) -> np.ndarray:
        kd = np.minimum(command.kd, self._largest_kd)
        wanted_nm = command.kp * (command.target_rad - position_rad) - kd * velocity_rad_s
        self.limit_nm = self._strength * np.maximum(self._actuators.limit_nm(wanted_nm, velocity_rad_s), 1e-9)
        # Not clip, which takes several times as long on so few values.
        return np.minimum(np.maximum(self._strength * wanted_nm, -self.limit_nm), self.limit_nm)
