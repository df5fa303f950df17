"""The `fast` task at any heading, with four cameras. Registered with Holosoma as `exp:rpl-omni-...`."""

from holosoma.config_types.experiment import ExperimentConfig

from rpl_training.presets import changes, experiments, observations, rewards

SIDEWAYS_M_S = 0.7


def _at_any_heading(preset: ExperimentConfig) -> ExperimentConfig:
    commands = {"crosses_at_any_heading": True, "roaming_leftward_m_s": (-SIDEWAYS_M_S, SIDEWAYS_M_S)}
    preset = changes.with_params(preset, "command", "locomotion", **commands)
    preset = changes.with_tile_ranges(preset, stone_field_share=0.4)
    preset = changes.with_observation_params(
        preset, "height_map", "height_scan", points=(24, 24), spacing_m=(0.075, 0.075)
    )
    preset = changes.with_rewards(preset, forward_speed=None, leftward_speed=None, planar_speed=rewards.planar_speed)
    return changes.with_training(preset, project="rpl_omni")


base = _at_any_heading(experiments.fast_base)
student = changes.with_depth(_at_any_heading(experiments.fast_student), cameras=observations.RIGS[4])
