import pytest
import torch
from training_support import RECURRENT_ON_LANES, trainer_for

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import teachers
from rpl_training.ops import files
from rpl_training.presets import experiments


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        (experiments.fast_base, {"rollout_steps": 8, "minibatches": 2}),
        (experiments.fast_student, {"rollout_frames": 3, "minibatches": 3}),
    ],
    ids=["expert", "student"],
)
def test_resuming_is_exact(preset, settings, tmp_path, teacher_file):
    def begin(name):
        trainer = trainer_for(preset, tmp_path / name, 4, **settings)
        if preset is experiments.fast_student:
            trainer.load_teacher([teachers.SHIPPED_DIR])
        return trainer

    begin("whole").learn()
    first = begin("split")
    for _ in range(2):
        first._timed_iteration()
    first.save()
    second = begin("split")
    second.load(tmp_path / "split" / files.CHECKPOINT_NAME)
    second.learn()

    whole, split = (files.read(tmp_path / n / files.CHECKPOINT_NAME, first.checkpoint_kind) for n in ("whole", "split"))
    for key in ("networks", "optimisers", "env", "random", "iteration"):
        torch.testing.assert_close(whole[key], split[key], rtol=0, atol=0)


def test_the_launchers_way_of_resuming_refuses_other_settings_and_other_teachers(tmp_path, teacher_file):
    first = trainer_for(RECURRENT_ON_LANES, tmp_path, 1)
    first.load_teacher([teacher_file])
    first.save()
    with pytest.raises(InputError, match=r"student\.learning_rate was 0\.003, and is now 0\.01"):
        trainer_for(RECURRENT_ON_LANES, tmp_path, 1, learning_rate=0.01).load(tmp_path / files.CHECKPOINT_NAME)
    first.load(tmp_path / files.CHECKPOINT_NAME)
    first.load_teacher([teachers.SHIPPED_DIR / "lanes.pt"])
    with pytest.raises(InputError, match="changed: the teacher for slopes"):
        first.learn()
