"""Contacts with the terrain's boxes and between the legs, written straight into MuJoCo Warp's contact list."""

import warp as wp

from rpl_training.terrain.kernels import Scene, body_pose, overlaps

wp.set_module_options({"enable_backward": False})

# Bits of a capsule's touch report.
SUPPORT = wp.constant(1)
BUMP = wp.constant(2)

TOUCH_MARGIN_M = wp.constant(0.003)
# A sole sinks this far in one step of a hard landing. It must come back out upwards, even beside an edge.
LANDING_DEPTH_M = wp.constant(0.03)
SUPPORT_NORMAL_Z = wp.constant(0.5)
TERRAIN_GEOM = wp.constant(0)
LEG_FRICTION = wp.constant(0.5)

vec5 = wp.types.vector(5, float)


@wp.struct
class Capsules:
    body: wp.array(dtype=int)  # [capsule]
    geom: wp.array(dtype=int)
    radius: wp.array(dtype=float)
    bears_weight: wp.array(dtype=wp.bool)
    ends: wp.array2d(dtype=wp.vec3)  # [capsule, 2], in the body's frame


@wp.struct
class ContactList:
    """The fields of MuJoCo Warp's contacts that differ from one contact to the next."""

    count: wp.array(dtype=int)
    dist: wp.array(dtype=float)
    pos: wp.array(dtype=wp.vec3)
    frame: wp.array(dtype=wp.mat33)
    friction: wp.array(dtype=vec5)
    geom: wp.array(dtype=wp.vec2i)
    worldid: wp.array(dtype=int)
    efc_address: wp.array2d(dtype=int)


@wp.func
def outside(point: wp.vec3, half: wp.vec3):
    """The vector to a point from the nearest point of a centred box."""
    return point - wp.min(wp.max(point, -half), half)


@wp.func
def surface_distance(point: wp.vec3, half: wp.vec3):
    """The outward normal, then the signed distance, of the face or edge that a point is to be pushed away from."""
    away = outside(point, half)
    distance = wp.length(away)
    if distance > 1.0e-5:
        return wp.vec4(away[0], away[1], away[2], distance * distance) / distance
    result = wp.vec4(0.0, 0.0, 1.0, point[2] - half[2])
    if result[3] < -LANDING_DEPTH_M:
        if wp.abs(point[0]) - half[0] > result[3]:
            result = wp.vec4(wp.sign(point[0]), 0.0, 0.0, wp.abs(point[0]) - half[0])
        if wp.abs(point[1]) - half[1] > result[3]:
            result = wp.vec4(0.0, wp.sign(point[1]), 0.0, wp.abs(point[1]) - half[1])
    return result


@wp.func
def witnesses(start: wp.vec3, axis: wp.vec3, half: wp.vec3):
    """Shares along a segment: both ends of the part that lies over the box, and the point nearest to the box."""
    first = float(0.0)
    last = float(1.0)
    for i in range(2):
        inverse = 1.0 / wp.where(wp.abs(axis[i]) < 1.0e-6, 1.0e-6, axis[i])
        a = (-half[i] - start[i]) * inverse
        b = (half[i] - start[i]) * inverse
        first = wp.max(first, wp.min(a, b))
        last = wp.min(last, wp.max(a, b))
    if first > last:
        first = 0.0
        last = 1.0
    # The distance to a box is convex along a line, so bisect on its slope.
    nearest = float(0.5)
    step = float(0.25)
    for _ in range(8):
        nearest -= step * wp.sign(wp.dot(outside(start + axis * nearest, half), axis))
        step *= 0.5
    return wp.vec3(first, last, nearest)


@wp.func
def add_contact(
    contacts: ContactList, robot: int, geoms: wp.vec2i, position: wp.vec3, normal: wp.vec3, gap: float, friction: float
):
    """Appends one contact, whose normal points to the second geom. A negative gap is a penetration."""
    # The count runs past the list's end when it is full, which is how MuJoCo Warp learns of the overflow.
    slot = wp.atomic_add(contacts.count, 0, 1)
    if slot < contacts.dist.shape[0]:
        helper = wp.where(wp.abs(normal[2]) > 0.5, wp.vec3(0.0, 1.0, 0.0), wp.vec3(0.0, 0.0, 1.0))
        tangent = wp.normalize(wp.cross(normal, helper))
        contacts.dist[slot] = gap
        contacts.pos[slot] = position
        contacts.frame[slot] = wp.matrix_from_rows(normal, tangent, wp.cross(normal, tangent))
        contacts.friction[slot] = vec5(friction, friction, 0.005, 1.0e-4, 1.0e-4)
        contacts.geom[slot] = geoms
        contacts.worldid[slot] = robot
        for row in range(contacts.efc_address.shape[1]):
            contacts.efc_address[slot, row] = -1


