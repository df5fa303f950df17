"""Recorded arm motions: our file format. `motions.convert` makes such a file from those that people have."""

from rpl_training.motions.library import Clip, as_loops, read, write

__all__ = ["Clip", "as_loops", "read", "write"]
