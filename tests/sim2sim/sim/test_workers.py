import operator
import os
import time
from contextlib import nullcontext
from functools import partial

import pytest

from rpl_sim2sim.course import load_course
from rpl_sim2sim.errors import InputError, LinkError
from rpl_sim2sim.sim.workers import map_in_workers


def call_all(tasks, start_job=partial(nullcontext, operator.call)):  # noqa: B008
    with map_in_workers(start_job, tasks, jobs=2) as results:
        return list(results)


def test_results_keep_the_order_of_the_tasks():
    slow = partial(time.sleep, 0.3)
    assert call_all([slow, *(partial(abs, -number) for number in range(5))]) == [None, 0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("task", "error", "cause"),
    [
        (partial(load_course, "gentel"), InputError, "shipped courses"),
        (partial(divmod, 1, 0), RuntimeError, "ZeroDivisionError"),
        (partial(os._exit, 1), LinkError, "has died"),
    ],
)
def test_a_workers_failure_is_raised_without_waiting_for_the_others(task, error, cause):
    with pytest.raises(error, match=cause):
        call_all([partial(time.sleep, 3600), task])


def test_a_job_that_cannot_start_says_why():
    with pytest.raises(InputError, match="shipped courses"):
        call_all([1, 2], start_job=partial(load_course, "gentel"))
