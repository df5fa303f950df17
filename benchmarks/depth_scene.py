"""Robots in random poses along a course, as our renderer and MuJoCo Warp's both see them."""

from __future__ import annotations

from typing import Any, Callable

import mujoco
import mujoco_warp as mjw
import numpy as np
import torch
import warp as wp
from holosoma.utils.path import resolve_path
from scipy.spatial.transform import Rotation

from benchmarks import turns
from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.sim.terrain import add_terrain
from rpl_training.config.rig import RigConfig
from rpl_training.depth.meshes import OCCLUDERS
from rpl_training.depth.renderer import DepthRenderer
from rpl_training.ops.graphs import Graphs
from rpl_training.ops.joints import describe_joints
from rpl_training.ops.ranks import pick_device
from rpl_training.presets import experiments
from rpl_training.terrain.scene import make_scene, upload_tiles

QUEUED_FRAMES = 8


class DepthScene:
    """`meshes` says which the peer gets: Holosoma's `full` ones, or the `light` ones that ours always uses."""

    def __init__(self, course: str, rig: RigConfig, robots: int, meshes: str) -> None:
        device = pick_device()
        Graphs(device)
        wp.set_device(device)
        self._course = load_course(course)
        self._rig = rig
        self.boxes = self._course.boxes(base_z_m=-2.0)
        self.host_model = host = self._host_model(meshes)
        self._model = mjw.put_model(host)
        self._data = data = mjw.make_data(host, nworld=robots, nconmax=1, njmax=8)
        data.qpos.assign(self._random_poses(robots))
        for update in (mjw.kinematics, mjw.com_pos, mjw.camlight):
            update(self._model, data)
        size = rig.format.camera_size[::-1]
        self._context = mjw.create_render_context(
            host, robots, cam_res=size, render_rgb=False, render_depth=True, use_textures=False
        )

        tile = torch.zeros(robots, dtype=torch.int32, device=device)
        scene = make_scene(upload_tiles([self.boxes], device), tile, wp.to_torch(data.xpos), wp.to_torch(data.xquat))
        bodies = [host.body(body).name for body in range(host.nbody)]
        self.ours = DepthRenderer(scene, bodies, rig.named_cameras, rig.format)

    def render_with_mujoco_warp(self) -> wp.array:
        mjw.refit_bvh(self._model, self._data, self._context)
        mjw.render(self._model, self._data, self._context)
        return self._context.depth_data

    def share_within_1cm(self, peer_m: wp.array) -> float:
        """Of our pixels without faults. A peer's zero is a ray that met nothing."""
        far_m = self._rig.format.far_m
        ours_m = self.ours.true_depth_m().flatten().clamp(max=far_m)
        depth_m = wp.to_torch(peer_m).flatten()
        depth_m = torch.where(depth_m > 0, depth_m, far_m).clamp(max=far_m)
        return ((ours_m - depth_m).abs() < 0.01).float().mean().item()

    def _host_model(self, meshes: str) -> mujoco.MjModel:
        spec = mujoco.MjSpec.from_file(str(G1_MODEL))
        if meshes == "full":
            spec.meshdir = resolve_path("@holosoma/data/robots/g1/meshes")
        for geom in list(spec.geoms):
            if geom.meshname not in OCCLUDERS:
                spec.delete(geom)
        add_terrain(spec, self.boxes)
        # MuJoCo's near plane is a share of this, which a long course would otherwise push past the robot's hands.
        spec.stat.extent = 0.5
        rows, columns = self._rig.format.camera_size
        for camera in self._rig.named_cameras:
            # MuJoCo's cameras look along -z, with y up.
            quat_xyzw = Rotation.from_matrix(camera.rotation * (1, -1, -1)).as_quat()
            fovy_deg = np.degrees(2 * np.arctan(rows / 2 / self._rig.format.for_camera(camera).focal_length_px()))
            spec.body(camera.body).add_camera(
                pos=camera.position_m, quat=np.roll(quat_xyzw, 1), fovy=fovy_deg, resolution=[columns, rows]
            )
        return spec.compile()

    def _random_poses(self, count: int) -> np.ndarray:
        rng = np.random.default_rng(0)
        qpos = np.zeros((count, 36), np.float32)
        ground_m, _ = self._course.route.sample(rng.uniform(0, self._course.boundaries_m[-1], count))
        qpos[:, :3] = ground_m + rng.uniform((-0.3, -0.3, 0.8), (0.3, 0.3, 0.8), (count, 3))
        half_yaw_rad = rng.uniform(0, np.pi, count)
        qpos[:, 3] = np.cos(half_yaw_rad)
        qpos[:, 6] = np.sin(half_yaw_rad)
        default_rad = [joint.default_rad for joint in describe_joints(experiments.fast_base.robot)]
        qpos[:, 7:] = rng.normal(default_rad, 0.2, (count, 29))
        return qpos


def frame_times_ms(renderers: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """Frames are queued back to back, as in training, so that the GPU does not wait for Python."""
    for render in renderers.values():
        render()
    turns.await_turn()
    return {f"{name}_ms": _frame_ms(render) for name, render in renderers.items()}


def _frame_ms(render: Callable[[], Any]) -> float:
    return 1e3 * turns.median_s(lambda: [render() for _ in range(QUEUED_FRAMES)], repeats=5) / QUEUED_FRAMES
