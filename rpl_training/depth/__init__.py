"""Depth cameras for many robots at once, in Warp."""

from rpl_training.depth.meshes import OCCLUDERS, mesh_in_body
from rpl_training.depth.renderer import DepthRenderer

__all__ = ["OCCLUDERS", "DepthRenderer", "mesh_in_body"]
