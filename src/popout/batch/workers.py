"""Running independent tasks on this machine's threads, or on a Dask cluster."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any

from popout.engine.control import checkpoint, watching
from popout.engine.threads import thread_count
from popout.errors import InputError, missing_extra

Task = Callable[[], Any]
Submit = Callable[[Task], Future[Any]]

_MOST_AT_ONCE = 4  # Each task spreads over the cores itself, and each holds a scene in memory.
_MOST_WAITING = 512


@contextmanager
def workers(scheduler: Any) -> Iterator[Submit]:
    """`scheduler` is None, a Dask scheduler's address, or a `distributed.Client`."""
    with ExitStack() as stack:
        if scheduler is None:
            stop, pool = threading.Event(), ThreadPoolExecutor(min(thread_count(), _MOST_AT_ONCE))
            stack.callback(pool.shutdown, cancel_futures=True)
            stack.callback(stop.set)
            yield lambda task: pool.submit(_until, stop, task)
        else:
            client = (
                stack.enter_context(_connect(scheduler))
                if isinstance(scheduler, str)
                else scheduler
            )
            executor = client.get_executor(pure=False)
            stack.callback(executor.shutdown, wait=False)
            yield executor.submit


def _until(stop: threading.Event, task: Task) -> Any:
    with watching(lambda _: stop.is_set()):
        return task()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("a scheduler needs Dask", "scale") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from None


def as_done(submit: Submit, step: str, tasks: Sequence[Task]) -> Iterator[tuple[int, Future[Any]]]:
    """Each task's number and its finished future, in the order in which they finish."""
    unsent, running, done = enumerate(tasks), dict[Future[Any], int](), 0
    while done < len(tasks):
        running |= {
            submit(task): k for k, task in itertools.islice(unsent, _MOST_WAITING - len(running))
        }
        checkpoint(f"{step}: {done:,} of {len(tasks):,}")
        for future in wait(running, 0.5, FIRST_COMPLETED).done:
            done += 1
            yield running.pop(future), future
