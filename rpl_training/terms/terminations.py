"""When an episode ends. Time-outs are not failures: the learner counts on the future that they cut off."""

from __future__ import annotations

import torch

from rpl_training.terms.task import Task

PLUNGE_M_S = 2.8
"""No step that is within an envelope lets the pelvis sink this fast."""
STRAY_S = 8.0


def toppled(env: Task, least_upright: float, least_height_m: float) -> torch.Tensor:
    """The base leans too far or is too low. `least_upright` is the cosine of its greatest tilt."""
    return (-env.robots.gravity_b[:, 2] < least_upright) | (env.robots.base_height_m < least_height_m)


def stepped_off(env: Task, depth_m: float) -> torch.Tensor:
    """An ankle is below the walking surface: in a pit, or beside the lane. A stray may step down, but not plunge."""
    feet_m = env.robots.foot_position_m
    is_below = (feet_m[..., 2] < env.route.lowest_surface_m(feet_m) - depth_m).any(dim=1)
    return torch.where(env.command.straying, env.simulator.base_velocity_w[:, 2] < -PLUNGE_M_S, is_below)


def left_lane(env: Task, offset_m: float) -> torch.Tensor:
    """The base is further than `offset_m` from the route that it is to follow."""
    return (env.route.offset_m.abs() > offset_m) & ~env.command.roaming


def arrived(env: Task) -> torch.Tensor:
    """The base has passed the route's goal."""
    return env.route.progress_m > env.terrain.goal_m


def stalled(env: Task, lag_m: float) -> torch.Tensor:
    """The robot is more than `lag_m` behind where its command would have taken it."""
    return env.command.lag_m > lag_m


def out_of_time(env: Task, open_ground_s: float) -> torch.Tensor:
    """The episode has lasted `open_ground_s`, or on a lane the task's longest episode. A stray gets STRAY_S."""
    limit_s = torch.where(env.terrain.is_open_ground, open_ground_s, env.max_episode_length_s)
    return (env.episode_length_buf * env.dt >= limit_s) | (env.command.strayed_s >= STRAY_S)
