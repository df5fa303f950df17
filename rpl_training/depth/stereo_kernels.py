"""Kernels for a stereo camera: first the true depth and what the right lens sees, then the faults and the pooling."""

import warp as wp

from rpl_sim2sim.policy import stereo
from rpl_training.depth.kernels import BAND_ROWS, BoxInView, Views, cast_band, slope_of, view_pose
from rpl_training.terrain.kernels import Scene

wp.set_module_options({"enable_backward": False, "fast_math": True})

# Disparities are kept in whole units, because only integers have a fast atomic maximum.
UNITS_PER_PX = wp.constant(256.0)
SHADOW_TOLERANCE = wp.constant(stereo.SHADOW_TOLERANCE)
EDGE_STEP = wp.constant(stereo.EDGE_STEP)
LATTICE_COLUMNS = wp.constant(float(stereo.LATTICE_COLUMNS))
WORLD_CELL_M = wp.constant(stereo.WORLD_CELL_M)


@wp.struct
class Faults:
    """What is wrong with each view. `StereoDepth` says what the arrays of the same names mean."""

    seed: wp.array(dtype=int)
    noise_share: wp.array(dtype=float)
    dropout_chance: wp.array(dtype=float)
    hidden_columns: wp.array(dtype=wp.vec2i)
    baseline_m: wp.array(dtype=float)
    scale: wp.array(dtype=float)
    noise_per_m: wp.array(dtype=float)
    edge_hole_chance: wp.array(dtype=float)
    flying_chance: wp.array(dtype=float)
    blotch_level: wp.array(dtype=float)
    lens_patch_px: wp.array(dtype=wp.vec3)
    strap_px: wp.array(dtype=wp.vec4)
    strap_depth_m: wp.array(dtype=float)
    world_patch_chance: wp.array(dtype=float)
    world_seed: wp.array(dtype=int)
    world_patch_radius_m: wp.vec2
    lattice: wp.array3d(dtype=wp.vec2)


@wp.func
def disparity_px(views: Views, faults: Faults, view: int, depth_m: float):
    return views.focal_length[view] * faults.baseline_m[view] / depth_m


@wp.kernel
def cast_for_both_lenses(
    views: Views,
    boxes: wp.array2d(dtype=BoxInView),
    listed: wp.array3d(dtype=wp.int16),
    robot_depth: wp.array3d(dtype=int),
    faults: Faults,
    left_m: wp.array3d(dtype=float),
    right_disparity: wp.array3d(dtype=int),
):
    """The left lens's true depth, and the largest disparity that lands on each of the right lens's pixels."""
    view, band, column = wp.tid()
    depths_m = cast_band(views, boxes, listed, robot_depth, view, band, column)
    strap = faults.strap_px[view]
    for k in range(BAND_ROWS):
        row = band * BAND_ROWS + k
        depth_m = wp.max(depths_m[k], 1.0e-3)
        if wp.abs(strap[0] * float(column) + strap[1] * float(row) - strap[2]) < strap[3]:
            depth_m = wp.min(depth_m, faults.strap_depth_m[view])
        left_m[view, row, column] = depth_m
        disparity = disparity_px(views, faults, view, depth_m)
        first = int(wp.floor(float(column) - disparity))
        for place in range(wp.max(first, 0), wp.min(first + 2, views.columns)):
            wp.atomic_max(right_disparity, view, row, place, int(disparity * UNITS_PER_PX))


@wp.func
def smooth_normals(views: Views, faults: Faults, view: int, row: int, column: int):
    """Two fields of unit variance, which change over the cells of the lattice."""
    place = wp.vec2(float(row), float(column)) * (LATTICE_COLUMNS / float(views.columns))
    i = int(place[0])
    j = int(place[1])
    down = place[0] - float(i)
    right = place[1] - float(j)
    upper = wp.lerp(faults.lattice[view, i, j], faults.lattice[view, i, j + 1], right)
    lower = wp.lerp(faults.lattice[view, i + 1, j], faults.lattice[view, i + 1, j + 1], right)
    spread = wp.length(wp.vec2(down, 1.0 - down)) * wp.length(wp.vec2(right, 1.0 - right))
    return wp.lerp(upper, lower, down) / spread


