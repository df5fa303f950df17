import pytest
import torch

from rpl_sim2sim import Policy
from rpl_training.config.learners import RecurrentShape
from rpl_training.networks import RecurrentStudent
from rpl_training.networks.layers import HalvingConvolution, convolve_blocks
from rpl_training.networks.student import Frames

SHAPE = RecurrentShape((4, 4, 4), 8, 8, 16, (8,), (8,))


@pytest.fixture
def student():
    torch.manual_seed(0)
    return RecurrentStudent(Policy("fast").description, SHAPE).requires_grad_(False)


def random_frames(count, robots=3):
    starts = torch.zeros(count, robots, dtype=torch.bool)
    depth = torch.rand(count, robots, 2, 2, 27, 48) - 0.5
    return Frames(depth, 0.1 * torch.rand(count, robots, 2), torch.randn(count, robots, 575), starts)


def test_its_cell_is_torchs_gru(student):
    reference = torch.nn.GRUCell(16, 16)
    reference.weight_ih, reference.bias_ih = student.gates_from_input.parameters()
    reference.weight_hh, reference.bias_hh = student.gates_from_state.parameters()
    features, state = torch.randn(2, 5, 16)
    torch.testing.assert_close(student._remember(student.gates_from_input(features), state), reference(features, state))


def test_step_by_step_it_does_what_it_learns_to_do_on_whole_runs(student):
    frames = random_frames(3)
    memory = torch.zeros(3, student.percept_size)
    for frame, percept in enumerate(student.perceive(frames, memory)):
        for step in range(5):
            frame_step = torch.full((3, 1), float(step))
            # Between ticks, neither other images nor another state reach the memory.
            depth = frames.depth[frame] + step
            felt = frames.proprioception[frame] + step
            action, memory, obstructions = student(felt, depth, frames.age_s[frame], frame_step, memory)
            torch.testing.assert_close([memory, obstructions], [percept, student.judge(percept)])
            torch.testing.assert_close(action, student.act(felt, percept, frame_step))


def test_it_remembers_earlier_frames_until_a_new_episode(student):
    frames = random_frames(4)
    frames.starts[2, 0] = True
    other_past = frames._replace(depth=torch.cat([-frames.depth[:2], frames.depth[2:]]))
    zeros = torch.zeros(3, student.percept_size)
    change = (student.perceive(frames, zeros) - student.perceive(other_past, zeros))[-1].abs().amax(dim=1)
    assert change[0] == 0 and (change[1:] > 1e-3).all()


def test_it_is_told_how_old_its_images_are(student):
    frames = random_frames(1)
    zeros = torch.zeros(3, student.percept_size)
    older = frames._replace(age_s=frames.age_s + 0.1)
    assert not torch.allclose(student.perceive(frames, zeros), student.perceive(older, zeros), atol=1e-4)


@pytest.mark.parametrize("shape", [(2, 27, 48), (1, 8, 9), (3, 7, 7)])
def test_a_convolution_of_pixel_blocks_is_the_plain_one(shape):
    torch.manual_seed(0)
    layer = HalvingConvolution(shape[0], 5)
    images = torch.randn(3, *shape)
    torch.testing.assert_close(convolve_blocks(images, layer.weight, layer.bias), layer(images))
