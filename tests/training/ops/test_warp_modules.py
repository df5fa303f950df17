"""Compiling Warp's kernels before their first launch."""

import torch
import warp as wp
from training_support import make_env, small

from rpl_training.ops.warp_modules import compile_ahead


def test_a_kernel_is_loaded_and_not_run():
    @wp.kernel(module="unique", enable_backward=False)
    def count(total: wp.array(dtype=int)):
        wp.atomic_add(total, 0, 1)

    def launch():
        wp.launch(count, 3, [total], device="cpu")

    total = wp.zeros(1, dtype=int, device="cpu")
    compile_ahead(launch, "cpu")
    assert count.module.execs
    assert total.numpy()[0] == 0
    launch()
    assert total.numpy()[0] == 3


def test_compiling_a_physics_step_moves_no_robot():
    sim = make_env(small(num_envs=2)).simulator
    before = {name: tensor.clone() for name, tensor in sim.state_tensors().items()}
    compile_ahead(sim._launch_step, "cpu")
    torch.testing.assert_close(sim.state_tensors(), before, rtol=0, atol=0)
