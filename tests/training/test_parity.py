"""What the parity presets do, against the authors' numbers."""

import math

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from support import quat_wxyz
from training_support import HostTraffic, everyone, make_env, small, step

from rpl_training.ops.joints import ARMS
from rpl_training.presets import parity
from rpl_training.presets.changes import with_learner
from rpl_training.terrain.tiles import START_LENGTH_M
from rpl_training.workflows.pipeline import build_trainer


@pytest.fixture(scope="module")
def crowd():
    return make_env(small(parity.student, num_envs=200, levels=10))


def span(values):
    return min(values), max(values)


def test_the_terrain_has_the_mix_and_the_ranges(crowd):
    terrain = crowd.terrain
    shares = {kind: (robots.stop - robots.start) / 200 for kind, robots in terrain.robots_of_kind.items()}
    assert shares == {"slopes": 0.2, "stairs_up": 0.25, "stairs_down": 0.25, "stones": 0.3}
    slopes, stairs, stones = (
        [tile.course.sections[1] for tile in terrain.tiles if tile.course.sections[1].kind == kind]
        for kind in ("slope", "stairs", "stones")
    )
    assert span([abs(math.tan(math.radians(s.angle))) for s in slopes]) == pytest.approx((0, 0.7), abs=0.01)
    assert span([s.tread for s in stairs]) == pytest.approx((0.30, 0.35), abs=0.002)
    assert span([s.size for s in stones]) == pytest.approx((0.25, 0.40), abs=0.01)
    assert span([s.gap for s in stones]) == pytest.approx((0.05, 0.70), abs=0.01)
    floors_m = [tile.boxes[-1].centre_m[2] + 0.5 for tile in terrain.tiles if tile.course.sections[1] in stones[-90:]]
    assert span(floors_m) == pytest.approx((-2.5, -0.4), abs=0.15)


def test_commands_and_forces_are_redrawn_together_every_10_s(crowd):
    env, command, drawn_n = crowd, crowd.command, crowd.state_tensors()["hands.drawn"]
    env.reset_all()
    env.simulator.base_position_m[:, 0] = START_LENGTH_M + 0.3
    seen, forces_n, changed_s = [], [], []
    for tick in range(2600):
        before_n = drawn_n.clone()
        env.command_manager.step()
        assert not (drawn_n != before_n).flatten(1).any(dim=1)[~command.redrawn].any()
        changed_s += [tick * env.dt] * bool(command.redrawn.any())
        if tick % 500 == 250:
            seen.append(
                torch.column_stack([command.velocity, command.walking, command.base_height_m, command.waist_rad])
            )
            forces_n.append(drawn_n.clone())
    assert np.diff(changed_s) == pytest.approx([10.0] * 4, abs=0.03)
    seen, forces_n = torch.stack(seen), torch.stack(forces_n)
    forward, leftward, yaw_rate, walking, height_m, waist_yaw, waist_roll, _ = seen.unbind(2)
    assert not leftward.any() and not waist_roll.any() and not yaw_rate[:, env.terrain.robots_of_kind["stones"]].any()
    assert span(forward.flatten()) == pytest.approx((-1, 1), abs=0.03) and forward[forward != 0].abs().min() >= 0.2
    assert 1 - walking[0].mean() == pytest.approx(0.3, abs=0.08)
    assert span(height_m.flatten()) == pytest.approx((0.45, 0.75), abs=0.01) and (height_m[walking > 0] == 0.75).all()
    assert span(waist_yaw.flatten()) == pytest.approx((-1, 1), abs=0.05)
    assert not forces_n[..., :2].any() and span(forces_n[..., 2].flatten()) == pytest.approx((-100, 5), abs=0.5)
    assert (forces_n[..., 2] == 0).float().mean() == pytest.approx(0.25, abs=0.03)


def test_experts_meet_lighter_forces_that_grow_in_steps():
    env = make_env(small(parity.stones, num_envs=200))
    assert span(env.state_tensors()["hands.drawn"][..., 2].flatten()) == pytest.approx((-60, 5), abs=1)
    env.episode_length_buf[:] = torch.tensor([250, 100]).repeat(100)
    env.curriculum_manager.reset(everyone(env))
    assert env.hand_forces.scale[:2].tolist() == pytest.approx([0.15, 0.05])


def test_a_robot_that_was_told_to_stand_keeps_its_level():
    env = make_env(small(parity.stairs, num_envs=3, levels=5))
    env.terrain.level.fill_(2)
    env.time_out_buf[:], env.command.lag_m[:] = torch.tensor([True, True, False]), torch.tensor([0.2, 2.5, 0.2])
    env.curriculum_manager.reset(everyone(env))
    assert env.terrain.level.tolist() == [2, 1, 1]


def test_resets_put_the_arms_on_the_motion_and_freeze_some(crowd):
    crowd.reset_all()
    before_rad = crowd.arm_reference.angles_rad
    assert (crowd.simulator.dof_pos[:, ARMS] - before_rad).abs().max() < 0.2 < before_rad.std(dim=0).max()
    for _ in range(20):
        crowd.arm_reference.step()
    assert (crowd.arm_reference.angles_rad == before_rad).all(dim=1).float().mean() == pytest.approx(0.3, abs=0.08)


