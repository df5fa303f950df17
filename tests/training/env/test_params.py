from dataclasses import replace

import pytest
from training_support import make_env, small

from rpl_sim2sim.errors import InputError
from rpl_training.presets import changes, experiments

EXPERT = small(num_envs=8, levels=1, tiles_per_cell=1)
STUDENT = small(experiments.fast_student, num_envs=8, levels=1, tiles_per_cell=1)
YAW_RATE = EXPERT.reward.terms["yaw_rate"]
JERK = experiments.parity_stones.reward.terms["hand_linear_jerk"]


@pytest.mark.parametrize(
    ("experiment", "nearest"),
    [
        (changes.with_params(EXPERT, "command", "hand_forces", vertcal_n=(0, 0)), "hand_forces.vertical_n"),
        (changes.with_params(EXPERT, "command", "arm_reference", motion="a.npz"), "arm_reference.motions"),
        (changes.with_params(EXPERT, "command", "locomotion", paus_s=(1, 2)), "locomotion.pause_s"),
        (changes.with_params(EXPERT, "curriculum", "penalty_ramp", strat=1), "penalty_ramp.start"),
        (changes.with_params(EXPERT, "curriculum", "terrain_levels", start_level=3), "terrain_levels.start_levels"),
        (changes.with_params(EXPERT, "curriculum", "hand_force_scale", chang=1), "hand_force_scale.change"),
        (changes.with_params(EXPERT, "randomization", "pushes", speed=1), "params.speed_m_s"),
        (changes.with_params(EXPERT, "randomization", "friction", coeficient=(1, 1)), "params.coefficient"),
        (changes.with_params(EXPERT, "termination", "stalled", lag=1), "params.lag_m"),
        (changes.with_observation_params(EXPERT, "footing", "foot_scans", crosswize=True), "params.crosswise"),
        (changes.with_rewards(EXPERT, yaw_rate=replace(YAW_RATE, params={"varianse": 1})), "params.variance"),
        (changes.with_rewards(EXPERT, jerk=replace(JERK, params={"moton": "linear"})), "params.motion"),
        (changes.with_depth(STUDENT, fualts={}), "rig.faults"),
        (changes.with_depth(STUDENT, format={"far": 3}), "rig.format.far_m"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_misspelt_param_of_any_kind_of_term_is_refused(experiment, nearest):
    with pytest.raises(InputError, match=f"there is no setting .*; the nearest is .*{nearest}$"):
        make_env(experiment)


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        (replace(YAW_RATE, params={}), "variance: field required"),
        (replace(YAW_RATE, params={"variance": 0}), "variance: input should be greater than 0"),
        (replace(YAW_RATE, func="rpl_training.terms.rewards:yaw"), "rewards:yaw"),
        (experiments.omni_base.reward.terms["near_miss"], "needs foot_scans with crosswise on"),
    ],
)
def test_a_reward_that_could_not_be_computed_is_refused(term, cause):
    with pytest.raises(InputError, match=cause):
        make_env(changes.with_rewards(EXPERT, yaw_rate=term))


def test_params_that_a_term_would_never_read_are_refused():
    with pytest.raises(InputError, match=r"nothing reads action\.terms\.joint_targets\.params: delay"):
        make_env(changes.with_params(EXPERT, "action", "joint_targets", delay=1))
