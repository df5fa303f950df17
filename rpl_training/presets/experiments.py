"""The presets' stages as Holosoma's launcher takes them. `pyproject.toml` registers them as `exp:rpl-...`."""

from rpl_training.presets import FAST, OMNI, PARITY
from rpl_training.presets.derive import experiment_for

fast_base = experiment_for(FAST, "base")
fast_student = experiment_for(FAST, "student")

# The launcher cannot fork, so each of these starts from random weights.
_UNFORKED = FAST.changed({"forks.enabled": False})
fast_slopes = experiment_for(_UNFORKED, "slopes")
fast_stairs_up = experiment_for(_UNFORKED, "stairs_up")
fast_stairs_down = experiment_for(_UNFORKED, "stairs_down")
fast_stones = experiment_for(_UNFORKED, "stones")

parity_slopes = experiment_for(PARITY, "slopes")
parity_stairs = experiment_for(PARITY, "stairs")
parity_stones = experiment_for(PARITY, "stones")
parity_student = experiment_for(PARITY, "student")

omni_base = experiment_for(OMNI, "base")
omni_student = experiment_for(OMNI, "student")

ppo = fast_base.algo
dagger = fast_student.algo
mujoco_warp = fast_base.simulator
