"""Trains RPL's experts and its depth student, as a plugin for Holosoma."""

__version__ = "0.8.2"
