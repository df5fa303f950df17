"""What the robot is told to do: walk or stand, how fast, facing where, and in which stance."""

from __future__ import annotations

import math

import torch
from holosoma.managers.command.base import CommandTermBase

from rpl_sim2sim.course import steering
from rpl_sim2sim.course.steering import MAX_YAW_RATE_RAD_S, wrap_angle
from rpl_training.config.checks import check_locomotion
from rpl_training.config.commands import LocomotionConfig
from rpl_training.config.terrain import FORWARD_KINDS
from rpl_training.config.tree import parse
from rpl_training.config.values import Range
from rpl_training.ops.tensors import assign_where, chance, into_heading, uniform

STRIDE_S = 0.8
LARGEST_DRIFT_M_S = 0.4
"""Larger errors follow a change of command, and are cut so that they do not linger in the mean."""
SLOWEST_WALK_M_S = 0.1
SLOWEST_TURN_RAD_S = 0.15
"""A robot whose command is cut to less than both of these stands."""
HAZARD_APPROACH_RAD = 1.3
APPROACH_S = 3.5
"""A stray keeps going straight at first, so that it meets its hazard."""
STRAY_AFTER_REFUSAL_CHANCE = 0.6
STRAY_IN_PLACE_CHANCE = 0.35
STRAY_AMONG_FOOTHOLDS_SHARE = 0.25
TURN_ROUND_ERROR_RAD = 0.2
"""A robot that turns round is aimed up to this far beside the way back, so it turns to either side."""


