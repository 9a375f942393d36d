"""What passes between a running call and its caller: cancelling, progress, and a log."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field

from popout.engine.threads import Result, in_parallel
from popout.errors import Cancelled

Watcher = Callable[[str], object]
_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Pass a description of each step in this thread to `watcher`; a true reply cancels."""
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


def checkpoint(step: str) -> None:
    if any(watcher(step) for watcher in _watchers.get()):
        raise Cancelled(f"cancelled at: {step}")


@dataclass
class Log:
    """Each solve's route, steps and worst residual, and whatever the user should know."""

    solves: list[tuple[str, int, float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    scales: dict[str, float] = field(default_factory=dict)


_log: ContextVar[Log | None] = ContextVar("log", default=None)


@contextmanager
def logging() -> Iterator[Log]:
    log = Log()
    token = _log.set(log)
    try:
        yield log
    finally:
        _log.reset(token)


def record(route: str, iterations: int, residual: float) -> None:
    if log := _log.get():
        log.solves.append((route, iterations, residual))


def note(text: str) -> None:
    if (log := _log.get()) and text not in log.notes:
        log.notes.append(text)


def note_scales(**scales: float) -> None:
    if log := _log.get():
        log.scales.update({name: float(value) for name, value in scales.items()})


def side_by_side(step: str, tasks: Sequence[Callable[[], Result]], most: int) -> list[Result]:
    """Runs `most` tasks at a time as parts of the running call. Only the caller's thread calls its
    watchers, and the log is written in the tasks' order."""
    caller, context = threading.get_ident(), copy_context()

    def logged(place: int) -> tuple[Result, Log]:
        if threading.get_ident() != caller:
            _watchers.set(())
        checkpoint(f"{step} {place + 1} of {len(tasks)}")
        with logging() as own:
            return tasks[place](), own

    jobs = [(context.copy(), place) for place in range(len(tasks))]
    done = in_parallel(lambda own, place: own.run(logged, place), jobs, most=most)
    for _, own in done:
        for solve in own.solves:
            record(*solve)
        for text in own.notes:
            note(text)
        note_scales(**own.scales)
    return [result for result, _ in done]
