"""The picture of a recording, and how any picture is saved."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.recording import MODES, load_recording, robot_time_s
from rpl_sim2sim.robot.motors import MOTOR_JOINTS
from rpl_sim2sim.robot.state import RobotState

PLOTTED_JOINTS = ("left_knee_joint", "right_knee_joint", "waist_yaw_joint", "left_elbow_joint")
MOTOR_READINGS = {
    "torque_nm": "largest torque (Nm)",
    "casing_c": "hottest casing (C)",
    "winding_c": "hottest winding (C)",
    "battery_percent": "battery (%)",
}
DEPTH_SAMPLES = 8
NO_READING = "#d9534f"


def draw_recording(recording: Path, path: Path) -> None:
    """Write a PNG of a recording's modes, commands, tilt, some joints, the motors' loads and some depth frames."""
    description, steps = load_recording(recording)
    figure = Figure(figsize=(12, 13), layout="constrained")
    mode = figure.add_subplot(6, 1, 1)
    velocity, tilt, joints, motors = (figure.add_subplot(6, 1, row, sharex=mode) for row in (2, 3, 4, 5))
    time_s = robot_time_s(steps)
    mode.step(time_s, steps["mode"], where="post")
    mode.set_yticks(range(len(MODES)), MODES)
    _draw_cautions(mode, time_s, steps)
    velocity.plot(time_s, steps["velocity_command"], label=["forward (m/s)", "leftward (m/s)", "yaw rate (rad/s)"])
    velocity.plot(time_s, steps["base_height_command_m"], label="base height (m)")
    gravity_b = RobotState(*(steps[name].T for name in RobotState._fields)).gravity_b
    tilt.plot(time_s, np.degrees(np.arcsin(gravity_b[:2].clip(-1, 1))).T, label=["forward", "leftward"])
    for name in PLOTTED_JOINTS:
        (line,) = joints.plot(time_s, steps["joint_position_rad"][:, MOTOR_JOINTS.index(name)], label=name)
        target_rad = np.where(steps["kp"].any(axis=1), steps["target_rad"][:, MOTOR_JOINTS.index(name)], np.nan)
        joints.plot(time_s, target_rad, ":", color=line.get_color(), linewidth=0.8)
    for axes, label in ((velocity, "command"), (tilt, "pelvis tilt (deg)"), (joints, "angle, target dotted (rad)")):
        axes.set_ylabel(label)
        axes.legend(loc="upper left", fontsize=8)
    _draw_motors(motors, time_s, steps)
    motors.set_xlabel("the robot's time (s)")

    picked = np.linspace(0, len(steps) - 1, DEPTH_SAMPLES).astype(int)
    depth = figure.add_subplot(6, 1, 6)
    rows, columns = description.depth.input_size
    depth.set_facecolor(NO_READING)
    depth.imshow(
        np.hstack([np.vstack(frame) for frame in steps["depth"][picked]]).astype(float),
        cmap="gray_r",
        vmin=-0.5,
        vmax=0.5,
    )
    depth.set_xticks((np.arange(DEPTH_SAMPLES) + 0.5) * columns, [f"{time_s[index]:.1f} s" for index in picked])
    names = [camera.name.replace("$", r"\$") for camera in description.cameras]
    depth.set_yticks((np.arange(len(names)) + 0.5) * rows, names)
    save_picture(figure, path, dpi=100)


def _draw_cautions(axes: Any, time_s: np.ndarray, steps: np.ndarray) -> None:
    """A band for each reason for which the robot was slowed or stopped."""
    if "caution" not in steps.dtype.names:
        return
    cautions = np.array(steps["caution"])
    starts = np.flatnonzero(np.append(True, cautions[1:] != cautions[:-1]))
    spans_s = np.column_stack([time_s[starts], np.diff(time_s[starts], append=time_s[-1])])
    reasons = [reason for reason in dict.fromkeys(cautions[starts]) if reason]
    for index, reason in enumerate(reasons):
        label = reason.decode(errors="ignore").replace("$", r"\$")
        axes.broken_barh(
            spans_s[cautions[starts] == reason], (0, len(MODES) - 1), color=f"C{index + 1}", alpha=0.3, label=label
        )
    if reasons:
        axes.legend(loc="upper left", fontsize=8)


def _draw_motors(axes: Any, time_s: np.ndarray, steps: np.ndarray) -> None:
    """The highest of each reading in MOTOR_READINGS, as far as the recording has them."""
    for name, label in MOTOR_READINGS.items():
        if name in steps.dtype.names and np.isfinite(steps[name]).any():
            axes.plot(time_s, np.fmax.reduce(np.abs(steps[name]).reshape(len(steps), -1), axis=1), label=label)
    axes.set_ylabel("motors")
    if axes.lines:
        axes.legend(loc="upper left", fontsize=8)
    else:
        axes.text(0.5, 0.5, "not recorded", ha="center", transform=axes.transAxes)


def save_picture(figure: Figure, path: Path, **options: Any) -> None:
    """Write a PNG whole or not at all, so that a full disk leaves an earlier picture as it was."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        figure.savefig(partial, format="png", **options)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)