class LocomotionCommand(CommandTermBase):
    """Its params are the fields of a `LocomotionConfig`.

    A robot crosses its tile along the route, or roams on open ground, or strays. A stray walks as it would cross, but
    turns at random wherever it is.
    """

    def setup(self) -> None:
        env = self.env
        self.settings = parse(LocomotionConfig, self.cfg.params, "commands.locomotion")
        check_locomotion(self.settings)
        self.velocity = env.buffer("command.velocity", 3)
        """Forward and leftward in m/s, then the yaw rate in rad/s."""
        self.walking = env.buffer("command.walking", dtype=torch.bool)
        self.heading_rad = env.buffer("command.heading")
        """Where to face: from the route's heading while crossing, and else from the tile's x axis."""
        self.straying = env.buffer("command.straying", dtype=torch.bool)
        self.strayed_s = env.buffer("command.strayed")
        """How long each robot has been straying."""
        self.refused = env.buffer("command.refused", dtype=torch.bool)
        """Who has been made to stand since its command was drawn."""
        self.cut_share = env.buffer("command.cut_share")
        """How much of the planar command is refused."""
        self.base_height_m = env.buffer("command.base_height")
        self.waist_rad = env.buffer("command.waist", 3)
        """Yaw, roll and pitch."""
        self.lag_m = env.buffer("command.lag")
        """How far a crossing robot is behind where its command would have taken it."""
        self.drift = env.buffer("command.drift", 3)
        """The error in each part of `velocity`, averaged over about a stride."""
        self.fixed_facing_rad = torch.full((env.num_envs,), math.nan, device=env.device)
        """Which way each robot is to face, where an evaluation has set it."""
        self.redrawn = torch.zeros_like(self.walking)
        """Whose command is new since the last step."""
        self._crossing_speed_m_s = env.buffer("command.crossing_speed")
        self._facing_rad = env.buffer("command.facing")
        """The angle from the direction of travel to the robot's front, which a stray keeps."""
        self._centring = env.buffer("command.centring")
        self._roaming_velocity_m_s = env.buffer("command.roaming_velocity", 2)
        self._goal_height_m = env.buffer("command.goal_height")
        self._goal_waist_rad = env.buffer("command.goal_waist", 3)
        self._time_left_s = env.buffer("command.time_left")
        """Infinite for a stray that has been told to turn round."""
        if self.settings.crosses_at_any_heading:
            # A robot keeps its angle, so that its level suits it: directions are not learnt equally fast.
            lengthwise, sideways = self.settings.lengthwise_and_sideways_shares
            self._angle_to_lane_rad = env.buffer("command.angle_to_lane")
            share = (uniform((0, 1), self.walking) - lengthwise) / max(1 - lengthwise - sideways, 1e-9)
            self._angle_to_lane_rad.copy_(math.pi / 2 * share.clamp(0, 1))

    @property
    def ranges(self) -> dict[str, Range]:
        """What a policy trained with these settings may be asked for."""
        settings = self.settings
        low_m, high_m = (settings.base_height_m + offset for offset in settings.base_height_offset_m)
        return {
            "forward_m_s": settings.roaming_forward_m_s,
            "leftward_m_s": settings.roaming_leftward_m_s,
            "yaw_rate_rad_s": (-MAX_YAW_RATE_RAD_S, MAX_YAW_RATE_RAD_S),
            "base_height_m": (low_m, high_m),
            "waist_yaw_rad": settings.waist_yaw_rad,
            "waist_roll_rad": (0.0, 0.0),
            "waist_pitch_rad": settings.waist_pitch_rad,
        }

    @property
    def roaming(self) -> torch.Tensor:
        """Who follows no route."""
        return self.env.terrain.is_open_ground | self.straying

    @property
    def target_yaw_rad(self) -> torch.Tensor:
        """Where each robot is told to face, from the tile's x axis."""
        return self.heading_rad + self.env.route.heading_rad * ~self.roaming

    @property
    def heading_error_rad(self) -> torch.Tensor:
        """How far each robot has to turn left to face as it is told."""
        return wrap_angle(self.target_yaw_rad - self.env.robots.yaw_rad)

    @property
    def height_error_m(self) -> torch.Tensor:
        """How far each base is above its commanded height."""
        return self.env.robots.base_height_m - self.base_height_m

    def reset(self, mask: torch.Tensor) -> None:
        settings = self.settings
        terrain = self.env.terrain
        slanted = chance(0.5, mask) & ~terrain.has_stones
        offset_rad = slanted * uniform((-1, 1), mask) * settings.crossing_heading_offset_rad
        facing_rad = math.pi * chance(0.5 * settings.crosses_backwards, mask)
        if settings.crosses_at_any_heading:
            facing_rad = facing_rad + torch.where(chance(0.5, mask), 1, -1) * self._angle_to_lane_rad
        facing_rad = torch.where(self.fixed_facing_rad.isnan(), facing_rad, self.fixed_facing_rad)
        facing_rad = facing_rad * ~terrain.is_kind(*FORWARD_KINDS) + offset_rad
        assign_where(self._facing_rad, mask, facing_rad)
        has_no_goal = terrain.goal_m.isinf() & ~terrain.is_open_ground
        assign_where(self.straying, mask, has_no_goal)
        if "hazards" in terrain.kinds:
            facing_rad = facing_rad + has_no_goal * HAZARD_APPROACH_RAD * uniform((-1, 1), mask) * chance(0.7, mask)
        assign_where(self.heading_rad, mask, facing_rad)
        assign_where(self.strayed_s, mask, 0.0)
        # Operators differ in how firmly they steer back to the middle.
        assign_where(self._centring, mask, uniform((0.4, 1.3), mask))
        assign_where(self.base_height_m, mask, settings.base_height_m)
        assign_where(self.waist_rad, mask, 0.0)
        assign_where(self.lag_m, mask, 0.0)
        assign_where(self.drift, mask, 0.0)
        self._redraw(mask, pause=chance(settings.standing_start_chance, mask), on_level_ground=mask)

    def step(self) -> None:
        env = self.env
        settings = self.settings
        route = env.route
        self._time_left_s.sub_(env.dt)
        self.strayed_s.add_(env.dt * self.straying)
        pause_share = torch.where(route.near_footholds, settings.pause_on_footholds_share, 1.0)
        pause = chance(settings.crossing_pause_chance * pause_share, self.walking) & self.walking
        self.redrawn.copy_(self._time_left_s <= 0)
        was_on_route = ~self.straying
        if settings.stray_chance:
            self._stray(self.redrawn & ~env.terrain.is_open_ground)
        self._redraw(self.redrawn, pause, on_level_ground=env.terrain.is_open_ground | settings.stance_on_obstacles)
        if settings.turn_round_share:
            self._turn_round(was_on_route & self.straying & self.walking & chance(settings.turn_round_share, pause))

        roaming = self.roaming
        curvature_per_m = route.curvature_per_m * ~roaming
        speed_m_s = steering.slow_for_bend(self._crossing_speed_m_s, curvature_per_m)
        planar = torch.where(roaming[:, None], self._roaming_velocity_m_s, self._along_route_m_s(speed_m_s))
        if settings.turn_round_share:
            speed_share = torch.where(self._time_left_s.isinf(), steering.speed_share(self.heading_error_rad), 1)
            planar = planar * speed_share[:, None]
        yaw_rate = steering.turn_towards(self.heading_error_rad, settings.heading_gain_per_s)
        yaw_rate = yaw_rate * (self.straying | ~route.on_footholds)
        if env.refusal is not None:
            kept_share = self._refuse(planar, yaw_rate)
            self.cut_share.copy_(1 - kept_share)
            planar = planar * kept_share[:, None]
            speed_m_s = speed_m_s * kept_share
        yaw_rate = steering.turn_with_bend(yaw_rate, speed_m_s, curvature_per_m)
        self.velocity.copy_(torch.cat([planar, yaw_rate[:, None]], dim=1) * self.walking[:, None])

        progress_m_s = into_heading(env.simulator.base_velocity_w, route.heading_rad)[:, 0]
        shortfall_m_s = speed_m_s * self.walking - progress_m_s
        self.lag_m.copy_((self.lag_m + shortfall_m_s * env.dt).clamp(min=0) * ~roaming)
        error_m_s = (env.robots.planar_velocity_m_s - self.velocity[:, :2]).clamp(-LARGEST_DRIFT_M_S, LARGEST_DRIFT_M_S)
        error_rad_s = env.simulator.base_angular_velocity_b[:, 2:] - self.velocity[:, 2:]
        self.drift.lerp_(torch.cat([error_m_s, error_rad_s], dim=1), env.dt / STRIDE_S)
        _approach(self.base_height_m, self._goal_height_m, settings.height_rate_m_s * env.dt)
        _approach(self.waist_rad, self._goal_waist_rad, settings.waist_rate_rad_s * env.dt)

    def _along_route_m_s(self, speed_m_s: torch.Tensor) -> torch.Tensor:
        """The planar command that takes a robot along its route, and back to the middle."""
        facing_cos, facing_sin = self.heading_rad.cos(), self.heading_rad.sin()
        if not self.settings.steers_sideways:
            return torch.stack([speed_m_s * facing_cos.sign(), torch.zeros_like(speed_m_s)], dim=1)
        offset_m = self._centring * self.env.route.offset_m
        return torch.stack(steering.follow_lane(speed_m_s, offset_m, facing_cos, facing_sin), dim=1)

    def _refuse(self, planar_m_s: torch.Tensor, yaw_rate_rad_s: torch.Tensor) -> torch.Tensor:
        """The share of the planar command that is allowed. Who is left with nothing to do stands for a while."""
        allowed_m_s = self.env.refusal.allowed_speed_m_s(planar_m_s)
        asked_m_s = planar_m_s.norm(dim=1)
        is_halted = (allowed_m_s < SLOWEST_WALK_M_S) & (asked_m_s > SLOWEST_WALK_M_S)
        stands = self.walking & is_halted & (yaw_rate_rad_s.abs() < SLOWEST_TURN_RAD_S)
        self.refused.logical_or_(stands)
        self.walking.logical_and_(~stands)
        assign_where(self._time_left_s, stands, uniform(self.settings.pause_s, stands))
        return (allowed_m_s / asked_m_s.clamp(min=1e-6)).clamp(max=1)

    def _stray(self, mask: torch.Tensor) -> None:
        """Some of the masked robots leave their route."""
        stray_chance = torch.where(self.refused, STRAY_AFTER_REFUSAL_CHANCE, self.settings.stray_chance)
        stray_chance = stray_chance * torch.where(self.env.route.near_footholds, STRAY_AMONG_FOOTHOLDS_SHARE, 1.0)
        leaves = mask & chance(stray_chance, mask)
        assign_where(self.heading_rad, leaves, self.target_yaw_rad)
        self.straying.logical_or_(leaves)

    def _turn_round(self, mask: torch.Tensor) -> None:
        """The masked strays head back along their route. Only a refusal ends that command."""
        back_rad = self.env.route.heading_rad + math.pi + TURN_ROUND_ERROR_RAD * uniform((-1, 1), mask)
        assign_where(self.heading_rad, mask, wrap_angle(back_rad + self._facing_rad))
        assign_where(self._roaming_velocity_m_s, mask, self._straight_on_m_s(self._crossing_speed_m_s))
        assign_where(self._time_left_s, mask, math.inf)

    def _straight_on_m_s(self, speed_m_s: torch.Tensor) -> torch.Tensor:
        """The planar command of a stray, which keeps its angle to the direction of travel."""
        return torch.stack([self._facing_rad.cos(), -self._facing_rad.sin()], dim=1) * speed_m_s[:, None]

    def _redraw(self, mask: torch.Tensor, pause: torch.Tensor, on_level_ground: torch.Tensor) -> None:
        settings = self.settings
        roaming = self.env.terrain.is_open_ground
        assign_where(self.refused, mask, False)
        standing = torch.where(roaming, chance(settings.roaming_stand_chance, mask), pause)
        assign_where(self.walking, mask, ~standing)
        duration_s = torch.where(standing & ~roaming, uniform(settings.pause_s, mask), uniform(settings.redraw_s, mask))
        assign_where(self._time_left_s, mask, duration_s)
        speed_m_s = uniform(settings.crossing_speed_m_s, mask)
        facing_rad = torch.where(self.straying, self._facing_rad, self.heading_rad)
        if settings.crosses_at_any_heading:
            sideways_share = settings.roaming_leftward_m_s[1] / min(map(abs, settings.roaming_forward_m_s))
            speed_m_s = speed_m_s * torch.hypot(facing_rad.cos(), sideways_share * facing_rad.sin())
        if settings.hurry_chance:
            hurried_m_s = uniform((settings.crossing_speed_m_s[1], settings.roaming_forward_m_s[1]), mask)
            hurries = chance(settings.hurry_chance, mask) & (facing_rad.cos() > 0.9)
            speed_m_s = torch.where(hurries, hurried_m_s, speed_m_s)
        assign_where(self._crossing_speed_m_s, mask, speed_m_s * (speed_m_s >= settings.dead_band_m_s))

        def within(bounds: Range) -> torch.Tensor:
            beyond = (bounds[1] - bounds[0]) * settings.range_end_share / (1 - settings.range_end_share) / 2
            return uniform((bounds[0] - beyond, bounds[1] + beyond), mask).clamp(*bounds)

        forward = within(settings.roaming_forward_m_s)
        leftward = within(settings.roaming_leftward_m_s) * chance(0.6, mask)
        moving = ~chance(settings.roaming_in_place_chance, mask)
        assign_where(self._roaming_velocity_m_s, mask, torch.stack([forward, leftward], dim=1) * moving[:, None])
        is_under_way = self.env.episode_length_buf * self.env.dt > APPROACH_S
        if settings.stray_chance or "hazards" in self.env.terrain.kinds:
            stray_m_s = speed_m_s * ~(chance(STRAY_IN_PLACE_CHANCE, mask) & is_under_way)
            assign_where(self._roaming_velocity_m_s, mask & self.straying, self._straight_on_m_s(stray_m_s))
        turned_rad = wrap_angle(self.heading_rad + uniform((-math.pi, math.pi), mask) * chance(0.6, mask))
        assign_where(self.heading_rad, mask & (roaming | self.straying & is_under_way) & ~standing, turned_rad)

        def in_stance(bounds: Range) -> torch.Tensor:
            return within(bounds) * (standing & on_level_ground & chance(settings.stance_chance, mask))

        assign_where(self._goal_height_m, mask, settings.base_height_m + in_stance(settings.base_height_offset_m))
        yaw_rad = in_stance(settings.waist_yaw_rad)
        pitch_rad = in_stance(settings.waist_pitch_rad)
        assign_where(self._goal_waist_rad, mask, torch.stack([yaw_rad, torch.zeros_like(yaw_rad), pitch_rad], dim=1))


def _approach(value: torch.Tensor, goal: torch.Tensor, largest_step: float) -> None:
    value.add_((goal - value).clamp(-largest_step, largest_step))
