import numpy as np
import pytest
from training_support import make_env, small

from rpl_training.presets import experiments


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def env():
    return make_env(small(noise=False))


@pytest.fixture
def seeing_env():
    return make_env(small(experiments.fast_student, noise=False))
