"""Makes a course of a mesh and a route, by finding the ground under the route and what kind it is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Sequence

import numpy as np

from rpl_sim2sim.course.boxes import Box
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.kinds import SECTION_TYPES
from rpl_sim2sim.course.mesh import Mesh
from rpl_sim2sim.course.route import Route
from rpl_sim2sim.course.sections import Flat, Gap, Labels, Site, Slope, Stairs, Step
from rpl_sim2sim.errors import InputError

SPACING_M = 0.02
BATCH = 8
TRACKS_M = (0.0, 0.12, -0.12)
"""The ground is sought under the route, and under each foot."""
WIDTH_M = 1.0
HEADROOM_M = 1.4
HIGHEST_STEP_M = 0.6
PICKING_M = 0.5
"""A point's z picks the floor that is within this of it."""
PIT_M = 0.25
LONGEST_GAP_M = 1.0
"""Where the ground is missing or over PIT_M lower, and comes back within this distance, it has a gap."""
SHORTEST_GAP_M = 0.08
RISER_M = 0.07
"""The ground has a step where it changes by more than this within three samples."""
LONGEST_TREAD_M = 0.6
LEVEL_M = 0.05
STANDING_ROOM_M = 0.25
LATEST_START_M = 1.0
SHORTEST_ROUTE_M = 0.5


@dataclass(frozen=True, eq=False)
class Stretch:
    """A section whose ground was found in a mesh."""

    kind: str
    heights_m: np.ndarray
    """Over its start, evenly spread from there to its end."""
    length: float

    @property
    def labels(self) -> Labels:
        """Those of the kind that it resembles."""
        return getattr(SECTION_TYPES[self.kind], "labels", ())

    def height_m(self, along_m: np.ndarray) -> np.ndarray:
        """The walking surface's height over the section's start, at each distance from it."""
        return self.heights_m[np.rint(along_m / self.length * (len(self.heights_m) - 1)).astype(int)]

    def boxes(self, site: Site) -> list[Box]:
        """None, since the mesh is the ground."""
        return []


class MeshCourse(Course):
    """A route through a mesh, in the mesh's own coordinates. `survey` makes one."""

    def __init__(self, sections: Sequence[Stretch], mesh: Mesh, line: Route, first_z_m: float, start_m: float) -> None:
        """`line` is the route without its heights."""
        super().__init__(WIDTH_M, tuple(sections))
        self.mesh = mesh
        self._line = line
        self._first_z_m = first_z_m
        self._start_m = start_m

    @cached_property
    def route(self) -> Route:
        """The route, on the walking surface."""
        return self._line.on(self.height_m)

    @cached_property
    def boundaries_z_m(self) -> list[float]:
        """The height at which each section starts, and at which the last one ends."""
        return [self._first_z_m + z_m for z_m in super().boundaries_z_m]

    @property
    def start_m(self) -> float:
        """The progress at which a robot starts: the first at which it has room to stand."""
        return self._start_m

    @property
    def goal_m(self) -> float:
        """The progress past which a robot has completed the course."""
        return self._line.length_m - SPACING_M


def survey(mesh: Mesh, waypoints_m: Sequence[Sequence[float]]) -> MeshCourse:
    """The course along these points (x, y) or (x, y, z). Raises InputError if they leave the mesh's surface."""
    line = Route.through(waypoints_m)
    if line.length_m < SHORTEST_ROUTE_M:
        raise InputError(f"the route is {line.length_m:.2f} m long, and has to be {SHORTEST_ROUTE_M:g} m or more")
    for number, point_m in enumerate(waypoints_m, start=1):
        if not any(len(z_m) for z_m, _ in mesh.levels_m(_square_m(point_m, TRACKS_M[1]))):
            raise InputError(f"point {number} of the route is off the surface. {_extent(mesh)}")
    progress_m = np.linspace(0.0, line.length_m, round(line.length_m / SPACING_M) + 1)
    points_m, heading_rad = line.sample(progress_m)
    left = np.stack([-np.sin(heading_rad), np.cos(heading_rad)], axis=1)
    tracks_m = points_m[:, None, :2] + left[:, None] * np.array(TRACKS_M)[:, None]
    batches = (tracks_m[first : first + BATCH].reshape(-1, 2) for first in range(0, len(tracks_m), BATCH))
    levels = [level for batch in batches for level in mesh.levels_m(batch)]
    by_sample = [levels[first : first + len(TRACKS_M)] for first in range(0, len(levels), len(TRACKS_M))]
    surfaces_m = [np.concatenate([z_m for z_m, _ in tracks]) for tracks in by_sample]

    z_m, is_gap = _follow_ground(surfaces_m, _first_floor_m(by_sample, waypoints_m[0]), points_m)
    _require_on_their_floors(line, waypoints_m, progress_m, z_m)
    sections = []
    first = 0
    for kind, run in groupby(_kinds(z_m, is_gap)[:-1]):
        last = first + len(list(run))
        heights_m = z_m[first : last + 1] - z_m[first]
        kind = Slope.kind if kind == Flat.kind and np.ptp(heights_m[:-1]) > LEVEL_M else kind
        sections.append(Stretch(kind, heights_m, float(progress_m[last] - progress_m[first])))
        first = last
    standing_m = float(progress_m[_first_standing_room(mesh, points_m, z_m)])
    return MeshCourse(sections, mesh, line, float(z_m[0]), standing_m)


def _extent(mesh: Mesh) -> str:
    spans = zip("xyz", mesh.vertices_m.min(axis=0), mesh.vertices_m.max(axis=0))
    return "The mesh spans " + ", ".join(f"{axis} {low:.2f} to {high:.2f}" for axis, low, high in spans) + ", with z up"


