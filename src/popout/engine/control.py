"""What passes between a running call and its caller: cancelling, progress, and a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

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
