"""The picture of a course: its height along the route, and its plan."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from rpl_sim2sim.course.boxes import Box, rotation
from rpl_sim2sim.course.course import Course
from rpl_sim2sim.course.mesh import normals
from rpl_sim2sim.course.sections import FOOTHOLDS
from rpl_sim2sim.course.survey import MeshCourse
from rpl_sim2sim.viewers.plots import save_picture

WOOD = LinearSegmentedColormap.from_list("wood", ["#8a6a42", "#ecd9b8"])
EDGE = "#5c4830"
BARRIER = "#55555588"
ROUTE = "#c0392b"
LABELLED_SECTIONS = 40
MARGIN_M = 1.0
CUT_M = 1.0
"""A mesh's plan shows what is under this height, over the nearest point of the route."""


def draw_course(course: Course, path: Path) -> None:
    """Write a PNG of the course. In the profile, ground with gaps in it is hatched."""
    progress_m = np.linspace(0.0, course.route.length_m, 4000)
    points_m, _ = course.route.sample(progress_m)
    low_m = points_m.min(axis=0) - (max(course.widths_m) / 2 + MARGIN_M)
    high_m = points_m.max(axis=0) + (max(course.widths_m) / 2 + MARGIN_M)
    width_in = float(np.clip(course.route.length_m * 0.7, 8, 40))
    plan_in = float(np.clip(width_in * (high_m - low_m)[1] / (high_m - low_m)[0], 2.5, 9))
    figure = Figure(figsize=(width_in, 3 + plan_in), layout="constrained")
    side, top = figure.subplots(2, 1, height_ratios=(3, plan_in))

    z_m = points_m[:, 2]
    base_z_m = z_m.min() - 0.4
    side.set(xlabel="along the route (m)", ylabel="z (m)", aspect="equal", ylim=(base_z_m, z_m.max() + 0.9))
    has_gaps = course.is_on(progress_m, FOOTHOLDS)
    side.fill_between(progress_m, base_z_m, z_m, ~has_gaps, facecolor=WOOD(0.5), edgecolor=EDGE, linewidth=0.5)
    side.fill_between(progress_m, base_z_m, z_m, has_gaps, facecolor="none", edgecolor=EDGE, hatch="||", linewidth=0.5)
    for index, section in enumerate(course.sections[:LABELLED_SECTIONS]):
        side.annotate(f"{index + 1}\n{section.kind}", (course.middle_m(index), z_m.max() + 0.15), ha="center", size=8)

    top.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", xlim=(low_m[0], high_m[0]), ylim=(low_m[1], high_m[1]))
    faces_m: Any
    barriers_m: Any
    faces_m, barriers_m = _plan_of_mesh(course, points_m) if isinstance(course, MeshCourse) else _plan(course, base_z_m)
    heights_m = faces_m[:, :, 2].mean(axis=1)
    edge = "face" if isinstance(course, MeshCourse) else EDGE
    order = heights_m.argsort()
    ground = PolyCollection(faces_m[order, :, :2], array=heights_m[order], cmap=WOOD, edgecolor=edge, lw=0.4)
    ground.set_clim(base_z_m, z_m.max() + 0.4)
    top.add_collection(ground)
    top.add_collection(PolyCollection(barriers_m[:, :, :2], color=BARRIER))
    top.plot(*points_m[:, :2].T, color=ROUTE, linewidth=1)
    top.plot(*course.route.pose(course.start_m)[:2], "o", color=ROUTE)
    save_picture(figure, path, dpi=110, bbox_inches="tight")


def _plan(course: Course, base_z_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The outlines of the ground and of the barriers, as [face, corner, xyz]."""
    return _top_faces_m(course.ground(base_z_m)), _top_faces_m(course.barriers(base_z_m))


def _plan_of_mesh(course: MeshCourse, route_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The triangles under the cut, and those that it goes through."""
    corners_m = course.mesh.corners_m(slice(None))
    x_m, y_m, _ = corners_m.mean(axis=1).T
    nearest_m = np.full(len(corners_m), np.inf)
    cut_z_m = np.empty(len(corners_m))
    for point_m in route_m[:: len(route_m) // 100]:
        apart_m = np.abs(x_m - point_m[0]) + np.abs(y_m - point_m[1])
        cut_z_m[apart_m < nearest_m] = point_m[2] + CUT_M
        nearest_m = np.minimum(nearest_m, apart_m)
    is_under = corners_m[:, :, 2] < cut_z_m[:, None]
    normal = np.abs(normals(corners_m))
    is_steep = normal[:, 2] < normal[:, :2].max(axis=1)
    return corners_m[is_under.all(axis=1) & ~is_steep], corners_m[
        is_under.any(axis=1) & ~is_under.all(axis=1) & is_steep
    ]


def _top_faces_m(boxes: list[Box]) -> np.ndarray:
    """[box, corner, xyz]."""
    corners = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    return np.reshape([(corners * box.half_size_m) @ rotation(box).T + box.centre_m for box in boxes], (-1, 4, 3))
