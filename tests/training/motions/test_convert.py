import pickle

import joblib
import numpy as np
import pytest
import torch
from holosoma.utils.path import resolve_path
from training_support import make_env, rpl_train, small

from rpl_sim2sim.errors import InputError
from rpl_training.motions import library
from rpl_training.motions.convert import JOINTS, convert
from rpl_training.ops.joints import ARMS
from rpl_training.presets.changes import with_params

NAMES = [joint.name for joint in JOINTS]


ELBOW = NAMES.index("left_elbow_joint")


def falcon_record(frames=361, fps=30, bodies=33):
    """The left elbow turns at 0.1 rad/s."""
    turns = np.zeros((frames, bodies, 3))
    turns[:, 0], turns[:, 1 + ELBOW, 1] = 3.0, 0.1 * np.arange(frames) / 30
    return {"pose_aa": turns, "root_trans_offset": np.zeros((frames, 3)), "fps": fps}


@pytest.fixture
def falcon_file(tmp_path):
    joblib.dump({"wave": falcon_record()}, tmp_path / "falcon.pkl")
    return tmp_path / "falcon.pkl"


def test_a_file_that_ships_with_holosoma_converts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = resolve_path("@holosoma/data/motions/g1_29dof/whole_body_tracking/sub3_largebox_003_mj.npz")
    assert "1 clips" in rpl_train("motions", source).stdout
    (clip,) = library.read(tmp_path / "motions.npz", JOINTS[ARMS])
    with np.load(source) as original:
        column = 7 + original["joint_names"].tolist().index("right_elbow_joint")
        np.testing.assert_allclose(clip.angles_rad[:, 10], original["joint_pos"][:, column], atol=0.01)
        assert clip.frame_rate_hz == original["fps"] and clip.angles_rad[:, 10].std() > 0.05


def test_joints_are_taken_by_name(tmp_path, rng):
    order, angles_rad = rng.permutation(29), rng.uniform(-0.2, 0.2, (5, 29))
    np.savez(tmp_path / "a.npz", fps=50, joint_names=np.array(NAMES)[order], joint_pos=angles_rad[:, order])
    convert([tmp_path / "a.npz"], tmp_path / "out.npz", False, None)
    np.testing.assert_allclose(
        library.read(tmp_path / "out.npz", JOINTS[ARMS])[0].angles_rad, angles_rad[:, ARMS], atol=1e-6
    )


def test_training_plays_a_clip_at_its_speed_and_starts_on_it(falcon_file, tmp_path):
    convert([falcon_file], tmp_path / "out.npz", True, None)
    config = with_params(
        small(num_envs=200), "command", "arm_reference", motions=str(tmp_path / "out.npz"), rest_chance=0
    )
    env, elbow = make_env(config), ELBOW - ARMS.start
    before_rad = env.arm_reference.angles_rad
    assert (env.simulator.dof_pos[:, ARMS] - before_rad).abs().max() < 0.085 and before_rad[:, elbow].std() > 0.2
    assert env.arm_reference.ranges["left_elbow_joint"] == pytest.approx((0, 1.2))
    env.arm_reference.step()
    speeds = (env.arm_reference.angles_rad - before_rad)[:, elbow].abs() / env.dt
    assert (speeds == 0).float().mean() == pytest.approx(0.3, abs=0.1)
    torch.testing.assert_close(speeds[speeds > 0], torch.full_like(speeds[speeds > 0], 0.1), atol=1e-3, rtol=0)


