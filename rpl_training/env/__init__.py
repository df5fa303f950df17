"""The task: Holosoma's managers and one control step, arranged to run as one CUDA graph."""

from rpl_training.env.build import build_task
from rpl_training.env.description import describe
from rpl_training.env.task import LocoManipulation

__all__ = ["LocoManipulation", "build_task", "describe"]
