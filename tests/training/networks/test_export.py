import numpy as np
import onnx
import torch

from rpl_sim2sim import Policy
from rpl_sim2sim.policy import Network
from rpl_training.config.learners import RecurrentShape
from rpl_training.networks import RecurrentStudent
from rpl_training.networks.export import write_onnx


def test_the_file_convolves_only_at_frames_and_acts_as_the_student_does(tmp_path):
    torch.manual_seed(0)
    shape = RecurrentShape((4, 4, 4), 8, 8, 16, (8,), (8,))
    student = RecurrentStudent(Policy("fast").description, shape).requires_grad_(False)
    write_onnx(student, {}, {}, path := tmp_path / "student.onnx")
    assert "Conv" not in {node.op_type for node in onnx.load(path).graph.node}
    network = Network(path)
    for frame_step in (0.0, 3.0):
        inputs = {name: torch.randn(shape) for name, shape in student.description.input_shapes.items()}
        inputs["frame_step"].fill_(frame_step)
        outputs = network.run({name: values[0].numpy() for name, values in inputs.items()})
        for exported, own in zip(outputs.values(), student(*inputs.values())):
            np.testing.assert_allclose(exported, own[0], atol=0.02)
