"""The loco-manipulation task. One control step is one CUDA graph; every fifth step, a second one renders depth."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import torch
from holosoma.config_types.env import EnvConfig

from rpl_sim2sim.errors import InputError
from rpl_training.env.managers import Observations, Randomization, Rewards
from rpl_training.env.params import check_params
from rpl_training.env.statistics import EpisodeStatistics
from rpl_training.ops import ranks
from rpl_training.ops.graphs import Graphs
from rpl_training.ops.joints import PARTS, describe_joints
from rpl_training.ops.tensors import assign_where
from rpl_training.terms.robots import Robots
from rpl_training.terms.task import Task
from rpl_training.terms.terminations import arrived
from rpl_training.terrain.routes import Routes

HOSTED_SIMULATOR = "rpl_training.simulator.hosted.adapter.HostedSimulator"


class LocoManipulation(Task):
    """The tensors that `step` returns are overwritten by the next step."""

    observation_manager: Observations
    reward_manager: Rewards
    randomization_manager: Randomization

    def __init__(self, config: EnvConfig, *, device: str, fusing: bool = True) -> None:
        """`fusing` makes steps faster, which repays its compiling only in a long run."""
        if not config.training.headless:
            raise InputError("training has no viewer; see rpl-train terrain, and rpl-sim2sim demo")
        check_params(config)
        hosted = config.simulator._target_.startswith("holosoma.")
        if hosted:
            # There all tiles share one world, which has to stay small.
            terrain = replace(config.terrain, terrain_term=replace(config.terrain.terrain_term, tiles_per_cell=1))
            config = replace(config, terrain=terrain, simulator=replace(config.simulator, _target_=HOSTED_SIMULATOR))
        self.graphs = graphs = Graphs(device, enabled=not hosted, fusing=fusing)
        # Holosoma offsets only torch's seed by the rank.
        self.seed = config.training.seed + ranks.rank()
        self._buffers = {}
        super().__init__(config, device=device)
        self.observation_manager.setup()
        self.obs_buf_dict = self.observation_manager.groups
        self.extras = {"time_outs": self.time_out_buf}
        self.step_count = 0
        self._before_physics = graphs.fused(self._drive)
        self._after_physics = graphs.fused(self._judge)
        self._after_reset = graphs.fused(self._observe)
        self._replay_step = graphs.replayed(self._control_step)

    def _init_buffers(self) -> None:
        super()._init_buffers()
        self.joints = describe_joints(self.robot_config)
        self.default_joint_pos_rad = torch.tensor([joint.default_rad for joint in self.joints], device=self.device)
        self.terrain = self.terrain_manager.get_state("locomotion_terrain")
        self.route = Routes(self)
        self.robots = Robots(self)
        self.statistics = EpisodeStatistics(self.terrain, self.buffer("episode_return", len(PARTS)))
        self.observation_manager = Observations(self.observation_manager.cfg, self, self.device)
        self.reward_manager = Rewards(self.reward_manager.cfg, self, self.device)
        self.randomization_manager = Randomization(self.randomization_manager.cfg, self, self.device)
        self.servos = self.action_manager.get_term("joint_targets")
        self.command = self.command_manager.get_state("locomotion")
        self.refusal = self.command_manager.get_state("refusal")
        self.arm_reference = self.command_manager.get_state("arm_reference")
        self.hand_forces = self.command_manager.get_state("hand_forces")

        self.episode_length_buf = self.buffer("episode_length", dtype=torch.long)
        self.actions = torch.zeros(self.num_envs, self.num_dof, device=self.device)
        self.rew_buf = torch.zeros(self.num_envs, len(PARTS), device=self.device)
        self.reset_buf = torch.zeros_like(self.time_out_buf)
        self.succeeded = torch.zeros_like(self.time_out_buf)

    def reset_all(self) -> dict[str, torch.Tensor]:
        """Start new episodes. The interrupted ones count for nothing."""
        self._reset(self.reset_buf.fill_(True))
        self._sense()
        self._let_sensors_record()
        self._observe()
        self.step_count = 0
        self._refresh_sensors()
        return self.obs_buf_dict

    def step(self, actor_state: dict[str, Any]) -> tuple[dict[str, Any], torch.Tensor, torch.Tensor, dict[str, Any]]:
        """Returns observations, rewards [robot, actor], whose episode ended, and which of those did not fail."""
        self.actions.copy_(actor_state["actions"])
        self._replay_step()
        self.step_count += 1
        self._refresh_sensors()
        return self.obs_buf_dict, self.rew_buf, self.reset_buf, self.extras

    def _refresh_sensors(self) -> None:
        for sensor in self.observation_manager.sensors.values():
            if self.step_count % sensor.period_steps == 0:
                sensor.refresh()

    def _control_step(self) -> None:
        self._before_physics()
        for substep in range(round(self.dt / self.sim_dt)):
            self.servos.apply_actions(substep)
            self.simulator.simulate_at_each_physics_step()
            self.robots.foot_forces_w[substep] = self.simulator.foot_force_w
        self.robots.foot_probes.measure()
        self._after_physics()
        self._sense()
        self._let_sensors_record()
        self._after_reset()

    def _drive(self) -> None:
        self.action_manager.process_actions(self.actions)
        self.hand_forces.apply()

    def _judge(self) -> None:
        self.episode_length_buf.add_(1)
        self.robots.advance_phase_times()
        self.route.follow(self.simulator.base_position_m)
        failed, timed_out = self.termination_manager.check()
        diverged = self.robots.diverged
        failed = failed | diverged
        self.reset_buf.copy_(failed | timed_out)
        self.time_out_buf.copy_(timed_out & ~failed)
        # Where there is no goal, lasting the episode is the success.
        self.succeeded.copy_(self.time_out_buf & (arrived(self) | self.terrain.goal_m.isinf()))
        self.rew_buf.copy_(self.reward_manager.compute(self.dt))
        self.statistics.record(self.reset_buf, self.succeeded, failed, diverged, self.simulator.overflowed)
        self.statistics.record_rewards(self.rew_buf, self.episode_length_buf, self.reset_buf)

        self.randomization_manager.step()
        self.curriculum_manager.step()
        self.curriculum_manager.reset(self.reset_buf)
        self._reset(self.reset_buf)

    def _reset(self, mask: torch.Tensor) -> None:
        assign_where(self.episode_length_buf, mask, 0)
        self.terrain.draw_tiles(mask)
        self.command_manager.reset(mask)
        self.randomization_manager.reset(mask)
        self.servos.reset(mask)
        self.robots.reset(mask)
        self.reward_manager.reset(mask)
        for sensor in self.observation_manager.sensors.values():
            sensor.reset(mask)

    def _sense(self) -> None:
        self.simulator.forward_kinematics()
        self.robots.scan.measure()
        self.robots.foot_scan.measure()
        if self.refusal is not None:
            self.refusal.measure()

    def _let_sensors_record(self) -> None:
        for sensor in self.observation_manager.sensors.values():
            sensor.record()

    def _observe(self) -> None:
        self.robots.remember_feet()
        self.command_manager.step()
        self.observation_manager.update(starting=self.reset_buf)

    def state_tensors(self) -> dict[str, torch.Tensor]:
        """Everything that the next step depends on, by name."""
        simulator = {f"simulator.{name}": tensor for name, tensor in self.simulator.state_tensors().items()}
        return {**self._buffers, **simulator}

    def get_checkpoint_state(self) -> dict[str, Any]:
        return {"step_count": self.step_count, "tensors": self.state_tensors()}

    def load_checkpoint_state(self, state: dict[str, Any]) -> None:
        self.step_count = state["step_count"]
        own = self.state_tensors()
        unknown = sorted(set(state["tensors"]) - set(own))
        if unknown:
            raise InputError(f"the checkpoint is of another task or simulator, which has {', '.join(unknown)}")
        for name, tensor in state["tensors"].items():
            own[name].copy_(tensor)
        # A fork's robots are on other kinds than those that the task was built with.
        self.terrain.assign_kinds(dict(zip(self.terrain.kinds, self.terrain.kind.bincount().tolist())))
        self._sense()
