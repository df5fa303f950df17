"""Depth cameras for many robots at once, in Warp."""

from rpl_training.depth.meshes import OCCLUDERS, mesh_in_body
from rpl_training.depth.renderer import DepthRenderer
from rpl_training.depth.stereo import StereoDepth

__all__ = ["OCCLUDERS", "DepthRenderer", "StereoDepth", "mesh_in_body"]
