"""Runs the real sim and policy processes and makes things go wrong in them, for the safety tests and benchmarks."""
