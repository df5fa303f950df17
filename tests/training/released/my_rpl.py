"""The plugin that the docs of release 0.4.1 show. It has to keep working."""

from dataclasses import dataclass

import numpy as np
from holosoma.config_types.reward import RewardTermCfg
from holosoma.config_values.experiment import EXPERIMENT_REGISTRY

from rpl_sim2sim.course.boxes import block
from rpl_training.presets import changes, experiments, observations


@dataclass(frozen=True)
class Hurdle:
    """A section is a `kind`, a `length`, the height of its walking surface, and its boxes."""

    kind = "hurdle"
    length: float
    height: float

    def height_m(self, along_m):
        return np.zeros_like(along_m)

    def boxes(self, site):
        middle_m, side_m = site.x_m + self.length / 2, site.width_m / 2
        bar = block((middle_m - 0.05, middle_m + 0.05), (-side_m, side_m), (site.z_m, site.z_m + self.height))
        return [site.slab(0.0, self.length), bar]


def hurdle(difficulty, length_m, rng):
    return Hurdle(length_m, 0.02 + 0.2 * difficulty * rng.uniform(0.8, 1.0))


def bouncing(env, free_m_s):
    return (env.simulator.base_velocity_w[:, 2].abs() - free_m_s).clamp(min=0)


def with_hurdles(preset):
    preset = changes.with_terrain(
        preset, obstacles={"hurdles": "my_rpl:hurdle"}, terrain_config={"flat": 0.5, "hurdles": 0.5}
    )
    term = RewardTermCfg("my_rpl:bouncing", {"free_m_s": 0.1}, weight=-2.0, tags=["lower", "penalty"])
    return changes.with_rewards(preset, bouncing=term)


head = {"body": "torso_link", "position_m": (0.09, 0.0, 0.42), "yaw_deg": 0.0, "pitch_down_deg": 48.0}
student = changes.with_depth(experiments.fast_student, cameras={**observations.RIGS[2], "head": head})

# Resolving a term imports this file a second time.
if "my_expert" not in EXPERIMENT_REGISTRY:
    EXPERIMENT_REGISTRY.add("my_expert", with_hurdles(experiments.fast_base))
    EXPERIMENT_REGISTRY.add("my_student", with_hurdles(student))
