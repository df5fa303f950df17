import math

import mujoco
import numpy as np
import pytest
import torch
from holosoma.config_types.reward import RewardManagerCfg, RewardTermCfg
from training_support import HostTraffic, everyone, keep_randomization, make_env, qpos_of, scatter, small, step, tile_of

from rpl_sim2sim.assets import G1_MODEL
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.command import Intent
from rpl_sim2sim.policy.observation import ProprioceptionHistory
from rpl_sim2sim.robot.state import RobotState
from rpl_training.networks import export
from rpl_training.ops import mirror
from rpl_training.ops.joints import ARMS
from rpl_training.presets import experiments, omni, task
from rpl_training.terms import rewards
from rpl_training.terrain.scene import upload_tiles
from rpl_training.terrain.tiles import START_LENGTH_M
from rpl_training.workflows.pipeline import build_trainer


def test_training_and_deployment_build_equal_observations(seeing_env):
    env, description = seeing_env, export.describe(seeing_env)
    histories = [ProprioceptionHistory(description) for _ in range(env.num_envs)]
    resets = 0
    for _ in range(60):
        sim, command = env.simulator, env.command
        for robot in range(env.num_envs):
            if env.reset_buf[robot]:
                histories[robot], resets = ProprioceptionHistory(description), resets + 1
            state = (sim.base_quat_wxyz, sim.base_angular_velocity_b, sim.dof_pos, sim.dof_vel)
            wish = (
                command.walking,
                command.velocity,
                command.base_height_m,
                command.waist_rad,
                env.arm_reference.angles_rad,
            )
            state, intent = (
                kind(*(x[robot].numpy() for x in xs)) for kind, xs in ((RobotState, state), (Intent, wish))
            )
            deployed = histories[robot].add(state, intent, env.servos.action[robot].numpy())
            np.testing.assert_allclose(deployed, env.obs_buf_dict["proprioception"][robot], atol=1e-5)
        step(env, actions=torch.randn(env.num_envs, 29))
    assert deployed.shape == (575,) and resets > env.num_envs


