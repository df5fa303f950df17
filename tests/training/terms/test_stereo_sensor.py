import numpy as np
import pytest
import torch
from training_support import HostTraffic, make_env, small, step

from rpl_sim2sim.policy.vision import HeldImages
from rpl_training.env import describe
from rpl_training.presets import FAST, HEAD
from rpl_training.presets.derive import experiment_for

RELIABLE = {f"rig.stereo.{name}_chance": 0.0 for name in ("late", "drop", "dead", "lens_patch", "strap")}
WALKING_FORWARDS = {
    "commands.locomotion.standing_start_chance": 0.0,
    "commands.locomotion.crosses_backwards": False,
    "terrain.shares": {"flat": 0.25, "stairs_up": 0.75},
}


def env_and_sensor(changes, preset=FAST):
    changes = {**RELIABLE, "rig.stereo.blackout_interval_s": 1e9, **changes}
    env = make_env(small(experiment_for(preset.changed(changes), "student"), num_envs=8, tiles_per_cell=1))
    sensor = env.observation_manager.sensors["depth"]
    sensor._longest_wait_steps.zero_()
    return env, sensor


def test_a_frame_shows_the_pose_of_its_latency_ago_and_never_an_earlier_episodes():
    env, sensor = env_and_sensor({"commands.load.box_chance": 0.0, "commands.load.bag_chance": 0.0})
    ago_steps = [0, 2, 3, 5, 7, 10, 10, 10]
    sensor.latency_s.copy_(torch.tensor(ago_steps) * env.dt)
    past_m = [env.simulator.body_position_m.clone()]
    for steps in range(1, 21):
        step(env)
        past_m.append(env.simulator.body_position_m.clone())
        if steps % 5 == 0:
            expected_m = [past_m[max(steps - ago, 0)][robot] for robot, ago in enumerate(ago_steps)]
            torch.testing.assert_close(sensor._exposed_position_m, torch.stack(expected_m))
            assert not sensor.age_s.any() and not sensor.starts.any()


def test_training_and_deployment_hold_and_age_images_alike(rng):
    env, sensor = env_and_sensor({})
    deployed = HeldImages(describe(env), delay_s=0.0)
    ages_s = []
    for arrives in (1, 0, 1, 0, 0, 0, 0, 0, 1):
        frame_m = rng.uniform(0.5, 1.5, (2, 54, 96)).astype(np.float32)
        frame_m[0, 2:] *= arrives
        pooled = torch.tensor(np.array([sensor.format.pool(image_m) for image_m in frame_m]))
        sensor._receive(pooled.expand(env.num_envs, -1, -1, -1, -1), wait_s=torch.zeros(env.num_envs))
        for frame_step in range(5):
            deployed.step(None if frame_step else frame_m)
        np.testing.assert_allclose(sensor()[0], deployed.depth, atol=1e-3)
        np.testing.assert_allclose(sensor.age_s[0], deployed.age_s, atol=1e-6)
        ages_s.append(deployed.age_s[0])
    np.testing.assert_allclose(ages_s, [0, 0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.4, 0], atol=1e-6)


def test_a_camera_stays_dead_unless_the_robot_is_to_cross_an_obstacle_that_way():
    env, sensor = env_and_sensor({**WALKING_FORWARDS, "rig.stereo.dead_chance": 1.0})
    assert not sensor().any()
    step(env, 20)
    sees = sensor().flatten(1).any(dim=1)
    assert sees.tolist() == (~env.terrain.is_open_ground).tolist()


def test_a_box_hides_the_head_cameras_way_until_training_takes_it():
    env, sensor = env_and_sensor({**WALKING_FORWARDS, "commands.load.box_chance": 1.0}, HEAD)
    on_lane = ~env.terrain.is_open_ground
    assert sensor._hidden_share[on_lane].median() > 0.8
    step(env, 30)
    assert sensor._hidden_share[on_lane].median() < 0.6
    assert sensor.renderer.carried_half_size_m[~on_lane, 0].all()


def test_a_box_is_between_the_palms_and_bags_hang_below_them():
    env, _ = env_and_sensor({"commands.load.box_chance": 0.5, "commands.load.bag_chance": 1.0})
    load = env.command_manager.get_state("load")
    sim = env.simulator
    pose, half_size_m = load.boxes(sim.body_position_m, sim.body_quat_wxyz)
    palms_m = sim.body_position_m[:, env.robots.hands]
    box = load.has_box
    assert 0 < box.sum() < 8
    assert (pose[box, 0, :3] - palms_m[box].mean(dim=1)).norm(dim=1).max() < 0.15
    width_m = (palms_m[box, 0] - palms_m[box, 1]).norm(dim=1)
    assert (2 * half_size_m[box, 0, 1] - width_m).abs().max() <= 0.08 and not half_size_m[box, 1].any()
    left_rad, right_rad = env.arm_reference.angles_rad[box].abs().chunk(2, dim=1)
    torch.testing.assert_close(left_rad, right_rad)
    torch.testing.assert_close(pose[~box, :, :2], palms_m[~box, :, :2])
    handle_m = palms_m[~box, :, 2] - pose[~box, :, 2] - half_size_m[~box, :, 2]
    assert 0.03 <= handle_m.min() < handle_m.max() <= 0.15


@pytest.mark.parametrize("preset", [FAST, HEAD])
def test_a_frame_never_waits_for_the_host(preset):
    _, sensor = env_and_sensor({}, preset)
    with HostTraffic() as traffic:
        sensor.record()
        sensor.refresh()
    assert traffic.found == []
