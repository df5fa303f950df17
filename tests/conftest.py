import atexit
import fcntl
import gc
import importlib.util
import os
from pathlib import Path

import pytest

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")
# Tests run side by side, one on each core. Torch and NumPy read this as they are imported, in child processes too.
os.environ["OMP_NUM_THREADS"] = "1"
# At Python's 700, looking for cycles takes a sixth of the time of imports and of parsing settings.
gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """In a fresh install, one worker collects before the other, or both would byte-compile the same modules."""
    torch = importlib.util.find_spec("torch")
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not torch or Path(torch.cached).exists():
            fcntl.flock(lock, fcntl.LOCK_UN)
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """One worker takes the sim2sim tests, so that the other compiles Warp's kernels alone instead of both at once."""
    for item in items:
        if config.pluginmanager.hasplugin("xdist") and "sim2sim" in item.path.relative_to(config.rootpath).parts:
            item.add_marker(pytest.mark.xdist_group("sim2sim"))
    items.sort(key=lambda item: not item.get_closest_marker("long"))


def pytest_collection_finish():
    """What has been imported stays, so the garbage collector need not walk through it again and again."""
    gc.freeze()
    # Triton would report what is still frozen at exit as leaks.
    atexit.register(gc.unfreeze)
