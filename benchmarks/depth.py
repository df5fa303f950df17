"""Three depth renderers along the `paper` course, ours with the paper's faults: `ROBOTS full|light`."""

from __future__ import annotations

import sys

import numpy as np
import torch
import trimesh
import warp as wp

from benchmarks import kernels, turns
from benchmarks.depth_scene import DepthScene, frame_times_ms
from rpl_training.depth.meshes import OCCLUDERS, mesh_in_body
from rpl_training.presets import FAST_TRANSFORMER

RIG = FAST_TRANSFORMER.rig


def paper_meshes(scene: DepthScene) -> tuple[list[wp.Mesh], list[int]]:
    """The terrain as one mesh of its boxes' faces, and then the robot's; and the body of each."""
    shapes = []
    for box in scene.boxes:
        shape = trimesh.creation.box(
            2 * np.array(box.half_size_m), trimesh.transformations.quaternion_matrix(box.quat_wxyz)
        )
        shapes.append(shape.apply_translation(box.centre_m))
    terrain = trimesh.util.concatenate(shapes)
    parts = [(0, terrain.vertices, terrain.faces), *(mesh_in_body(scene.host_model, name) for name in OCCLUDERS)]
    meshes = [
        wp.Mesh(wp.array(vertices, dtype=wp.vec3), wp.array(faces.ravel(), dtype=int), bvh_constructor="sah")
        for _, vertices, faces in parts
    ]
    return meshes, [body for body, _, _ in parts]


def main(robots: int, meshes: str) -> None:
    scene = DepthScene("paper", RIG, robots, meshes)
    ours = scene.ours
    faults = RIG.faults
    ours.noise_share.fill_(faults.noise_share)
    ours.dropout_chance.fill_(faults.dropout_chance)
    hidden_shares = np.random.default_rng(0).choice(faults.side_mask_shares, robots, p=faults.side_mask_chances)
    ours.hidden_columns.copy_(torch.tensor(hidden_shares * RIG.format.camera_size[1]).round())

    warp_meshes, bodies = paper_meshes(scene)
    image = wp.zeros((robots * len(RIG.cameras), *RIG.format.camera_size), dtype=float)
    ids = wp.array([mesh.id for mesh in warp_meshes], dtype=wp.uint64)
    paper_inputs = [ours.scene, ours.views, ids, wp.array(bodies, dtype=int), image]
    renderers = {
        "ours": ours.network_input,
        "mujoco_warp": scene.render_with_mujoco_warp,
        "paper_method": lambda: wp.launch(kernels.query_every_mesh, image.shape, paper_inputs),
    }
    turns.report(
        **frame_times_ms(renderers),
        share_within_1cm_of_mujoco_warp=scene.share_within_1cm(scene.render_with_mujoco_warp()),
        share_within_1cm_of_paper_method=scene.share_within_1cm(image),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
