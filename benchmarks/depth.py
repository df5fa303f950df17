"""Three depth renderers on one scene: robots in random poses along the `paper` course. `ROBOTS full|light`

The word says which robot meshes the two peers get: Holosoma's, or the decimated ones that ours always uses.
"""

from __future__ import annotations

import sys
from typing import Any, Callable

import mujoco
import mujoco_warp as mjw
import numpy as np
import torch
import trimesh
import warp as wp
from holosoma.utils.path import resolve_path
from scipy.spatial.transform import Rotation

from benchmarks import kernels, turns
from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.course.file import load_course
from rpl_sim2sim.policy.depth import DepthFormat
from rpl_sim2sim.sim.terrain import add_terrain
from rpl_training.depth.meshes import OCCLUDERS, mesh_in_body
from rpl_training.depth.renderer import DepthRenderer
from rpl_training.ops.graphs import Graphs
from rpl_training.ops.joints import describe_joints
from rpl_training.ops.ranks import pick_device
from rpl_training.presets import FAST_TRANSFORMER, experiments
from rpl_training.terrain.scene import make_scene, upload_tiles

QUEUED_FRAMES = 8
FORMAT = DepthFormat()
COURSE = load_course("paper")
BOXES = COURSE.boxes(base_z_m=-2.0)
CAMERAS = FAST_TRANSFORMER.rig.named_cameras


def scene_model(meshes: str) -> mujoco.MjModel:
    spec = mujoco.MjSpec.from_file(str(G1_MODEL))
    if meshes == "full":
        spec.meshdir = resolve_path("@holosoma/data/robots/g1/meshes")
    for geom in list(spec.geoms):
        if geom.meshname not in OCCLUDERS:
            spec.delete(geom)
    add_terrain(spec, BOXES)
    # MuJoCo's near plane is a share of this, which a long course would otherwise push past the robot's hands.
    spec.stat.extent = 0.5
    rows, columns = FORMAT.camera_size
    for camera in CAMERAS:
        # MuJoCo's cameras look along -z, with y up.
        quat_xyzw = Rotation.from_matrix(camera.rotation * (1, -1, -1)).as_quat()
        fovy_deg = np.degrees(2 * np.arctan(rows / 2 / FORMAT.focal_length_px()))
        spec.body(camera.body).add_camera(
            pos=camera.position_m, quat=np.roll(quat_xyzw, 1), fovy=fovy_deg, resolution=[columns, rows]
        )
    return spec.compile()


def random_poses(count: int, rng: np.random.Generator) -> np.ndarray:
    qpos = np.zeros((count, 36), np.float32)
    qpos[:, 0], qpos[:, 1] = rng.uniform(0, COURSE.boundaries_m[-1], count), rng.uniform(-0.3, 0.3, count)
    qpos[:, 2] = COURSE.height_m(qpos[:, 0]) + 0.8
    half_yaw_rad = rng.uniform(0, np.pi, count)
    qpos[:, 3], qpos[:, 6] = np.cos(half_yaw_rad), np.sin(half_yaw_rad)
    qpos[:, 7:] = rng.normal(
        [joint.default_rad for joint in describe_joints(experiments.fast_base.robot)], 0.2, (count, 29)
    )
    return qpos


def paper_meshes(model: mujoco.MjModel) -> tuple[list[wp.Mesh], list[int]]:
    """The terrain as one mesh of its boxes' faces, and then the robot's; and the body of each."""
    shapes = []
    for box in BOXES:
        shape = trimesh.creation.box(
            2 * np.array(box.half_size_m), trimesh.transformations.quaternion_matrix(box.quat_wxyz)
        )
        shapes.append(shape.apply_translation(box.centre_m))
    terrain = trimesh.util.concatenate(shapes)
    parts = [(0, terrain.vertices, terrain.faces), *(mesh_in_body(model, name) for name in OCCLUDERS)]
    meshes = [
        wp.Mesh(wp.array(vertices, dtype=wp.vec3), wp.array(faces.ravel(), dtype=int), bvh_constructor="sah")
        for _, vertices, faces in parts
    ]
    return meshes, [body for body, _, _ in parts]


def frame_ms(render: Callable[[], Any]) -> float:
    """Frames are queued back to back, as in training, so that the GPU does not wait for Python."""
    return 1e3 * turns.median_s(lambda: [render() for _ in range(QUEUED_FRAMES)], repeats=5) / QUEUED_FRAMES


def main(robots: int, meshes: str) -> None:
    device, rng, host_model = pick_device(), np.random.default_rng(0), scene_model(meshes)
    Graphs(device)
    wp.set_device(device)
    model, data = mjw.put_model(host_model), mjw.make_data(host_model, nworld=robots, nconmax=1, njmax=8)
    data.qpos.assign(random_poses(robots, rng))
    for update in (mjw.kinematics, mjw.com_pos, mjw.camlight):
        update(model, data)

    tile = torch.zeros(robots, dtype=torch.int32, device=device)
    scene = make_scene(upload_tiles([BOXES], device), tile, wp.to_torch(data.xpos), wp.to_torch(data.xquat))
    ours = DepthRenderer(scene, [host_model.body(body).name for body in range(host_model.nbody)], CAMERAS, FORMAT)
    faults = FAST_TRANSFORMER.rig.faults
    ours.noise_share.fill_(faults.noise_share)
    ours.dropout_chance.fill_(faults.dropout_chance)
    hidden_shares = rng.choice(faults.side_mask_shares, robots, p=faults.side_mask_chances)
    ours.hidden_columns.copy_(torch.tensor(hidden_shares * FAST_TRANSFORMER.rig.format.camera_size[1]).round())

    context = mjw.create_render_context(
        host_model, robots, cam_res=FORMAT.camera_size[::-1], render_rgb=False, render_depth=True, use_textures=False
    )
    warp_meshes, bodies = paper_meshes(host_model)
    image = wp.zeros((robots * len(CAMERAS), *FORMAT.camera_size), dtype=float)
    ids = wp.array([mesh.id for mesh in warp_meshes], dtype=wp.uint64)
    paper_inputs = [scene, ours.views, ids, wp.array(bodies, dtype=int), image]

    def mujoco_warp() -> None:
        mjw.refit_bvh(model, data, context)
        mjw.render(model, data, context)

    renderers = {
        "ours": ours.network_input,
        "mujoco_warp": mujoco_warp,
        "paper_method": lambda: wp.launch(kernels.query_every_mesh, image.shape, paper_inputs),
    }
    for render in renderers.values():
        render()
    turns.await_turn()
    results = {f"{name}_ms": frame_ms(render) for name, render in renderers.items()}
    ours_m = ours.true_depth_m().flatten().clamp(max=FORMAT.far_m)
    for name, peer_m in (("mujoco_warp", context.depth_data), ("paper_method", image)):
        depth_m = wp.to_torch(peer_m).flatten()
        depth_m = torch.where(depth_m > 0, depth_m, FORMAT.far_m).clamp(max=FORMAT.far_m)
        results[f"share_within_1cm_of_{name}"] = ((ours_m - depth_m).abs() < 0.01).float().mean().item()
    turns.report(**results)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
