"""Forward kinematics. IsaacGym's body poses are stale after a reset, when scans and cameras need them."""

import warp as wp

wp.set_module_options({"enable_backward": False})


@wp.struct
class Tree:
    parent: wp.array(dtype=int)  # [body]; body 0 is the world and body 1 the base
    offset: wp.array(dtype=wp.transform)  # in the parent's frame
    axis: wp.array(dtype=wp.vec3)  # of its hinge
    angle_index: wp.array(dtype=int)  # into qpos, or -1 without a hinge


@wp.kernel
def pose_bodies(
    tree: Tree, qpos: wp.array2d(dtype=float), position: wp.array2d(dtype=wp.vec3), quat_wxyz: wp.array2d(dtype=wp.vec4)
):
    """position[robot, body] and quat_wxyz[robot, body], from the base's pose and the joint angles in `qpos`."""
    robot = wp.tid()
    position[robot, 1] = wp.vec3(qpos[robot, 0], qpos[robot, 1], qpos[robot, 2])
    quat_wxyz[robot, 1] = wp.vec4(qpos[robot, 3], qpos[robot, 4], qpos[robot, 5], qpos[robot, 6])
    for body in range(2, tree.parent.shape[0]):
        q = quat_wxyz[robot, tree.parent[body]]
        pose = wp.transform(position[robot, tree.parent[body]], wp.quat(q[1], q[2], q[3], q[0])) * tree.offset[body]
        turn = wp.transform_get_rotation(pose)
        if tree.angle_index[body] >= 0:
            turn = turn * wp.quat_from_axis_angle(tree.axis[body], qpos[robot, tree.angle_index[body]])
        position[robot, body] = wp.transform_get_translation(pose)
        quat_wxyz[robot, body] = wp.vec4(turn[3], turn[0], turn[1], turn[2])
