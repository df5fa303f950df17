"""Every setting of a run, as typed dataclasses. Nothing here imports torch or Holosoma."""

from rpl_training.config.checks import check_run
from rpl_training.config.rig import CameraMount
from rpl_training.config.run import RunConfig
from rpl_training.config.terms import Observation, ObservationGroup, Reward

__all__ = ["CameraMount", "Observation", "ObservationGroup", "Reward", "RunConfig", "check_run"]
