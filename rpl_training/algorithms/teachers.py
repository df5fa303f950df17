"""Teachers: an expert's two actors, without what only training needs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import torch
from holosoma.utils.file_cache import get_cached_file_path
from torch import nn

from rpl_sim2sim.errors import InputError
from rpl_training.config.learners import DaggerConfig
from rpl_training.env.task import LocoManipulation
from rpl_training.networks.expert import ExpertNetwork
from rpl_training.ops import files
from rpl_training.ops.joints import PARTS

FILE_NAME = "teacher.pt"
OPEN_GROUND_TEACHER = "slopes"
SHIPPED_DIR = Path(__file__).parents[1] / "data" / "models"


class Teacher(nn.Module):
    def __init__(self, actors: Mapping[str, ExpertNetwork]) -> None:
        super().__init__()
        self.actors = nn.ModuleDict(actors)

    def forward(self, observations: Mapping[str, torch.Tensor]) -> torch.Tensor:
        return torch.cat([actor(observations) for actor in self.actors.values()], dim=1)


def shipped(config: DaggerConfig) -> Path:
    return SHIPPED_DIR / config.shipped_teachers


def names_for(kind: str) -> tuple[str, ...]:
    return (kind, "stairs") if kind.startswith("stairs_") else (kind,)


def in_folder(folder: Path, kind: str) -> Path | None:
    """A run's teacher for a kind of terrain, or one named as the shipped ones are."""
    paths = (path for name in names_for(kind) for path in (folder / name / FILE_NAME, folder / f"{name}.pt"))
    return next((path for path in paths if path.exists()), None)


def find(sources: Sequence[str | Path], kinds: Sequence[str]) -> list[Path]:
    """A file for each kind, from one source for all or one for each. A source is a folder, file or wandb:// file."""
    if len(sources) not in (1, len(kinds)):
        raise InputError(f"give one source of teachers, or one each for {', '.join(kinds)}; got {len(sources)}")
    paths = []
    for source, kind in zip(list(sources) * len(kinds), kinds):
        path = _download(str(source)) if str(source).startswith("wandb://") else Path(source)
        found = in_folder(path, kind) if path.is_dir() else path
        if found is None:
            raise InputError(f"{path} has no teacher for {kind}: neither {kind}.pt nor {kind}/{FILE_NAME}")
        paths.append(found)
    return paths


def _download(reference: str) -> Path:
    try:
        return Path(get_cached_file_path(reference))
    except Exception as error:  # W&B's errors and Holosoma's have no narrower base in common.
        raise InputError(f"{reference} could not be fetched: {error}") from error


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
    files.write(path, "teacher", {**content, "control": _control(env)})


def read(path: Path, env: LocoManipulation) -> Teacher:
    content, groups = files.read(path, "teacher"), env.observation_manager.groups
    control = _control(env)
    for setting, saved in content.get("control", {}).items():
        if saved != control.get(setting):
            raise InputError(f"{path} was trained with {setting} = {saved}, and the task has {control.get(setting)}")
    actors = {}
    for part, joints in PARTS.items():
        saved = content[part]
        for group, layout in saved["groups"].items():
            own = _layout(env, group) if group in groups else None
            if layout != own:
                raise InputError(f"{path} needs the observation group '{group}' as {layout}, and the task has {own}")
        sizes = {group: groups[group].shape[1] for group in saved["groups"]}
        actors[part] = ExpertNetwork(
            sizes, env.robots.scan_grid.points, saved["hidden_sizes"], joints.stop - joints.start
        )
        files.load_weights(actors[part], saved["weights"], path)
    return Teacher(actors).to(env.device).requires_grad_(False)


class Faculty:
    """A teacher for each kind of obstacle. Each acts for its own terrain's robots only."""

    def __init__(self, sources: Sequence[str | Path], env: LocoManipulation) -> None:
        kinds = [kind for kind in env.terrain.kinds if kind != "flat"]
        paths = find(sources, kinds)
        # Making a network draws its first weights, which must not disturb a resumed run.
        with torch.random.fork_rng(devices=[]):
            of_path = {path: read(path, env) for path in dict.fromkeys(paths)}
        self.of_kind = {kind: of_path[path] for kind, path in zip(kinds, paths)}
        self._env = env

    def actions(self) -> torch.Tensor:
        seen, blocks = self._env.obs_buf_dict, self._env.terrain.robots_of_kind.items()
        chosen = ((self.of_kind[OPEN_GROUND_TEACHER if kind == "flat" else kind], robots) for kind, robots in blocks)
        return torch.cat([teacher({group: x[robots] for group, x in seen.items()}) for teacher, robots in chosen])


def _layout(env: LocoManipulation, group: str) -> dict[str, Any]:
    manager = env.observation_manager
    cfg = manager.cfg.groups[group]
    terms = [(name, size, cfg.terms[name].scale) for name, size in manager.term_sizes[group].items()]
    params = {name: term.params for name, term in cfg.terms.items() if term.params}
    return {"frames": cfg.history_length, "terms": terms, **({"params": params} if params else {})}


def _control(env: LocoManipulation) -> dict[str, float]:
    """What gives an action its meaning."""
    per_joint = {
        f"{joint.name}.{field}": getattr(joint, field) for joint in env.joints for field in ("kp", "kd", "default_rad")
    }
    return {"control_period_s": round(env.dt, 6), "action_scale": env.robot_config.control.action_scale, **per_joint}
