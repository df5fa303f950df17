"""Teachers: an expert's two actors, without what only training needs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping

import torch
from torch import nn

from rpl_sim2sim.errors import InputError
from rpl_training.algorithms import files
from rpl_training.env.joints import PARTS
from rpl_training.env.task import LocoManipulation
from rpl_training.networks.expert import ExpertNetwork

FILE_NAME = "teacher.pt"
SHIPPED_DIR = Path(__file__).parents[1] / "data" / "models"


class Teacher(nn.Module):
    def __init__(self, actors: Mapping[str, ExpertNetwork]) -> None:
        super().__init__()
        self.actors = nn.ModuleDict(actors)

    def forward(self, observations: Mapping[str, torch.Tensor]) -> torch.Tensor:
        return torch.cat([actor(observations) for actor in self.actors.values()], dim=1)


def write(path: Path, actors: Mapping[str, ExpertNetwork], env: LocoManipulation) -> None:
    """Weights are kept in half precision, which is finer than the bfloat16 that they were trained in."""
    content = {
        part: {
            "groups": {group: _layout(env, group) for group in actor.group_sizes},
            "hidden_sizes": actor.hidden_sizes,
            "weights": {name: tensor.cpu().half() for name, tensor in actor.state_dict().items()},
        }
        for part, actor in actors.items()
    }
    files.write(path, "teacher", content)


def read(path: Path, env: LocoManipulation) -> Teacher:
    content, groups = files.read(path, "teacher"), env.observation_manager.groups
    actors = {}
    for part, joints in PARTS.items():
        saved = content[part]
        for group, layout in saved["groups"].items():
            own = _layout(env, group) if group in groups else None
            if layout != own:
                raise InputError(f"{path} needs the observation group '{group}' as {layout}, and the task has {own}")
        sizes = {group: groups[group].shape[1] for group in saved["groups"]}
        actors[part] = ExpertNetwork(sizes, saved["hidden_sizes"], joints.stop - joints.start)
        actors[part].load_state_dict(saved["weights"])
    return Teacher(actors).to(env.device).requires_grad_(False)


def _layout(env: LocoManipulation, group: str) -> dict[str, Any]:
    manager = env.observation_manager
    cfg = manager.cfg.groups[group]
    terms = [(name, size, cfg.terms[name].scale) for name, size in manager.term_sizes[group].items()]
    return {"frames": cfg.history_length, "terms": terms}
