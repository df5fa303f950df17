import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PLAIN_INSTALL = {
    *("numpy", "onnxruntime", "mujoco", "unitree_interface", "imageio_ffmpeg", "matplotlib", "pygame"),
    *("glfw", "tqdm", "tyro", "typing_extensions", "lazy_loader", "trimesh", "rpl_sim2sim"),
}
PACKAGES = sorted(".".join(stub.parent.relative_to(ROOT).parts) for stub in ROOT.glob("rpl_sim2sim/**/__init__.pyi"))


def loaded_by(code):
    output = subprocess.check_output([sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"], text=True)
    return set(output.split())


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 8))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_the_package_and_its_tests_import_only_what_the_plain_install_has():
    folders = ("rpl_sim2sim", "tests/sim2sim", "benchmarks/rig", "benchmarks/walking")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.py")]
    paths += [ROOT / "tests" / name for name in ("support.py", "mesh_support.py", "conftest.py")]
    paths += [ROOT / "benchmarks/safety.py"]
    own = {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths} | {
        "support",
        "mesh_support",
        "benchmarks.walking",
    }
    allowed = PLAIN_INSTALL | sys.stdlib_module_names | {"pytest"}
    foreign = {
        (path.name, name.split(".")[0])
        for path in paths
        for name in imported_by(path)
        if name not in own and name.split(".")[0] not in allowed
    }
    # The second binding and the browser view are imported only when they are asked for, and tomli before 3.11.
    assert foreign == {
        *(("sdk2py.py", name) for name in ("unitree_sdk2py", "cyclonedds")),
        *(("private_server.py", name) for name in ("viser", "websockets")),
        ("shapes.py", "mjviser"),
        ("text_files.py", "tomli"),
    }


def test_sim2sim_needs_nothing_of_training():
    loaded = loaded_by("import rpl_sim2sim.cli.simulating, rpl_sim2sim.control.process")
    assert "mujoco" in loaded and not loaded & {"torch", "warp", "holosoma", "rpl_training", "scipy"}


def test_the_parser_and_what_training_shares_load_no_runtime():
    loaded = loaded_by("import rpl_sim2sim.cli.commands, rpl_sim2sim.policy.depth, rpl_sim2sim.course.sections")
    assert "rpl_sim2sim.errors" in loaded and not loaded & {"mujoco", "onnxruntime", "matplotlib"}


def test_a_policy_loads_no_simulator_transport_or_input_device():
    loaded = loaded_by("from rpl_sim2sim import Command, Policy, RobotState; Policy()")
    assert "onnxruntime" in loaded and not loaded & {"mujoco", "rpl_sim2sim.transport", "rpl_sim2sim.inputs"}


@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_has_all_that_it_exports(name):
    package = importlib.import_module(name)
    assert package.__all__ and all(getattr(package, export) is not None for export in package.__all__)
