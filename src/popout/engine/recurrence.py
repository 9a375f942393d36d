"""The Chebyshev recurrence on slabs, by a system's own sparse rows, which are not copied."""

from typing import Any

import numpy as np
import scipy.sparse

from popout.engine import slabs
from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.engine.lanes import load, load_pair, prefetch, store, widen, zero_pair
from popout.engine.slabs import SLAB
from popout.engine.sparse import canonical
from popout.engine.system import System
from popout.engine.threads import chunks, in_parallel

_SHARED = 400_000  # Fewer edges are not worth a meeting of the threads at each step.
_AHEAD = 48  # Edges. A neighbour's row takes about as long to arrive as so many take to add.


class Recurrence:
    """For A = M^-1 L among the vectors with y'M1 = 0. `mass` is in the system's scale."""

    def __init__(self, system: System) -> None:
        self.mass, repulsion = system.mass * system.scale, system.repulsion
        if repulsion is None:
            repulsion = canonical(scipy.sparse.csr_array(system.attraction.shape))
        self._rows = tuple(
            array
            for each in (system.attraction, repulsion)
            for array in (each.indptr.view(np.uint32), each.indices.view(np.uint32), each.data)
        )
        self._scale, self._ground = float(system.scale), system.whole_ground * system.scale
        self._volume, self._precision = self.mass.sum(), system.precision

    def noise(self, count: int) -> Array:
        return slabs.of_noise(self.mass, self._precision, count)

    def product(self, a: Array, b: Array) -> Array:
        return slabs.symmetric_product(a, b, self.mass)

    def column_products(self, a: Array, b: Array) -> Array:
        return slabs.column_products(a, b, self.mass)

    def mix(self, x: Array, coefficients: Array) -> None:
        slabs.mix(x, coefficients)

    def filter(self, x: Array, spare: Array, low: float, high: float, degrees: Array) -> None:
        """Each slab times the polynomial of its degree that is least from `low` to `high`."""
        centre, gain = np.full(SLAB, (low + high) / 2), 2 / (high - low)
        jobs = [
            (slab, other, centre, [(-gain, 0.0), *[(-2 * gain, 1.0)] * (degree - 1)])
            for slab, other, degree in zip(x, spare, degrees, strict=True)
            if degree
        ]
        self._each(jobs)
        for slab, other, _, steps in jobs:
            if len(steps) % 2:
                slab[:] = other

    def residual(self, x: Array, values: Array, out: Array) -> None:
        """out = AX - X diag(values)."""
        parts = zip(x, out, values.reshape(-1, SLAB), strict=True)
        self._each([(*part, [(1.0, 0.0)]) for part in parts])

    def _each(self, jobs: list[Any]) -> None:
        """The threads share a large slab, to keep it in the cache, or take a small one each."""
        size, spans = len(self.mass), chunks(len(self.mass))
        if len(spans) <= 2:
            is_shared = len(jobs) == 1 and len(self._rows[1]) > _SHARED
            spans = ((0, size // 2), (size // 2, size)) if is_shared else ((0, size),)
        in_parallel(self._run, jobs, spans, most=len(jobs) if len(spans) == 1 else 1)

    def _run(self, y: Array, other: Array, centre: Array, steps: Any, spans: Any) -> None:
        shared = self._ground, self.mass, centre[None]
        sums: Any = sum(in_parallel(_sums, spans, *shared, y))
        for gain, keep in steps:
            numbers = self._scale, gain, keep, sums / self._volume
            sums = sum(in_parallel(_step, spans, self._rows, *numbers, *shared, y, other))
            y, other = other, y


@inlined
def _share(ground: Array, mass: Array, centre: Any, i: int) -> Any:
    return centre * -load(mass, i) + load(ground, i)


@kernel
def _sums(start: int, stop: int, ground: Array, mass: Array, centre: Array, y: Array) -> Array:
    """1'M (A - centre) y before the constraint acts. The edges' terms cancel."""
    total, result = widen(zero_pair(y)), np.empty((1, SLAB))
    for i in range(start, stop):
        total += _share(ground, mass, load_pair(centre, 0), i) * load_pair(y, i)
    store(result, 0, total)
    return result


@inlined
def _pull(pointers: Array, columns: Array, weights: Array, scale: float, y: Array, i: int) -> Any:
    """sum_j w_ij (y_i - y_j). Differences first, or tiny eigenvalues would drown in rounding."""
    own, total = load_pair(y, i), zero_pair(y)
    edge, last = np.int64(load(pointers, i)), np.int64(load(pointers, i + 1))
    while edge < last:
        # It counts in rows of 8 lanes.
        prefetch(y, 2 * np.int64(load(columns, min(edge + _AHEAD, len(columns) - 1))))
        weight = y.dtype.type(load(weights, edge) * scale)
        total += (own - load_pair(y, load(columns, edge))) * weight
        edge += 1
    return total


@kernel
def _step(
    start: int,
    stop: int,
    rows: tuple[Array, ...],
    scale: float,
    gain: float,
    keep: float,
    mean: Array,
    ground: Array,
    mass: Array,
    centre: Array,
    y: Array,
    other: Array,
) -> Array:
    """other = gain ((A - centre) y - mean) - keep other. Returns the `_sums` of that."""
    pointers, columns, weights, against, opponents, strengths = rows
    real, small = y.dtype.type, np.empty((2, SLAB), y.dtype)
    store(small, 0, load_pair(centre, 0))
    store(small, 1, load_pair(mean, 0))
    centres, means, total = load_pair(small, 0), load_pair(small, 1), widen(zero_pair(y))
    for i in range(start, stop):
        own, pull = load_pair(y, i), _pull(pointers, columns, weights, scale, y, i)
        if len(opponents):
            pull -= _pull(against, opponents, strengths, scale, y, i)
        product = (pull + own * real(load(ground, i))) * real(1 / load(mass, i)) - own * centres
        row = (product - means) * real(gain) - load_pair(other, i) * real(keep)
        store(other, i, row)
        total += _share(ground, mass, load_pair(centre, 0), i) * row
    result = np.empty((1, SLAB))
    store(result, 0, total)
    return result
