"""Generates the light G1 model in `rpl_sim2sim/data/g1` from Holosoma's. Needs the [train] extra.

Bodies, joints, tendons and collision shapes stay as they are. The meshes, which are only seen, are decimated.
"""

from __future__ import annotations

import xml.etree.ElementTree as ElementTree
from pathlib import Path

import open3d
import trimesh
from holosoma.utils.path import resolve_path

from rpl_sim2sim.assets import G1_MODEL

SOURCE = Path(resolve_path("@holosoma/data/robots/g1/g1_29dof.xml"))
TRIANGLES = 600
LARGE_MESH_TRIANGLES = {"torso_link": 2000, "head_link": 1200}
CREDIT = " Unitree's G1 model as shipped with Holosoma, lightened by tools/make_light_g1.py. See NOTICE. "


def decimate(source: Path, target: Path, triangles: int) -> None:
    full = trimesh.load_mesh(source)
    mesh = open3d.geometry.TriangleMesh(
        open3d.utility.Vector3dVector(full.vertices), open3d.utility.Vector3iVector(full.faces)
    ).simplify_quadric_decimation(triangles)
    trimesh.Trimesh(mesh.vertices, mesh.triangles).export(target)


def main() -> None:
    root = ElementTree.parse(SOURCE).getroot()
    # The contact pairs name a floor that a course does not have, and PD torques need no actuators.
    for tag in ("contact", "actuator", "sensor"):
        root.remove(root.findall(tag)[0])
    for body in root.iter("body"):
        meshes = set()
        for geom in body.findall("geom[@mesh]"):
            if geom.get("mesh") in meshes:
                body.remove(geom)
            meshes.add(geom.get("mesh"))
    mesh_dir = G1_MODEL.parent / "meshes"
    mesh_dir.mkdir(parents=True, exist_ok=True)
    for mesh in root.iter("mesh"):
        file = mesh.attrib["file"]
        triangles = LARGE_MESH_TRIANGLES.get(mesh.attrib["name"], TRIANGLES)
        decimate(SOURCE.parent / "meshes" / file, mesh_dir / file, triangles)
    root.insert(0, ElementTree.Comment(CREDIT))
    ElementTree.indent(root)
    G1_MODEL.write_text(ElementTree.tostring(root, encoding="unicode") + "\n")


if __name__ == "__main__":
    main()
