"""Knyazev's LOBPCG for the lowest pairs of L y = mu M y under y'M1 = 0."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.devices import Device, Vectors
from popout.engine.lanes import WIDTH
from popout.engine.laplacian import Laplacian

ZERO = 1e-12  # Eigenvalues are resolved relative to their size, down to this.
_AS_ZERO = 0.03 * ZERO
_GUARD_TOLERANCE = 1e-2
_AT_REST = 0.7  # Of the tolerance.
# By the bytes of a number: the rounding of a product of vectors, the least square of a direction
# that counts as new, and the drift from orthonormal that is allowed.
_ROUNDING = {4: (2e-8, 1e-5, 2e-5), 8: (1e-15, 1e-10, 1e-8)}


class Steering(Protocol):
    """The preconditioner and the constraints of one problem."""

    device: Device
    is_semidefinite: bool

    def constrain(self, *groups: Vectors) -> None:
        """Move vectors into the feasible space."""

    def residual(self, x: Vectors, values: Array, out: Vectors) -> tuple[Array, Array]:
        """Write the residuals, less the constraints' forces. Return their norms, and by how much
        the true Rayleigh quotients exceed `values`."""

    def precondition(self, x: Vectors, values: Array, residuals: Vectors, out: Vectors) -> Array:
        """Write the search directions, and return the shift that each column used."""


@dataclass
class Iterate:
    values: Array
    vectors: Vectors  # Panels.
    residuals: Array
    iterations: int = 0
    converged: bool = False


def lobpcg(
    operator: Laplacian,
    steering: Steering,
    start: Vectors,
    wanted: int,
    tolerance: float | None,
    limit: int,
) -> Iterate:
    """Improve the panels `start`, which are overwritten. With no tolerance, take `limit` steps.

    The leading panels rest once they are done: they stay in the basis, and get no new directions.
    """
    device, w, width, resting = steering.device, start, len(start) * WIDTH, 0
    r, x, p = (device.zeros_like(w) for _ in range(3))
    volume, basis = operator.mass.sum(), _RitzBasis(width, w.itemsize)
    state, (energies, shifts) = (
        Iterate(np.zeros(width), x, np.full(width, np.inf)),
        np.zeros((2, width)),
    )
    while True:
        # Forbidden directions have less energy, so any trace of them left in P would grow.
        steering.constrain(w[resting:], *((x, p) if state.iterations % 3 == 2 else ()))
        known, first = -(-basis.used // WIDTH), resting * WIDTH
        groups = x[:known], p[: max(known - len(x), 0)], w[resting:]
        energy, overlap, sums = device.gram(operator, *groups)
        overlap -= np.outer(sums, sums[first - width :] / volume)
        rows = np.r_[: basis.used, known * WIDTH : len(sums)]
        step, state.values = basis.extend(energy[rows], overlap[rows])
        coefficients, offsets = np.zeros((3 * width, 2 * width)), np.zeros(2 * width)
        coefficients[
            np.r_[rows[: first - width], 2 * width + first : 3 * width], : step.shape[1]
        ] = step
        offsets[: step.shape[1]] = -sums[rows] @ step / volume
        device.recombine(x, p, w, coefficients, offsets)
        if tolerance is None and state.iterations == limit:
            return state
        state.residuals, excesses = steering.residual(x, state.values, r)
        state.values = state.values + excesses * basis.is_full
        if resting and state.residuals[:first].max() > (tolerance or 0):
            resting = first = 0
        shifts[first:] = steering.precondition(
            x[resting:], state.values[first:], r[resting:], w[resting:]
        )
        if tolerance is not None:
            pairs = device.parts(r[resting:], w[resting:])
            energies[first:] = np.ravel([device.dots(*pair) for pair in pairs])
            errors = _excesses(state, energies, shifts, wanted, tolerance)
            if steering.is_semidefinite and np.abs(state.values[:wanted]).max() < _AS_ZERO:
                # Nothing lies lower, and among many zeros the guards may never settle.
                errors = state.residuals[:wanted] / tolerance
            state.converged = bool((excess := errors.max()) <= 1) and basis.is_full
            if state.converged or state.iterations == limit or not np.isfinite(excess):
                return state
            checkpoint(f"eigenvectors: step {state.iterations + 1}, error {excess * tolerance:.0e}")
            is_open = np.r_[errors[: wanted - 1] > _AT_REST, True]
            resting = max(resting, int(is_open.argmax()) // WIDTH * basis.is_full)
        state.iterations += 1
        if basis.has_drifted:
            # The basis's products are carried by recurrence; renew them before rounding builds up.
            w[:], resting = x, 0
            basis = _RitzBasis(width, w.itemsize)


def _excesses(
    state: Iterate, energies: Array, shifts: Array, wanted: int, tolerance: float
) -> Array:
    """Each column's estimated error over what is allowed.

    r'Br is the eigenvalue's error times the relative gap to whatever lies beyond the block. The
    guard columns have to settle loosely too, since a mode that the start lacked surfaces in them.
    """
    values = state.values
    sizes = np.abs(values) + ZERO
    gaps = np.clip((values[-1] - values) / (sizes[-1] + shifts), 2e-4, 1)
    errors = np.abs(energies) / gaps / (tolerance * sizes + _AS_ZERO)
    guards = np.abs(energies) / (_GUARD_TOLERANCE * sizes)
    return np.r_[np.maximum(errors, state.residuals / tolerance)[:wanted], guards[wanted:]]


class _RitzBasis:
    """The small side of the method: L on the M-orthonormal columns of [X, P] that are in use."""

    def __init__(self, width: int, itemsize: int) -> None:
        self.width = width
        self._noise, self._least_square, self._most_drift = _ROUNDING[itemsize]
        self._energy = np.zeros((0, 0))
        self._rounding = np.zeros((0, 0))

    @property
    def has_drifted(self) -> bool:
        """Whether the real columns are likely to be too far from orthonormal."""
        return bool(self._rounding.max(initial=0) > self._most_drift)

    @property
    def used(self) -> int:
        return len(self._energy)

    @property
    def is_full(self) -> bool:
        return self.used >= self.width

    def extend(self, energy: Array, overlap: Array) -> tuple[Array, Array]:
        """From S'LW and S'MW, for the columns S of [X, P, W] that are in use: how to form the new
        [X, P] from those, and the Ritz values."""
        width, used, new = self.width, self.used, energy.shape[1]
        energy, overlap = (np.where(np.isfinite(each), each, 0) for each in (energy, overlap))

        known, own = overlap[:used], overlap[used:]
        unit = 1 / np.sqrt(np.maximum(own.diagonal(), 1e-300))
        lengths, axes = np.linalg.eigh((own - known.T @ known) * unit * unit[:, None])
        fresh = lengths > self._least_square
        whiten = unit[:, None] * axes[:, fresh] / np.sqrt(lengths[fresh])
        basis = np.eye(used + new, used + whiten.shape[1])
        basis[:used, used:], basis[used:, used:] = -known @ whiten, whiten

        whole = np.empty((used + new, used + new))
        whole[:used, :used], whole[:, used:], whole[used:] = self._energy, energy, energy.T
        values, ritz = np.linalg.eigh(basis.T @ whole @ basis)
        kept = min(width, len(values))
        # P spans what the old X had outside the new one (Duersch, Shao, Yang and Gu, 2018).
        turn = np.linalg.qr(ritz[width - new : min(used, width), kept:].T)[0]
        chosen = np.hstack([ritz[:, :kept], ritz[:, kept:] @ turn])
        self._energy = np.diag(values[: chosen.shape[1]])
        self._energy[kept:, kept:] = turn.T * values[kept:] @ turn

        step = basis @ chosen
        of_old, of_new = step[:used], step[used:] / unit[:, None]
        self._rounding = of_old.T @ self._rounding @ of_old + self._noise * (of_new.T @ of_new)
        return step, np.concatenate([values[:kept], np.full(width - kept, 2.0)])
