"""Speed measurements, each beside its peer. Run `python -m benchmarks`."""

PREFIX = "benchmark: "
"""Marks the lines of a measuring process that are meant for the runner."""
