"""Two processes on gloo, over loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import run
from training_support import TINY, rpl_train

import rpl_training


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PET_MASTER_PORT", str(probe.getsockname()[1]))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("PET_MASTER_ADDR", "127.0.0.1")


def test_ranks_draw_differently_and_learn_as_one(tmp_path):
    """The second rank has only stones."""
    result = run("torch.distributed.run", "--nproc_per_node", 2, Path(__file__).with_name("ranks_job.py"), tmp_path)
    assert result.returncode == 0, result.stderr
    first, second = (torch.load(tmp_path / f"rank{rank}.pt", weights_only=True) for rank in range(2))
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


def test_the_launcher_shares_the_robots_out(tmp_path):
    script = Path(rpl_training.__file__).with_name("scripts") / "train_expert.sh"
    variables = {"PYTHON": sys.executable, "RUN": str(tmp_path), "EXPERT": "stones", "GPUS": "2"}
    options = ["--config", TINY, "--envs", "16", "--iterations", "1"]
    result = subprocess.run([script, *options], env={**os.environ, **variables}, capture_output=True, text=True)
    assert result.stdout.count("stones is done: 64 steps") == 1, result.stderr
    alone = rpl_train("expert", "stones", "--run", tmp_path, "--config", TINY)
    assert alone.returncode == 2 and "trained by 2 processes" in alone.stderr
