"""Gives a learner that has not yet trained the weights of a file, in place of its random ones."""

from __future__ import annotations

import math
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

import torch

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import PolicyDescription
from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import checkpoints, teachers
from rpl_training.algorithms.dagger import TwoActorDagger
from rpl_training.algorithms.migration import with_scan_defaults
from rpl_training.algorithms.ppo import TwoActorPPO
from rpl_training.config.terms import HEIGHT_MAP_GROUP
from rpl_training.env.task import LocoManipulation
from rpl_training.networks import ExpertNetwork, export, transfer
from rpl_training.networks.expert import ENCODER_CHANNELS
from rpl_training.networks.onnx_weights import read_weights
from rpl_training.ops import files

UNKNOWN_NOISE_SHARE = 0.4
"""Of `initial_std`: the exploration noise of a teacher whose file does not have its own."""
FIRST_LAYER = "mlp.hidden.0.weight"
MEANING_OF_AN_ACTION = ("control_period_s", "action_scale")


def start_from(trainer: TwoActorPPO | TwoActorDagger, path: Path) -> list[str]:
    """Load the weights and skip the curricula. Returns what was not taken over, and refuses what cannot fit."""
    if isinstance(trainer, TwoActorPPO):
        teacher = teachers.content_of(path)
        with _blaming(path):
            left_out = _start_expert(trainer, teacher)
    else:
        student = _open_student(path)
        with _blaming(path):
            left_out = _start_student(trainer, *student)
    trainer.is_fine_tuning = True
    env = trainer.env
    env.reward_manager.penalty_scale.fill_(1.0)
    env.hand_forces.scale.fill_(1.0)
    env.terrain.level.random_(env.terrain.num_levels)
    env.reset_all()
    return list(dict.fromkeys(left_out))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot start from {path}: {error}") from error


def _start_expert(ppo: TwoActorPPO, teacher: Mapping[str, Any]) -> list[str]:
    left_out = _other_control(teacher.get("control", {}), teachers.control_of(ppo.env))
    for part, agent in ppo.agents.items():
        saved = teacher[part]
        left_out += _load_expert_network(agent.actor, saved, ppo.env)
        unknown_log_std = torch.tensor(math.log(UNKNOWN_NOISE_SHARE * agent.config.initial_std))
        agent.raw_log_std.data.copy_(saved.get("log_std", unknown_log_std))
        if "log_std" not in saved:
            left_out.append("the noise levels")
        if not _load_critic(agent, saved.get("critic"), ppo.env):
            ppo.counters.critic_only_iterations = iterations = ppo.config.critic_warm_up_iterations
            left_out.append(f"the critics (the actors wait {iterations} iterations for new ones)")
        # It rises for as long as an update changes the policy little.
        ppo.optimisers[part].learning_rate.fill_(ppo.config.learning_rate_range[0])
    return left_out


def _load_critic(agent: Any, saved: Mapping[str, Any] | None, env: LocoManipulation) -> bool:
    """Whether there was one that fits. Unlike an actor, a critic is quickly learnt anew."""
    if saved is None or saved["value_scale"] != agent.config.value_scale:
        return False
    try:
        _load_expert_network(agent.critic, saved, env)
    except InputError:
        return False
    return True


def _load_expert_network(network: ExpertNetwork, saved: Mapping[str, Any], env: LocoManipulation) -> list[str]:
    if tuple(saved["hidden_sizes"]) != network.hidden_sizes:
        raise InputError(f"its hidden_sizes are {tuple(saved['hidden_sizes'])}, and here {network.hidden_sizes}")
    old = saved["groups"]
    new = {group: teachers.layout_of(env, group) for group in network.group_sizes}
    left_out = []
    for group in {**old, **new}:
        old_terms = old[group]["terms"] if group in old else []
        new_terms = new[group]["terms"] if group in new else []
        left_out += _other_terms(old_terms, new_terms)
    if HEIGHT_MAP_GROUP in old and HEIGHT_MAP_GROUP in new:
        _require_same_scan(old[HEIGHT_MAP_GROUP], new[HEIGHT_MAP_GROUP])

    weights = {name: tensor.float() for name, tensor in saved["weights"].items()}
    width = network.state_dict()[FIRST_LAYER].shape[1]
    weights[FIRST_LAYER] = transfer.with_columns(weights[FIRST_LAYER], _columns(old), _columns(new), width)
    transfer.load_matching(network, weights)
    return left_out


