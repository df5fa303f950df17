"""The `fast` preset. Beside its rewards, observations and rig, it is the defaults of `RunConfig`."""

from rpl_training.config import CameraMount, RunConfig
from rpl_training.config.rig import RigConfig
from rpl_training.config.terms import ObservationsConfig
from rpl_training.presets.observations import GROUPS, RIGS
from rpl_training.presets.rewards import FAST_REWARDS

FAST = RunConfig(
    rewards=FAST_REWARDS,
    observations=ObservationsConfig(GROUPS),
    rig=RigConfig({name: CameraMount(**mount) for name, mount in RIGS[2].items()}),
)
