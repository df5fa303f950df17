"""Carries weights over to a network with other inputs, so that it acts as the old one did."""

from __future__ import annotations

import re
from typing import Dict, Hashable, Iterable, Mapping, Sequence, Tuple

import torch
from torch import nn

from rpl_sim2sim.errors import InputError
from rpl_training.networks.layers import Mlp
from rpl_training.networks.recurrent import RecurrentStudent
from rpl_training.networks.student import Student
from rpl_training.networks.transformer import TransformerStudent

Columns = Dict[Hashable, float]
"""A layer's inputs in order: what each one means, and the scale that it comes with."""
Term = Tuple[str, int, float]
"""An observation term's name, size and scale."""


def history_columns(group: str, terms: Sequence[Term], frames: int) -> Columns:
    """The values of an observation group. They count their frames back from the newest."""
    return {
        (group, name, age, index): scale
        for age in reversed(range(frames))
        for name, size, scale in terms
        for index in range(size)
    }


def plain_columns(name: Hashable, size: int) -> Columns:
    """Values that are known only by their place."""
    return {(name, index): 1.0 for index in range(size)}


def with_columns(weight: torch.Tensor, old: Columns, new: Columns, width: int) -> torch.Tensor:
    """A layer's matrix for new inputs, padded to `width`. An input that it did not have gets a column of zeros."""
    old_index = {meaning: index for index, meaning in enumerate(old)}
    kept = [(index, meaning) for index, meaning in enumerate(new) if meaning in old and new[meaning]]
    rescaling = torch.tensor([old[meaning] / new[meaning] for _, meaning in kept])
    result = torch.zeros(len(weight), width)
    result[:, [index for index, _ in kept]] = weight[:, [old_index[meaning] for _, meaning in kept]] * rescaling
    return result


def require_fit(weights: Mapping[str, torch.Tensor], network: nn.Module) -> None:
    """Refuse weights that the network has in another shape."""
    for name, own in network.state_dict().items():
        if name in weights and weights[name].shape != own.shape:
            raise InputError(f"it has {name} as {tuple(weights[name].shape)}, and these settings {tuple(own.shape)}")


def load_matching(network: nn.Module, weights: Mapping[str, torch.Tensor]) -> tuple[list[str], list[str]]:
    """Copy the weights that the network has. Returns the parts that only it has, and those that only they have."""
    require_fit(weights, network)
    missing, unused = network.load_state_dict(weights, strict=False)
    for name in (*missing, *unused):
        if re.search(r"\.hidden\.\d+\.", name) and name.split(".hidden.")[0] + ".output.weight" not in missing + unused:
            raise InputError(f"it has another number of layers than these settings, at {name}")
    return _parts(missing), _parts(unused)


def _parts(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name.partition(".")[0] for name in names))


def for_student(weights: Mapping[str, torch.Tensor], old: Student, new: Student) -> dict[str, torch.Tensor]:
    """The weights of `old`, laid out for the cameras and observation terms of `new`. Cameras go by their names."""
    require_fit(weights, old)
    own = new.state_dict()
    old_columns = _student_columns(old)
    result = dict(weights)
    for name, columns in _student_columns(new).items():
        if name in weights:
            result[name] = with_columns(weights[name], old_columns[name], columns, own[name].shape[1])

    old_cameras, new_cameras = (_camera_names(student) for student in (old, new))
    by_camera = {name: re.fullmatch(r"(encoders|tokenisers)\.(\d+)\.(.*)", name) for name in weights}
    result = {name: tensor for name, tensor in result.items() if not by_camera[name]}
    for name, match in by_camera.items():
        if match and (camera := old_cameras[int(match[2])]) in new_cameras:
            result[f"{match[1]}.{new_cameras.index(camera)}.{match[3]}"] = weights[name]
    for name in own:
        # A new camera keeps its random weights.
        if name.startswith(("encoders.", "tokenisers.")):
            result.setdefault(name, own[name])
    return result


def _camera_names(student: Student) -> list[str]:
    return [camera.name for camera in student.description.cameras]


def _student_columns(student: Student) -> dict[str, Columns]:
    """The inputs of each layer that reads cameras or observations, by its weight's name."""
    description = student.description
    terms = [(term.name, term.size, term.scale) for term in description.frame]
    history = history_columns("proprioception", terms, description.history_frames)
    cameras = _camera_names(student)

    def cells(channels: int, count: int) -> Columns:
        return {(camera, channel, i): 1.0 for channel in range(channels) for camera in cameras for i in range(count)}

    def after_history(network: Mlp) -> Columns:
        """The first layer's other inputs. Their padding may count among them, since it only ever holds zeros."""
        return plain_columns("others", network.input_width - len(history))

    if isinstance(student, RecurrentStudent):
        cell_count = student.encoders.cells
        return {
            "see.weight": cells(student.see.in_features // (len(cameras) * cell_count), cell_count),
            "feel.weight": {**history, **{(camera, "age"): 1.0 for camera in cameras}},
            "lower.hidden.0.weight": {**history, **after_history(student.lower)},
            "upper.hidden.0.weight": history,
        }
    if isinstance(student, TransformerStudent):
        columns = {
            "embed_depth.weight": cells(1, student.tokenisers.cells),
            "embed_state.weight": history_columns("proprioception", terms, 1),
            "upper.hidden.0.weight": history,
        }
        if student.lower.input_width > len(history):
            columns["lower.hidden.0.weight"] = {**history, **after_history(student.lower)}
        return columns
    return {}