def test_masks_spare_the_stones_and_cameras_are_off_by_their_ranges(crowd, monkeypatch):
    sensor, masks = crowd.observation_manager.sensors["depth"], []
    renderer = sensor.renderer
    monkeypatch.setattr(renderer, "network_input", lambda: torch.zeros(200, 2, 27, 48))
    for _ in range(30):
        sensor.refresh()
        masks.append(renderer.hidden_columns.clone())
    masks, stones = torch.stack(masks), crowd.terrain.robots_of_kind["stones"]
    kinds, counts = masks[:, : stones.start].flatten(0, 1).unique(dim=0, return_counts=True)
    assert not masks[:, stones].any() and kinds.tolist() == [[0, 0], [60, 20], [90, 50]]
    assert (counts / counts.sum()).tolist() == pytest.approx([0.1, 0.45, 0.45], abs=0.03)
    assert renderer.noise_share.unique().tolist() == pytest.approx([0.1])
    assert renderer.dropout_chance.unique().tolist() == pytest.approx([0.05])
    assert (renderer.mounts[:, 0, :3] - torch.tensor([0.135, 0.06, 0.02])).abs().max() == pytest.approx(
        0.025, abs=0.001
    )
    fov_deg = 2 * torch.atan(120 / renderer.focal_length_px).rad2deg()
    assert span(fov_deg.flatten()) == pytest.approx((101.41 - 5, 101.41 + 5), abs=0.2)


def rates(env):
    """The one robot's weighted terms, with the penalty ramp at its end."""
    manager = env.reward_manager
    manager.penalty_scale.fill_(1)
    manager.term_totals.zero_()
    manager.compute(env.dt)
    return dict(zip(manager.active_terms, manager.term_totals.tolist()))


def posed(expert, pitch_rad=0.0):
    """One robot on level 1 of 2, with all joints at zero, walking forward at 0.5 m/s on its left foot."""
    env = make_env(small(expert, num_envs=1))
    sim, state = env.simulator, env.state_tensors()
    pose = torch.tensor([[1.0, 0, 0.79, *quat_wxyz(Rotation.from_euler("y", pitch_rad))]]).float()
    sim.place(everyone(env), pose, torch.zeros(1, 29))
    sim.forward_kinematics()
    env.robots.foot_probes.measure()
    env.robots.remember_feet()
    for name in ("command.heading", "command.waist", "hands.force", "arms.clip"):
        state[name].zero_()
    env.command.walking[:], env.command.base_height_m[:], env.terrain.level[:] = True, 0.75, 1
    env.command.velocity[:] = torch.tensor([1.0, 0.0, 0.5])
    sim.base_velocity_w[:] = torch.tensor([0.5, 0.0, 0.2])
    sim._touch[0, 0] = 1
    return env


@pytest.mark.parametrize(
    ("expert", "differing"),
    [
        (parity.stones, {"forward_speed": 5 / math.e, "heading": 2, "stumble": -10, "hip_twist": -0.625 * 0.04}),
        (parity.stairs, {"forward_speed": 6 / math.e, "stumble": -50, "foot_force": -1.3, "vertical_speed": -0.08}),
        (parity.slopes, {"stumble": 0, "foot_force": -1.3, "heading": 0, "hip_twist": -0.1, "foot_tilt": 0}),
    ],
)
def test_rewards_by_hand(expert, differing):
    env = posed(expert)
    sim = env.simulator
    sim.foot_force_w[0, 0], env.hand_forces.force_w[0, 0, 2] = torch.tensor([300.0, 0, 400]), -20.0
    sim.dof_pos[0, [1, 5, 12]] = torch.tensor([0.2, -0.1, 0.1])
    sim.dof_vel[0, [0, 15]] = torch.tensor([3.0, 38.0])
    sim.joint_torque_nm[0, [0, 15]] = torch.tensor([50.0, 24.5])
    env.servos.action[0, [0, 15]], env.servos.last_action[:] = torch.tensor([1.0, 2.0]), 0.0
    expected = {
        "leftward_speed": 1.5,
        "yaw_rate": 4 / math.e,
        "standing_height": 0,
        "walking_height": 1,
        "torso_orientation": math.exp(-0.01 / 0.05),
        "terrain_progress": 2 * 2 * 1 / 2,
        "torque": -4e-5 * 2500,
        "joint_speed": -1e-4 * 9,
        "action_rate": -0.5,
        "contact_count": 0,
        "ankle_roll": -0.2,
        "straight_knees": -2,
        "feet_too_close": 0,
        "arm_tracking": 4 * math.exp(-env.default_joint_pos_rad[ARMS].square().sum() / 0.1),
        "arm_action_rate": -2,
        "arm_speed_limits": -5 * (38 - 37),
        "arm_torque_limits": -0.1 * (24.5 - 0.9 * 25),
        **differing,
    }
    found = rates(env)
    assert {name: found.get(name, 0) for name in expected} == pytest.approx(expected, rel=1e-3, abs=1e-7)


