import pytest

from rpl_sim2sim.errors import InputError
from rpl_training.config import check_run
from rpl_training.config.learners import Budget
from rpl_training.presets import FAST


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"expert.learning_rate": 0.01}, "outside expert.learning_rate_range"),
        ({"expert.steps": 1000, "expert.minutes": 1}, "not both"),
        ({"student.steps": None}, "student has no budget"),
        ({"expert.lower.actor_groups": ["proprioception", "heights"]}, "unknown group heights"),
        ({"student.network.heads": 5}, "multiple of student.network.heads"),
        ({"student.network.gate_cutoff": 0.8}, "shuts every camera"),
        ({"terrain.shares.stnoes": 1.0}, "unknown terrain stnoes"),
        ({"terrain.shares": {"flat": 0}}, "no terrain a share"),
        ({"randomization.action_delay.longest_s": 0.015}, "multiple of the physics step, 0.01 s"),
        ({"commands.hand_forces.rise_time_s": 0.005}, "at least a control step"),
        ({"rig.format.far_m": 0.05}, "below rig.format.far_m"),
        ({"rig.faults.side_mask_shares": [[0, 0], [0.6, 0.4], [0, 0]]}, "hide the whole image"),
        ({"rig.faults.side_mask_chances": [0.5, 0.1, 0.1]}, "add up to 1"),
        ({"rig.faults.side_mask_chances": [0.5, 0.5]}, "one chance for each mask"),
        ({"by_stage.stones.seed": 2}, "stages with settings of their own are base, student"),
        ({"by_stage.student.rig.format.delay_frames": -1}, "delay_frames must be at least 0"),
    ],
)
def test_settings_that_could_not_do_what_they_say_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        check_run(FAST.changed(changes))


def test_a_budget_in_steps_does_not_depend_on_the_clock():
    assert [Budget(steps=1000).share_done(250, elapsed_s, 3) for elapsed_s in (1, 1e6)] == [0.25, 0.25]
    assert Budget(steps=1000, minutes=2).share_done(5000, 30, 3) == 0.25
    assert Budget(steps=1000, num_learning_iterations=4).share_done(250, 30, 3) == 0.75
