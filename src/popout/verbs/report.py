"""How a result came about."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from popout.engine.control import checkpoint, logging, watching
from popout.engine.devices import computing_on
from popout.engine.threads import single_threaded_blas
from popout.errors import InputError
from popout.scenes.scene import Scene


@dataclass
class Report:
    method: str = ""
    prior: str | None = None
    plan: tuple[str, ...] = ()  # Each stage, with its level.
    scales: dict[str, float] = field(default_factory=dict)
    routes: tuple[str, ...] = ()  # The solvers that were used.
    iterations: int = 0  # Over all the solves.
    residuals: tuple[float, ...] = ()  # Each solve's worst.
    components: tuple[int, ...] = ()  # Their sizes, largest first.
    counts: tuple[int, ...] = ()  # Other well-supported numbers of groups, if k was chosen.
    energy: float | None = None  # Of a Markov random field.
    notes: tuple[str, ...] = ()
    seconds: float = 0.0

    def __str__(self) -> str:
        shown = {name: value for name, value in vars(self).items() if value not in (None, (), {})}
        shown["residuals"] = f"at most {max(self.residuals, default=0):.1e}"
        shown["components"] = f"{len(self.components)}, of sizes {list(self.components[:8])}"
        if self.plan:
            shown["plan"] = "; ".join(self.plan)
        shown["seconds"] = f"{self.seconds:.2f}"
        return "\n".join(f"{name}: {value}" for name, value in shown.items())


@contextmanager
def reporting(
    scene: Scene | None, cancel: Any, progress: Callable[[str], object] | None, device: Any = None
) -> Iterator[Report]:
    """Run a verb: listen for `cancel`, pass steps to `progress`, and fill the report afterwards."""
    stopped = getattr(cancel, "is_set", cancel)
    if stopped is not None and not callable(stopped):
        raise InputError(
            "cancel must be a threading.Event, or a function that returns True to stop"
        )
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function that takes each step's name, such as print")

    def watch(step: str) -> bool:
        if progress is not None:
            progress(step)
        return stopped is not None and bool(stopped())

    report, began = Report(), time.perf_counter()
    with watching(watch), logging() as log, single_threaded_blas(), computing_on(device):
        checkpoint("starting")
        try:
            yield report
        except SystemError as error:
            # Ctrl-C that lands as a kernel returns an array reaches Python wrapped in these.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise cause if isinstance(cause, KeyboardInterrupt) else error from None
    if scene is not None:
        # Plans that never need the whole graph are not made to build it for the report.
        graph = vars(scene).get("graph")
        report.components, report.scales = (scene.size,), dict(graph.scales) if graph else {}
        if graph or scene.mask is not None:
            parts = graph.components if graph else scene.parts(np.ones(scene.size, bool))
            report.components = tuple(np.sort(np.bincount(parts))[::-1].tolist())
    report.scales |= log.scales
    report.routes = tuple(dict.fromkeys(route for route, _, _ in log.solves))
    report.iterations = sum(steps for _, steps, _ in log.solves)
    report.residuals = tuple(residual for _, _, residual in log.solves)
    report.notes = (*(scene.notes if scene else ()), *log.notes)
    report.seconds = time.perf_counter() - began
