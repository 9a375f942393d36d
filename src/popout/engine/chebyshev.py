"""Subspace iteration with Chebyshev filters (Zhou and Saad, 2007), for graphs that mix quickly.

Each round damps the spectrum above the block's highest value, and then solves within the block. It
needs no hierarchy, and hardly any dense algebra. Its steps grow as the values near zero, and
there it gives way to the multigrid.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.devices import Device, Vectors
from popout.engine.lobpcg import ZERO, Iterate
from popout.engine.recurrence import Recurrence
from popout.engine.slabs import SLAB
from popout.engine.system import System

_FIRST_DEGREE, _MOST_STEPS = 6, 700
_GROWTH = 0.8  # A round's degree is at most this share of the steps so far, while its cut is rough.
_LEAST_HIGHEST = 0.002  # Of the spectrum's top. Below this the multigrid is quicker.
_LEAST_GAP = 0.001  # The same. A cut within a repeated eigenvalue would damp nothing beside it.
_SWAMPED = 20.0  # How far the lowest modes may outgrow a column that they have leaked into.
_SAFETY = 1.4  # On the residuals, so that the last round is seldom just short.
_FINEST = 1e-6  # The least residual that float32 is trusted with.
# By the bytes of a number: what leaks by rounding, and the least square of a direction.
_ROUNDING = {4: (1e-7, 1e-6), 8: (1e-13, 1e-12)}


def filtered(system: System, wanted: int, tolerance: float, device: Device) -> Iterate:
    """The lowest pairs, as slabs in the system's scale; or, not `converged`, how far they came."""
    recurrence, (floor, top) = device.recurrence(system), system.bounds
    x = recurrence.noise(-(-(wanted + max(6, wanted // 4)) // SLAB))
    spare, width = device.zeros_like(x), len(x) * SLAB
    state = Iterate(np.zeros(width), x, np.full(width, np.inf))
    cut, degrees = (floor + top) / 2, np.full(len(x), _FIRST_DEGREE)
    while True:
        recurrence.filter(state.vectors, spare, cut, top, degrees)
        state.iterations += int(degrees.max()) + 2
        is_sound = _solve_within(device, recurrence, state, spare)
        values, allowed = state.values, _allowed(state.values, wanted, tolerance, top)
        excess = state.residuals[:wanted] / allowed
        # Repulsion cancels against attraction, and leaves its rounding in the values.
        finest = allowed if system.repulsion is None else tolerance * np.abs(values[:wanted])
        is_too_coarse = spare.itemsize == 4 and min(allowed.min(), finest.min() * 10) < _FINEST
        state.converged = is_sound and bool(excess.max() <= 1) and not is_too_coarse
        if state.converged or not np.isfinite(excess).all():
            return state
        checkpoint(f"eigenvectors: step {state.iterations}, error {excess.max() * tolerance:.0e}")
        # The last value is too high by about its residual, and too high a cut is the worse fault.
        gap = values[-1] - values[wanted - 1]
        gap = max(gap - state.residuals[-1], gap / 2, _LEAST_GAP * top)
        cut = min(values[wanted - 1] + gap, 0.95 * top + 0.05 * floor)
        needs = np.arccosh(np.maximum(_SAFETY * excess, 1)) / _rates(values[:wanted], cut, top)
        is_foreseen = state.residuals[wanted - 1] < 3 * gap
        is_low = system.repulsion is None and values[-1] < _LEAST_HIGHEST * top
        if is_low or state.iterations + needs.max() * is_foreseen > _MOST_STEPS:
            return state
        if is_too_coarse:
            state.vectors, spare = state.vectors.astype(float), device.zeros(spare.shape)
        most = min(needs.max(), _GROWTH * state.iterations, _safe_degree(state, floor, cut, top))
        # The guards keep pace with the slowest, and slabs that are done rest.
        needs = np.r_[needs, np.full(width - wanted, most)].reshape(-1, SLAB).max(axis=1)
        degrees = np.ceil(np.minimum(1.5 * needs, most)).astype(int)


def _allowed(values: Array, wanted: int, tolerance: float, top: float) -> Array:
    """Residuals. A value's error is the square of its own, over the gap to the block's end."""
    gaps = np.maximum(values[-1] - values[:wanted], _LEAST_GAP * top / 10)
    return np.minimum(np.sqrt(tolerance * (np.abs(values[:wanted]) + ZERO) * gaps), tolerance)


def _rates(values: Array, cut: float, top: float) -> Array:
    """The logarithm of each mode's growth in a step."""
    return np.arccosh(1 + 2 * np.maximum(cut - values, 1e-6) / (top - cut))


def _safe_degree(state: Iterate, floor: float, cut: float, top: float) -> float:
    """The highest that leaves the columns independent."""
    residuals, (_, size, _) = state.residuals, state.vectors.shape
    # Until the lowest column settles, a mode far below it may be on its way.
    lowest = np.maximum(state.values - residuals if residuals[0] < 0.03 else floor, floor)
    leaks = np.clip(residuals * residuals.max(), _ROUNDING[state.vectors.itemsize][0], size**-0.5)
    return float((np.log(_SWAMPED / leaks) / _rates(lowest, cut, top)).min())


def _solve_within(device: Device, recurrence: Recurrence, state: Iterate, spare: Vectors) -> bool:
    """Rayleigh and Ritz's step. Returns whether the columns were far from dependent, and so are now
    orthonormal to rounding."""
    x, mass, least_square = state.vectors, recurrence.mass, _ROUNDING[spare.itemsize][1]
    recurrence.residual(x, np.zeros(len(x) * SLAB), spare)
    overlap, energy = (recurrence.product(x, each) for each in (x, spare))
    if not np.isfinite(overlap + energy).all():
        state.residuals[:] = np.inf
        return False
    unit = overlap.diagonal() ** -0.5
    lengths, axes = np.linalg.eigh(overlap * unit * unit[:, None])
    fresh = lengths > least_square
    whiten = unit[:, None] * axes[:, fresh] / np.sqrt(lengths[fresh])
    values, ritz = np.linalg.eigh(whiten.T @ energy @ whiten)
    lost = len(fresh) - len(values)
    recurrence.mix(x, np.pad(whiten @ ritz, ((0, 0), (0, lost))))
    for column in range(len(values), len(fresh)):
        noise = np.random.default_rng([state.iterations, column]).normal(size=len(mass))
        x[column // SLAB, :, column % SLAB] = device.put(noise / np.sqrt(mass * len(mass)))
    values = np.pad(values, (0, lost), "edge")
    recurrence.residual(x, values, spare)
    squares, excesses = recurrence.column_products(spare, x)
    state.values, state.residuals = values + excesses * (lost == 0), np.sqrt(squares)
    return bool(lengths[0] > 1e4 * least_square)
