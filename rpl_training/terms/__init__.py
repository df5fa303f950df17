"""Manager terms. Each works on all robots at once, takes masks for indices, and never waits for the device."""

from rpl_training.terms.task import Task

__all__ = ["Task"]
