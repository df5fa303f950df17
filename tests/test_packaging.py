"""Installs what is committed, outside the checkout."""

import site
import subprocess
import sys
from pathlib import Path

import pytest
from support import flat_course

ROOT = Path(__file__).parents[1]
pytestmark = [pytest.mark.long, pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")]


def installed_files(packages):
    paths = (path for path in packages.glob("rpl_*/**/*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(packages): path.read_bytes() for path in paths}


def test_an_install_demos_without_torch_and_trains_with_the_extra(tmp_path, monkeypatch):
    for variable in ("PYTHONPATH", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(variable, raising=False)

    def call(*command, status=0):
        result = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    call("git", "clone", ROOT, "clone")
    call(sys.executable, "-m", "venv", "--without-pip", "venv")
    tools = tmp_path / "venv" / "bin"
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    pip = (sys.executable, "-m", "pip", "--python", tools / "python")

    call(sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+file://localhost{tmp_path / 'clone'}")
    (wheel,) = tmp_path.glob("rpl-*.whl")
    call(*pip, "install", "--no-compile", wheel, "pytest")
    assert installed_files(packages) == installed_files(tmp_path / "clone")
    assert "No module named 'torch'" in call(tools / "python", "-c", "import torch", status=1)
    (tmp_path / "flat.toml").write_text(flat_course(1, 1))
    assert "Completed 1 of 1" in call(tools / "rpl-sim2sim", "demo", "--headless", "--course", "flat.toml")
    assert "pip install '.[train]' && pip install --no-deps holosoma" in call(tools / "rpl-train", "all", status=2)
    # Every deployment test is collected, which imports it, and those of the released files are run.
    pytest_alone = (tools / "pytest", "--override-ini", "addopts=--import-mode=importlib", "--assert=plain")
    assert " passed" in call(*pytest_alone, "clone/tests/sim2sim", "-k", "released")

    # Pip finds the extra's gigabytes among this interpreter's packages, and so does not fetch them again.
    call(*pip, "uninstall", "--yes", "numpy", "contourpy", "matplotlib", "onnxruntime", "protobuf")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    call(*pip, "install", "--no-compile", f"{wheel}[train]")
    output = call(
        tools / "rpl-train", "student", "--config", "clone/tests/training/released/tiny.yaml", "--iterations", 1
    )
    assert f"Teacher for stones: {packages}" in output and (tmp_path / "runs/default/student/student.onnx").exists()
    assert (packages / "rpl_training" / "scripts" / "train_expert.sh").exists()
