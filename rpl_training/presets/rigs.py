"""Puts the rig of a file into a run's settings, and fits the student's task to what that rig sees."""

from __future__ import annotations

import math
from typing import Any

from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.sight import TRUNK_HEIGHTS_M, Ways, direction_of
from rpl_training.config import RunConfig, tree
from rpl_training.config.checks import check_rig, require
from rpl_training.config.rig_file import read_rig

_LOCOMOTION = "by_stage.student.commands.locomotion"


def with_rig(config: RunConfig, name_or_file: str) -> RunConfig:
    """The file's cameras replace the preset's. Its other tables change only the settings that they name."""
    tables = read_rig(name_or_file)
    try:
        config = config.changed({"rig.cameras": tables.pop("cameras"), **tree.leaves(tables, "rig")})
        check_rig(config.rig, config.student.has_memory)
        return config.changed(_task_within_sight(config))
    except InputError as error:
        raise InputError(f"{name_or_file}: {error}") from None


def _task_within_sight(config: RunConfig) -> dict[str, Any]:
    """A student that could not see an obstacle behind it would learn to guess."""
    rig = config.rig
    if not all(camera.body in TRUNK_HEIGHTS_M for camera in rig.named_cameras):
        return {}
    is_watched = Ways.of(rig.named_cameras, rig.format, config.commands.locomotion.base_height_m).is_watched
    require(
        is_watched[int(direction_of(0.0))],
        "no camera sees the ground just ahead; check yaw_deg, pitch_down_deg (positive looks down), near_m and far_m",
    )
    return {f"{_LOCOMOTION}.crosses_backwards": bool(is_watched[int(direction_of(math.pi))])}
