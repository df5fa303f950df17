import numpy as np
import pytest
from training_support import rpl_train

from rpl_sim2sim import Policy
from rpl_training.cli import parsing
from rpl_training.config.rig_file import RIGS_DIR
from rpl_training.presets import FAST, PRESETS

RIG = """\
[format]
far_m = 3.0

[cameras.chest]
body = "torso_link"
position_m = [0.14, 0, 0.2]
yaw_deg = 0
pitch_down_deg = 60
roll_deg = 90
horizontal_fov_deg = 87
near_m = 0.2
baseline_m = 0.05
"""


def config_with(rig, *flags):
    return parsing.parse("rpl-train", ["student", "--rig", str(rig), *flags]).config


@pytest.mark.parametrize("name", ["fast", "omni", "head"])
def test_a_shipped_policy_has_the_rig_of_its_file_and_preset(name):
    rig = config_with(RIGS_DIR / f"{name}.toml").rig
    description = Policy(name).description
    assert rig == PRESETS[name].rig
    assert (description.cameras, description.depth) == (rig.named_cameras, rig.format)
    assert description.mount_turn_deg == rig.faults.mount_turn_deg


@pytest.mark.parametrize("saved", [RIG.encode(), b"\xef\xbb\xbf" + RIG.replace("\n", "\r\n").encode()])
def test_a_camera_gets_its_own_roll_and_lens(saved, tmp_path):
    (tmp_path / "rig.toml").write_bytes(saved)
    config = config_with(tmp_path / "rig.toml", "--rig.cameras.chest.yaw-deg", "0.0")
    (camera,) = config.rig.named_cameras
    lens = config.rig.format.for_camera(camera)
    assert (lens.horizontal_fov_deg, lens.near_m, lens.far_m, lens.baseline_m) == (87, 0.2, 3, 0.05)
    # Rolled clockwise by a quarter, the bottom of its image is to the robot's left.
    np.testing.assert_allclose(camera.rotation[:, 1], (0, 1, 0), atol=1e-9)


def test_a_number_of_cameras_leaves_the_papers_student_its_format():
    rig = parsing.parse("rpl-train", ["student", "--preset", "parity", "--cameras", "4"]).config.rig
    assert (len(rig.cameras), rig.format) == (4, PRESETS["parity"].rig.format)


def test_a_student_crosses_backwards_only_if_it_can_see_there():
    def crosses_backwards(config, stage):
        return config.for_stage(stage).commands.locomotion.crosses_backwards

    head = config_with("head")
    assert crosses_backwards(FAST, "student") and crosses_backwards(head, "base")
    assert not crosses_backwards(head, "student")
    assert crosses_backwards(config_with("fast", "--preset", "head"), "student")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("roll_deg", "rol_deg", "the nearest is rig.cameras.chest.roll_deg"),
        ("yaw_deg = 0\n", "", "rig.cameras.chest.yaw_deg: field required"),
        ("[0.14, 0, 0.2]", "[140, 0, 200]", "position_m is in metres"),
        ("0.05", "50", "chest.baseline_m is in metres"),
        ("0.2\nb", "200\nb", "rig.cameras.chest.near_m must be above 0 and below rig.format.far_m"),
        ("= 87", "= 187", "between 0 and 180"),
        ("= 87", "= nan", "finite"),
        ("= 60", "= -60", "no camera sees the ground"),
        ("= 60", "= 60,5", "not TOML"),
        ("torso_link", "head", "the G1 has no head"),
        ("[cameras.chest]", "[[cameras]]", "such as [cameras.front]"),
        ("[format]", "[lens]", "there is no setting rig.lens"),
        ("[format]", "format_version = 2\n[format]", "format version 2"),
        ("[format]", "[stereo]\nlatency_s = [30, 200]\n[format]", "latency_s is in seconds"),
    ],
)
def test_a_bad_rig_is_refused_with_its_cause(old, new, cause, tmp_path):
    (tmp_path / "rig.toml").write_text(RIG.replace(old, new))
    result = rpl_train("student", "--rig", tmp_path / "rig.toml", "--dry-run")
    assert result.returncode == 2 and cause in result.stderr and "rig.toml" in result.stderr
