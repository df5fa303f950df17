"""Reads the arms out of the motion files of Unitree, GMR, FALCON and Holosoma."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Mapping, Sequence

import joblib
import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_training.motions import library
from rpl_training.motions.library import Clip
from rpl_training.motions.tables import read_table
from rpl_training.ops.joints import ARMS, describe_joints
from rpl_training.presets.experiments import fast_base

JOINTS = describe_joints(fast_base.robot)
BASE_POSE_COLUMNS = 7
"""In a row, the angles follow the base's position and quaternion."""
QUATERNION_COLUMNS = slice(3, 7)
FINGER_JOINTS = 7
"""In each hand of GMR's `unitree_g1_with_hands`. They follow that arm's wrist."""
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def convert(sources: Sequence[Path], output: Path, unpickle: bool, frame_rate_hz: float | None) -> list[Clip]:
    """Write the arm motions of all `sources` as one new library, and return its clips.

    Pickles are opened only with `unpickle`. `frame_rate_hz` is for clips that state none.
    """
    if output.exists():
        raise InputError(f"{output} exists already; name another --output")
    clips = []
    for source in sources:
        if not source.is_file():
            raise InputError(f"{source}: no such motion file")
        if source.suffix.lower() == ".npz":
            found = [_holosoma_clip(source)]
        elif source.suffix.lower() in TABLE_SUFFIXES:
            found = [_table_clip(source, frame_rate_hz)]
        else:
            found = _pickled_clips(source, unpickle, frame_rate_hz)
        clips += [library.checked(clip, JOINTS[ARMS], source) for clip in found]
    library.write(output, clips, JOINTS[ARMS])
    return clips


def _holosoma_clip(path: Path) -> Clip:
    rate_hz, names, values = library.load_arrays(path, ("fps", "joint_names", "joint_pos"))
    if values.ndim == 2 and values.shape[1] == BASE_POSE_COLUMNS + names.size:
        values = values[:, BASE_POSE_COLUMNS:]
    angles_rad = library.pick_joints(values, names.ravel().astype(str).tolist(), JOINTS[ARMS], str(path))
    return Clip(path.stem, _one_number(rate_hz, str(path)), angles_rad)


def _table_clip(path: Path, frame_rate_hz: float | None) -> Clip:
    """Unitree's form has no header. Under one that names joints, the columns go by their names."""
    table = read_table(path)
    names = [name.lower().replace(" ", "_") for name in table.names]
    names = [name if name.endswith("_joint") else f"{name}_joint" for name in names]
    if any(joint.name in names for joint in JOINTS):
        angles_rad = library.pick_joints(table.values, names, JOINTS[ARMS], str(path))
    else:
        angles_rad = _arms_by_place(table.values[:, BASE_POSE_COLUMNS:], f"{path}, after the base's position and turn,")
        is_unit = np.isclose(np.linalg.norm(table.values[:, QUATERNION_COLUMNS], axis=1), 1, atol=0.02)
        if not is_unit.all():
            raise InputError(f"{path}, line {table.lines[is_unit.argmin()]}: columns 4 to 7 are not a unit quaternion")
    if frame_rate_hz is None:
        raise InputError(f"{path} states no frame rate; give it with --fps, which is 30 for LAFAN1")
    return Clip(path.stem, frame_rate_hz, angles_rad)


def _arms_by_place(angles_rad: np.ndarray, where: str) -> np.ndarray:
    """The arms' columns of [frame, joint] in Unitree's order."""
    if angles_rad.shape[1:] == (len(JOINTS) + 2 * FINGER_JOINTS,):
        left_fingers = (ARMS.start + len(JOINTS)) // 2 + np.arange(FINGER_JOINTS)
        angles_rad = np.delete(angles_rad, left_fingers, axis=1)[:, : len(JOINTS)]
    if angles_rad.shape[1:] != (len(JOINTS),):
        raise InputError(f"{where} has angles of the shape {angles_rad.shape}; a G1 has [frames, {len(JOINTS)}]")
    return angles_rad[:, ARMS]


def _pickled_clips(path: Path, unpickle: bool, frame_rate_hz: float | None) -> list[Clip]:
    if not unpickle:
        raise InputError(
            f"{path} is neither .npz nor .csv. GMR's and FALCON's files are pickles, which can run any code;"
            " add --unpickle if it is one that you trust"
        )
    try:
        records = joblib.load(path)
    except Exception as error:  # A pickle can raise anything.
        raise InputError(f"{path} is not a pickle: {error!r}") from error
    if not records or not isinstance(records, Mapping):
        raise InputError(f"{path} is neither GMR's record nor FALCON's map of clip names to records")
    if "dof_pos" in records:
        angles_rad = _arms_by_place(_as_array(records["dof_pos"], f"{path}: dof_pos"), f"{path}: dof_pos")
        return [Clip(path.stem, _rate_of(records, frame_rate_hz, str(path)), angles_rad)]
    return [
        _falcon_clip(f"{path}, clip '{name}'", str(name), record, frame_rate_hz) for name, record in records.items()
    ]


def _falcon_clip(where: str, name: str, record: Any, frame_rate_hz: float | None) -> Clip:
    if not isinstance(record, Mapping) or "pose_aa" not in record:
        raise InputError(f"{where} has no pose_aa")
    # One rotation vector per body: the base's, each joint's, and then any that FALCON adds for hands and head.
    turns = _as_array(record["pose_aa"], f"{where}: pose_aa")
    if turns.ndim != 3 or turns.shape[1] <= len(JOINTS) or turns.shape[2] != 3:
        raise InputError(
            f"{where}: pose_aa has the shape {turns.shape}; a G1 with {len(JOINTS)} joints has [frames, 30 or more, 3]"
        )
    # Each joint turns about x, y or z, so the sum of its vector is its angle.
    angles_rad = turns[:, 1:][:, ARMS].sum(axis=2)
    return Clip(name, _rate_of(record, frame_rate_hz, where), angles_rad)


def _as_array(values: Any, where: str) -> np.ndarray:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{where} is not an array of numbers") from error


def _rate_of(record: Mapping[str, Any], frame_rate_hz: float | None, where: str) -> float:
    rate_hz = record.get("fps", frame_rate_hz)
    if rate_hz is None:
        raise InputError(f"{where} states no frame rate; give it with --fps")
    return _one_number(rate_hz, where)


def _one_number(rate_hz: Any, where: str) -> float:
    try:
        return float(np.asarray(rate_hz).item())
    except (TypeError, ValueError) as error:
        raise InputError(f"{where}: the frame rate must be one number, got {rate_hz!r}") from error
