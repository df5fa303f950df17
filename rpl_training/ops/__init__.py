"""Tensor, graph, rank and file helpers that every later layer uses."""
