"""Teachers: an expert's two actors. Their files also have what fine-tuning needs: critics and noise levels."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path
from typing import Any, Mapping, Sequence

import torch
from holosoma.utils.file_cache import get_cached_file_path
from torch import nn

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import Joint
from rpl_training.algorithms.actor_critic import ActorCritic
from rpl_training.algorithms.migration import with_scan_defaults
from rpl_training.config.learners import DaggerConfig
from rpl_training.config.run import BASE
from rpl_training.config.terrain import BUILDING_KINDS
from rpl_training.env.task import LocoManipulation
from rpl_training.networks.expert import ExpertNetwork, SmallMapConvolution
from rpl_training.ops import files
from rpl_training.ops.joints import PARTS

FILE_NAME = "teacher.pt"
OPEN_GROUND_TEACHER = "slopes"
SHIPPED_DIR = Path(__file__).parents[1] / "data" / "models"


class Teacher(nn.Module):
    """From the observation groups to the mean actions of all joints."""

    def __init__(self, actors: Mapping[str, ExpertNetwork]) -> None:
        super().__init__()
        self.actors = nn.ModuleDict(actors)

    def forward(self, observations: Mapping[str, torch.Tensor]) -> torch.Tensor:
        return torch.cat([actor(observations) for actor in self.actors.values()], dim=1)


def shipped(config: DaggerConfig) -> Path:
    """The folder or file of the shipped teachers that fit a student."""
    return SHIPPED_DIR / config.shipped_teachers


def names_for(kind: str) -> tuple[str, ...]:
    """The stages whose teacher serves a kind of terrain, best first."""
    return (kind, "stairs", BASE) if kind.startswith("stairs_") else (kind, BASE)


def kinds_taught(kinds: Sequence[str]) -> list[str]:
    """The kinds of teacher that robots on these kinds of terrain need."""
    return list(dict.fromkeys(OPEN_GROUND_TEACHER if kind == "flat" else kind for kind in kinds))


def in_folder(folder: Path, kind: str) -> Path | None:
    """A run's teacher for a kind of terrain, or one named as the shipped ones are."""
    paths = (path for name in names_for(kind) for path in (folder / name / FILE_NAME, folder / f"{name}.pt"))
    return next((path for path in paths if path.exists()), None)


def find(sources: Sequence[str | Path], kinds: Sequence[str], needed: Sequence[str]) -> dict[str, Path]:
    """A file for each of the `needed` kinds, from one source for all `kinds` or one for each.

    A source is a folder, a file or a wandb:// file. BUILDING_KINDS, which come last, may be left to the first source.
    """
    lane_kinds = [kind for kind in kinds if kind not in BUILDING_KINDS]
    if len(sources) not in (1, len(lane_kinds), len(kinds)):
        raise InputError(f"give one source of teachers, or one each for {', '.join(lane_kinds)}; got {len(sources)}")
    source_of = {**dict.fromkeys(kinds, sources[0]), **dict(zip(kinds, sources))}
    paths = {}
    for kind in needed:
        source = str(source_of[kind])
        path = _download(source) if source.startswith("wandb://") else Path(source)
        found = in_folder(path, kind) if path.is_dir() else path
        if found is None:
            raise InputError(f"{path} has no teacher for {kind}: neither {kind}.pt nor {kind}/{FILE_NAME}")
        paths[kind] = found
    return paths


def _download(reference: str) -> Path:
    try:
        return Path(get_cached_file_path(reference))
    except Exception as error:  # W&B's errors and Holosoma's have no narrower base in common.
        raise InputError(f"{reference} could not be fetched: {error}") from error


def as_sources(paths: Mapping[str, Path]) -> dict[str, str]:
    """Teachers by kind, as a checkpoint's `sources`: a hash of each one's weights."""
    sources = {}
    for kind, path in paths.items():
        content = content_of(path)
        weights = {f"{part}.{name}": tensor for part in PARTS for name, tensor in content[part]["weights"].items()}
        sources[f"the teacher for {kind}"] = files.fingerprint(weights)
    return sources


def from_agents(agents: Mapping[str, ActorCritic], env: LocoManipulation, task: Mapping[str, Any]) -> dict[str, Any]:
    """What a teacher's file holds. The weights are in half precision, which is finer than the bfloat16 of training."""

    def stored(network: ExpertNetwork) -> dict[str, Any]:
        return {
            "groups": {group: layout_of(env, group) for group in network.group_sizes},
            "hidden_sizes": network.hidden_sizes,
            "weights": {name: tensor.cpu().half() for name, tensor in network.state_dict().items()},
        }

    parts = {
        part: {
            **stored(agent.actor),
            "log_std": agent.log_std.detach().cpu(),
            "critic": {**stored(agent.critic), "value_scale": agent.config.value_scale},
        }
        for part, agent in agents.items()
    }
    return {**parts, "control": control_of(env), "task": task}


