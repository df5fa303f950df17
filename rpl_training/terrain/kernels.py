"""Warp types for terrain boxes, and the vertical rays behind height scans."""

import warp as wp

wp.set_module_options({"enable_backward": False})

NO_GROUND_Z_M = wp.constant(-100.0)
HEADROOM_M = wp.constant(1.6)
"""A box that is wholly higher than this above a probe is a lintel or a ceiling, and no ground."""


@wp.struct
class BoxTiles:
    count: wp.array(dtype=int)  # [tile]
    footprint: wp.array2d(dtype=wp.vec4)  # [tile, box]: lowest x and y, then highest
    centre: wp.array2d(dtype=wp.vec3)
    half_size: wp.array2d(dtype=wp.vec3)
    rotation: wp.array2d(dtype=wp.mat33)  # from the box's frame to the tile's


@wp.struct
class Scene:
    """Robots on their tiles. Positions are in each robot's tile's frame."""

    tiles: BoxTiles
    tile: wp.array(dtype=int)  # [robot]
    body_position: wp.array2d(dtype=wp.vec3)  # [robot, body]
    body_quat_wxyz: wp.array2d(dtype=wp.vec4)


@wp.func
def body_pose(scene: Scene, robot: int, body: int):
    q = scene.body_quat_wxyz[robot, body]
    return wp.transform(scene.body_position[robot, body], wp.quat(q[1], q[2], q[3], q[0]))


@wp.func
def overlaps(footprint: wp.vec4, low: wp.vec3, high: wp.vec3):
    return high[0] >= footprint[0] and low[0] <= footprint[2] and high[1] >= footprint[1] and low[1] <= footprint[3]


@wp.func
def ray_span(low: wp.vec3, high: wp.vec3, direction: wp.vec3):
    """Where a ray from the origin enters and leaves an axis-aligned box. It misses if it leaves first."""
    inverse = wp.cw_div(wp.vec3(1.0), direction + wp.vec3(1.0e-12))
    a = wp.cw_mul(low, inverse)
    b = wp.cw_mul(high, inverse)
    return wp.vec2(wp.max(wp.min(a, b)), wp.min(wp.max(a, b)))


@wp.func
def yaw_only(turn: wp.quat):
    """The turn about the vertical that gives the same heading."""
    ahead = wp.quat_rotate(turn, wp.vec3(1.0, 0.0, 0.0))
    return wp.quat_from_axis_angle(wp.vec3(0.0, 0.0, 1.0), wp.atan2(ahead[1], ahead[0]))


@wp.func
def clearance_at(scene: Scene, robot: int, point: wp.vec3):
    """How far a point is above the highest terrain at its x and y, leaving out what is overhead."""
    tile = scene.tile[robot]
    lowest = point[2] - NO_GROUND_Z_M
    for box in range(scene.tiles.count[tile]):
        if overlaps(scene.tiles.footprint[tile, box], point, point):
            to_box = wp.transpose(scene.tiles.rotation[tile, box])
            centre = to_box * (scene.tiles.centre[tile, box] - point)
            half = scene.tiles.half_size[tile, box]
            span = ray_span(centre - half, centre + half, to_box * wp.vec3(0.0, 0.0, -1.0))
            if span[0] <= span[1] and span[1] > -HEADROOM_M:
                lowest = wp.min(lowest, span[0])
    return lowest


@wp.kernel
def probe_heights(
    scene: Scene,
    body: wp.array(dtype=int),
    offset: wp.array(dtype=wp.vec3),
    level: bool,
    error: wp.array(dtype=wp.vec3),
    clearance: wp.array2d(dtype=float),
):
    """clearance[robot, probe]: that of a point on a body, moved by its robot's `error`."""
    robot, probe = wp.tid()
    pose = body_pose(scene, robot, body[probe])
    turn = wp.transform_get_rotation(pose)
    if level:
        turn = yaw_only(turn)
    point = wp.transform_get_translation(pose) + wp.quat_rotate(turn, offset[probe])
    clearance[robot, probe] = clearance_at(scene, robot, point + error[robot])