@pytest.mark.parametrize("preset", [experiments.fast_base, omni.base], ids=["fast", "omni"])
def test_a_mirrored_world_gives_mirrored_observations_at_every_age_of_the_history(preset, rng):
    env = make_env(small(preset, noise=False))
    joints, flip_y = mirror.joints()(env), torch.tensor([1.0, -1, 1])
    state = env.state_tensors()
    # Odd robots become the mirror images of the even ones before them, tiles included.
    scatter(env, rng)
    env.terrain.tile[1::2] = env.terrain.tile[::2]
    tiles = [tile_of(env, robot).boxes for robot in range(env.num_envs)]
    tiles[1::2] = [
        [
            b._replace(centre_m=np.multiply(b.centre_m, (1, -1, 1)), quat_wxyz=np.multiply(b.quat_wxyz, (1, -1, 1, -1)))
            for b in boxes
        ]
        for boxes in tiles[::2]
    ]
    env.terrain.tile[:] = torch.arange(env.num_envs)
    env.simulator.scene.tiles = upload_tiles(tiles, "cpu")
    clips = env.arm_reference._clips_rad
    clips[2] = mirror.joints(ARMS)(env).apply(clips[1])
    state["arms.clip"][:] = torch.tensor([1, 2]).repeat(env.num_envs // 2)
    state["simulator.body_mass"][1::2, env.robots.hands] = state["simulator.body_mass"][::2, env.robots.hands.flip(0)]
    rules = {
        "simulator.qpos": lambda x: torch.cat(
            [x[:, :7] * torch.tensor([1, -1, 1, 1, -1, 1, -1]), joints.apply(x[:, 7:])], 1
        ),
        "simulator.qvel": lambda x: torch.cat([x[:, :3] * flip_y, -x[:, 3:6] * flip_y, joints.apply(x[:, 6:])], 1),
        "servos.action": joints.apply,
        "command.velocity": lambda x: x * torch.tensor([1, -1, -1]),
        "command.waist": lambda x: x * torch.tensor([-1, -1, 1]),
        "command.heading": torch.neg,
        "robots.phase_time": lambda x: x.flip(1),
        "hands.force": lambda x: x.flip(1) * flip_y,
    }
    unchanged = ("command.walking", "command.base_height", "arms.frame", "simulator.friction", "servos.delay")
    for _ in range(5):
        for name, rule in rules.items():
            state[name] += 0.03 * torch.randn_like(state[name])
            state["simulator.qpos"][:, 3:7] /= state["simulator.qpos"][:, 3:7].norm(dim=1, keepdim=True)
            state[name][1::2] = rule(state[name][::2])
        for name in unchanged:
            state[name][1::2] = state[name][::2]
        env._sense()
        env.observation_manager.update(starting=~everyone(env))
    for group, values in env.obs_buf_dict.items():
        mirrored = env.observation_manager.mirror(group).apply(values[::2])
        # The G1 is symmetric to a tenth of a millimetre, which can carry a scan point over an edge.
        assert ((mirrored - values[1::2]).abs() > 2e-3).sum() <= (group == "footing"), group
        assert not torch.allclose(values[::2], values[1::2], atol=0.01)


RANDOMIZATIONS = [
    name
    for stage in (task.randomization.setup_terms, task.randomization.reset_terms, task.randomization.step_terms)
    for name in stage
    if name != "start_pose"
]


def spread_of_twins(env):
    """How far apart robots end that start alike and do the same."""
    env.terrain.assign_kinds({"flat": 1.0})
    env.reset_all()
    state = env.state_tensors()
    for name in ("arms.clip", "hands.scale", "hands.wanted", "terrain.tile", "command.goal_waist", "command.waist"):
        state[name].zero_()
    state["servos.target"][:] = env.default_joint_pos_rad
    pose = torch.tensor([-5.0, 0, 0.76, 1, 0, 0, 0]).repeat(env.num_envs, 1)
    env.simulator.place(everyone(env), pose, env.default_joint_pos_rad.repeat(env.num_envs, 1))
    env.simulator.forward_kinematics()
    env.simulator.push(torch.tensor([0.3, 0.3]))
    for tick in range(20):
        step(env, actions=math.sin(tick / 2) * torch.linspace(-1, 1, 29).repeat(env.num_envs, 1))
        assert not env.reset_buf.any()
    return np.ptp(qpos_of(env), axis=0).max()


@pytest.mark.parametrize("name", [None, *RANDOMIZATIONS])
def test_each_randomisation_changes_the_physics(name):
    spread = spread_of_twins(make_env(small(num_envs=20, levels=1, randomization=keep_randomization(name))))
    assert spread < 1e-4 if name is None else spread > 2e-3, spread


def test_sensor_noise_reaches_the_actors_but_not_the_critics():
    env = make_env(small())
    noise = env.obs_buf_dict["proprioception"][:, -115:] - env.obs_buf_dict["state"][:, :115]
    assert 0.03 < noise[:, :3].abs().max() <= 0.15 * 0.25
    assert not noise[:, 6:28].any()


def test_hand_forces_keep_within_the_torque_budget_and_move_the_arms(rng):
    env = make_env(small(randomization=keep_randomization()))
    scatter(env, rng, height_m=(2.0, 2.1), joint_rad=0.5)
    wanted = env.state_tensors()["hands.wanted"]
    wanted[:] = torch.tensor(rng.normal(0, 300, wanted.shape))
    wanted[0] = torch.tensor([0.0, 0.0, -5.0])
    env.hand_forces.apply()
    torch.testing.assert_close(env.hand_forces.force_w[0], wanted[0])

    model = env.simulator.host_model
    for robot in range(1, env.num_envs):
        data, torque_nm = mujoco.MjData(model), np.zeros(model.nv)
        data.qpos[:] = qpos_of(env)[robot]
        mujoco.mj_forward(model, data)
        for hand in env.robots.hands.tolist():
            wrench = env.simulator.data.xfrc_applied.numpy()[robot, hand].astype(float)
            mujoco.mj_applyFT(model, data, wrench[:3], wrench[3:], data.xipos[hand], hand, torque_nm)
        used = np.abs(torque_nm[6:][ARMS]) / env.torque_limits[ARMS].numpy()
        np.testing.assert_allclose(used.reshape(2, 7).max(axis=1), 0.8, atol=0.005)

    def elbow_sag_rad(force_n):
        env.reset_all()
        env.state_tensors()["arms.clip"].zero_()
        for _ in range(12):
            wanted[:] = torch.tensor([0.0, 0.0, force_n])
            step(env)
        return env.simulator.dof_pos[:, env.dof_names.index("left_elbow_joint")].mean()

    assert elbow_sag_rad(-20.0) > elbow_sag_rad(0.0) + 0.03


def test_the_hand_force_grows_for_robots_that_cope(env):
    env.episode_length_buf[:] = torch.tensor([300, 50] * 5)
    env.curriculum_manager.reset(everyone(env))
    torch.testing.assert_close(env.hand_forces.scale, torch.tensor([0.15, 0.05] * 5))


def test_generated_arm_motions_are_smooth_and_clear_of_the_body(env):
    clips_rad = env.arm_reference._clips_rad.numpy()
    assert np.abs(clips_rad - np.roll(clips_rad, 1, axis=1)).max() / env.dt < 5.0
    model = mujoco.MjModel.from_xml_path(str(G1_MODEL))
    data, touching = mujoco.MjData(model), []
    data.qpos[7:] = env.default_joint_pos_rad
    for pose_rad in clips_rad[:, ::50].reshape(-1, 14):
        data.qpos[7:][ARMS] = pose_rad
        mujoco.mj_fwdPosition(model, data)
        touching.append(data.ncon > 0)
    assert np.mean(touching) < 0.005


def test_commands_cover_their_ranges_and_never_turn_on_stones():
    env = make_env(small(num_envs=400))
    command, kinds = env.command, env.terrain.robots_of_kind
    env.simulator.base_position_m[:, 0] = START_LENGTH_M + 0.5
    seen = []
    for _ in range(1000):
        command.step()
        seen.append(torch.cat([command.velocity, command.base_height_m[:, None], command.waist_rad], dim=1))
        assert not command.velocity[~command.walking].any()
    seen = torch.stack(seen)
    assert not seen[:, kinds["stones"], 2].any() and seen[:, kinds["stairs_up"], 2].any()
    roaming = seen[:, kinds["flat"]].flatten(0, 1)
    reached = torch.stack([roaming.amin(dim=0), roaming.amax(dim=0)], dim=1)
    torch.testing.assert_close(reached, torch.tensor(list(command.ranges.values())), atol=0.08, rtol=0)
    assert 0.3 < (seen[:, kinds["stones"], 0] < -0.3).float().mean() < 0.7


def test_a_robot_that_goes_nan_is_reset_and_counted(env):
    step(env, 3)
    env.simulator.dof_vel[2, 4] = math.nan
    observations, paid, ended, extras = step(env)
    assert ended.nonzero().tolist() == [[2]] and not extras["time_outs"][2]
    for _ in range(3):
        assert all(tensor.isfinite().all() for tensor in (paid, *observations.values(), *env.state_tensors().values()))
        step(env)
    assert env.statistics.take().diverged == 1
    assert env.reward_manager.term_totals.isfinite().all()


def test_arriving_is_a_time_out_and_a_pit_is_a_fall(env):
    arriving, falling = env.num_envs - 1, env.num_envs - 2
    env.simulator.base_position_m[arriving, 0] = env.terrain.goal_x_m[arriving] + 0.1
    env.simulator.base_position_m[arriving, 2] = 3.0
    env.simulator.base_position_m[falling, 1:] = torch.tensor([0.8, 0.55])
    env.terrain.tile[falling] = next(i for i, tile in enumerate(env.terrain.tiles) if tile.course.width < 1.0)
    env.simulator.forward_kinematics()
    _, _, ended, extras = step(env)
    assert ended.nonzero().flatten().tolist() == [falling, arriving]
    assert extras["time_outs"].nonzero().flatten().tolist() == env.succeeded.nonzero().flatten().tolist() == [arriving]


def test_the_step_can_be_captured(seeing_env):
    addresses = {name: tensor.data_ptr() for name, tensor in seeing_env.state_tensors().items()}
    with HostTraffic() as traffic:
        step(seeing_env, 5)
    assert traffic.found == []
    assert addresses == {name: tensor.data_ptr() for name, tensor in seeing_env.state_tensors().items()}


def test_the_traced_step_equals_the_eager_one():
    ends = []
    for traced in (False, True):
        env = make_env(small())
        for name in ("_before_physics", "_after_physics", "_after_reset") * traced:
            setattr(env, name, torch.compile(getattr(env, name), fullgraph=True, backend="aot_eager"))
        env.simulator.dof_vel[0, 0] = math.nan
        step(env, 4, actions=torch.ones(env.num_envs, 29))
        ends.append({**env.state_tensors(), "rewards": env.rew_buf})
    torch.testing.assert_close(*ends)


def test_rewards_go_to_the_actor_that_they_are_tagged_with():
    def env_with(*tags):
        term = RewardTermCfg("rpl_training.terms.rewards:action_rate", {"part": "upper"}, -0.5, list(tags))
        return make_env(small(reward=RewardManagerCfg({"only": term})))

    # Fourteen arm actions change by 2, for 0.02 s, and the penalty ramp starts at a fifth.
    paid = step(env_with("upper", "penalty"), actions=torch.full((10, 29), 2.0))[1]
    torch.testing.assert_close(paid, torch.tensor([[0.0, -0.5 * 14 * 4 * 0.02 * 0.2]] * 10))
    with pytest.raises(InputError, match="'only' needs a tag"):
        env_with("penalty")


def test_an_expert_is_not_trained_without_rewards(tmp_path):
    with pytest.raises(InputError, match="this preset has none"):
        build_trainer(small(levels=1, reward=RewardManagerCfg({})), "cpu", tmp_path)


def test_gait_penalties_by_hand(env):
    robots, sim = env.robots, env.simulator
    robots.phase_time_s[:4] = torch.tensor([[0.04, -0.02], [0.2, -0.02], [0.04, 0.5], [-0.3, -0.02]])
    assert rewards.early_lift(env, overlap_s=0.11)[:4].tolist() == [True, False, False, True]

    # Both feet sink at 1 m/s: one on the ground, and one 0.05 m above it, from where braking at 10 m/s2 is enough.
    robots.remember_feet()
    sim.body_position_m[:, robots.feet, 2] -= env.dt
    robots.foot_probes.clearance_m[:] = torch.tensor([0.0, 0.05])[:, None]
    assert rewards.hard_landing(env, 0.25, 10.0)[0].item() == pytest.approx(0.75, abs=1e-4)

    sim.body_position_m[0, robots.feet, 2] = torch.tensor([0.1, 0.5])
    robots.foot_forces_w[:, 0, 0, 2] = torch.tensor([900.0, 700.0])
    assert rewards.skipped_step(env, 0.3)[0].item() == pytest.approx(0.1) and rewards.foot_force(env, 600)[0] == 300
