import gc
import os

import pytest

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
# Tests run side by side, one on each core. Torch and NumPy read this as they are imported, in child processes too.
os.environ["OMP_NUM_THREADS"] = "1"
# At Python's 700, looking for cycles takes a sixth of the time of imports and of parsing settings.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """One worker takes the sim2sim tests, so that the other compiles Warp's kernels alone instead of both at once."""
    for item in items:
        if config.pluginmanager.hasplugin("xdist") and "sim2sim" in item.path.relative_to(config.rootpath).parts:
            item.add_marker(pytest.mark.xdist_group("sim2sim"))


def pytest_collection_finish():
    """What has been imported stays, so the garbage collector need not walk through it again and again."""
    gc.freeze()


def pytest_unconfigure():
    """Triton would report what is still frozen at exit as leaks."""
    gc.unfreeze()
