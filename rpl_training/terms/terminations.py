"""When an episode ends. Time-outs are not failures: the learner counts on the future that they cut off."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from rpl_training.env.task import LocoManipulation


def toppled(env: LocoManipulation, least_upright: float, least_height_m: float) -> torch.Tensor:
    """`least_upright` is the cosine of the base's greatest tilt."""
    return (-env.robots.gravity_b[:, 2] < least_upright) | (env.robots.base_height_m < least_height_m)


def stepped_off(env: LocoManipulation, depth_m: float) -> torch.Tensor:
    """An ankle is below the walking surface: in a pit, or beside the lane."""
    feet_m = env.robots.foot_position_m
    return (feet_m[..., 2] < env.terrain.lowest_surface_m(feet_m[..., 0]) - depth_m).any(dim=1)


def left_lane(env: LocoManipulation, offset_m: float) -> torch.Tensor:
    return (env.simulator.base_position_m[:, 1].abs() > offset_m) & ~env.terrain.is_open_ground


def arrived(env: LocoManipulation) -> torch.Tensor:
    return env.simulator.base_position_m[:, 0] > env.terrain.goal_x_m


def stalled(env: LocoManipulation, lag_m: float) -> torch.Tensor:
    return env.command.lag_m > lag_m


def out_of_time(env: LocoManipulation, open_ground_s: float) -> torch.Tensor:
    limit_s = torch.where(env.terrain.is_open_ground, open_ground_s, env.max_episode_length_s)
    return env.episode_length_buf * env.dt >= limit_s
