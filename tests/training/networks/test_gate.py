import pytest
import torch

from rpl_sim2sim.policy.depth import Camera
from rpl_training.config.learners import StudentShape
from rpl_training.networks.gate import VelocityGate

AT_REST = 0.690
"""sigmoid(4 x 0.2)"""


def gate_of(*yaws_and_pitches_deg):
    cameras = [Camera("camera", "torso_link", (0, 0, 0), *angles) for angles in yaws_and_pitches_deg]
    return VelocityGate(cameras, StudentShape())


def test_a_downward_camera_stays_open_while_the_head_camera_looks_away():
    gates = gate_of((0, 90), (0, 48))(torch.tensor([[-0.8, 0.0], [0.8, 0.0]]))
    assert gates.flatten().tolist() == pytest.approx([AT_REST, 0, AT_REST, 0.982], abs=1e-3)


def test_a_camera_that_is_pitched_past_the_vertical_looks_behind():
    assert gate_of((0, 75), (0, 105))(torch.tensor([[-1.0, 0.0]]))[0].tolist() == pytest.approx([0, 0.992], abs=1e-3)


def test_no_rig_is_ever_blind(rng):
    commands_m_s = torch.tensor(rng.uniform(-1.5, 1.5, (200, 2))).float()
    for _ in range(50):
        gate = gate_of(*rng.uniform((-180, 0), (180, 110), (rng.integers(1, 5), 2)))
        assert gate(commands_m_s).amax(dim=1).min() > AT_REST - 1e-3
