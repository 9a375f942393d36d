"""Work split over an ordinary thread pool, in chunks that depend on the size alone."""

import functools
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from popout.errors import InputError

Result = TypeVar("Result")
_MOST_CHUNKS = 64
_share = ContextVar("share", default=_MOST_CHUNKS)  # The most threads that this job may use.


def thread_count() -> int:
    """POPOUT_THREADS, else OMP_NUM_THREADS (which joblib sets in workers), else every core."""
    asked = os.environ.get("POPOUT_THREADS") or os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    if not asked:
        return _core_count()
    if not asked.strip().isdigit():
        raise InputError(f"POPOUT_THREADS and OMP_NUM_THREADS take a whole number, not {asked!r}")
    return max(1, int(asked))


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.lru_cache(maxsize=256)
def chunks(size: int) -> tuple[tuple[int, int], ...]:
    """Row ranges. Their number grows with sqrt(size), so few edges cross between them."""
    count = min(2 ** int(math.log2(max(1.0, math.sqrt(size) / 60))), _MOST_CHUNKS)
    return tuple(itertools.pairwise(size * k // count for k in range(count + 1)))


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits the object but none of its threads."""
    return ThreadPoolExecutor(_MOST_CHUNKS, thread_name_prefix="popout")


def in_parallel(
    work: Callable[..., Result], jobs: Sequence[Any], *shared: Any, most: int = _MOST_CHUNKS
) -> list[Result]:
    """`work(*job, *shared)` for each job, `most` at a time. The calling thread takes its share."""
    if (most := min(most, len(jobs), _share.get())) == 1:
        return [work(*job, *shared) for job in jobs]
    results: list[Any] = [None] * len(jobs)
    waiting = iter(range(len(jobs)))

    def drain() -> None:
        try:
            for index in waiting:
                results[index] = work(*jobs[index], *shared)
        finally:
            list(waiting)  # After an error or an interrupt, leave the others nothing to start.

    pool = _pool(os.getpid())
    helpers = [pool.submit(drain) for _ in range(min(thread_count(), most) - 1)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def sharing_threads(work: Callable[..., Result], jobs: Sequence[Any]) -> list[Result]:
    """Like `in_parallel`, for jobs of one size that are themselves parallel: each gets its share
    of the threads, and none waits at the others' serial steps."""
    share = max(min(thread_count(), _share.get()) // max(len(jobs), 1), 1)

    def limited(*job: Any) -> Result:
        token = _share.set(share)
        try:
            return work(*job)
        finally:
            _share.reset(token)

    return in_parallel(limited, jobs)


def each_chunk(work: Callable[..., Result], size: int, *shared: Any) -> list[Result]:
    """`work(start, stop, *shared)` over the chunks of `size` rows; the results in order."""
    return in_parallel(work, chunks(size), *shared)


def sum_chunks(work: Callable[..., Any], size: int, *shared: Any) -> Any:
    """The sum of the chunks' results, always added in the same order."""
    return sum(each_chunk(work, size, *shared))


class _BlasLimit:
    """Holds BLAS to one thread while any solve runs: its threads fight the kernels' threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: Any = None

    @functools.cached_property
    def _libraries(self) -> ThreadpoolController:
        import scipy.linalg  # noqa: F401  (SciPy's own BLAS has to be loaded to be found)

        return ThreadpoolController()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
                self._let_go()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()
                    self._let_go()

    def _let_go(self) -> None:
        """threadpoolctl ignores every thread but the first to set a limit, until that one leaves a
        `with` block."""
        with self._libraries.limit():
            pass


single_threaded_blas = _BlasLimit()