def test_a_pickle_is_opened_only_when_asked_and_nothing_is_overwritten(falcon_file, tmp_path, monkeypatch):
    monkeypatch.setattr("joblib.load", lambda _: pytest.fail("unpickled"))
    with pytest.raises(InputError, match="--unpickle"):
        convert([falcon_file], tmp_path / "out.npz", False, None)
    with pytest.raises(InputError, match="exists already"):
        convert([falcon_file], falcon_file, True, None)
    with pytest.raises(InputError, match="rpl-train motions"):
        library.read(falcon_file, JOINTS[ARMS])


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (falcon_record(bodies=24), r"'bad'.*\(361, 24, 3\).*29 joints"),
        (falcon_record(fps=0), "frame rate must be 10 to 1000 Hz, got 0"),
        (falcon_record(fps="fast"), "one number"),
        (falcon_record(frames=0), "no frames"),
        ({"pose_aa": falcon_record()["pose_aa"]}, "--fps"),
        ({"pose_aa": np.degrees(falcon_record()["pose_aa"]), "fps": 30}, "left_elbow_joint is 2.48 in frame 13"),
        ({"pose_aa": np.full((3, 30, 3), np.nan), "fps": 30}, "is nan in frame 0"),
        ({"dof": 1}, "no pose_aa"),
    ],
)
def test_a_clip_that_does_not_fit_is_named(tmp_path, record, cause):
    joblib.dump({"good": falcon_record(), "bad": record}, tmp_path / "falcon.pkl")
    with pytest.raises(InputError, match=cause):
        convert([tmp_path / "falcon.pkl"], tmp_path / "out.npz", True, None)
    assert not (tmp_path / "out.npz").exists()


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"fps": 50, "joint_names": NAMES[:-1], "joint_pos": np.zeros((4, 35))}, "lacks the joints right_wrist_yaw"),
        ({"fps": 50, "joint_names": NAMES, "joint_pos": np.zeros((4, 23))}, "names 29 joints"),
        ({"joint_names": NAMES, "joint_pos": np.zeros((4, 36))}, "has no fps"),
        ({"fps": 50, "joint_names": np.array(NAMES, object), "joint_pos": np.zeros((4, 36))}, "plain arrays"),
    ],
)
def test_a_holosoma_file_that_does_not_fit_is_named(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        convert([tmp_path / "a.npz"], tmp_path / "out.npz", False, None)


def csv_text(angles_rad, separator=",", header=()):
    rows = [[f"{value:.6f}" for value in (0, 0, 0.78, 0, 0, 0, 1, *row)] for row in angles_rad]
    return "".join(separator.join(row) + "\n" for row in [*header, *rows])


HEADER = ["x", "y", "z", "qx", "qy", "qz", "qw", *NAMES]
SAVED_FORMS = {
    "clean": csv_text,
    "windows": lambda angles: "\ufeff" + csv_text(angles).replace("\n", "\r\n"),
    "decimal commas": lambda angles: csv_text(angles, ";").replace(".", ","),
    "tabs and a title": lambda angles: csv_text(angles, "\t", [["Take 3"], [], HEADER]),
    "empty cells": lambda angles: csv_text(angles).replace("\n", ",,\n,,,\n"),
    "quoted": lambda angles: '"' + csv_text(angles, '","').replace("\n", '"\n"')[:-1].replace(".", ","),
    "by name": lambda angles: csv_text(angles[:, ::-1], header=[[*HEADER[:7], *NAMES[::-1]]]),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_unitrees_csv_gives_the_same_clip_however_it_is_saved(form, tmp_path, rng):
    angles_rad = rng.uniform(-0.2, 0.2, (5, 29))
    (tmp_path / "a.CSV").write_bytes(SAVED_FORMS[form](angles_rad).encode())
    (clip,) = convert([tmp_path / "a.CSV"], tmp_path / "out.npz", False, 30)
    np.testing.assert_allclose(clip.angles_rad, angles_rad[:, ARMS], atol=1e-6)


STILL = csv_text(np.zeros((3, 29)))


@pytest.mark.parametrize(
    ("content", "fps", "cause"),
    [
        (STILL.encode(), None, "--fps"),
        (STILL.encode("utf-16"), 30, "save it as UTF-8"),
        (STILL[:-20].encode(), 30, "line 3: it has 34 values, and the first row has 36"),
        (STILL.replace("0.780000", "#REF!").encode(), 30, "line 1: column 3 is '#REF!'"),
        (csv_text(np.zeros((3, 19))).encode(), 30, r"\(3, 19\); a G1 has \[frames, 29\]"),
        (f"{','.join(map(str, range(36)))}\n{STILL}".encode(), 30, "line 1: columns 4 to 7 are not a unit quaternion"),
        (b"", 30, "no rows of numbers"),
    ],
    ids=range(7),
)
def test_a_csv_that_cannot_be_read_names_the_cause(content, fps, cause, tmp_path):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        convert([tmp_path / "a.csv"], tmp_path / "out.npz", False, fps)


@pytest.mark.parametrize("fingers", [0, 7])
def test_gmrs_pickle_converts_with_and_without_hands(fingers, tmp_path, rng):
    angles_rad, hand_rad = rng.uniform(-0.2, 0.2, (5, 29)), np.ones((5, fingers))
    dof_pos = np.hstack([angles_rad[:, :22], hand_rad, angles_rad[:, 22:], hand_rad])
    (tmp_path / "a.pkl").write_bytes(
        pickle.dumps({"fps": np.float64(29.9), "dof_pos": dof_pos, "link_body_list": None})
    )
    (clip,) = convert([tmp_path / "a.pkl"], tmp_path / "out.npz", True, None)
    assert clip.frame_rate_hz == 29.9 and np.array_equal(clip.angles_rad, angles_rad[:, ARMS])