def content_of(path: Path) -> dict[str, Any]:
    """The content of a teacher's file, or the teacher in an expert's checkpoint."""
    content = files.read(path) if path.is_file() else {}
    if content.get("kind") == files.EXPERT_CHECKPOINT:
        # Release 0.4 wrote a teacher only beside the checkpoint.
        return content.get("teacher") or files.read(path.with_name(FILE_NAME), files.TEACHER)
    return content if content.get("kind") == files.TEACHER else files.read(path, files.TEACHER)


def read(path: Path, env: LocoManipulation) -> Teacher:
    """Open a teacher for a task. One that was made for other observations or servos is refused."""
    content = content_of(path)
    groups = env.observation_manager.groups
    own_control = control_of(env)
    for setting, saved in content.get("control", {}).items():
        if saved != own_control.get(setting):
            raise InputError(
                f"{path} was trained with {setting} = {saved}, and the task has {own_control.get(setting)}"
            )
    actors = {}
    for part, joints in PARTS.items():
        saved = content[part]
        for group, layout in saved["groups"].items():
            own = layout_of(env, group) if group in groups else None
            if own is None or not _fits(layout, own):
                raise InputError(f"{path} needs the observation group '{group}' as {layout}, and the task has {own}")
        sizes = {group: groups[group].shape[1] for group in saved["groups"]}
        joint_count = joints.stop - joints.start
        actors[part] = ExpertNetwork(sizes, env.robots.scan_grid.points, saved["hidden_sizes"], joint_count)
        files.load_weights(actors[part], saved["weights"], path)
    teacher = Teacher(actors).to(env.device).requires_grad_(False)
    for layer in teacher.modules():
        if isinstance(layer, SmallMapConvolution):
            layer.freeze()
    return teacher


class Teachers:
    """A teacher for each kind of obstacle in a task. Each acts for its own terrain's robots only."""

    def __init__(self, sources: Sequence[str | Path], env: LocoManipulation) -> None:
        obstacle_kinds = [kind for kind in env.terrain.kinds if kind != "flat"]
        self.paths = find(sources, obstacle_kinds, kinds_taught(env.terrain.kinds_with_tiles))
        # Making a network draws its first weights, which must not disturb a resumed run.
        with torch.random.fork_rng(devices=[]):
            of_path = {path: read(path, env) for path in dict.fromkeys(self.paths.values())}
        self.of_kind = {kind: of_path[path] for kind, path in self.paths.items()}
        self._env = env

    def actions(self) -> torch.Tensor:
        """What each robot's teacher would do now, as [robot, joint]."""
        actions = []
        blocks = self._env.terrain.robots_of_kind.items()
        for teacher, neighbours in groupby(blocks, key=lambda block: self.of_kind[kinds_taught([block[0]])[0]]):
            slices = [robots for _, robots in neighbours]
            robots = slice(slices[0].start, slices[-1].stop)
            actions.append(teacher({group: seen[robots] for group, seen in self._env.obs_buf_dict.items()}))
        return torch.cat(actions)


def layout_of(env: LocoManipulation, group: str) -> dict[str, Any]:
    """What gives the values of an observation group their meaning."""
    manager = env.observation_manager
    terms = manager.cfg.groups[group].terms
    return {
        "frames": manager.cfg.groups[group].history_length,
        "terms": [(name, size, terms[name].scale) for name, size in manager.term_sizes[group].items()],
        "params": {name: term.params for name, term in terms.items() if term.params},
        "clips": {name: tuple(term.clip) for name, term in terms.items() if term.clip},
        "limit": manager.cfg.clip_observations,
    }


def _fits(saved: dict[str, Any], own: dict[str, Any]) -> bool:
    """Compares all that the file says. Its params, clips and limit are optional."""

    def params(layout: dict[str, Any]) -> list[dict[str, Any]]:
        return [with_scan_defaults(name, layout.get("params", {}).get(name, {})) for name, _, _ in layout["terms"]]

    return params(saved) == params(own) and all(saved[key] == own[key] for key in saved if key != "params")


def control_of(env: LocoManipulation) -> dict[str, float]:
    """What gives an action its meaning in a task."""
    return control(env.joints, env.dt, env.robot_config.control.action_scale)


def control(joints: Sequence[Joint], period_s: float, action_scale_rad: float) -> dict[str, float]:
    """What gives an action its meaning, by name."""
    per_joint = {
        f"{joint.name}.{field}": getattr(joint, field) for joint in joints for field in ("kp", "kd", "default_rad")
    }
    return {"control_period_s": round(period_s, 6), "action_scale": action_scale_rad, **per_joint}
