"""Subspace iteration with Chebyshev filters (Zhou and Saad, 2007), for graphs that mix quickly.

Each round damps the spectrum above the block's highest value, and then solves within the block. It
needs no hierarchy, and hardly any dense algebra. Its steps grow as the values near zero, and
there it gives way to the multigrid.
"""

import numpy as np

from popout.engine import blocks
from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.lanes import WIDTH
from popout.engine.lobpcg import ZERO, Iterate
from popout.engine.memory import aligned_zeros
from popout.engine.recurrence import Recurrence
from popout.engine.starts import random_start
from popout.engine.system import System

_FIRST_DEGREE, _MOST_STEPS = 6, 700
_LEAST_HIGHEST = 0.002  # Of the spectrum's span. Below this the multigrid is quicker.
_LEAST_GAP = 0.001  # The same. A cut within a repeated eigenvalue would damp nothing beside it.
_SWAMPED = 20.0  # How far the lowest modes may outgrow a column that they have leaked into.
_SAFETY = 2.0
# By the bytes of a number: what leaks by rounding, and the least square of a direction.
_ROUNDING = {4: (1e-7, 1e-6), 8: (1e-13, 1e-12)}


def block_width(count: int) -> int:
    return -(-(count + max(6, count // 4)) // WIDTH) * WIDTH


def filtered(system: System, wanted: int, tolerance: float) -> Iterate:
    """The lowest pairs in the system's scale; or, not `converged`, how far they came."""
    recurrence, (floor, top) = Recurrence(system), system.bounds
    x = random_start(recurrence.mass, system.precision, block_width(wanted))
    spare, (leak, least_square) = aligned_zeros(x.shape, x.dtype), _ROUNDING[x.itemsize]
    state = Iterate(np.zeros(len(x) * WIDTH), x, np.full(len(x) * WIDTH, np.inf))
    cut, degrees = (floor + top) / 2, np.full(len(x), _FIRST_DEGREE)
    while True:
        recurrence.filter(x, spare, cut, top, degrees)
        state.iterations += int(degrees.max()) + 2
        is_sound = _solve_within(recurrence, state, spare, top, least_square)
        values, residuals = state.values, state.residuals
        cut = min(max(values[-1], values[wanted - 1] + _LEAST_GAP * top), 0.95 * top + 0.05 * floor)
        # A value's error is its residual's square over the gap to what lies beyond the block.
        gaps = np.maximum(values[-1] - values[:wanted], _LEAST_GAP * top / 10)
        allowed = np.minimum(
            np.sqrt(tolerance * (np.abs(values[:wanted]) + ZERO) * gaps), tolerance
        )
        excess = residuals[:wanted] / allowed
        state.converged = is_sound and bool(excess.max() <= 1)
        if state.converged or not np.isfinite(excess).all():
            return state
        checkpoint(f"eigenvectors: step {state.iterations}, error {excess.max() * tolerance:.0e}")

        def rates(own: Array, cut: float = cut) -> Array:
            return np.arccosh(1 + 2 * np.maximum(cut - own, 1e-6) / (top - cut))

        needs = np.arccosh(np.maximum(_SAFETY * excess, 1)) / rates(values[:wanted])
        is_settling = residuals[wanted - 1] < 3 * (cut - values[wanted - 1])
        is_low = system.repulsion is None and values[-1] < _LEAST_HIGHEST * top
        is_slow = state.iterations + needs.max() * is_settling > _MOST_STEPS
        if is_low or is_slow:
            return state
        if allowed.min() < 10 * leak and x.itemsize == 4:
            state.vectors = x = x.astype(float)
            spare, (leak, least_square) = aligned_zeros(x.shape), _ROUNDING[8]
        # Until the lowest column settles, a mode far below it may be on its way.
        lowest = (
            np.maximum(values - residuals, floor) if residuals[0] < 0.03 else floor + 0 * values
        )
        leaks = np.clip(residuals * residuals.max(), leak, system.size**-0.5)
        most = min((np.log(_SWAMPED / leaks) / rates(lowest)).min(), needs.max(), state.iterations)
        # The guards keep pace with the slowest, and panels that are done rest.
        needs = np.r_[needs, np.full(len(values) - wanted, most)].reshape(-1, WIDTH).max(axis=1)
        degrees = np.ceil(np.minimum(1.5 * needs, most)).astype(int)


def _solve_within(
    recurrence: Recurrence, state: Iterate, spare: Array, top: float, least_square: float
) -> bool:
    """Rayleigh and Ritz's step. Returns whether the columns were far from dependent, and so are now
    orthonormal to rounding."""
    x, mass = state.vectors, recurrence.mass
    recurrence.residual(x, np.zeros(len(x) * WIDTH), spare)
    overlap, energy = (blocks.symmetric_product(x, each, mass) for each in (x, spare))
    if not np.isfinite(overlap + energy).all():
        state.residuals[:] = np.inf
        return False
    unit = overlap.diagonal() ** -0.5
    lengths, axes = np.linalg.eigh(overlap * unit * unit[:, None])
    fresh = lengths > least_square
    whiten = unit[:, None] * axes[:, fresh] / np.sqrt(lengths[fresh])
    values, ritz = np.linalg.eigh(whiten.T @ energy @ whiten)
    lost = len(fresh) - len(values)
    blocks.mix(x, np.pad(whiten @ ritz, ((0, 0), (0, lost))))
    for column in range(len(values), len(fresh)):
        noise = np.random.default_rng([state.iterations, column]).normal(size=len(mass))
        x[column // WIDTH, :, column % WIDTH] = noise / np.sqrt(mass * len(mass))
    values = np.pad(values, (0, lost), "edge")
    recurrence.residual(x, values, spare)
    squares, excesses = blocks.column_products(spare, x, mass)
    state.values, state.residuals = values + excesses * (lost == 0), np.sqrt(squares)
    return bool(lengths[0] > 1e4 * least_square)
