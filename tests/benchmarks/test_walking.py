from pathlib import Path

from support import run


def test_the_walking_benchmark_resumes_and_keeps_to_one_policy(tmp_path):
    command = ("benchmarks.walking", "--output", tmp_path / "walking.json", "--only", "0.60 m at 0.9", "--trials")
    first, again, other = (run(*command, trials, cwd=Path(__file__).parents[2]) for trials in (1, 1, 2))
    assert "| Gaps of 0.60 m at 0.9 m/s | 1 (1) of 1 | 1 (1) of 1 |" in first.stdout
    assert (again.stdout, again.stderr) == (first.stdout, "")
    assert other.returncode == 2 and "another --output" in other.stderr
