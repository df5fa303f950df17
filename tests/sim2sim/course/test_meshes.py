import json
import struct

import numpy as np
import pytest
import trimesh
from mesh_support import sheet

from rpl_sim2sim import InputError
from rpl_sim2sim.course import Route, load_course
from rpl_sim2sim.course.boxes import rotation
from rpl_sim2sim.course.obj import read_obj

PROFILE_M = [(0, 0), (1.6, 0), (1.6, 0.15), (1.88, 0.15), (1.88, 0.3), (3.36, 0.3), (3.36, -1.5), (0, -1.5)]
STAIRS = """width = 1.2
section = [{kind="flat", length=1.6}, {kind="stairs", steps=2, rise=0.15, tread=0.28}, {kind="flat", length=1.2}]"""
STAIRS_MJCF = """<mujoco><worldbody>
  <geom type="box" pos="0.8 0 -0.75" size="0.8 0.6 0.75"/>
  <body pos="1.6 0 0" euler="0 0 90"><geom type="box" pos="0 -0.14 0" size="0.6 0.14 0.15"/></body>
  <geom type="box" pos="2.62 0 0" size="0.74 0.6 0.3"/>
  <geom type="sphere" pos="1 0 0" size="0.3" group="3"/>
</worldbody></mujoco>"""
ROUTE = "0.8,0 2.76,0"


def staircase_obj():
    """The treads, risers, back and underside of STAIRS as one concave strip of quads. Its sides are open."""
    lines = [f"v {x_m} {y_m} {z_m}" for x_m, z_m in PROFILE_M for y_m in (-0.6, 0.6)]
    return (
        "\n".join(lines + [f"f {i + 1} {(i + 2) % 16 + 1} {(i + 3) % 16 + 1} {i + 2}" for i in range(0, 16, 2)]) + "\n"
    )


@pytest.fixture
def obj(tmp_path):
    (path := tmp_path / "stairs.obj").write_text(staircase_obj())
    return path


def boxes_stl(course, path):
    poses = (np.vstack([np.column_stack([rotation(b), b.centre_m]), (0, 0, 0, 1)]) for b in course.boxes(-1.5))
    parts = [trimesh.creation.box(2 * np.array(b.half_size_m), pose) for b, pose in zip(course.boxes(-1.5), poses)]
    trimesh.util.concatenate(parts).export(path)
    return str(path)


def test_a_concave_obj_staircase_scores_as_its_course_file_does(score, obj, tmp_path):
    (tmp_path / "stairs.toml").write_text(STAIRS)
    mesh, boxes = (score("--gait", "--course", *course) for course in ((obj, "--route", ROUTE), ("stairs.toml",)))
    assert (mesh["completed"], mesh["safe"], mesh["route"]) == (boxes["completed"], boxes["safe"], ROUTE)
    assert mesh["completed"] == 1
    for measure in ("landing_n", "double_support_share"):
        assert mesh["gait"][measure] == pytest.approx(boxes["gait"][measure], rel=0.25)


WRITERS = {
    "windows.OBJ": lambda mesh, text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "textured.obj": lambda mesh, text: b"mtllib gone.mtl\n# caf\xe9\nusemtl wood\nvt 0 0\nvn 0 0 1\n" + text.encode(),
    "tabs.obj": lambda mesh, text: text.replace(" ", "\t").encode(),
    "binary.stl": lambda mesh, text: mesh.export(file_type="stl"),
    "text.stl": lambda mesh, text: mesh.export(file_type="stl_ascii").encode(),
    "backwards.stl": lambda mesh, text: trimesh.Trimesh(
        mesh.vertices, mesh.faces[mesh.triangles_center[:, 2] > -0.5, ::-1]
    ).export(file_type="stl"),
    "y_up.glb": lambda mesh, text: y_up_glb(mesh),
    "boxes.xml": lambda mesh, text: STAIRS_MJCF.encode(),
}


