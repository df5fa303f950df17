import json

import pytest
import wandb
from torch.utils.tensorboard import SummaryWriter
from training_support import TINY, rpl_train

from rpl_training.ops import files
from rpl_training.workflows import comparison


def write_run(folder, settings, success, evaluated=None):
    with SummaryWriter(folder / "base") as writer:
        writer.add_scalar("success/<i>$\\x$", 0.0, 10)
        writer.add_scalar("success/<i>$\\x$", success, 100)
    (folder / "config.yaml").write_text(settings)
    if evaluated:
        (folder / "evaluation").mkdir()
        (folder / "evaluation" / "a.json").write_text(json.dumps({"terrains": {"stones": {"rate": evaluated}}}))


def test_seeds_are_taken_together_and_users_text_stays_text(tmp_path):
    for seed, success in enumerate((0.5, 0.6, 0.7)):
        write_run(tmp_path / "<b>" / f"seed-{seed}", f"{{seed: {seed}, envs: 8, project: <script>}}", success, 0.9)
    write_run(tmp_path / "other", "{seed: 1, envs: 8, project: rpl}", 0.25)
    output = tmp_path / "page.html"
    assert rpl_train("compare", tmp_path / "<b>", tmp_path / "other", "--output", output).returncode == 0
    page = output.read_text()
    # The standard error is 0.1 / sqrt(3), and Student's factor for two degrees of freedom is 4.303.
    assert "<td>60% (35% to 85%)</td><td>25%</td>" in page
    assert "<td>stones</td><td>90% (90% to 90%)</td><td>-</td>" in page
    assert "<td>project</td><td>&lt;script&gt;</td><td>rpl</td>" in page and "<td>envs" not in page
    assert not any(markup in page for markup in ("<b>", "<i>", "<script>", "http:", "https:"))
    assert "is not a run's folder" in rpl_train("compare", tmp_path).stderr


def test_each_seed_trains_in_its_own_folder_and_logs_to_wandb(tmp_path):
    options = ("--config", TINY, "--iterations", 1, "--logger", "wandb-offline", "--physics.episode-s", 0.06)
    result = rpl_train("expert", "base", "--run", tmp_path, "--seeds", 3, 4, *options)
    wandb.teardown()
    assert result.returncode == 0, result.stderr
    (group,) = comparison.read_groups([tmp_path])
    assert group.final("base", "episode/length_s") == pytest.approx([0.06, 0.06], abs=0.021)
    weights = set()
    for run in group.runs:
        (logged,) = run.folder.glob("base/wandb/offline-run-*")
        assert b"episode/lower_return" in next(logged.glob("*.wandb")).read_bytes()
        weights.add(files.fingerprint(files.read(logged / "files" / "checkpoint.pt")["networks"]))
    assert len(weights) == 2
