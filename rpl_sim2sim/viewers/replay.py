"""A recording in the browser. It holds neither the robot's place nor the world, so the robot steps on a plain floor."""

from __future__ import annotations

import math
from contextlib import closing
from pathlib import Path
from typing import Callable

import mujoco
import numpy as np

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.course.boxes import block
from rpl_sim2sim.policy.recording import MODES, load_recording
from rpl_sim2sim.robot.kinematics import body_poses, sole_level_m
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.state import RobotState
from rpl_sim2sim.transport.timing import Pacer
from rpl_sim2sim.viewers.depth_picture import depth_strip
from rpl_sim2sim.viewers.page import Page

JUMPS_S = {"left": -5.0, "right": 5.0, "down": -60.0, "up": 60.0}
KEYS = {" ": "pause or go on", **{key: f"jump by {jump_s:+g} s" for key, jump_s in JUMPS_S.items()}}
FLOOR = block((-1.0, 1.0), (-1.0, 1.0), (-0.05, 0.0))


class Replay:
    """Plays a recording on a page of its own, again and again."""

    def __init__(self, recording: Path, port: int) -> None:
        self._description, self._steps = load_recording(recording)
        self._model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
        self._data = mujoco.MjData(self._model)
        self._angle_indices = self._model.jnt_qposadr[[self._model.joint(name).id for name in MOTOR_JOINTS]]
        self._index = 0
        self._is_playing = True
        self.page = Page(self._model, port, KEYS)
        self.page.show_boxes([FLOOR])

    def step(self) -> None:
        """Obey the page's keys, show the present step, and go on to the next."""
        keys = self.page.keys()
        for key in keys:
            self._is_playing ^= key == " "
            jump = round(JUMPS_S.get(key, 0.0) / self._description.control_period_s)
            self._index = min(max(self._index + jump, 0), len(self._steps) - 1)
        if self.page.is_scene_due:
            self._show_robot(self._steps[self._index])
        if self.page.is_panel_due:
            self._show_panel(self._steps[self._index])
        self._index = (self._index + self._is_playing) % len(self._steps)

    def play(self, say: Callable[[str], None]) -> None:
        """Play at the recorded speed whenever the page is open, until interrupted."""
        with closing(self.page):
            say(f"open {self.page.url}")
            pacer = Pacer(self._description.control_period_s)
            while True:
                if self.page.is_watched:
                    self.step()
                pacer.wait()

    def _show_robot(self, step: np.void) -> None:
        state = RobotState(*(step[name] for name in RobotState._fields))
        if state.is_valid:
            self._data.qpos[:7] = [0, 0, -sole_level_m(body_poses(state)), *state.quat_wxyz]
            self._data.qpos[self._angle_indices] = state.joint_position_rad
        mujoco.mj_kinematics(self._model, self._data)
        self.page.show_bodies(self._data)

    def _show_panel(self, step: np.void) -> None:
        fields = self._steps.dtype.names
        figures = {
            "time": f"{step['time_s']:.1f} of {self._steps[-1]['time_s']:.1f} s",
            "mode": dict(enumerate(MODES)).get(step["mode"], "unknown"),
            "command": "{:.2f} m/s forward, {:.2f} leftward, {:.2f} rad/s".format(*step["velocity_command"]),
        }
        charts = {"Speed (m/s)": {"commanded": math.hypot(*step["velocity_command"][:2])}}
        if "caution" in fields:
            figures["caution"] = step["caution"].decode(errors="ignore") or "none"
        if "torque_nm" in fields:
            knees = {side: MOTOR_JOINTS.index(f"{side}_knee_joint") for side in ("left", "right")}
            charts["Knee torque (Nm)"] = {side: np.nan_to_num(step["torque_nm"][knee]) for side, knee in knees.items()}
        names = ", ".join(camera.name for camera in self._description.cameras)
        self.page.show_panel(figures, {f"Given to the network: {names}": depth_strip(step["depth"])}, charts)
