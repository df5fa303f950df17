import pytest

from rpl_sim2sim.assets import STUDENT, policy_path
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: fields.update(format_version=3), "format version 3"),
        (lambda fields: fields.pop("action_scale_rad"), "action_scale_rad"),
        (lambda fields: fields.update(history_frames=4), "do not fit"),
        (lambda fields: fields["joints"][0].update(name="tail_joint"), "not the 29 of a G1"),
        (lambda fields: fields["frame"][0].update(name="linear_velocity"), "cannot provide"),
        (lambda fields: fields["command_ranges"].pop("base_height_m"), "range of base_height_m"),
        (lambda fields: fields.clear(), "not an RPL policy"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_by_cause(edited_policy, change, cause):
    with pytest.raises(InputError, match=cause):
        Network(edited_policy(change))


@pytest.mark.parametrize("kept_bytes", [0, 100_000])
def test_a_truncated_policy_is_refused(tmp_path, kept_bytes):
    (tmp_path / "policy.onnx").write_bytes(STUDENT.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match="truncated"):
        Network(tmp_path / "policy.onnx")


def test_a_policy_is_a_shipped_name_or_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "omni").write_bytes(STUDENT.read_bytes())
    assert [len(Network(policy_path(name)).description.cameras) for name in ("fast", "omni", "./omni")] == [2, 4, 2]
    with pytest.raises(InputError, match="the shipped policies are fast, omni"):
        Network(policy_path("omnni"))
