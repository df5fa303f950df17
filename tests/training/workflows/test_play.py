import shutil
from pathlib import Path
from types import SimpleNamespace

import imageio_ffmpeg
import numpy as np
from training_support import TINY, rpl_train

from rpl_sim2sim.assets import STUDENT
from rpl_training.ops import files
from rpl_training.workflows import play
from rpl_training.workflows.evaluation import task_of_policy

RELEASED = Path(__file__).parents[1] / "released" / "run"


def test_a_student_is_filmed_with_its_depth(tmp_path):
    result = rpl_train("play", STUDENT, "--kind", "stairs_up", "--seconds", 0.12, "--video", tmp_path / "walk.mp4")
    assert "stairs_up, level 6: still going after 0.1 s" in result.stdout, result.stderr
    header, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "walk.mp4"))
    pictures = np.frombuffer(b"".join(frames), np.uint8).reshape(len(frames), *header["size"][::-1], 3)
    assert len(pictures) == 3 and pictures[:, :, 200:].std() > 20


def test_a_stage_is_followed_while_it_trains_and_its_scan_lies_on_the_ground(tmp_path):
    short = ("--config", TINY, "--iterations", 1, "--physics.episode-s", 0.04)
    assert rpl_train("expert", "base", "--run", tmp_path, *short).returncode == 0
    (tmp_path / "base" / "teacher.pt").unlink()
    policy = play.policy_in(tmp_path)
    player = play.Player(policy, task_of_policy(policy).experiment, play.Choice("stairs_up", 1, "forward", 0))
    moments, last_actions = [], []

    def begin(_):
        """Once the first episode has opened the checkpoint, that is replaced by one whose actions are 1."""
        last_actions.append(player.env.actions[0, 0].item())
        content = files.read(policy)
        weights = content["teacher"]["lower"]["weights"]
        weights["mlp.output.weight"].zero_()
        weights["mlp.output.bias"].fill_(1.0)
        files.write(policy, files.EXPERT_CHECKPOINT, content)

    player.walk(SimpleNamespace(begin=begin, show=moments.append), duration_s=0.16)
    assert abs(last_actions[1]) < 0.5 and last_actions[2] == 1
    under_pelvis = np.linalg.norm(moments[0].scanned_m[:, :2] - moments[0].qpos[:2], axis=1).argmin()
    assert 0.7 < moments[0].qpos[2] - moments[0].scanned_m[under_pelvis, 2] < 0.85


def test_what_cannot_be_played_is_refused_by_cause(tmp_path):
    assert "has no checkpoint" in rpl_train("play", tmp_path).stderr
    shutil.copytree(RELEASED / "student", tmp_path / "student")
    assert "--level must be from 0 to 1" in rpl_train("play", tmp_path, "--level", 2).stderr
    assert "unknown terrain kinds ['lava']" in rpl_train("play", tmp_path, "--kind", "lava").stderr
