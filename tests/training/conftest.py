import sys
from unittest import mock

import numpy as np
import pytest
from training_support import LANES, TRANSFORMER, make_env, small, trainer_for

from rpl_sim2sim.course import SECTION_TYPES
from rpl_sim2sim.policy.observation import TERMS
from rpl_sim2sim.user_code import IMPORTED_FILES
from rpl_training.algorithms import teachers


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def env():
    return make_env(small(noise=False))


@pytest.fixture
def seeing_env():
    return make_env(small(TRANSFORMER, noise=False))


@pytest.fixture
def sensor(seeing_env):
    return seeing_env.observation_manager.sensors["depth"]


@pytest.fixture(scope="session")
def teacher_file(tmp_path_factory):
    """An expert after one iteration."""
    trainer = trainer_for(LANES, tmp_path_factory.mktemp("expert"), 1)
    trainer.learn()
    return trainer.log_dir / teachers.FILE_NAME


@pytest.fixture
def plugin_folder(tmp_path, monkeypatch):
    """The working folder of a user with files of their own, which are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with mock.patch.dict(SECTION_TYPES), mock.patch.dict(TERMS), mock.patch.dict(IMPORTED_FILES):
        yield tmp_path
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)
