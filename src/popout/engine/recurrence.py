"""The Chebyshev recurrence on a system's own sparse rows, which are not copied."""

from typing import Any

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import WIDTH, load, store, widen, zero_row
from popout.engine.sparse import canonical
from popout.engine.system import System
from popout.engine.threads import chunks, in_parallel, sum_chunks

Rows = tuple[Array, Array, Array]  # Pointers, columns and weights.
_LARGE = 50_000  # Fewer rows are not worth a meeting of the threads at each step.


class Recurrence:
    """For A = M^-1 L among the vectors with y'M1 = 0. `mass` is in the system's scale."""

    def __init__(self, system: System) -> None:
        self.mass = system.mass * system.scale
        repulsion = system.repulsion
        if repulsion is None:
            repulsion = canonical(scipy.sparse.csr_array(system.attraction.shape))
        rows = tuple(
            (each.indptr.view(np.uint32), each.indices.view(np.uint32), each.data)
            for each in (system.attraction, repulsion)
        )
        self._volume = self.mass.sum()
        self._shared = rows, float(system.scale), system.whole_ground * system.scale, self.mass

    def filter(self, x: Array, spare: Array, low: float, high: float, degrees: Array) -> None:
        """Each panel times the polynomial of its degree that is least from `low` to `high`."""
        centre, gain = np.full(WIDTH, (low + high) / 2), 2 / (high - low)
        jobs = [
            (panel, other, centre, np.array([(-gain, 0), *[(-2 * gain, 1)] * (degree - 1)]))
            for panel, other, degree in zip(x, spare, degrees, strict=True)
            if degree
        ]
        self._each(jobs)
        for panel, other, _, steps in jobs:
            if len(steps) % 2:
                panel[:] = other

    def residual(self, x: Array, values: Array, out: Array) -> None:
        """out = AX - X diag(values)."""
        parts = zip(x, out, values.reshape(-1, WIDTH), strict=True)
        self._each([(*part, np.array([(1.0, 0.0)])) for part in parts])

    def _each(self, jobs: list[Any]) -> None:
        in_parallel(self._run, jobs, most=1 if len(self.mass) > _LARGE else len(jobs))

    def _run(self, y: Array, other: Array, centre: Array, steps: Array) -> None:
        size, shared = len(y), (*self._shared, centre, self._volume)
        if size <= _LARGE:
            _steps(*shared, steps, y, other)
            return
        mean = sum_chunks(_mean, size, *shared[2:], y)[0]
        for gain, keep in steps:
            mean = sum(in_parallel(_step, chunks(size), *shared, gain, keep, mean, y, other))[0]
            y, other = other, y


@kernel
def _mean(
    start: int, stop: int, ground: Array, mass: Array, centre: Array, volume: float, y: Array
) -> Array:
    """The mean of (A - centre) y before it is constrained. The edges' terms cancel."""
    of_ground = of_mass = widen(zero_row(y))
    for i in range(start, stop):
        of_ground += widen(load(y, i)) * load(ground, i)
        of_mass += widen(load(y, i)) * load(mass, i)
    result = np.empty((1, WIDTH))
    store(result, 0, (of_ground - of_mass * load(centre.reshape(1, -1), 0)) / volume)
    return result


@inlined
def _pull(rows: Rows, scale: float, y: Array, i: int) -> Any:
    """sum_j w_ij (y_i - y_j). Differences first, or tiny eigenvalues would drown in rounding."""
    (pointers, columns, weights), real = rows, y.dtype.type
    own, even, odd = load(y, i), zero_row(y), zero_row(y)
    edge, last = np.int64(load(pointers, i)), np.int64(load(pointers, i + 1))
    while edge + 1 < last:
        even += (own - load(y, load(columns, edge))) * real(load(weights, edge) * scale)
        odd += (own - load(y, load(columns, edge + 1))) * real(load(weights, edge + 1) * scale)
        edge += 2
    if edge < last:
        even += (own - load(y, load(columns, edge))) * real(load(weights, edge) * scale)
    return even + odd


@kernel
def _step(
    start: int,
    stop: int,
    rows: tuple[Rows, Rows],
    scale: float,
    ground: Array,
    mass: Array,
    centre: Array,
    volume: float,
    gain: float,
    keep: float,
    mean: Array,
    y: Array,
    other: Array,
) -> Array:
    """other = gain ((A - centre) y - mean) - keep other. Returns the `_mean` of that."""
    real, is_repelled = y.dtype.type, len(rows[1][1]) > 0
    small = np.empty((2, WIDTH), y.dtype)
    store(small, 0, load(centre.reshape(1, -1), 0))
    store(small, 1, load(mean.reshape(1, -1), 0))
    for i in range(start, stop):
        own = load(y, i)
        total = own * real(load(ground, i)) + _pull(rows[0], scale, y, i)
        if is_repelled:
            total -= _pull(rows[1], scale, y, i)
        moved = total * real(1 / load(mass, i)) - own * load(small, 0) - load(small, 1)
        store(other, i, moved * real(gain) - load(other, i) * real(keep))
    return _mean(start, stop, ground, mass, centre, volume, other)


@kernel
def _steps(
    rows: tuple[Rows, Rows],
    scale: float,
    ground: Array,
    mass: Array,
    centre: Array,
    volume: float,
    steps: Array,
    y: Array,
    other: Array,
) -> None:
    start, stop = np.int64(0), len(y)
    mean = _mean(start, stop, ground, mass, centre, volume, y)
    for k in range(len(steps)):
        gain, keep = steps[k, 0], steps[k, 1]
        mean = _step(
            start, stop, rows, scale, ground, mass, centre, volume, gain, keep, mean[0], y, other
        )
        y, other = other, y
