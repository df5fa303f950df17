import math

import torch
from training_support import LANES

from rpl_training.algorithms.optimiser import GuardedAdam


def test_a_nan_gradient_never_reaches_the_weights():
    layer = torch.nn.Linear(3, 1)
    optimiser, before = GuardedAdam(layer, 0.1, LANES.algo.config), layer.weight.detach().clone()
    optimiser.step(layer(torch.full((3,), math.nan)).sum())
    assert torch.equal(layer.weight, before) and optimiser.skipped_steps == 1
    optimiser.step(layer(torch.ones(3)).sum())
    torch.testing.assert_close(layer.weight.detach(), before - 0.1)
