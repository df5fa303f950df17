"""A mesh in MuJoCo. Cameras see the mesh itself, and the robot touches thin plates that are laid on it nearby."""

from __future__ import annotations

import math
from itertools import count

import mujoco
import numpy as np

from rpl_sim2sim.course.survey import MeshCourse
from rpl_sim2sim.sim.patches import CELL_M, MOST_CORNERS, Cell, Patch, patches_in
from rpl_sim2sim.sim.scene import BUMPER_CONTYPE, COLLISION_GROUP
from rpl_sim2sim.sim.terrain import COURSE_BODY, GROUND_RGBA, WALL_NORMAL_Z, surface

PLATES = 256
THIN_M = 0.006
THICK_M = 0.04
"""A hard landing could go through a thin plate. So one that faces up is thick, unless the robot is also under it."""
REACH_M = 0.08
"""Plates are laid this far around each of the robot's shapes."""
SLACK_M = 0.06
"""They are laid anew once a shape has moved by this much."""
BARRIER_HEIGHT_M = 0.45
"""What is this far over the higher foot, or is steep and reaches so high, is a barrier and not ground."""
FIRST_PLATE = 1
BALL_CONTYPE = 4
FEET = ("left_ankle_roll_link", "right_ankle_roll_link")


class MeshTerrain:
    """Geom 0 is the mesh, and the plates follow it."""

    def __init__(self, spec: mujoco.MjSpec, course: MeshCourse, friction: float) -> None:
        self._course = course
        mesh = course.mesh
        # MuJoCo keeps vertices in single precision, which is too coarse far from the origin.
        centre_m = mesh.vertices_m.mean(axis=0)
        shown = spec.add_mesh(name="course", inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        shown.uservert = np.vstack([mesh.vertices_m - centre_m, np.zeros(3)]).ravel()
        shown.userface = mesh.faces.ravel()
        as_mesh = {"type": mujoco.mjtGeom.mjGEOM_MESH}
        spec.worldbody.add_geom(meshname="course", pos=centre_m, contype=0, conaffinity=0, rgba=GROUND_RGBA, **as_mesh)
        _add_balls_to_soles(spec)
        contact = {**surface(friction), "contype": 0, "conaffinity": 1 | BUMPER_CONTYPE | BALL_CONTYPE}
        stand_in_m = np.random.default_rng(0).normal(size=(2 * MOST_CORNERS, 3)).ravel()
        for plate in range(PLATES):
            spec.add_mesh(name=f"plate{plate}", uservert=stand_in_m, maxhullvert=4)
            spec.worldbody.add_geom(meshname=f"plate{plate}", group=COLLISION_GROUP, **as_mesh, **contact)
        # Both work from tables that are made once, for shapes that never change.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE | mujoco.mjtDisableBit.mjDSBL_MULTICCD
        self.is_barrier = np.zeros(FIRST_PLATE + PLATES + 1, bool)
        """Whether each geom is part of a wall or the like. The last entry is for all the robot's geoms."""
        self._cells: dict[Cell, dict[object, Patch]] = {}
        self._plates: dict[tuple[object, bool], int] = {}
        """The geom of each patch that has one, by the patch's key and whether it is thick."""
        self._parts = self._shapes = np.empty(0, int)
        """The robot's geoms, with and without the balls in its soles."""
        self._laid_for_m = np.empty((0, 3))
        self._gathered_cells: list[Cell] = []
        self._gathered = _Gathered({})

    def follow(self, model: mujoco.MjModel, data: mujoco.MjData, has_jumped: bool = False) -> None:
        """Take the robot's pose before a physics step. After a jump, nothing depends on where it was before."""
        if has_jumped or not len(self._shapes):
            self._begin(model, data)
        elif np.abs(data.geom_xpos.take(self._shapes, axis=0) - self._laid_for_m).max() < SLACK_M / math.sqrt(3):
            return
        self._laid_for_m = centres_m = data.geom_xpos[self._shapes]
        radii_m = model.geom_rbound[self._shapes] + REACH_M
        if (cells := _cells_within(centres_m, radii_m)) != self._gathered_cells:
            self._gathered_cells = cells
            self._gathered = _Gathered({key: patch for cell in cells for key, patch in self._patches(cell).items()})
        near = self._gathered
        indices = near.nearest(centres_m, radii_m)[:PLATES]
        was_thick = np.array([(near.keys[index], True) in self._plates for index in indices.tolist()], bool)
        reach_m = model.geom_size[self._parts, 0] + SLACK_M
        is_thick = near.may_be_thick(indices, was_thick, data.geom_xpos[self._parts], reach_m)
        wanted = [(near.keys[index], thick) for index, thick in zip(indices.tolist(), is_thick.tolist())]
        self._plates = {plate: self._plates[plate] for plate in wanted if plate in self._plates}
        taken = set(self._plates.values())
        free = (geom for geom in count(FIRST_PLATE) if geom not in taken)
        for key, thick in wanted:
            if (key, thick) not in self._plates:
                self._plates[key, thick] = geom = next(free)
                _lay(model, geom, near.patches[key], THICK_M if thick else THIN_M)
        geoms = [self._plates[plate] for plate in wanted]
        model.geom_conaffinity[FIRST_PLATE : FIRST_PLATE + PLATES] = 0
        model.geom_conaffinity[geoms] = 1 | BUMPER_CONTYPE | BALL_CONTYPE * ~near.is_steep[indices]
        # MuJoCo tries all of a body's geoms against all of the robot's.
        model.body_geomnum[COURSE_BODY] = max(geoms, default=0) + 1
        high_m = max(data.body(foot).xpos[2] for foot in FEET) + BARRIER_HEIGHT_M
        self.is_barrier[geoms] = near.barrier_z_m[indices] > high_m

    def _begin(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        plates = slice(FIRST_PLATE, FIRST_PLATE + PLATES)
        model.geom_quat[plates] = (1, 0, 0, 0)
        model.geom_sameframe[plates] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE
        # Without a graph of its hull, MuJoCo looks at every vertex of a mesh.
        model.mesh_graphadr[model.geom_dataid[plates]] = -1
        self._parts = np.flatnonzero((model.geom_group == COLLISION_GROUP) & (model.geom_bodyid != COURSE_BODY))
        self._shapes = self._parts[model.geom_contype[self._parts] != BALL_CONTYPE]
        self._plates = {}
        mujoco.mj_kinematics(model, data)

    def _patches(self, cell: Cell) -> dict[object, Patch]:
        if cell not in self._cells:
            self._cells[cell] = patches_in(self._course.mesh, cell)
        return self._cells[cell]


class _Gathered:
    """Some patches, as arrays."""

    def __init__(self, patches: dict[object, Patch]) -> None:
        self.patches = patches
        self.keys = list(patches)
        self._low_m, self._high_m, self._normal, self._point_m = np.reshape(
            [patch.summary for patch in patches.values()], (-1, 4, 3)
        ).swapaxes(0, 1)
        self.is_steep = np.abs(self._normal[:, 2]) < WALL_NORMAL_Z
        self.barrier_z_m = np.where(self.is_steep, self._high_m[:, 2], self._low_m[:, 2])
        """The top of a steep patch, and the bottom of any other."""

    def nearest(self, centres_m: np.ndarray, radii_m: np.ndarray) -> np.ndarray:
        """The indices of the patches that may reach into any of these balls, the deepest first."""
        from_plane_m = np.abs(centres_m @ self._normal.T - (self._point_m * self._normal).sum(axis=1))
        apart_m = np.maximum(_distances_m(centres_m, self._low_m, self._high_m), from_plane_m)
        clearance_m = (apart_m - radii_m[:, None]).min(axis=0)
        return clearance_m.argsort(kind="stable")[: np.count_nonzero(clearance_m < 0)]

    def may_be_thick(
        self, indices: np.ndarray, was_thick: np.ndarray, points_m: np.ndarray, radii_m: np.ndarray
    ) -> np.ndarray:
        """For each of these patches, whether it can be stood on and has none of these balls just under it."""
        normal = self._normal[indices] * np.sign(self._normal[indices, 2:])
        is_under = points_m @ normal.T - (self._point_m[indices] * normal).sum(axis=1) < -THIN_M
        apart_m = _distances_m(points_m, self._low_m[indices] - (0, 0, THICK_M), self._high_m[indices])
        has_sunk_in = was_thick & (apart_m == 0)
        return ~(self.is_steep[indices] | (is_under & ~has_sunk_in & (apart_m < radii_m[:, None])).any(axis=0))


def _distances_m(points_m: np.ndarray, low_m: np.ndarray, high_m: np.ndarray) -> np.ndarray:
    """[point, box] for boxes along the axes."""
    # As [xyz, point, box], since NumPy is quickest along the last axis.
    points_m = np.ascontiguousarray(points_m.T)[:, :, None]
    outside_m = np.ascontiguousarray(low_m.T)[:, None] - points_m
    np.maximum(outside_m, points_m - np.ascontiguousarray(high_m.T)[:, None], out=outside_m)
    np.maximum(outside_m, 0.0, out=outside_m)
    return np.sqrt(np.square(outside_m, out=outside_m).sum(axis=0))


def _cells_within(centres_m: np.ndarray, radii_m: np.ndarray) -> list[Cell]:
    """The cells that reach into any of these balls."""
    first = np.floor((centres_m - radii_m[:, None]).min(axis=0) / CELL_M).astype(int)
    last = np.floor((centres_m + radii_m[:, None]).max(axis=0) / CELL_M).astype(int)
    cells = np.indices(last - first + 1).reshape(3, -1).T + first
    is_near = (_distances_m(centres_m, cells * CELL_M, (cells + 1) * CELL_M) < radii_m[:, None]).any(axis=0)
    return list(map(tuple, cells[is_near].tolist()))


def _lay(model: mujoco.MjModel, geom: int, patch: Patch, thickness_m: float) -> None:
    """Make a plate of a patch. It lies behind the patch's face, and always under one that could be walked on."""
    normal = -patch.normal if patch.normal[2] < -WALL_NORMAL_Z else patch.normal
    vertices_m = np.concatenate([patch.corners_m, patch.corners_m - thickness_m * normal])
    model.geom_pos[geom] = centre_m = vertices_m.mean(axis=0)
    vertices_m -= centre_m
    mesh = model.geom_dataid[geom]
    model.mesh_vert[model.mesh_vertadr[mesh] :][: len(vertices_m)] = vertices_m
    model.mesh_vertnum[mesh] = len(vertices_m)
    model.geom_rbound[geom] = np.linalg.norm(vertices_m, axis=1).max()
    model.geom_size[geom] = half_size_m = np.abs(vertices_m).max(axis=0)
    model.geom_aabb[geom] = (0, 0, 0, *half_size_m)


def _add_balls_to_soles(spec: mujoco.MjSpec) -> None:
    """A capsule lies on a box at both ends, but on a plate at one point only. A ball within each end mends that."""
    for foot in map(spec.body, FEET):
        for capsule in [geom for geom in foot.geoms if geom.group == COLLISION_GROUP]:
            for end_m in np.reshape(capsule.fromto, (2, 3)):
                ball = {"type": mujoco.mjtGeom.mjGEOM_SPHERE, "size": (capsule.size[0], 0, 0), "pos": end_m}
                foot.add_geom(contype=BALL_CONTYPE, conaffinity=0, density=0, group=COLLISION_GROUP, **ball)
