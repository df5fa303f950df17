import subprocess
import sys
from importlib.metadata import entry_points

import pytest
from holosoma.config_values.experiment import EXPERIMENT_REGISTRY, get_annotated_experiment_config
from holosoma.managers.utils import resolve_callable
from holosoma.utils.config_registry import load_plugins, parse_config
from holosoma.utils.helpers import get_class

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
    code = "import sys, rpl_training.presets.families; print(*sys.modules)"
    assert not {"torch", "warp", "mujoco"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