def y_up_glb(mesh):
    scene = trimesh.Scene()
    x_m, y_m, z_m = mesh.vertices.T
    halved = trimesh.Trimesh(np.column_stack([x_m - 5, z_m, -y_m]) / 2, mesh.faces)
    scene.add_geometry(halved, transform=[[2, 0, 0, 5], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
    return scene.export(file_type="glb")


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_ground(obj, name):
    (path := obj.with_name(name)).write_bytes(WRITERS[name](trimesh.load_mesh(obj), obj.read_text()))
    course = load_course(str(path), ROUTE)
    assert course.height_m(np.array([0, 0.75, 0.85, 1.15, 1.9])) == pytest.approx([0, 0, 0.15, 0.3, 0.3], abs=1e-6)
    assert [section.kind for section in course.sections] == ["flat", "stairs", "flat"]
    assert course.regions_m("stairs")[0] == pytest.approx((0.8, 1.36), abs=0.03)


def test_the_route_through_a_mesh_of_the_building_is_that_of_its_course_file(tmp_path):
    building = load_course("building")
    course = load_course(
        boxes_stl(building, tmp_path / "b.stl"), "0,0 6.16,0 6.16,1.2 -0.72,1.2,1.36 -0.72,2.4 4.12,2.4"
    )
    progress_m = np.arange(0.13, 19, 0.07)
    is_alike = np.isclose(course.route.sample(progress_m)[0], building.route.sample(progress_m)[0], atol=0.01)
    assert is_alike[:, :2].all() and is_alike[:, 2].mean() > 0.95
    assert np.array(course.regions_m("stairs")) == pytest.approx(np.array(building.regions_m("stairs")), abs=0.04)


def test_stones_in_a_mesh_are_bridged_and_labelled(tmp_path):
    course = load_course(boxes_stl(load_course("gentle"), tmp_path / "gentle.stl"), [(0, 0), (14, 0)])
    assert [section.kind for section in course.sections][:4] == ["slope", "gap", "flat", "stairs"]
    assert course.height_m(np.arange(5.3, 7.9, 0.1)) == pytest.approx(0.728, abs=0.001)
    assert course.start_m == pytest.approx(0.28)


def test_z_picks_a_floor_and_without_it_the_lowest_counts(tmp_path):
    storeys = [trimesh.creation.box(bounds=[(-1, -1, z_m - 0.2), (4, 1, z_m)]) for z_m in (0, 3, 6)]
    trimesh.util.concatenate(storeys).export(path := tmp_path / "storeys.stl")
    heights_m = [load_course(str(path), route).height_at_m(1) for route in ("0,0 3,0", "0,0,2.8 3,0", "0, 0, 6  3,0,6")]
    assert heights_m == pytest.approx([0, 3, 6])
    for route, cause in (("0,0,1.5 3,0", "at a z of 0.00, 3.00, 6.00"), ("0,0,0 3,0,3", "point 2 .* 0.00, and not 3")):
        with pytest.raises(InputError, match=cause):
            load_course(str(path), route)


@pytest.mark.parametrize("seed", range(8))
def test_a_concave_face_of_an_obj_is_not_filled_in(seed):
    rng = np.random.default_rng(seed)
    angles_rad = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    star_m = rng.uniform(0.2, 2, (12, 1)) * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    outline_m = np.roll(star_m if seed % 2 else PROFILE_M, seed, axis=0)[:: rng.choice((-1, 1))]
    x_m, y_m = outline_m.T
    vertices_m = outline_m @ trimesh.transformations.random_rotation_matrix(rng.random(3))[:2, :3]
    text = "".join(f"v {x} {y} {z} 1 0 0\n" for x, y, z in vertices_m)
    text += "f \\\n" + " ".join(f"{index}/1/1" for index in range(-len(vertices_m), 0)) + " # a comment\nv 9 9 9"
    area_m2 = abs(x_m @ np.roll(y_m, 1) - y_m @ np.roll(x_m, 1)) / 2
    assert trimesh.Trimesh(*read_obj(text.encode())).area == pytest.approx(area_m2)


def draco_glb():
    header = json.dumps({"asset": {"version": "2.0"}, "extensionsRequired": ["KHR_draco_mesh_compression"]}).encode()
    return b"glTF" + struct.pack("<III", 2, 20 + len(header), len(header)) + b"JSON" + header


def two_floors(apart_m):
    return sum(sheet((x_m, -1, 0), (2, 0, 0), (0, 2, 0)) for x_m in (0, 2 + apart_m)).export(file_type="stl")


@pytest.mark.parametrize(
    ("name", "content", "route", "cause"),
    [
        ("a.obj", staircase_obj(), None, "needs a route"),
        ("a.toml", STAIRS, ROUTE, "a route is for a mesh"),
        ("a.obj", staircase_obj(), "1,0", "two or more points"),
        ("a.obj", staircase_obj(), "1,0 2;0", "point 2 of the route must be x,y"),
        ("a.obj", staircase_obj(), "1,0 2,nan", "point 2 of the route must be x,y"),
        ("a.obj", staircase_obj(), "1,0 1.2,0", "0.5 m or more"),
        ("a.obj", staircase_obj(), "1,0 1,0,3", "same x and y"),
        ("a.obj", staircase_obj(), "1,0 2,0 0.5,0", "doubles back at point 2"),
        ("a.obj", staircase_obj(), "1,0 2,5", "point 2 of the route is off the surface. The mesh spans x 0.00 to 3.36"),
        ("a.obj", staircase_obj(), "0.5,0.5 1.5,0.5", "needs level ground"),
        ("a.stl", two_floors(1.2), "1,0 4,0", "off the surface from 2.0.,0.00 on, where there is no ground"),
        ("a.obj", "v 0 0 0\nv 4000 0 0\nv 0 1200 0\nf 1 2 3\n", "500,100 3000,100", "millimetres"),
        ("a.obj", "v 0 0 0\nv 4 0 0\nv 0 nan 0\nf 1 2 3\n", ROUTE, "not finite"),
        ("a.obj", "v 0 0 0\nv 4 0 0\nv 0 1 0\n", ROUTE, "no triangles"),
        ("a.obj", "v 0 0 0\nv 4 0 0\nv 0 1 0\nf 1 2 9\n", ROUTE, "a vertex that is not there"),
        ("a.obj", "v 0 0 0\nv 4,5 0 0\nv 0 1 0\nf 1 2 3\n", ROUTE, "not a readable OBJ.*4,5"),
        ("a.obj", "v 0 0 0\nv 4 0 0\nv 0 1 0\nf 1 2 3\nf 1 2", ROUTE, "fewer than three"),
        ("a.obj", "", ROUTE, "no triangles"),
        ("a.obj", "\nf " * 2_000_001, ROUTE, "limit of 2,000,000 triangles"),
        ("a.stl", two_floors(0)[:-10], ROUTE, "not a whole STL"),
        ("a.glb", "{}", ROUTE, "not a GLB"),
        ("a.glb", draco_glb(), ROUTE, "compressed with KHR_draco"),
        ("a.xml", "<mujoco><worldbod/></mujoco>", ROUTE, "not a readable MJCF.*worldbod"),
        ("a.ply", "ply", ROUTE, "a route is for a mesh .*obj"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_mesh_or_route_is_refused_by_cause(tmp_path, name, content, route, cause):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load_course(str(tmp_path / name), route)


def test_mjcf_planes_height_fields_and_round_shapes(tmp_path):
    (path := tmp_path / "a.xml").write_text("""<mujoco>
      <asset><hfield name="ramp" nrow="2" ncol="2" size="0.5 1 0.2 0.1" elevation="0 1 0 1"/></asset>
      <worldbody>
        <geom type="plane" size="0 0 1"/><geom type="hfield" hfield="ramp" pos="1.5 0 0"/>
        <geom type="cylinder" size="0.3 0.1" pos="3 0 0"/><geom type="sphere" size="0.3" pos="4 0 0"/>
        <geom type="capsule" size="0.2" fromto="5 -1 0 5 1 0"/><geom type="ellipsoid" size=".3 .4 .1" pos="6 0 0"/>
      </worldbody></mujoco>""")
    heights_m = load_course(str(path), "0,0 7,0").height_m(np.array([0.5, 1.5, 3, 4, 5, 6]))
    assert heights_m == pytest.approx([0, 0.1, 0.1, 0.3, 0.2, 0.1], abs=0.003)


@pytest.mark.parametrize("seed", range(5))
def test_a_route_through_points_is_smooth_and_ends_on_the_last(seed):
    rng = np.random.default_rng(seed)
    headings_rad = rng.uniform(-2.5, 2.5, 6).cumsum()
    legs_m = rng.uniform(0.2, 3, (6, 1)) * np.column_stack([np.cos(headings_rad), np.sin(headings_rad)])
    waypoints_m = np.vstack([(0, 0), legs_m]).cumsum(axis=0) + 5
    route = Route.through(waypoints_m)
    points_m, _ = route.sample(np.linspace(0, route.length_m, 2001))
    assert points_m[[0, -1], :2] == pytest.approx(waypoints_m[[0, -1]])
    assert np.linalg.norm(np.diff(points_m, axis=0), axis=1) == pytest.approx(route.length_m / 2000, rel=0.01)
