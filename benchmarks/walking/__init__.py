"""How well a student walks in native MuJoCo. Run `python -m benchmarks.walking`."""
