"""Two processes on gloo, over loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from training_support import TINY, rpl_train

import rpl_training

pytestmark = [pytest.mark.xdist_group("ranks"), pytest.mark.slow]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """The launcher on two processes. Its PYTHON puts `ranks_job` in the place of `rpl_training.cli`."""
    folder = tmp_path_factory.mktemp("ranks")
    python = folder / "python"
    python.write_text(f'#!/usr/bin/env bash\nexec "{sys.executable}" "${{@/#rpl_training.cli/ranks_job}}"\n')
    python.chmod(0o755)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    loopback = {"PET_MASTER_ADDR": "127.0.0.1", "PET_MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    variables = {"PYTHON": str(python), "RUN": str(folder), "EXPERT": "stones", "GPUS": "2"}
    script = Path(rpl_training.__file__).with_name("scripts") / "train_expert.sh"
    result = subprocess.run(
        [script, "--config", TINY, "--envs", "16", "--iterations", "1"],
        env={**os.environ, **loopback, **variables},
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return folder, result.stdout


def test_ranks_draw_differently_and_learn_as_one(job):
    """The second rank has only stones."""
    first, second = (torch.load(job[0] / "job" / f"rank{rank}.pt", weights_only=True) for rank in range(2))
    for stage in ("base", "student"):
        for ours, theirs in zip(first[stage], second[stage]):
            torch.testing.assert_close(ours["shared"], theirs["shared"], rtol=0, atol=0)
            assert ours["elapsed_s"] == theirs["elapsed_s"]
            for name in ("tiles", "clips", "simulator.body_mass", "simulator.qpos", "command.time_left"):
                assert not torch.equal(ours["own"][name], theirs["own"][name])
        for whole, resumed in (first[stage], second[stage]):
            torch.testing.assert_close(
                [whole["shared"], whole["own"]], [resumed["shared"], resumed["own"]], rtol=0, atol=0
            )


def test_the_launcher_shares_the_robots_out(job):
    folder, output = job
    assert output.count("stones is done: 64 steps") == 1
    alone = rpl_train("expert", "stones", "--run", folder, "--config", TINY)
    assert alone.returncode == 2 and "trained by 2 processes" in alone.stderr
