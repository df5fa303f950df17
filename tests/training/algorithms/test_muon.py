import copy
import math

import torch

from rpl_training.algorithms.muon import Muon, orthogonalised
from rpl_training.algorithms.optimiser import GuardedAdam
from rpl_training.networks.layers import Mlp
from rpl_training.presets import FAST


def test_singular_values_come_near_one_and_padding_stays_zero():
    torch.manual_seed(0)
    matrix = torch.randn(6, 20) * torch.logspace(-1.5, 0, 6)[:, None]
    result = orthogonalised(torch.nn.functional.pad(matrix, (0, 4, 0, 2))[None])[0]
    values = torch.linalg.svdvals(result[:6, :20])
    assert 0.65 < values.min() < values.max() < 1.25
    assert not result[6:].any() and not result[:, 20:].any()


def test_matrices_of_any_shape_move_as_under_torchs_muon():
    torch.manual_seed(0)
    ours = {name: torch.nn.Parameter(torch.zeros(shape)) for name, shape in enumerate([(5, 30), (40, 7), (6, 2, 4, 4)])}
    theirs = [torch.nn.Parameter(weight.detach().flatten(1).clone()) for weight in ours.values()]
    muon = Muon(ours, weight_decay=0.5)
    reference = torch.optim.Muon(theirs, lr=0.1, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        for weight, twin in zip(ours.values(), theirs):
            weight.grad = torch.randn_like(weight)
            twin.grad = weight.grad.flatten(1).clone()
        muon.step(torch.tensor(0.1), torch.tensor(True))
        reference.step()
    for weight, twin in zip(ours.values(), theirs):
        # Torch's works in bfloat16.
        assert (weight.flatten(1) - twin).norm() < 0.04 * twin.norm()


def test_a_nan_gradient_reaches_neither_weights_nor_momentum():
    network = torch.nn.ModuleDict({"actor": Mlp(3, (4,), 1)})
    optimiser = GuardedAdam(network, 0.1, FAST.student)
    optimiser.step(network["actor"](torch.ones(1, 3)).sum())
    before = copy.deepcopy([network.state_dict(), optimiser.state_tensors()])
    assert before[1]["muon_momentum"].any() and "actor.output.weight.exp_avg" in before[1]
    optimiser.step(network["actor"](torch.full((1, 3), math.nan)).sum())
    torch.testing.assert_close([network.state_dict(), optimiser.state_tensors()], before, rtol=0, atol=0)
