"""An ordered map over worker processes.

The standard pools need semaphores, which live in shared memory, and either hang when a worker dies or cannot stop one
that is busy. These workers need only a socket each.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import traceback
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Callable, ContextManager, Iterator, Sequence, TypeVar

from rpl_sim2sim.errors import InputError, LinkError, require_within
from rpl_sim2sim.user_code import IMPORTED_FILES, import_file

Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def map_in_workers(
    start_job: Callable[[], ContextManager[Callable[[Task], Result]]], tasks: Sequence[Task], jobs: int
) -> Iterator[Iterator[Result]]:
    """Yields the tasks' results in order. Each job enters `start_job()` once, for the function that does a task.

    A single job runs in this process. For more, `start_job`, tasks and results are pickled, and must come from
    importable modules. A worker's error is raised here. However the block is left, no worker outlives it.
    """
    require_within("jobs", jobs, 1)
    jobs = min(jobs, len(tasks))
    with ExitStack() as stack:
        if jobs <= 1:
            yield map(stack.enter_context(start_job()), tasks)
            return
        pipes = [stack.enter_context(_worker()) for _ in range(jobs)]
        for pipe in pipes:
            pipe.send(list(IMPORTED_FILES.values()))
            pipe.send(start_job)
        yield _deal(pipes, tasks)


@contextmanager
def _worker() -> Iterator[Connection]:
    pipe, far_end = Pipe()
    with far_end:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(far_end.fileno())],
            stdin=subprocess.DEVNULL,
            pass_fds=[far_end.fileno()],
            # BLAS's threads would spin on the other workers' cores.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            # In a session of its own, the terminal's Ctrl-C reaches only the parent, which then ends it.
            start_new_session=True,
        )
    try:
        yield pipe
    finally:
        process.terminate()
        pipe.close()
        process.wait()


def _deal(pipes: list[Connection], tasks: Sequence[Any]) -> Iterator[Any]:
    """Gives the next task to whichever worker is free."""
    waiting = iter(enumerate(tasks))
    running: dict[Any, int] = {}
    finished: dict[int, Any] = {}
    free = pipes
    for wanted in range(len(tasks)):
        while wanted not in finished:
            for pipe, (index, task) in zip(free, waiting):
                running[pipe] = index
                # If the worker has ended, receiving says why.
                with suppress(ConnectionError):
                    pipe.send(task)
            ready = wait(list(running))
            free = [pipe for pipe in pipes if pipe in ready]
            for pipe in free:
                finished[running.pop(pipe)] = _receive(pipe)
        yield finished.pop(wanted)


def _receive(pipe: Connection) -> Any:
    try:
        result, error = pipe.recv()
    except (EOFError, ConnectionError):
        raise LinkError("a worker process has died") from None
    if error is not None:
        raise error
    return result


def _serve(pipe: Connection) -> None:
    try:
        for path in pipe.recv():
            import_file(path)
        start_job = pipe.recv()
        with start_job() as do_task:
            while True:
                pipe.send((do_task(pipe.recv()), None))
    except (InputError, LinkError, OSError) as error:
        pipe.send((None, error))
    except Exception:
        pipe.send((None, RuntimeError(f"in a worker process:\n{traceback.format_exc()}")))
    # Ending now, with a task unread, could reset the connection before the parent has read the error.
    while True:
        pipe.recv()


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        # The parent's SIGTERM unwinds the job, which may have processes of its own to end.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        _serve(Connection(int(sys.argv[1])))
