"""Finds how far a robot can go in a straight line, and what stops it.

A way is four parallel lines: one for each foot, and outside them one for each side of the body.
"""

import warp as wp

from rpl_sim2sim.policy.obstruction import CAUSES, LOOK_M
from rpl_training.terrain.kernels import Scene, body_pose, clearance_at, yaw_only

wp.set_module_options({"enable_backward": False})

LINES = wp.constant(4)
"""The left foot, the right foot, the body's left and the body's right."""
FOOT_LINE_M = wp.constant(0.12)
BODY_LINE_M = wp.constant(0.21)
SAMPLE_M = wp.constant(0.04)
SAMPLES = wp.constant(60)
"""Enough to find the far side of a gap that begins at LOOK_M."""
PELVIS_HEIGHT_M = wp.constant(0.75)
FLIGHT_SAMPLES = wp.constant(11)
"""An envelope's `flight_m` is the climb over this many."""
TREAD_M = wp.constant(0.3)
UNDERFOOT_M = wp.constant(0.18)
"""Nothing this near is in the way any more, and the ground there may be up to UNDERFOOT_STEP_M off the soles' level."""
UNDERFOOT_STEP_M = wp.constant(0.65)
LEAP_M = wp.constant(0.3)
"""The far side of a longer gap has to be within LEAP_STEP_M of the near side's level."""
LEAP_STEP_M = wp.constant(0.25)
WALL_HEIGHT_M = wp.constant(1.0)
FREE_M = wp.constant(LOOK_M)
WALL, STEP, DROP, GAP = (wp.constant(float(CAUSES.index(cause))) for cause in ("wall", "step", "drop", "gap"))

Levels = wp.types.vector(SAMPLES, float)


@wp.kernel
def probe_ways(scene: Scene, pelvis: int, heading: wp.array2d(dtype=float), height: wp.array4d(dtype=float)):
    """height[robot, way, line, sample]: of the terrain above the soles of an upright robot."""
    robot, way, line, sample = wp.tid()
    pose = body_pose(scene, robot, pelvis)
    turn = yaw_only(wp.transform_get_rotation(pose)) * wp.quat_rpy(0.0, 0.0, heading[robot, way])
    across = wp.where(line < 2, FOOT_LINE_M, BODY_LINE_M) * float(1 - 2 * (line % 2))
    offset = wp.quat_rotate(turn, wp.vec3(float(sample) * SAMPLE_M, across, -PELVIS_HEIGHT_M))
    height[robot, way, line, sample] = -clearance_at(scene, robot, wp.transform_get_translation(pose) + offset)


@wp.func
def first_obstruction(height: wp.array2d(dtype=float), side: int, limits: wp.vec3, any_line: bool):
    """The distance and the cause for one side of a way. `limits` are the envelope's step, flight and gap.

    With `any_line` the foot may use the ground under the other lines too, as it does on stones and beams.
    """
    levels = Levels()
    level = float(0.0)
    has_level = bool(False)
    own_edge = float(-1.0)  # Where the foot's own line lost the ground, if it is without now.
    edge = float(-1.0)  # The same for all the ground that it may use.
    for sample in range(SAMPLES):
        along = float(sample) * SAMPLE_M
        is_ahead = along > UNDERFOOT_M
        step = wp.where(is_ahead, limits[0], UNDERFOOT_STEP_M)
        # Over a gap, the floor of a shallow pit must not be taken for the level that the robot walks on.
        lowest = level - wp.where(any_line, wp.where(has_level, limits[0], LEAP_STEP_M), step)
        own = height[side, sample]
        rise = wp.max(own, height[side + 2, sample]) - level
        if is_ahead and rise > step:
            if edge >= 0.0:
                return wp.vec2(own_edge, GAP)
            return wp.vec2(along, wp.where(rise > WALL_HEIGHT_M, WALL, STEP))

        ground = own
        if any_line and own < lowest:
            for line in range(LINES):
                if height[line, sample] <= level + step:
                    ground = wp.max(ground, height[line, sample])
        if own < lowest and own_edge < 0.0:
            own_edge = along
        if ground < lowest:
            edge = wp.where(edge < 0.0, along, edge)
        elif ground <= level + step:
            leap = wp.where(edge < 0.0, 0.0, along - edge)
            if leap > limits[2] or (leap > LEAP_M and edge > 0.0 and wp.abs(ground - level) > LEAP_STEP_M):
                return wp.vec2(own_edge, GAP)
            edge = -1.0
            own_edge = wp.where(ground == own, -1.0, own_edge)
            level = ground
            has_level = True
        levels[sample] = level
        if sample >= FLIGHT_SAMPLES:
            climb = level - levels[sample - FLIGHT_SAMPLES]
            if wp.abs(climb) > limits[1]:
                return wp.vec2(along - TREAD_M, wp.where(climb > 0.0, STEP, DROP))
    if edge >= 0.0 and float(SAMPLES) * SAMPLE_M - edge > limits[2]:
        return wp.vec2(own_edge, DROP)
    return wp.vec2(FREE_M, WALL)


@wp.kernel
def judge_ways(
    height: wp.array4d(dtype=float),
    heading: wp.array2d(dtype=float),
    envelope: wp.mat33,
    any_line: wp.array(dtype=wp.bool),
    found: wp.array2d(dtype=wp.vec2),
):
    """found[robot, way]: the free distance, up to LOOK_M, and the index of the cause.

    The rows of `envelope` are forwards, sideways and backwards. A way within 20 degrees of an end has that end's.
    """
    robot, way = wp.tid()
    ahead = wp.cos(heading[robot, way])
    lengthwise = wp.clamp((wp.abs(ahead) - 0.5) / 0.44, 0.0, 1.0)
    limits = wp.lerp(envelope[1], wp.where(ahead > 0.0, envelope[0], envelope[2]), lengthwise)
    left = first_obstruction(height[robot, way], 0, limits, any_line[robot])
    right = first_obstruction(height[robot, way], 1, limits, any_line[robot])
    nearer = wp.where(left[0] < right[0], left, right)
    found[robot, way] = wp.vec2(wp.min(nearer[0], FREE_M), nearer[1])