def test_posture_rewards_by_hand():
    env = posed(parity.slopes, pitch_rad=0.3)
    lean, error_m = math.sin(0.3), env.robots.base_height_m.item() - 0.75
    expected = {"base_tilt": -1.5 * lean**2, "base_pitch": -1.6 * lean, "base_roll": 0, "foot_tilt": -2 * 0.1 * lean}
    expected.update(base_height=-25 * error_m**2, torso_orientation=math.exp(-(lean**2) / 0.05))
    assert {name: rates(env)[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    env.command.walking[:], env.command.waist_rad[0, 2] = False, 0.3
    expected = {"torso_orientation": 4, "contact_count": -4, "base_tilt": 0, "base_pitch": -1.3 * lean}
    assert {name: rates(env)[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_rewards_that_remember_by_hand():
    env = posed(parity.stairs)
    sim = env.simulator
    env.robots.phase_time_s[:] = torch.tensor([-0.7, 0.3])
    rates(env)
    # The left foot lands after 0.7 s, and one hip gains 2 rad/s.
    env.robots.phase_time_s[:], sim.dof_vel[0, 0] = torch.tensor([0.02, -0.02]), 2.0
    expected = {"air_time": 0.2, "uneven_air_time": -2.5 * 0.7, "joint_acceleration": -2.5e-7 * 100**2}
    found = rates(env)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    # From rest, the whole robot pitches by 0.02 rad in one step.
    hands_m = sim.body_position_m[0, env.robots.hands].clone()
    sim.base_quat_wxyz[0] = torch.tensor([math.cos(0.01), 0, math.sin(0.01), 0])
    sim.forward_kinematics()
    speeds_m_s = (sim.body_position_m[0, env.robots.hands] - hands_m).norm(dim=1).sum().item() / 0.02
    expected = {"torso_rocking": -1, "hand_angular_jerk": -0.02, "hand_linear_jerk": -0.1 * speeds_m_s, "air_time": 0}
    found = rates(env)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    env.reward_manager.reset(everyone(env))
    sim.dof_vel[0, 0] = -2.0
    assert not any(rates(env)[name] for name in ("joint_acceleration", "uneven_air_time", "hand_linear_jerk"))


def test_a_foot_at_a_stones_edge_is_penalised_above_level_2():
    env = make_env(small(parity.stones, num_envs=1, levels=10))
    env.terrain.level.fill_(9)
    env.reset_all()
    found = []
    for x_m, level in ((START_LENGTH_M - 0.4, 9), (START_LENGTH_M - 0.14, 9), (START_LENGTH_M - 0.14, 2)):
        env.simulator.place(everyone(env), torch.tensor([[x_m, 0, 0.79, 1, 0, 0, 0]]), torch.zeros(1, 29))
        env.simulator.forward_kinematics()
        env.robots.foot_probes.measure()
        env.simulator._touch[0, 0], env.simulator.base_velocity_w[0, 0], env.terrain.level[0] = 1, 0.5, level
        found.append((rates(env)["foot_edge"], rates(env)["foothold"]))
    assert found == [(0, 0), (-5, 0), (0, 0)]


def test_the_step_can_be_traced_and_captured():
    env = make_env(small(parity.stairs, num_envs=4))
    with HostTraffic() as traffic:
        step(env, 2)
    env._after_physics = torch.compile(env._after_physics, fullgraph=True, backend="eager")
    assert traffic.found == [] and step(env)[1].isfinite().all()


def test_the_student_has_the_authors_shape_and_schedule(tmp_path):
    trainer = build_trainer(small(parity.student, num_envs=4), "cpu", tmp_path)
    student, steps, rates = trainer.student, [], []
    assert student.see(trainer.cameras().float()).shape == (4, 32, 2, 18)
    assert [layer.weight.shape for layer in student.lower.hidden[::2]] == [
        (512, 64),
        (256, 512),
        (256, 256),
        (128, 256),
    ]
    trainer._collect, trainer._update = lambda: None, lambda: steps.append(1)
    for trainer.counters.iterations in (0, 99, 5000, 10_000, 19_999):
        trainer.iterate()
        rates.append(trainer.optimisers["student"].learning_rate.item())
    assert len(steps) == 5 * 5 * 4 and not trainer._guided.any() and trainer.share_done < 1
    assert rates == pytest.approx([1.1e-5, 1e-3, 5e-4, 1e-6, 1e-6], rel=0.01)


def test_an_expert_makes_20_updates_of_each_actor_and_sees_no_forces(tmp_path):
    trainer = build_trainer(with_learner(small(parity.slopes, num_envs=4), rollout_steps=4), "cpu", tmp_path)
    trainer.iterate()
    for part, groups in (("lower", ["proprioception", "height_map"]), ("upper", ["proprioception"])):
        assert trainer.optimisers[part].state_tensors()["raw_log_std.step"] == 20
        assert list(trainer.agents[part].actor.group_sizes) == groups
        assert trainer.agents[part].critic.group_sizes["state"] == 5 * 124
