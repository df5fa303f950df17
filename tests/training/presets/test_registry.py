"""The presets as Holosoma finds and launches them."""

import subprocess
import sys
from importlib.metadata import entry_points

import pytest
from holosoma.config_values.experiment import EXPERIMENT_REGISTRY, get_annotated_experiment_config
from holosoma.managers.utils import resolve_callable
from holosoma.utils.config_registry import load_plugins, parse_config
from holosoma.utils.helpers import get_class
from training_support import ONE_SMALL_ITERATION

from rpl_sim2sim.policy.network import Network
from rpl_training.algorithms import teachers
from rpl_training.ops import files

PRESETS = [point.name for point in entry_points(group="holosoma.config.experiment") if point.name.startswith("rpl")]


def import_strings(value):
    if isinstance(value, dict):
        for item in value.values():
            yield from import_strings(item)
    elif isinstance(value, str) and value.startswith("rpl_training."):
        yield value


def test_every_family_is_registered():
    assert len(PRESETS) == 12 and {name.split("_")[1] for name in PRESETS} == {"fast", "parity", "omni"}


@pytest.mark.parametrize("name", ["fast-stones", "omni-student"])
def test_a_preset_takes_overrides(name):
    overrides = ["--training.num-envs", "32", "--terrain.terrain-term.ranges.tread-m", "(0.3, 0.4)"]
    config = parse_config(get_annotated_experiment_config, args=[f"exp:rpl-{name}", *overrides])
    assert (config.training.num_envs, config.terrain.terrain_term.ranges.tread_m) == (32, (0.3, 0.4))


def test_the_learners_tuples_are_flags_in_holosomas_syntax():
    tuples = {"adam-betas": "(0.8, 0.9)", "lower.hidden-sizes": "(8,)", "entropy-annealing-steps": "(1e6, 2e6)"}
    overrides = [f"--algo.config.{name}={value}" for name, value in tuples.items()]
    learner = parse_config(get_annotated_experiment_config, args=["exp:rpl-fast-base", *overrides]).algo.config
    assert (learner.adam_betas, learner.lower.hidden_sizes) == ((0.8, 0.9), (8,))
    assert learner.entropy_annealing_steps == (1e6, 2e6)


@pytest.mark.parametrize("name", PRESETS)
def test_all_that_a_preset_names_exists(name):
    load_plugins()
    config = EXPERIMENT_REGISTRY[name]
    paths = set(import_strings(config.to_serializable_dict()))
    assert len(paths) > 50
    for path in paths:
        assert callable(resolve_callable(path) if ":" in path else get_class(path))


def test_presets_do_not_import_torch():
    """IsaacGym has to be imported before it."""
    code = "import sys, rpl_training.presets.experiments; print(*sys.modules)"
    assert not {"torch", "warp", "mujoco"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Holosoma's launcher trains an expert and then a student, in one new process, and logs both to W&B offline."""
    folder = tmp_path_factory.mktemp("logs")
    code = "import gc, sys; gc.set_threshold(50_000); from holosoma import train_agent"
    for name in ("fast-stones", "parity-student"):
        arguments = [
            f"exp:rpl-{name}",
            "logger:wandb-offline",
            *ONE_SMALL_ITERATION,
            f"--logger.base-dir={folder / name}",
        ]
        code += f"; sys.argv[1:] = {arguments}; train_agent.main()"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder


@pytest.mark.xdist_group("wandb")
@pytest.mark.slow
def test_holosomas_launcher_trains_and_logs_to_wandb(logs):
    (offline_run,) = (logs / "fast-stones").rglob("offline-run-*")
    assert files.read(offline_run / "files" / teachers.FILE_NAME, "teacher")["lower"]["hidden_sizes"][0] == 512
    assert b"speed/steps_per_s" in next(offline_run.glob("*.wandb")).read_bytes()


@pytest.mark.xdist_group("wandb")
@pytest.mark.slow
def test_the_student_is_uploaded_to_wandb(logs):
    (uploaded,) = (logs / "parity-student").rglob("offline-run-*/files")
    assert files.read(uploaded / files.CHECKPOINT_NAME)["student_shape"]["channels"] == (16, 32, 32)
    assert Network(uploaded / "student.onnx").description.command_ranges["leftward_m_s"] == (0, 0)