def _columns(layouts: Mapping[str, Any]) -> transfer.Columns:
    columns: transfer.Columns = {}
    for group, layout in layouts.items():
        if group == HEIGHT_MAP_GROUP:
            # Each layer of its CNN halves the map.
            cells = math.prod(side >> len(ENCODER_CHANNELS) for side in _scan_of(layout)["points"])
            columns.update(transfer.plain_columns(group, ENCODER_CHANNELS[-1] * cells))
        else:
            columns.update(transfer.history_columns(group, layout["terms"], layout["frames"]))
    return columns


def _scan_of(layout: Mapping[str, Any]) -> dict[str, Any]:
    """The shape and scale of the height map, which its CNN depends on."""
    name, _, scale = layout["terms"][0]
    params = with_scan_defaults("height_scan", layout.get("params", {}).get(name, {}))
    return {"points": params["points"], "scale": scale}


def _require_same_scan(old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    if _scan_of(old) != _scan_of(new):
        raise InputError(f"its height map has {_scan_of(old)}, and here {_scan_of(new)}")


def _other_terms(old: Sequence[transfer.Term], new: Sequence[transfer.Term]) -> list[str]:
    """Names the observation terms that only one side has, and refuses one whose size has changed."""
    old_sizes, new_sizes = ({name: size for name, size, _ in terms} for terms in (old, new))
    for name, size in old_sizes.items():
        if new_sizes.get(name, size) != size:
            raise InputError(f"its observation {name} has {size} values, and here {new_sizes[name]}")
    return _only_on_one_side("observation", list(old_sizes), list(new_sizes))


def _only_on_one_side(what: str, old: Sequence[str], new: Sequence[str]) -> list[str]:
    added = [f"the {what} {name} (new)" for name in new if name not in old]
    return added + [f"the {what} {name} (dropped)" for name in old if name not in new]


def _other_control(old: Mapping[str, float], new: Mapping[str, float]) -> list[str]:
    """Other gains or another default pose can be learnt. Another rate or size of the actions is refused."""
    for setting in MEANING_OF_AN_ACTION:
        if old.get(setting, new[setting]) != new[setting]:
            raise InputError(f"it was trained with {setting} = {old[setting]}, and here that is {new[setting]}")
    return ["its gains or default pose"] if any(new.get(setting) != old[setting] for setting in old) else []


def _open_student(path: Path) -> tuple[PolicyDescription, Mapping[str, Any], Mapping[str, torch.Tensor]]:
    """The description, the fields of the network's shape as far as the file has them, and the weights."""
    if path.suffix == ".onnx":
        return Network(path).description, export.read_shape(path), read_weights(path)
    content = checkpoints.read(path, files.STUDENT_CHECKPOINT)
    return PolicyDescription.from_json(content["description"]), content["student_shape"], content["networks"]


def _start_student(
    dagger: TwoActorDagger, old: PolicyDescription, shape: Mapping[str, Any], weights: Mapping[str, torch.Tensor]
) -> list[str]:
    new = dagger.description
    if bool(old.memory_size) != bool(new.memory_size):
        kind = "recurrent" if old.memory_size else "a Transformer"
        raise InputError(f"it is {kind}, and this student is not; give a --preset of its architecture")
    if old.depth.input_size != new.depth.input_size:
        raise InputError(f"its rig.format.input_size is {old.depth.input_size}, and here {new.depth.input_size}")
    for name in ("heads", "layers", "head_reads_history"):
        if name in shape and shape[name] != getattr(dagger.shape, name):
            raise InputError(f"its student.network.{name} is {shape[name]}, and here {getattr(dagger.shape, name)}")
    left_out = _other_control(_control_of(old), _control_of(new))
    left_out += _other_terms(*([(term.name, term.size, term.scale) for term in d.frame] for d in (old, new)))
    left_out += _only_on_one_side("camera", *([camera.name for camera in d.cameras] for d in (old, new)))
    laid_out = transfer.for_student(weights, checkpoints.new_student(old, dagger.shape), dagger.student)
    # What the hints are depends on the task, and their head is quickly learnt anew.
    laid_out = {name: tensor for name, tensor in laid_out.items() if not name.startswith(checkpoints.HINT_HEAD)}
    added, dropped = transfer.load_matching(dagger.student, laid_out)
    if checkpoints.HINT_HEAD in added:
        added.remove(checkpoints.HINT_HEAD)
        # So that its first, wild errors do not reach the features.
        getattr(dagger.student, checkpoints.HINT_HEAD).output.weight.data.zero_()
    return left_out + _only_on_one_side("layer", dropped, added)


def _control_of(description: PolicyDescription) -> dict[str, float]:
    return teachers.control(description.joints, description.control_period_s, description.action_scale_rad)