def _square_m(centre_m: Sequence[float] | np.ndarray, half_side_m: float) -> np.ndarray:
    """A square's centre, corners and the middles of its sides, as [point, xy]."""
    return np.array(centre_m[:2]) + half_side_m * np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])


def _first_floor_m(by_sample: list[list[tuple[np.ndarray, np.ndarray]]], point_m: Sequence[float]) -> float:
    """The surface with headroom that is nearest to the point's z or, without one, the lowest."""
    z_m, is_up = next((level for tracks in by_sample for level in tracks if len(level[0])), (np.empty(0), np.empty(0)))
    over_m = z_m - z_m[:, None]
    has_headroom = ~((over_m > LEVEL_M) & (over_m < HEADROOM_M)).any(axis=1)
    if len(point_m) == 3:
        floors_m = z_m[has_headroom & (np.abs(z_m - point_m[2]) <= PICKING_M)]
    else:
        # Under a floor, as many faces look up as down. Otherwise it is within a solid, or is a solid's underside.
        is_outside = ((over_m < 1e-4) * np.where(is_up, 1, -1)).sum(axis=1) >= 0
        is_floor = has_headroom & is_outside & (is_up > 0)
        floors_m = z_m[is_floor if is_floor.any() else has_headroom]
    if not len(floors_m):
        found = ", ".join(f"{level_m:.2f}" for level_m in np.unique(z_m[has_headroom].round(2))[:8]) or "none"
        raise InputError(f"point 1 of the route is off the surface: the floors there are at a z of {found}")
    return float(floors_m[floors_m <= floors_m.min() + LEVEL_M].max())


def _follow_ground(surfaces_m: list[np.ndarray], z_m: float, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From a floor at `z_m`: the ground's height at each sample, and whether that is in a gap."""
    heights_m = np.empty(len(surfaces_m))
    is_gap = np.zeros(len(surfaces_m), bool)
    reach = round(LONGEST_GAP_M / SPACING_M) + 1
    for index, levels_m in enumerate(surfaces_m):
        next_m = levels_m[levels_m <= z_m + HIGHEST_STEP_M].max(initial=-np.inf)
        if next_m < z_m - PIT_M:
            ahead_m = np.concatenate(surfaces_m[index : index + reach])
            is_gap[index] = (np.abs(ahead_m - z_m) <= PIT_M).any()
        z_m = z_m if is_gap[index] else next_m
        if np.isinf(z_m):
            x_m, y_m, _ = points_m[index]
            cause = f"a step of over {HIGHEST_STEP_M:g} m" if len(levels_m) else "no ground"
            raise InputError(f"the route is off the surface from {x_m:.2f},{y_m:.2f} on, where there is {cause}")
        heights_m[index] = z_m
    return heights_m, is_gap


def _require_on_their_floors(
    line: Route, waypoints_m: Sequence[Sequence[float]], progress_m: np.ndarray, z_m: np.ndarray
) -> None:
    reached_m = 0.0
    for number, (before_m, point_m) in enumerate(zip(waypoints_m, waypoints_m[1:]), start=2):
        leg_m = float(np.hypot(point_m[0] - before_m[0], point_m[1] - before_m[1]))
        reached_m = line.locate(point_m, reached_m + leg_m).progress_m
        ground_m = np.interp(reached_m, progress_m, z_m)
        if len(point_m) == 3 and abs(point_m[2] - ground_m) > PICKING_M:
            found = f"the way there ends on ground at a z of {ground_m:.2f}, and not {point_m[2]:g}"
            raise InputError(f"point {number} of the route is off the surface: {found}")


def _kinds(z_m: np.ndarray, is_gap: np.ndarray) -> list[str]:
    """The kind of section at each sample. Slopes still count as flat."""
    kinds = np.full(len(z_m), Flat.kind, dtype=object)
    tread = round(LONGEST_TREAD_M / SPACING_M)
    steep = np.flatnonzero(np.abs(z_m[3:] - z_m[:-3]) > RISER_M) + 2
    for flight in _clusters(np.array([riser[0] for riser in _clusters(steep, 1)]), tread):
        last_tread = int(np.median(np.diff(flight))) if len(flight) > 1 else tread // 2
        kinds[flight[0] : flight[-1] + last_tread] = Stairs.kind if len(flight) > 1 else Step.kind
    gaps = [gap for gap in _clusters(np.flatnonzero(is_gap), 1) if len(gap) * SPACING_M >= SHORTEST_GAP_M]
    for stones in _clusters(np.concatenate([np.empty(0, int), *gaps]), tread):
        kinds[stones[0] : stones[-1] + 1] = Gap.kind
    return list(kinds)


def _clusters(indices: np.ndarray, most_apart: int) -> list[np.ndarray]:
    return np.split(indices, np.flatnonzero(np.diff(indices) > most_apart) + 1) if len(indices) else []


def _first_standing_room(mesh: Mesh, points_m: np.ndarray, z_m: np.ndarray) -> int:
    for index in range(0, min(round(LATEST_START_M / SPACING_M), len(z_m) // 2), 2):
        over_m = [levels_m - z_m[index] for levels_m, _ in mesh.levels_m(_square_m(points_m[index], STANDING_ROOM_M))]
        if all(abs(levels_m[levels_m < HEADROOM_M].max(initial=-np.inf)) <= LEVEL_M for levels_m in over_m):
            return index
    room = f"{2 * STANDING_ROOM_M:g} m square"
    raise InputError(
        f"the robot needs level ground, {room} and clear, within {LATEST_START_M:g} m of the route's start"
    )
