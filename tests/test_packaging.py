"""Installs what is committed, outside the checkout."""

import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FLAT_COURSE = 'width = 2\nsection = [{kind="flat", length=1}, {kind="flat", length=1}]'
pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_demos_without_torch_and_trains_with_the_extra(source, tmp_path, monkeypatch):
    for variable in ("PYTHONPATH", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)

    def call(*command, status=0):
        result = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    call("git", "clone", "--recurse-submodules", ROOT, "clone")
    call(sys.executable, "-m", "venv", "venv")
    tools, url = tmp_path / "venv" / "bin", f"git+file://localhost{tmp_path / 'clone'}"
    if source == "wheel":
        call(tools / "pip", "wheel", "--no-deps", "./clone")
        url = next(tmp_path.glob("rpl-*.whl")).as_uri()
    call(tools / "pip", "install", "--no-compile", f"rpl @ {url}")
    assert "No module named 'torch'" in call(tools / "python", "-c", "import torch", status=1)
    (tmp_path / "flat.toml").write_text(FLAT_COURSE)
    assert "Completed 1 of 1" in call(tools / "rpl-sim2sim", "demo", "--headless", "--course", "flat.toml")
    assert "pip install '.[train]'" in call(tools / "rpl-train", "all", status=2)

    # Pip finds the extra's gigabytes among this interpreter's packages, and so does not fetch them again.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    call(tools / "pip", "uninstall", "--yes", "numpy", "contourpy", "matplotlib", "onnxruntime", "protobuf")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    call(tools / "pip", "install", "--no-compile", f"rpl[train] @ {url}")
    output = call(tools / "rpl-train", "student", "--envs", 8, "--iterations", 1)
    assert f"Teacher for stones: {packages}" in output and (tmp_path / "runs/default/student/student.onnx").exists()
    assert (packages / "rpl_training" / "scripts" / "train_expert.sh").exists()
