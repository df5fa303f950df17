"""Speed measurements, each beside its peer. Run `python -m benchmarks`."""
