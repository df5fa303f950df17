"""Depth kernels. A view is one camera of one robot; its frame has x right, y down and z along the optical axis.

The robot is rasterised into a depth buffer. Then one thread per image column casts rays at the terrain's boxes, adds
the sensor's faults and resizes the column, so the full-size image is never written unless it is asked for.
"""

import warp as wp

from rpl_training.config.checks import ROWS_PER_INPUT_ROW
from rpl_training.terrain.kernels import Scene, body_pose, ray_span

wp.set_module_options({"enable_backward": False, "fast_math": True})

# Image rows per row of the resized image. These form a band, and a band reaches five rows of the resized image.
BAND_ROWS = wp.constant(ROWS_PER_INPUT_ROW)
# The robot's depth is kept in whole units, because only integers have a fast atomic minimum.
UNITS_PER_M = wp.constant(1.0e5)
LENS_M = wp.constant(0.005)
# One thread draws a triangle whose bounds hold up to this many pixels. A square team of threads shares a larger one.
SMALL_TRIANGLE_PX = wp.constant(32)
TEAM_SIDE = wp.constant(4)
TEAMS_PER_VIEW = wp.constant(32)
THREADS_PER_MESH = wp.constant(64)
CARRIED_BOXES = wp.constant(2)

vec5 = wp.types.vector(5, float)


@wp.struct
class Views:
    cameras: int
    rows: int
    columns: int
    range_m: float
    body: wp.array(dtype=int)  # [camera]
    mount: wp.array(dtype=wp.transform)  # [view], in the body's frame
    focal_length: wp.array(dtype=float)  # [view], in pixels
    near_m: wp.array(dtype=float)  # [camera]
    far_m: wp.array(dtype=float)  # [camera]


@wp.struct
class Carried:
    """The boxes that each robot has with it, in its tile's frame."""

    pose: wp.array2d(dtype=wp.transform)  # [robot, box]
    half_size: wp.array2d(dtype=wp.vec3)  # [robot, box]: zeros for none


@wp.struct
class BoxInView:
    to_box: wp.mat33  # turns a direction from the view's frame into the box's
    low: wp.vec3  # the box's corners, seen from the camera along the box's axes
    high: wp.vec3


@wp.struct
class Meshes:
    body: wp.array(dtype=int)  # [mesh]
    bound: wp.array(dtype=wp.vec4)  # [mesh]: a sphere's centre in the body's frame, and its radius
    triangle: wp.array(dtype=wp.mat33)  # [triangle]: one corner per row, in the body's frame
    first: wp.array(dtype=int)  # [mesh + 1]: where its triangles start
    owner: wp.array(dtype=int)  # [triangle]: its mesh


@wp.struct
class MeshInView:
    from_body: wp.mat33  # turns row vectors from the body's frame into the view's
    position: wp.vec3
    focal_length: float
    columns: wp.vec2i  # the half-open range that is not hidden; zeros if the mesh is out of sight


@wp.struct
class TriangleInView:
    corners: wp.mat33
    columns: wp.vec2i  # half-open ranges around it
    rows: wp.vec2i


@wp.struct
class Queue:
    """The large triangles that wait to be drawn."""

    length: wp.array(dtype=int)  # [view]
    triangle: wp.array2d(dtype=wp.uint16)  # [view, place]


@wp.struct
class Faults:
    """What the sensor does to each robot's images."""

    seed: wp.array(dtype=int)  # [1]
    noise: wp.array(dtype=float)  # [robot]: standard deviation as a share of the depth
    dropout: wp.array(dtype=float)  # [robot]: the chance that a pixel reads the near limit
    hidden_columns: wp.array(dtype=wp.vec2i)  # [robot]: on the left and on the right


