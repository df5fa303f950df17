"""One rank of `test_ranks`. It is `rpl-train`, and then trains each stage whole, and again split by a resume."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[2]))
from training_support import small

from rpl_training.algorithms.trainer import build_trainer
from rpl_training.ops import files, ranks
from rpl_training.presets import experiments
from rpl_training.presets.changes import with_learner
from rpl_training.workflows import pipeline


def begin(preset, folder):
    learner = preset.algo.config
    if preset is experiments.fast_base:
        lower, upper = (replace(actor, hidden_sizes=(16,)) for actor in (learner.lower, learner.upper))
        settings = {"rollout_steps": 6, "lower": lower, "upper": upper}
    else:
        settings = {"rollout_frames": 1}
    config = with_learner(small(preset, tiles_per_cell=1), num_learning_iterations=4, minibatches=2, **settings)
    trainer = build_trainer(config, "cpu", folder)
    if ranks.rank() == 1:
        trainer.env.terrain.assign_kinds({"stones": 1.0})
        trainer.env.reset_all()
    return trainer


def ending(trainer):
    return {
        "shared": {
            "networks": trainer.networks.state_dict(),
            "optimisers": {name: optimiser.state_tensors() for name, optimiser in trainer.optimisers.items()},
        },
        "elapsed_s": trainer.counters.elapsed_s,
        "own": {
            **trainer.env.state_tensors(),
            "tiles": torch.tensor([tile.course.width for tile in trainer.env.terrain.tiles]),
            "clips": trainer.env.arm_reference._clips_rad[1],
        },
    }


def train_and_save_endings(run, planned, train=pipeline.train):
    train(run, planned)
    folder, endings = run.folder / "job", {}
    for preset in (experiments.fast_base, experiments.fast_student):
        name = preset.training.name
        whole = begin(preset, folder / f"{name}-whole")
        whole.learn()
        first = begin(preset, folder / name)
        for _ in range(2):
            first._timed_iteration()
        first.save()
        ranks.wait_for_all()
        second = begin(preset, folder / name)
        second.load(folder / name / files.CHECKPOINT_NAME)
        second.learn()
        endings[name] = [ending(whole), ending(second)]
    torch.save(endings, folder / f"rank{ranks.rank()}.pt")


pipeline.train = train_and_save_endings
runpy.run_module("rpl_training.cli", run_name="__main__")
