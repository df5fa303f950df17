"""The paper's depth method: every ray queries the terrain's mesh and each of the robot's."""

import warp as wp

from rpl_training.depth.kernels import Views, slope_of, view_pose
from rpl_training.terrain.kernels import Scene, body_pose

wp.set_module_options({"enable_backward": False, "fast_math": True})


@wp.kernel
def query_every_mesh(
    scene: Scene,
    views: Views,
    mesh: wp.array(dtype=wp.uint64),
    mesh_body: wp.array(dtype=int),
    image: wp.array3d(dtype=float),
):
    view, row, column = wp.tid()
    camera = view_pose(scene, views, view)
    focal_length = views.focal_length[view]
    ray = wp.vec3(
        slope_of(float(column), views.columns, focal_length), slope_of(float(row), views.rows, focal_length), 1.0
    )
    origin = wp.transform_get_translation(camera)
    direction = wp.transform_vector(camera, ray)
    depth = views.range_m
    for index in range(mesh.shape[0]):
        to_mesh = wp.transform_inverse(body_pose(scene, view // views.cameras, mesh_body[index]))
        hit = wp.mesh_query_ray(
            mesh[index], wp.transform_point(to_mesh, origin), wp.transform_vector(to_mesh, direction), depth
        )
        if hit.result:
            depth = hit.t
    image[view, row, column] = depth
