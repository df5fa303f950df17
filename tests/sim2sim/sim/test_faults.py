import pytest


@pytest.mark.parametrize(
    ("kind", "results", "falls", "reaction_ms"),
    [
        ("policy-pause", {"completed": 1}, 0, None),
        ("input-lost", {"stood": 1}, 0, 20),
        ("battery-low", {"crouched": 1}, 0, pytest.approx(160, abs=100)),
        ("state-lost", {"damped": 1}, 1, 160),
    ],
)
def test_a_fault_ends_as_mildly_as_it_can(score, flat, kind, results, falls, reaction_ms):
    fault = score("--fault", kind, "--course", flat(1.2, 2), "--sensors", "ideal")["fault"]
    assert (fault["results"], fault["falls"], fault["worst_reaction_ms"]) == (results, falls, reaction_ms)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("score", "--fault", "state-gap", "--two-process"), "--two-process"),
        (("score", "--fault", "state-gap", "--stop", 1), "cannot go with a fault"),
        (("sim", "--autopilot", "--fault", "state-gap"), "score and demo"),
        (("score", "--variant", 4), "23 joints"),
        (("policy", "--dry-run", "--lockstep"), "--dry-run"),
    ],
)
def test_what_cannot_be_simulated_is_refused(cli, arguments, cause):
    result = cli(*arguments)
    assert result.returncode == 2 and cause in result.stderr
