"""When an episode ends. Time-outs are not failures: the learner counts on the future that they cut off."""

from __future__ import annotations

import torch

from rpl_training.terms.task import Task


def toppled(env: Task, least_upright: float, least_height_m: float) -> torch.Tensor:
    """The base leans too far or is too low. `least_upright` is the cosine of its greatest tilt."""
    return (-env.robots.gravity_b[:, 2] < least_upright) | (env.robots.base_height_m < least_height_m)


def stepped_off(env: Task, depth_m: float) -> torch.Tensor:
    """An ankle is below the walking surface: in a pit, or beside the lane."""
    feet_m = env.robots.foot_position_m
    return (feet_m[..., 2] < env.terrain.lowest_surface_m(feet_m[..., 0]) - depth_m).any(dim=1)


def left_lane(env: Task, offset_m: float) -> torch.Tensor:
    """The base is further than `offset_m` from the lane's centre line."""
    return (env.simulator.base_position_m[:, 1].abs() > offset_m) & ~env.terrain.is_open_ground


def arrived(env: Task) -> torch.Tensor:
    """The base has passed the lane's goal."""
    return env.simulator.base_position_m[:, 0] > env.terrain.goal_x_m


def stalled(env: Task, lag_m: float) -> torch.Tensor:
    """The robot is more than `lag_m` behind where its command would have taken it."""
    return env.command.lag_m > lag_m


def out_of_time(env: Task, open_ground_s: float) -> torch.Tensor:
    """The episode has lasted `open_ground_s`, or on a lane the task's longest episode."""
    limit_s = torch.where(env.terrain.is_open_ground, open_ground_s, env.max_episode_length_s)
    return env.episode_length_buf * env.dt >= limit_s
