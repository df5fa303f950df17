"""Tensor, graph, joint, mirror, rank and file helpers that every later layer uses."""

from rpl_training.ops.mirror import mirrored
from rpl_training.ops.tensors import assign_where, chance, uniform

__all__ = ["assign_where", "chance", "mirrored", "uniform"]
