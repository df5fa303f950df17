"""Weights & Biases for `rpl-train`. TensorBoard's files are always written."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator

import wandb

from rpl_sim2sim.errors import InputError
from rpl_training.config import tree
from rpl_training.ops import ranks
from rpl_training.workflows.stages import Run


@contextmanager
def logging_to_wandb(run: Run, stage: str) -> Iterator[None]:
    """Within this, a stage's reports and products also go to W&B if the run asks for that. Each stage is a W&B run."""
    if not run.logger.startswith("wandb") or ranks.rank() > 0:
        yield
        return
    (run.folder / stage).mkdir(parents=True, exist_ok=True)
    try:
        logged = wandb.init(
            project=run.config.project,
            group=str(run.folder),
            job_type=stage,
            name=f"{run.folder.resolve().name}/{stage}",
            dir=run.folder / stage,
            config=tree.plain(run.config.for_stage(stage)),
            mode="offline" if run.logger == "wandb-offline" else None,
        )
    except wandb.Error as error:
        raise InputError(f"W&B did not start: {error}. Run wandb login, or give --logger wandb-offline") from error
    with logged:
        yield
