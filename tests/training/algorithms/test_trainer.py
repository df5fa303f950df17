import pytest
import torch
from training_support import trainer_for

from rpl_training.ops import files
from rpl_training.presets import experiments


@pytest.mark.parametrize(
    ("preset", "settings"),
    [(experiments.fast_base, {}), (experiments.fast_student, {"rollout_frames": 3, "minibatches": 3})],
    ids=["expert", "student"],
)
def test_resuming_is_exact(preset, settings, tmp_path, teacher_file):
    def begin(name):
        trainer = trainer_for(preset, tmp_path / name, 4, **settings)
        if preset is experiments.fast_student:
            trainer.load_teacher([teacher_file])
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
