"""Shows what a robot on a tile senses."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from holosoma.config_types.experiment import ExperimentConfig
from matplotlib.figure import Figure

from rpl_sim2sim.errors import InputError
from rpl_training.env import build_task
from rpl_training.ops.ranks import pick_device
from rpl_training.presets.changes import with_terrain, with_training
from rpl_training.terrain.scene import HeightProbes, grid_m
from rpl_training.terrain.tile import START_LENGTH_M

BEFORE_OBSTACLE_M = 0.3
MAP_X_M = np.arange(-1.5, 5.5, 0.02)
MAP_Y_M = np.arange(-1.2, 1.2, 0.02)


def draw_tile(student: ExperimentConfig, kind: str, level: int, seed: int, output: Path) -> None:
    """Draw a robot just before an obstacle. `kind` is a terrain's name, or `module:function` of an obstacle."""
    levels = student.terrain.terrain_term.num_rows
    if level >= levels:
        raise InputError(f"--level must be from 0 to {levels - 1}, got {level}")
    config = with_terrain(student, terrain_config={kind: 1.0}, num_cols=1, tiles_per_cell=1)
    if ":" in kind:
        config = with_terrain(config, obstacles={kind: kind})
    env = build_task(with_training(config, num_envs=1, seed=seed), pick_device())
    env.terrain.level.fill_(level)
    env.reset_all()
    sim = env.simulator
    sensor = env.observation_manager.sensors["depth"]
    x_m = START_LENGTH_M - BEFORE_OBSTACLE_M
    pose = torch.tensor([[x_m, 0, env.robot_config.init_state.pos[2], 1, 0, 0, 0]], device=env.device)
    sim.place(env.reset_buf, pose, env.default_joint_pos_rad[None])
    sim.forward_kinematics()
    ground = HeightProbes(
        sim.scene, [sim.body_names.index("pelvis")], grid_m(MAP_X_M, MAP_Y_M, -pose[0, 2].item()), True
    )
    for probes in (ground, env.robots.scan):
        probes.measure()
    sensor.record()
    sensor.reset(env.reset_buf)
    sensor.refresh()

    figure = Figure(figsize=(12, 8), layout="constrained")
    cameras = sensor.cameras
    grid = env.robots.scan_grid
    top = figure.add_subplot(3, 1, 1, title=f"{kind}, level {level}: heights (m), and the scan's points")
    height_m = -ground.clearance_m.view(len(MAP_X_M), -1).T.cpu().numpy()
    colours = {"cmap": "terrain", "vmin": max(height_m.min(), -3.0), "vmax": height_m.max() + 0.3}
    figure.colorbar(top.pcolormesh(x_m + MAP_X_M, MAP_Y_M, height_m, **colours))
    scan_x_m, scan_y_m, _ = grid.offsets_m.T
    scanned_m = pose[0, 2].item() + grid.offsets_m[:, 2] - env.robots.scan.clearance_m.flatten().cpu().numpy()
    top.scatter(x_m + scan_x_m, scan_y_m, c=scanned_m, s=14, edgecolors="black", linewidths=0.4, **colours)
    top.set_aspect("equal")
    inputs = sensor()[0].float()
    # A recurrent student's second channel says where there are readings. Cells without are left blank.
    shown = inputs[:, 0].where(inputs[:, 1] > 0, torch.nan) if sensor.has_memory else inputs[:, 0]
    images = {
        "true depth": (sensor.renderer.true_depth_m()[0], (0.0, sensor.renderer.range_m)),
        "the network's input": (shown, (-0.5, 0.5)),
    }
    for row, (title, (per_camera, (low, high))) in enumerate(images.items(), start=1):
        for column, (camera, image) in enumerate(zip(cameras, per_camera.cpu().numpy()), start=1):
            axes = figure.add_subplot(3, len(cameras), row * len(cameras) + column, title=f"{camera.name}: {title}")
            axes.imshow(image, cmap="viridis_r", vmin=low, vmax=high)
    figure.savefig(output, dpi=80)
