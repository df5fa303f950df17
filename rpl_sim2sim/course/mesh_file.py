"""Reads a building from an OBJ, STL, GLB or MJCF file."""

from __future__ import annotations

import io
import json
import logging
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import trimesh

from rpl_sim2sim.course.mesh import Mesh
from rpl_sim2sim.course.obj import read_obj
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.robot.meshes import geom_mesh

MAX_TRIANGLES = 2_000_000
MAX_FILE_BYTES = 512 << 20
MAX_SIZE_M = (500.0, 500.0, 100.0)
"""Along x, y and z. Anything larger is taken to be in other units."""
ENDLESS_PLANE_M = 200.0
SHOWN_GROUPS = 3
"""MuJoCo's viewers show the geom groups below this."""
Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")

logging.getLogger("trimesh").setLevel(logging.ERROR)


def read_mesh(path: Path) -> Mesh:
    """All of a file's triangles, with z up. Raises InputError, naming the cause, for a file that cannot be used."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    kind = path.suffix.lower()[1:]
    parts = _mjcf_parts(path) if kind == "xml" else _exported_parts(path.read_bytes(), kind)
    _require_few(sum(len(faces) for _, faces, _ in parts))
    parts = [part for part in parts if len(part[1])]
    if not parts:
        raise InputError("it holds no triangles; points and lines cannot be walked on")
    if not all(0 <= faces.min() <= faces.max() < len(vertices) for vertices, faces, _ in parts):
        raise InputError("a face names a vertex that is not there")
    starts = np.cumsum([0] + [len(vertices) for vertices, _, _ in parts])
    vertices_m = np.concatenate([vertices @ pose[:3, :3].T + pose[:3, 3] for vertices, _, pose in parts])
    if not np.isfinite(vertices_m).all():
        raise InputError("a vertex is not finite")
    vertices_m = vertices_m @ Y_UP_TO_Z_UP.T if kind == "glb" else vertices_m
    size_m = np.array([np.ptp(along_m) for along_m in vertices_m.T])
    if (size_m > MAX_SIZE_M).any():
        found, limit = (" x ".join(f"{side:.0f}" for side in size) for size in (size_m, MAX_SIZE_M))
        raise InputError(f"it is {found} m, and the limit is {limit}. Is it in millimetres or centimetres? Use metres")
    return Mesh(vertices_m, np.concatenate([faces + start for (_, faces, _), start in zip(parts, starts)]))


def _require_few(triangles: int) -> None:
    if triangles > MAX_TRIANGLES:
        raise InputError(f"more than the limit of {MAX_TRIANGLES:,} triangles; crop or simplify it")


def _exported_parts(content: bytes, kind: str) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each placed object's vertices, faces and 4 x 4 pose."""
    # Counting the faces takes far less time than reading them.
    if kind == "obj":
        _require_few(content.count(b"\nf "))
        return [(*read_obj(content), np.eye(4))]
    if kind == "stl":
        declared = int.from_bytes(content[80:84], "little")
        is_binary = len(content) == 84 + 50 * declared
        _require_few(declared if is_binary else content.count(b"endfacet"))
        if not is_binary and b"endsolid" not in content[-1024:].lower():
            raise InputError("not a whole STL file")
    try:
        if kind == "glb":
            _require_uncompressed(content)
        scene = trimesh.load_scene(io.BytesIO(content), file_type=kind, process=False, skip_materials=True)
        placed = [(scene.geometry[name], pose) for pose, name in map(scene.graph.get, scene.graph.nodes_geometry)]
    except InputError:
        raise
    except Exception as error:
        # The library raises whatever its parsing happens to run into.
        raise InputError(f"not a readable {kind.upper()} file ({type(error).__name__}: {error})") from None
    return [
        (np.asarray(part.vertices), np.asarray(part.faces), pose) for part, pose in placed if hasattr(part, "faces")
    ]


def _require_uncompressed(glb: bytes) -> None:
    if glb[:4] != b"glTF":
        raise InputError("not a GLB file")
    header = json.loads(glb[20 : 20 + int.from_bytes(glb[12:16], "little")])
    for name in header.get("extensionsRequired", ()):
        if name in COMPRESSIONS:
            raise InputError(f"it is compressed with {name}; export it without")


def _mjcf_parts(path: Path) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The shapes that MuJoCo's viewer shows, fixed where the file puts them."""
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        for geom in spec.geoms:
            # Compiling then makes no convex hulls.
            geom.contype = geom.conaffinity = 0
        model = spec.compile()
    except ValueError as error:
        raise InputError(f"not a readable MJCF file ({' '.join(str(error).split())})") from None
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    parts = []
    for geom in np.flatnonzero((model.geom_group < SHOWN_GROUPS) & (model.geom_rgba[:, 3] > 0)):
        pose = np.column_stack([data.geom_xmat[geom].reshape(3, 3), data.geom_xpos[geom]])
        parts.append((*_shape(model, geom), pose))
    return parts


def _shape(model: mujoco.MjModel, geom: int) -> tuple[np.ndarray, np.ndarray]:
    """A geom's vertices and faces, in its own frame."""
    kind = mujoco.mjtGeom(model.geom_type[geom]).name[len("mjGEOM_") :].lower()
    size_m = model.geom_size[geom]
    if kind in ("mesh", "sdf"):
        return geom_mesh(model, geom)
    if kind == "plane":
        return _height_field(np.zeros((2, 2)), np.where(size_m[:2] > 0, size_m[:2], ENDLESS_PLANE_M / 2))
    if kind == "hfield":
        field = model.hfield(model.geom_dataid[geom])
        return _height_field(field.data * field.size[2], field.size[:2])
    shape: Any
    if kind == "box":
        shape = trimesh.creation.box(2 * size_m)
    elif kind == "cylinder":
        shape = trimesh.creation.cylinder(size_m[0], 2 * size_m[1], sections=64)
    elif kind == "capsule":
        shape = trimesh.creation.capsule(2 * size_m[1], size_m[0])
    else:
        shape = trimesh.creation.icosphere(4).apply_scale(size_m if kind == "ellipsoid" else size_m[0])
    return np.asarray(shape.vertices), np.asarray(shape.faces)


def _height_field(z_m: np.ndarray, half_size_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The surface over a grid whose rows run along x."""
    rows, columns = z_m.shape
    _require_few(2 * (rows - 1) * (columns - 1))
    x_m, y_m = np.meshgrid(np.linspace(-1, 1, columns) * half_size_m[0], np.linspace(-1, 1, rows) * half_size_m[1])
    first = np.arange(z_m.size).reshape(z_m.shape)[:-1, :-1].reshape(-1, 1)
    faces = first + np.array([0, 1, columns + 1, 0, columns + 1, columns])
    return np.stack([x_m, y_m, z_m], axis=-1).reshape(-1, 3), faces.reshape(-1, 3)