@wp.func
def in_world_patch(faults: Faults, robot: int, point_m: wp.vec3):
    corner = wp.vec2(wp.floor(point_m[0] / WORLD_CELL_M), wp.floor(point_m[1] / WORLD_CELL_M))
    rng = wp.rand_init(faults.world_seed[robot], int(corner[0]) * 1024 + int(corner[1]))
    if wp.randf(rng) >= faults.world_patch_chance[robot]:
        return False
    radius_m = wp.randf(rng, faults.world_patch_radius_m[0], faults.world_patch_radius_m[1])
    x_m = wp.randf(rng, radius_m, WORLD_CELL_M - radius_m)
    y_m = wp.randf(rng, radius_m, WORLD_CELL_M - radius_m)
    return wp.length(wp.vec2(point_m[0] - x_m, point_m[1] - y_m) - corner * WORLD_CELL_M) < radius_m


@wp.func
def reading_m(
    views: Views,
    faults: Faults,
    left_m: wp.array3d(dtype=float),
    right_disparity: wp.array3d(dtype=int),
    pose: wp.transform,
    view: int,
    row: int,
    column: int,
):
    """What the camera reports for one pixel. Zero is no reading."""
    robot = view // views.cameras
    depth_m = left_m[view, row, column]

    disparity = disparity_px(views, faults, view, depth_m)
    right_column = int(wp.round(float(column) - disparity))
    if right_column < 0:
        return 0.0
    blocking = float(right_disparity[view, row, right_column]) / UNITS_PER_PX
    if blocking > disparity + SHADOW_TOLERANCE * float(views.columns):
        return 0.0

    hidden = faults.hidden_columns[robot]
    patch = faults.lens_patch_px[view]
    smooth = smooth_normals(views, faults, view, row, column)
    if column < hidden[0] or column >= views.columns - hidden[1] or smooth[1] < faults.blotch_level[view]:
        return 0.0
    if wp.length(wp.vec2(float(column) - patch[0], float(row) - patch[1])) < patch[2]:
        return 0.0
    focal_length = views.focal_length[view]
    ray = wp.vec3(
        slope_of(float(column), views.columns, focal_length), slope_of(float(row), views.rows, focal_length), 1.0
    )
    if depth_m < views.range_m and in_world_patch(faults, robot, wp.transform_point(pose, ray * depth_m)):
        return 0.0

    rng = wp.rand_init(faults.seed[0], (view * views.rows + row) * views.columns + column)
    if wp.randf(rng) < faults.dropout_chance[robot]:
        return 0.0
    side = wp.randi(rng, 0, 4)
    step = side % 2 * 2 - 1
    neighbour_row = wp.clamp(row + wp.where(side < 2, step, 0), 0, views.rows - 1)
    neighbour_column = wp.clamp(column + wp.where(side < 2, 0, step), 0, views.columns - 1)
    neighbour_m = left_m[view, neighbour_row, neighbour_column]
    if wp.abs(neighbour_m - depth_m) > EDGE_STEP * wp.min(neighbour_m, depth_m):
        if wp.randf(rng) < faults.edge_hole_chance[view]:
            return 0.0
        if wp.randf(rng) < faults.flying_chance[view]:
            depth_m = wp.lerp(depth_m, neighbour_m, wp.randf(rng))
    error = faults.noise_per_m[view] * depth_m * smooth[0] + faults.noise_share[robot] * wp.randn(rng)
    return depth_m * (faults.scale[view] + error)


@wp.kernel
def read_and_pool(
    scene: Scene,
    views: Views,
    faults: Faults,
    left_m: wp.array3d(dtype=float),
    right_disparity: wp.array3d(dtype=int),
    pooled: wp.array4d(dtype=float),
):
    """pooled[view, channel, row, column]: the faulty image, as `DepthFormat.pool` makes it."""
    view, cell_row, cell_column = wp.tid()
    block_rows = views.rows // pooled.shape[2]
    block_columns = views.columns // pooled.shape[3]
    near_m = views.near_m[view % views.cameras]
    far_m = views.far_m[view % views.cameras]
    pose = view_pose(scene, views, view)
    total = float(0.0)
    count = float(0.0)
    for row in range(cell_row * block_rows, (cell_row + 1) * block_rows):
        for column in range(cell_column * block_columns, (cell_column + 1) * block_columns):
            depth_m = reading_m(views, faults, left_m, right_disparity, pose, view, row, column)
            if depth_m >= near_m:
                total += (wp.min(depth_m, far_m) - near_m) / (far_m - near_m) - 0.5
                count += 1.0
    pooled[view, 0, cell_row, cell_column] = total / wp.max(count, 1.0)
    pooled[view, 1, cell_row, cell_column] = count / float(block_rows * block_columns)