@wp.func
def end_of(scene: Scene, capsules: Capsules, robot: int, capsule: int, end: int):
    return wp.transform_point(body_pose(scene, robot, capsules.body[capsule]), capsules.ends[capsule, end])


@wp.kernel
def collide_legs(scene: Scene, capsules: Capsules, contacts: ContactList, touch: wp.array3d(dtype=wp.bool)):
    """Appends contacts, and sets touch[robot, left capsule, right capsule]. The legs' capsules are the first."""
    robot, left, index = wp.tid()
    right = touch.shape[1] + index
    left_a = end_of(scene, capsules, robot, left, 0)
    left_b = end_of(scene, capsules, robot, left, 1)
    right_a = end_of(scene, capsules, robot, right, 0)
    right_b = end_of(scene, capsules, robot, right, 1)
    nearest = wp.closest_point_edge_edge(left_a, left_b, right_a, right_b, 1.0e-6)
    gap = nearest[2] - capsules.radius[left] - capsules.radius[right]
    touch[robot, left, index] = gap < TOUCH_MARGIN_M
    if gap < 0.0 and nearest[2] > 1.0e-5:
        on_left = wp.lerp(left_a, left_b, nearest[0])
        normal = wp.normalize(wp.lerp(right_a, right_b, nearest[1]) - on_left)
        position = on_left + normal * (capsules.radius[left] + 0.5 * gap)
        geoms = wp.vec2i(capsules.geom[left], capsules.geom[right])
        add_contact(contacts, robot, geoms, position, normal, gap, LEG_FRICTION)


@wp.kernel
def collide(
    scene: Scene,
    capsules: Capsules,
    friction: wp.array(dtype=float),
    contacts: ContactList,
    touch: wp.array2d(dtype=int),
):
    """Appends contacts, and sets touch[robot, capsule] to SUPPORT and BUMP bits."""
    robot, capsule = wp.tid()
    end_a = end_of(scene, capsules, robot, capsule, 0)
    end_b = end_of(scene, capsules, robot, capsule, 1)
    radius = capsules.radius[capsule]
    reach = radius + TOUCH_MARGIN_M
    low = wp.min(end_a, end_b) - wp.vec3(reach)
    high = wp.max(end_a, end_b) + wp.vec3(reach)
    tile = scene.tile[robot]
    report = int(0)
    for box in range(scene.tiles.count[tile]):
        if not overlaps(scene.tiles.footprint[tile, box], low, high):
            continue
        rotation = scene.tiles.rotation[tile, box]
        half = scene.tiles.half_size[tile, box]
        start = wp.transpose(rotation) * (end_a - scene.tiles.centre[tile, box])
        axis = wp.transpose(rotation) * (end_b - end_a)
        shares = witnesses(start, axis, half)
        deepest = float(1.0e6)
        for k in range(wp.where(capsules.bears_weight[capsule], 0, 2), 3):
            found = surface_distance(start + axis * shares[k], half)
            distance = found[3]
            # The nearest point counts only where the ends miss it, as when a shin leans on an edge.
            if distance < reach and (k < 2 or distance < deepest - 0.001):
                normal = rotation * wp.vec3(found[0], found[1], found[2])
                report = report | wp.where(normal[2] > SUPPORT_NORMAL_Z, SUPPORT, BUMP)
                if distance < radius:
                    position = end_a + (end_b - end_a) * shares[k] - normal * (0.5 * (distance + radius))
                    geoms = wp.vec2i(TERRAIN_GEOM, capsules.geom[capsule])
                    add_contact(contacts, robot, geoms, position, normal, distance - radius, friction[robot])
            deepest = wp.min(deepest, distance)
    touch[robot, capsule] = report


@wp.kernel
def sum_foot_forces(
    contacts: ContactList,
    row_force: wp.array2d(dtype=float),
    foot_of_geom: wp.array(dtype=int),
    force: wp.array2d(dtype=wp.vec3),
):
    """Adds each contact's force to force[robot, foot], in the world's frame. Geoms of no foot have -1."""
    slot = wp.tid()
    if slot >= contacts.count[0] or contacts.efc_address[slot, 3] < 0:
        return
    robot = contacts.worldid[slot]
    foot = foot_of_geom[contacts.geom[slot][1]]
    if foot >= 0 and contacts.geom[slot][0] == TERRAIN_GEOM:
        # The solver's four rows are the edges of the friction pyramid.
        edge = wp.vec4()
        for row in range(4):
            edge[row] = row_force[robot, contacts.efc_address[slot, row]]
        friction = contacts.friction[slot][0]
        local = wp.vec3(wp.dot(edge, wp.vec4(1.0)), friction * (edge[0] - edge[1]), friction * (edge[2] - edge[3]))
        wp.atomic_add(force, robot, foot, local * contacts.frame[slot])
