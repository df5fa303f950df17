"""Holosoma configurations. Nothing here imports a simulator or a learner."""
