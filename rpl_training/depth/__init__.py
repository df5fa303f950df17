"""Depth cameras for many robots at once, in Warp."""
