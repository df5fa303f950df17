"""Reads the arms out of FALCON's and Holosoma's motion files."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import joblib
import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_training.motions import library
from rpl_training.motions.library import Clip
from rpl_training.ops.joints import ARMS, describe_joints
from rpl_training.presets.experiments import fast_base

JOINTS = describe_joints(fast_base.robot)
BASE_POSE_COLUMNS = 7
"""Holosoma's angles follow the base's position and quaternion."""


def convert(sources: Sequence[Path], output: Path, unpickle: bool, frame_rate_hz: float | None) -> list[Clip]:
    """Write the arm motions of all `sources` as one new library, and return its clips.

    FALCON's files are pickles, and are opened only with `unpickle`. `frame_rate_hz` is for clips that state none.
    """
    if output.exists():
        raise InputError(f"{output} exists already; name another --output")
    clips = []
    for source in sources:
        is_holosomas = source.suffix.lower() == ".npz"
        found = [_holosoma_clip(source)] if is_holosomas else _falcon_clips(source, unpickle, frame_rate_hz)
        clips += [library.checked(clip, JOINTS[ARMS], source) for clip in found]
    library.write(output, clips, JOINTS[ARMS])
    return clips


def _holosoma_clip(path: Path) -> Clip:
    rate_hz, names, values = library.load_arrays(path, ("fps", "joint_names", "joint_pos"))
    if values.ndim == 2 and values.shape[1] == BASE_POSE_COLUMNS + names.size:
        values = values[:, BASE_POSE_COLUMNS:]
    angles_rad = library.pick_joints(values, names.ravel().astype(str).tolist(), JOINTS[ARMS], str(path))
    return Clip(path.stem, _one_number(rate_hz, str(path)), angles_rad)


def _falcon_clips(path: Path, unpickle: bool, frame_rate_hz: float | None) -> list[Clip]:
    if not path.is_file():
        raise InputError(f"{path}: no such motion file")
    if not unpickle:
        raise InputError(f"{path}: FALCON's files are pickles, which can run any code; add --unpickle if you trust it")
    try:
        records = joblib.load(path)
    except Exception as error:  # A pickle can raise anything.
        raise InputError(f"{path} is not a joblib pickle: {error!r}") from error
    if not records or not isinstance(records, Mapping):
        raise InputError(f"{path} does not map clip names to records, as FALCON's files do")
    return [
        _falcon_clip(f"{path}, clip '{name}'", str(name), record, frame_rate_hz) for name, record in records.items()
    ]


def _falcon_clip(where: str, name: str, record: Any, frame_rate_hz: float | None) -> Clip:
    if not isinstance(record, Mapping) or "pose_aa" not in record:
        raise InputError(f"{where} has no pose_aa")
    # One rotation vector per body: the base's, each joint's, and then any that FALCON adds for hands and head.
    turns = np.asarray(record["pose_aa"], float)
    if turns.ndim != 3 or turns.shape[1] <= len(JOINTS) or turns.shape[2] != 3:
        raise InputError(
            f"{where}: pose_aa has the shape {turns.shape}; a G1 with {len(JOINTS)} joints has [frames, 30 or more, 3]"
        )
    rate_hz = record.get("fps", frame_rate_hz)
    if rate_hz is None:
        raise InputError(f"{where} states no frame rate; give it with --fps")
    # Each joint turns about x, y or z, so the sum of its vector is its angle.
    angles_rad = turns[:, 1:][:, ARMS].sum(axis=2)
    return Clip(name, _one_number(rate_hz, where), angles_rad)


def _one_number(rate_hz: Any, where: str) -> float:
    try:
        return float(np.asarray(rate_hz).item())
    except (TypeError, ValueError) as error:
        raise InputError(f"{where}: the frame rate must be one number, got {rate_hz!r}") from error
