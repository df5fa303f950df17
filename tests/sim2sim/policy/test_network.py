import math

import numpy as np
import pytest

from rpl_sim2sim import Command, Policy
from rpl_sim2sim.assets import STUDENT, policy_path
from rpl_sim2sim.errors import InputError
from rpl_sim2sim.policy.network import Network
from rpl_sim2sim.policy.onnx_file import with_checksum


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: fields.update(format_version=3), "format version 3"),
        (lambda fields: fields.pop("action_scale_rad"), "action_scale_rad"),
        (lambda fields: fields.update(history_frames=4), "do not fit"),
        (lambda fields: fields["joints"][0].update(name="tail_joint"), "not the 29 of a G1"),
        (lambda fields: fields["frame"][0].update(name="linear_velocity"), "cannot provide"),
        (lambda fields: fields["command_ranges"].pop("base_height_m"), "range of base_height_m"),
        (lambda fields: fields["joints"][3].update(kp=10000), "left_knee_joint's kp must be .* got 10000"),
        (lambda fields: fields["joints"][3].update(kd=-1.0), "left_knee_joint's kd must be"),
        (lambda fields: fields["joints"][3].update(default_rad=-1.0), "left_knee_joint's default_rad must be"),
        (lambda fields: fields.update(control_period_s=0), "control_period_s must be"),
        (lambda fields: fields["depth"].update(period_steps=0), "depth.period_steps must be a whole number"),
        (lambda fields: fields["cameras"][1].update(near_m=3.0), "camera back has a near_m that is not below"),
        (lambda fields: fields["command_ranges"].update(forward_m_s=[1, -1]), "ends before it begins"),
        (lambda fields: fields.clear(), "not an RPL policy"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_by_cause(edited_policy, format_1_policy, change, cause):
    with pytest.raises(InputError, match=cause):
        Network(edited_policy(change, format_1_policy))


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


def places(value):
    """Each value in nested lists and tables, as its container and key."""
    for key in range(min(len(value), 2)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("seed", range(30))
def test_any_wrong_value_is_refused_or_gives_finite_targets(edited_policy, recurrent_policy, upright, seed):
    rng = np.random.default_rng(seed)
    wrong_values = [0, -1, 0.5, 10000, 1e300, math.nan, math.inf, None, True, "1", [], [1], {}]

    def spoil(fields):
        container, key = (found := list(places(fields)))[rng.integers(len(found))]
        container[key] = wrong_values[rng.integers(len(wrong_values))]

    try:
        policy = Policy(edited_policy(spoil, recurrent_policy()))
    except InputError as error:
        assert "edited.onnx: " in str(error)
    else:
        assert np.isfinite(policy.step(upright, np.ones(policy.description.depth_shape), Command((1, 0, 0)))).all()
        assert "NaN" not in policy.description.to_json()


@pytest.mark.parametrize("seed", range(10))
def test_one_changed_bit_in_the_graph_is_refused(tmp_path, format_1_policy, seed):
    model = bytearray(with_checksum(format_1_policy.read_bytes()))
    (path := tmp_path / "policy.onnx").write_bytes(model)
    assert Network(path).description == Network(format_1_policy).description
    rng = np.random.default_rng(seed)
    model[rng.integers(100, model.index(b"rpl_policy") - 100)] ^= 1 << rng.integers(8)
    path.write_bytes(model)
    with pytest.raises(InputError, match="damaged"):
        Network(path)


@pytest.mark.parametrize("filling", [b"\x00", b"\xff"])
def test_an_erased_block_is_refused_even_without_a_checksum(tmp_path, format_1_policy, filling):
    model = format_1_policy.read_bytes()
    for start in range(0, model.index(b"rpl_policy"), 4 * 4096):
        (path := tmp_path / "policy.onnx").write_bytes(model[:start] + 4096 * filling + model[start + 4096 :])
        with pytest.raises(InputError, match="damaged"):
            Network(path)
