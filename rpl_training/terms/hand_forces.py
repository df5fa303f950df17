"""Forces on the hands that stand for an unknown load, limited to what the arm could hold in its present pose."""

from __future__ import annotations

import torch
from holosoma.managers.command.base import CommandTermBase

from rpl_training.config.checks import check_hand_forces
from rpl_training.config.commands import HandForceConfig
from rpl_training.config.tree import parse
from rpl_training.ops.joints import ARMS
from rpl_training.ops.tensors import assign_where, chance, rotate, uniform

GRAVITY_M_S2 = 9.81


def bearable_share(
    force_torque_nm: torch.Tensor, standing_torque_nm: torch.Tensor, budget_nm: torch.Tensor
) -> torch.Tensor:
    """The largest share of a force, up to 1, that keeps every joint (last axis) within its torque budget."""
    headroom_nm = (budget_nm - standing_torque_nm * force_torque_nm.sign()).clamp(min=0)
    return (headroom_nm / force_torque_nm.abs().clamp(min=1e-6)).amin(dim=-1).clamp(max=1)


class HandForces(CommandTermBase):
    """Its params are the fields of a `HandForceConfig`."""

    def setup(self) -> None:
        env = self.env
        self.settings = parse(HandForceConfig, self.cfg.params, "commands.hand_forces")
        check_hand_forces(self.settings, env.dt)
        bodies, axes = zip(*(env.simulator.joint_axis(name) for name in env.dof_names[ARMS]))
        self._joint_bodies = torch.tensor(bodies, device=env.device).view(2, -1)
        self._joint_axes = torch.tensor(axes, device=env.device).view(2, -1, 3)
        self._budget_nm = self.settings.torque_share * env.torque_limits[ARMS].view(2, -1)
        self._gravity_w = torch.tensor([0.0, 0.0, -GRAVITY_M_S2], device=env.device)
        self._along_hand = torch.tensor([1.0, 0.0, 0.0], device=env.device)
        self.scale = env.buffer("hands.scale").fill_(1.0)
        """The share of the drawn force that each robot gets; a curriculum's handle."""
        self.force_w = env.buffer("hands.force", 2, 3)
        """[robot, hand, 3] in newtons, as applied."""
        self._drawn_w = env.buffer("hands.drawn", 2, 3)
        self._wanted_w = env.buffer("hands.wanted", 2, 3)
        self._reach_m = env.buffer("hands.reach", 2, 1)

    def reset(self, mask: torch.Tensor) -> None:
        assign_where(self._wanted_w, mask, 0.0)
        assign_where(self.force_w, mask, 0.0)
        assign_where(self._reach_m, mask, uniform(self.settings.reach_m, self._reach_m))
        self._redraw(mask)

    def step(self) -> None:
        settings = self.settings
        dt = self.env.dt
        self._redraw(chance(dt / settings.redraw_s, self.scale) if settings.redraw_s else self.env.command.redrawn)
        self._wanted_w.lerp_(self._drawn_w * self.scale[:, None, None], dt / settings.rise_time_s)

    def _redraw(self, mask: torch.Tensor) -> None:
        settings = self.settings
        drawn = self._drawn_w
        horizontal_n = uniform(settings.horizontal_n, drawn[..., :2])
        vertical_n = uniform(settings.vertical_n, drawn[..., 2:])
        force = torch.cat([horizontal_n, vertical_n], dim=2)
        assign_where(drawn, mask, force * ~chance(settings.zero_chance, drawn))

    def apply(self) -> None:
        """Put as much of the wanted force on each hand as its arm can bear."""
        sim = self.env.simulator
        hands = self.env.robots.hands
        reach_w = self._reach_m * rotate(sim.body_quat_wxyz[:, hands], self._along_hand)
        axis_w = rotate(sim.body_quat_wxyz[:, self._joint_bodies], self._joint_axes)
        to_palm_w = sim.body_position_m[:, hands, None] - sim.body_position_m[:, self._joint_bodies]

        def joint_torque_nm(lever_w: torch.Tensor, force_w: torch.Tensor) -> torch.Tensor:
            return (torch.linalg.cross(axis_w, lever_w) * force_w[:, :, None]).sum(dim=3)

        payload_nm = joint_torque_nm(to_palm_w, sim.body_mass_kg[:, hands, None] * self._gravity_w)
        wanted_nm = joint_torque_nm(to_palm_w + reach_w[:, :, None], self._wanted_w)
        force_w = self._wanted_w * bearable_share(wanted_nm, payload_nm, self._budget_nm)[..., None]
        self.force_w.copy_(force_w)
        sim.set_body_wrenches(hands, force_w, torch.linalg.cross(reach_w, force_w))
