"""The `fast` task at any heading, with four cameras. Registered with Holosoma as `exp:rpl-omni-...`."""

from dataclasses import replace

from holosoma.config_types.curriculum import CurriculumTermCfg
from holosoma.config_types.experiment import ExperimentConfig

from rpl_training.config import defaults
from rpl_training.presets import changes, experiments, observations, rewards

SIDEWAYS_M_S = 0.75
EPISODE_S = 32.0
"""Longer than `fast`'s by as much as sideways commands are slower."""
TERRAIN = {"flat": 0.15, "slopes": 0.1, "stairs_up": 0.15, "stairs_down": 0.1, "stones": 0.5}


def _at_any_heading(preset: ExperimentConfig) -> ExperimentConfig:
    commands = {"crosses_at_any_heading": True, "roaming_leftward_m_s": (-SIDEWAYS_M_S, SIDEWAYS_M_S)}
    preset = changes.with_params(preset, "command", "locomotion", **commands)
    preset = changes.with_physics(preset, max_episode_length_s=EPISODE_S)
    preset = changes.with_tile_ranges(changes.with_terrain(preset, terrain_config=TERRAIN), stone_field_share=0.4)
    square = {"points": (20, 20), "spacing_m": (0.09, 0.09)}
    preset = changes.with_observation_params(preset, "height_map", "height_scan", **square)
    preset = changes.with_observation_params(preset, "footing", "foot_scans", crosswise=True)
    preset = changes.with_rewards(preset, forward_speed=None, leftward_speed=None, **rewards.at_any_heading)
    return changes.with_training(preset, project="rpl_omni")


def _base() -> ExperimentConfig:
    # Sideways, staggered stones call for a change of lane, which is learnt last.
    preset = changes.with_tile_ranges(_at_any_heading(experiments.fast_base), staggered_share=0.6)
    # There are more gaits to discover, so the penalties come later and the exploration lasts.
    preset = changes.with_params(preset, "curriculum", "penalty_ramp", steps=34_000)
    return changes.with_learner(
        preset, minutes=defaults.OMNI_BASE_MINUTES, entropy_annealing_iterations=(1200, 2100), settling_share=0.2
    )


def _student() -> ExperimentConfig:
    preset = changes.with_depth(_at_any_heading(experiments.fast_student), cameras=observations.RIGS[4])
    levels = CurriculumTermCfg("rpl_training.terms.curricula:RandomLevels", {"hard_bias": 0.4})
    terms = {**preset.curriculum.setup_terms, "terrain_levels": levels}
    preset = replace(preset, curriculum=replace(preset.curriculum, setup_terms=terms))
    return changes.with_learner(preset, minutes=defaults.OMNI_STUDENT_MINUTES, shipped_teachers="omni.pt")


base, student = _base(), _student()
