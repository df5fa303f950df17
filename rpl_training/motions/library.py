"""A library of arm motions: one .npz file of plain arrays."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.description import Joint

FORMAT_VERSION = 1
FRAME_RATES_HZ = (10.0, 1000.0)
LIMIT_TOLERANCE_RAD = 0.2
"""Retargeting overshoots a joint's range a little. Much more means degrees, or another joint order."""
MAX_UNPACKED_BYTES = 4 << 30


class Clip(NamedTuple):
    """One recorded motion."""

    name: str
    frame_rate_hz: float
    angles_rad: np.ndarray
    """The joints' angles, as [frame, joint]."""


def load_arrays(path: Path, names: Sequence[str]) -> list[np.ndarray]:
    """The named arrays of an .npz file. Nothing is unpickled, and any fault is an `InputError`."""
    if not path.is_file():
        raise InputError(f"{path}: no such motion file")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as arrays:
            missing = [name for name in names if name not in arrays]
            if not missing:
                return [arrays[name] for name in names]
    except (zipfile.BadZipFile, EOFError, ValueError) as error:
        raise InputError(f"{path} is not an .npz file of plain arrays: {error}") from error
    raise InputError(f"{path} has no {', '.join(missing)}")


def pick_joints(angles_rad: np.ndarray, names: Sequence[str], joints: Sequence[Joint], source: str) -> np.ndarray:
    """The columns of `joints`, from an array [frame, joint] whose columns are called `names`."""
    if angles_rad.ndim != 2 or angles_rad.shape[1] != len(names):
        raise InputError(f"{source} names {len(names)} joints, but its angles have the shape {angles_rad.shape}")
    if angles_rad.dtype.kind not in "fiu":
        raise InputError(f"{source}: its angles are not numbers")
    missing = [joint.name for joint in joints if joint.name not in names]
    if missing:
        raise InputError(f"{source} lacks the joints {', '.join(missing)}")
    return angles_rad[:, [list(names).index(joint.name) for joint in joints]]


def checked(clip: Clip, joints: Sequence[Joint], source: Path) -> Clip:
    """The clip, cut to the joints' ranges. One that is empty, far outside them or at an unlikely rate is refused."""
    where = f"{source}, clip '{clip.name}'"
    low_hz, high_hz = FRAME_RATES_HZ
    if not low_hz <= clip.frame_rate_hz <= high_hz:
        raise InputError(f"{where}: the frame rate must be {low_hz:g} to {high_hz:g} Hz, got {clip.frame_rate_hz:g}")
    if len(clip.angles_rad) == 0:
        raise InputError(f"{where} has no frames")
    low_rad, high_rad = np.transpose([joint.range_rad for joint in joints])
    within_rad = clip.angles_rad.clip(low_rad, high_rad)
    # Phrased so that NaN fails.
    outside = ~(np.abs(clip.angles_rad - within_rad) <= LIMIT_TOLERANCE_RAD)
    if outside.any():
        frame, index = np.argwhere(outside)[0]
        joint = joints[index]
        angle_rad = clip.angles_rad[frame, index]
        raise InputError(f"{where}: {joint.name} is {angle_rad:.2f} in frame {frame}, outside {joint.range_rad} rad")
    return clip._replace(angles_rad=within_rad)


def write(path: Path, clips: Sequence[Clip], joints: Sequence[Joint]) -> None:
    """Save clips whose columns are `joints` as a library. The file must not exist yet."""
    with path.open("xb") as file:
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            joint_names=[joint.name for joint in joints],
            clip_names=[clip.name for clip in clips],
            frame_rates_hz=[clip.frame_rate_hz for clip in clips],
            frame_counts=[len(clip.angles_rad) for clip in clips],
            angles_rad=np.concatenate([clip.angles_rad for clip in clips]).astype(np.float32),
        )


def read(path: Path, joints: Sequence[Joint]) -> list[Clip]:
    """A library's clips, checked, with the columns of `joints`."""
    try:
        (version,) = load_arrays(path, ["format_version"])
    except InputError as error:
        raise InputError(f"{error}; make a motion library with rpl-train motions") from error
    if version.tolist() != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}; this release reads {FORMAT_VERSION}")
    fields = ("joint_names", "clip_names", "frame_rates_hz", "frame_counts", "angles_rad")
    joint_names, names, rates_hz, counts, angles_rad = load_arrays(path, fields)
    angles_rad = pick_joints(angles_rad, joint_names.tolist(), joints, str(path))
    if not (names.shape == rates_hz.shape == counts.shape == (counts.size,) and 0 < counts.sum() == len(angles_rad)):
        raise InputError(
            f"{path}: its clips' names, frame rates and frame counts do not fit its {len(angles_rad)} frames"
        )
    parts = np.split(angles_rad, counts.cumsum()[:-1])
    return [checked(Clip(*fields), joints, path) for fields in zip(names.tolist(), rates_hz.tolist(), parts)]


def as_loops(clips: Sequence[Clip], times_s: np.ndarray, loop_s: float) -> np.ndarray:
    """The clips as loops of `loop_s` at their recorded speed, sampled at `times_s`, as [loop, time, joint].

    Each stretch of half a loop is played forwards and then backwards.
    """
    there_and_back_s = np.minimum(times_s, loop_s - times_s)
    loops = []
    for _, rate_hz, angles_rad in clips:
        frame_times_s = np.arange(len(angles_rad)) / rate_hz
        last_start_s = max(frame_times_s[-1] - loop_s / 2, 0.0)
        starts_s = np.linspace(0, last_start_s, 1 + int(np.ceil(last_start_s / (loop_s / 2))))
        played_s = starts_s[:, None] + there_and_back_s
        loops.append(np.stack([np.interp(played_s, frame_times_s, joint_rad) for joint_rad in angles_rad.T], axis=2))
    return np.concatenate(loops)