@wp.func
def view_pose(scene: Scene, views: Views, view: int):
    """A view's pose in the frame of its robot's tile."""
    return body_pose(scene, view // views.cameras, views.body[view % views.cameras]) * views.mount[view]


@wp.func
def slope_of(pixel: float, size: int, focal_length: float):
    """x/z or y/z of the ray through a pixel's centre."""
    return (pixel + 0.5 - 0.5 * float(size)) / focal_length


@wp.func
def extent_along(box: BoxInView, direction: wp.vec3):
    """The greatest dot product of a direction with any point of the box."""
    turned = box.to_box * direction
    return wp.dot(wp.max(wp.cw_mul(turned, box.low), wp.cw_mul(turned, box.high)), wp.vec3(1.0))


@wp.func
def box_in_view(view_to_tile: wp.transform, centre: wp.vec3, half_size: wp.vec3, box_to_tile: wp.mat33):
    from_tile = wp.transpose(box_to_tile)
    from_lens = from_tile * (centre - wp.transform_get_translation(view_to_tile))
    box = BoxInView()
    box.to_box = from_tile * wp.quat_to_matrix(wp.transform_get_rotation(view_to_tile))
    box.low = from_lens - half_size
    box.high = from_lens + half_size
    return box


@wp.kernel
def place_boxes(scene: Scene, views: Views, carried: Carried, boxes: wp.array2d(dtype=BoxInView)):
    """boxes[view, box]: each box of the robot's tile and then each that it carries, as seen from the view."""
    view, index = wp.tid()
    robot = view // views.cameras
    tile = scene.tile[robot]
    tiles = scene.tiles
    load = index - tiles.count[tile]
    if load < 0:
        boxes[view, index] = box_in_view(
            view_pose(scene, views, view),
            tiles.centre[tile, index],
            tiles.half_size[tile, index],
            tiles.rotation[tile, index],
        )
    elif load < CARRIED_BOXES:
        pose = carried.pose[robot, load]
        boxes[view, index] = box_in_view(
            view_pose(scene, views, view),
            wp.transform_get_translation(pose),
            carried.half_size[robot, load],
            wp.quat_to_matrix(wp.transform_get_rotation(pose)),
        )


@wp.kernel
def list_band_boxes(scene: Scene, views: Views, boxes: wp.array2d(dtype=BoxInView), listed: wp.array3d(dtype=wp.int16)):
    """listed[view, band]: the boxes that reach into the band's slice of the frustum, ended by -1."""
    view, band = wp.tid()
    focal_length = views.focal_length[view]
    top = slope_of(float(band * BAND_ROWS) - 0.5, views.rows, focal_length)
    bottom = top + float(BAND_ROWS) / focal_length
    count = int(0)
    for index in range(scene.tiles.count[scene.tile[view // views.cameras]] + CARRIED_BOXES):
        box = boxes[view, index]
        between = wp.min(extent_along(box, wp.vec3(0.0, 1.0, -top)), extent_along(box, wp.vec3(0.0, -1.0, bottom)))
        in_range = wp.min(
            extent_along(box, wp.vec3(0.0, 0.0, 1.0)), extent_along(box, wp.vec3(0.0, 0.0, -1.0)) + views.range_m
        )
        if between >= 0.0 and in_range >= 0.0 and box.low[0] < box.high[0]:
            listed[view, band, count] = wp.int16(index)
            count += 1
    listed[view, band, count] = wp.int16(-1)


@wp.func
def reaches_inside(low: float, high: float, across: float, ahead: float, radius: float):
    """Whether a sphere reaches between the planes of two slopes."""
    past_high = (across - high * ahead) / wp.length(wp.vec2(1.0, high))
    past_low = (low * ahead - across) / wp.length(wp.vec2(1.0, low))
    return wp.max(past_high, past_low) < radius


@wp.kernel
def place_meshes(
    scene: Scene,
    views: Views,
    meshes: Meshes,
    hidden_columns: wp.array(dtype=wp.vec2i),
    placed: wp.array2d(dtype=MeshInView),
):
    """placed[view, mesh]: each of the robot's meshes as seen from the view, or marked as out of sight."""
    view, index = wp.tid()
    robot = view // views.cameras
    pose = wp.transform_inverse(view_pose(scene, views, view)) * body_pose(scene, robot, meshes.body[index])
    mesh = MeshInView()
    mesh.from_body = wp.transpose(wp.quat_to_matrix(wp.transform_get_rotation(pose)))
    mesh.position = wp.transform_get_translation(pose)
    mesh.focal_length = views.focal_length[view]
    bound = meshes.bound[index]
    centre = wp.transform_point(pose, wp.vec3(bound[0], bound[1], bound[2]))
    shown = wp.vec2i(hidden_columns[robot][0], views.columns - hidden_columns[robot][1])
    left = slope_of(float(shown[0]), views.columns, mesh.focal_length)
    right = slope_of(float(shown[1]), views.columns, mesh.focal_length)
    top = slope_of(0.0, views.rows, mesh.focal_length)
    within_sides = reaches_inside(left, right, centre[0], centre[2], bound[3])
    if within_sides and reaches_inside(top, -top, centre[1], centre[2], bound[3]):
        mesh.columns = shown
    placed[view, index] = mesh


@wp.func
def nearest_visible(point: wp.vec3, other: wp.vec3):
    """x/z and y/z of where an edge from a point towards another is first past the lens. The other has to be."""
    share = wp.where(point[2] < LENS_M, (LENS_M - point[2]) / (other[2] - point[2]), 0.0)
    cut = wp.lerp(point, other, share)
    return wp.vec2(cut[0], cut[1]) / cut[2]


@wp.func
def pixel_range(low: float, high: float, size: int, focal_length: float, within: wp.vec2i):
    """The pixels whose centres lie between two slopes, as a half-open range."""
    middle = 0.5 * float(size - 1)
    first = wp.clamp(wp.ceil(low * focal_length + middle), float(within[0]), float(within[1]))
    end = wp.clamp(wp.floor(high * focal_length + middle) + 1.0, float(within[0]), float(within[1]))
    return wp.vec2i(int(first), int(end))


@wp.func
def project(views: Views, mesh: MeshInView, corners_in_body: wp.mat33):
    """A triangle in a view's frame, with the pixels around it. It gets none if it faces away or is behind the lens."""
    turned = corners_in_body * mesh.from_body
    a = turned[0] + mesh.position
    b = turned[1] + mesh.position
    c = turned[2] + mesh.position
    triangle = TriangleInView()
    triangle.corners = wp.matrix_from_rows(a, b, c)
    ahead = wp.vec3(a[2], b[2], c[2])
    if wp.dot(wp.cross(b - a, c - a), a) >= 0.0 or wp.max(ahead) <= LENS_M:
        return triangle
    low = wp.vec2(1.0e6)
    high = wp.vec2(-1.0e6)
    if wp.min(ahead) >= LENS_M:
        for i in range(3):
            slopes = wp.vec2(triangle.corners[i, 0], triangle.corners[i, 1]) / ahead[i]
            low = wp.min(low, slopes)
            high = wp.max(high, slopes)
    else:
        for i in range(3):
            for j in range(3):
                if ahead[j] > LENS_M:
                    slopes = nearest_visible(triangle.corners[i], triangle.corners[j])
                    low = wp.min(low, slopes)
                    high = wp.max(high, slopes)
    triangle.columns = pixel_range(low[0], high[0], views.columns, mesh.focal_length, mesh.columns)
    triangle.rows = pixel_range(low[1], high[1], views.rows, mesh.focal_length, wp.vec2i(0, views.rows))
    return triangle


@wp.func
def draw(views: Views, view: int, triangle: TriangleInView, member: int, side: int, robot_depth: wp.array3d(dtype=int)):
    """Draws one member's pixels, for a team of `side` by `side` threads."""
    a = triangle.corners[0]
    b = triangle.corners[1]
    c = triangle.corners[2]
    # Testing rays against the planes through each edge also works for triangles that reach behind the lens.
    edges = wp.matrix_from_rows(wp.cross(a, b), wp.cross(b, c), wp.cross(c, a))
    normal = wp.cross(b - a, c - a)
    plane_offset = UNITS_PER_M * wp.dot(normal, a)
    # Rays are in pixels here, which scales both sides of each test alike.
    focal_length = views.focal_length[view]
    row = triangle.rows[0] + member // side
    while row < triangle.rows[1]:
        column = triangle.columns[0] + member % side
        while column < triangle.columns[1]:
            ray = wp.vec3(
                slope_of(float(column), views.columns, 1.0), slope_of(float(row), views.rows, 1.0), focal_length
            )
            if wp.max(edges * ray) <= 0.0:
                wp.atomic_min(robot_depth, view, row, column, int(focal_length * plane_offset / wp.dot(normal, ray)))
            column += side
        row += side


@wp.kernel
def draw_small_triangles(
    views: Views, meshes: Meshes, placed: wp.array2d(dtype=MeshInView), queue: Queue, robot_depth: wp.array3d(dtype=int)
):
    """Draws the small triangles into `robot_depth`, and queues the large ones, which would hold up other threads."""
    view, owner, thread = wp.tid()
    mesh = placed[view, owner]
    if mesh.columns[1] == 0:
        return
    for index in range(meshes.first[owner] + thread, meshes.first[owner + 1], THREADS_PER_MESH):
        triangle = project(views, mesh, meshes.triangle[index])
        pixels = (triangle.rows[1] - triangle.rows[0]) * (triangle.columns[1] - triangle.columns[0])
        if pixels > SMALL_TRIANGLE_PX:
            queue.triangle[view, wp.atomic_add(queue.length, view, 1)] = wp.uint16(index)
        elif pixels > 0:
            draw(views, view, triangle, 0, 1, robot_depth)


@wp.kernel
def draw_large_triangles(
    views: Views, meshes: Meshes, placed: wp.array2d(dtype=MeshInView), queue: Queue, robot_depth: wp.array3d(dtype=int)
):
    """Draws the queued triangles into `robot_depth`, each by a team of threads."""
    view, team, member = wp.tid()
    for place in range(team, queue.length[view], TEAMS_PER_VIEW):
        index = int(queue.triangle[view, place])
        triangle = project(views, placed[view, meshes.owner[index]], meshes.triangle[index])
        draw(views, view, triangle, member, TEAM_SIDE, robot_depth)


@wp.func
def cast_band(
    views: Views,
    boxes: wp.array2d(dtype=BoxInView),
    listed: wp.array3d(dtype=wp.int16),
    robot_depth: wp.array3d(dtype=int),
    view: int,
    band: int,
    column: int,
):
    """The true depths of one column's pixels within a band."""
    depth = vec5()
    for k in range(BAND_ROWS):
        depth[k] = float(robot_depth[view, band * BAND_ROWS + k, column]) * (1.0 / UNITS_PER_M)
    focal_length = views.focal_length[view]
    top_ray = wp.vec3(
        slope_of(float(column), views.columns, focal_length),
        slope_of(float(band * BAND_ROWS), views.rows, focal_length),
        1.0,
    )
    place = int(0)
    index = int(listed[view, band, 0])
    while index >= 0:
        box = boxes[view, index]
        direction = box.to_box * top_ray
        row_step = box.to_box * wp.vec3(0.0, 1.0 / focal_length, 0.0)
        for k in range(BAND_ROWS):
            span = ray_span(box.low, box.high, direction + row_step * float(k))
            depth[k] = wp.where(span[0] > 0.0 and span[0] <= span[1], wp.min(depth[k], span[0]), depth[k])
        place += 1
        index = int(listed[view, band, place])
    return depth


@wp.kernel
def true_depth(
    views: Views,
    boxes: wp.array2d(dtype=BoxInView),
    listed: wp.array3d(dtype=wp.int16),
    robot_depth: wp.array3d(dtype=int),
    image: wp.array3d(dtype=float),
):
    """image[view, row, column]: depth without faults. Like `robot_depth`, it has rows for whole bands."""
    view, band, column = wp.tid()
    depth = cast_band(views, boxes, listed, robot_depth, view, band, column)
    for k in range(BAND_ROWS):
        image[view, band * BAND_ROWS + k, column] = depth[k]


@wp.kernel
def sensed_depth(
    views: Views,
    boxes: wp.array2d(dtype=BoxInView),
    listed: wp.array3d(dtype=wp.int16),
    robot_depth: wp.array3d(dtype=int),
    faults: Faults,
    row_weights: wp.array(dtype=vec5),
    short_image: wp.array3d(dtype=float),
):
    """short_image[view, band, column]: faulty, clipped and resized vertically.

    row_weights[row] is that row's weight in the resized rows from two before its band to two after.
    """
    view, column = wp.tid()
    robot = view // views.cameras
    strips = faults.hidden_columns[robot]
    hidden = column < strips[0] or column >= views.columns - strips[1]
    # A robot's cameras share the fill of their hidden strips.
    rng = wp.rand_init(faults.seed[0], wp.where(hidden, robot * views.cameras, view) * views.columns + column)
    noise = faults.noise[robot]
    dropout = faults.dropout[robot]
    near_m = views.near_m[view % views.cameras]
    far_m = views.far_m[view % views.cameras]
    bands = views.rows // BAND_ROWS
    sums = vec5()
    for band in range(bands + 2):
        if band < bands:
            depth = vec5()
            if hidden:
                for k in range(BAND_ROWS):
                    depth[k] = wp.randf(rng, near_m, far_m)
            else:
                depth = cast_band(views, boxes, listed, robot_depth, view, band, column)
                for k in range(BAND_ROWS):
                    noisy = depth[k] * (1.0 + noise * wp.randn(rng))
                    depth[k] = wp.where(wp.randf(rng) < dropout, 0.0, noisy)
            for k in range(BAND_ROWS):
                sums += row_weights[band * BAND_ROWS + k] * wp.clamp(depth[k], near_m, far_m)
        if band >= 2:
            short_image[view, band - 2, column] = sums[0]
        sums = vec5(sums[1], sums[2], sums[3], sums[4], 0.0)
