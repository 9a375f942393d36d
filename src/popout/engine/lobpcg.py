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
_GUARD_TOLERANCE = 1e-2
# By the bytes of a number: the rounding of a product of vectors, the least square of a direction
# that counts as new, and the drift from orthonormal that is allowed.
_ROUNDING = {4: (2e-8, 1e-5, 2e-5), 8: (1e-15, 1e-10, 1e-8)}


class Steering(Protocol):
    """The preconditioner and the constraints of one problem."""

    device: Device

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
    """Improve the panels `start`, which are overwritten. With no tolerance, take `limit` steps."""
    device, w = steering.device, start
    r, x, p = (device.zeros(w.shape, w.dtype) for _ in range(3))
    volume = operator.mass.sum()
    basis = _RitzBasis(len(w) * WIDTH, w.itemsize)
    state = Iterate(np.zeros(basis.width), x, np.full(basis.width, np.inf))
    while True:
        # Forbidden directions have less energy, so any trace of them left in P would grow.
        steering.constrain(w, *((x, p) if state.iterations % 3 == 2 else ()))
        energy, overlap, sums = device.gram(operator, x, p, w)
        overlap -= np.outer(sums, sums[-basis.width :] / volume)
        coefficients, state.values = basis.extend(energy, overlap)
        device.recombine(x, p, w, coefficients, -sums @ coefficients / volume)
        if tolerance is None and state.iterations == limit:
            return state
        state.residuals, excesses = steering.residual(x, state.values, r)
        state.values = state.values + excesses * basis.is_full
        shifts = steering.precondition(x, state.values, r, w)
        if tolerance is not None:
            energies = np.ravel([device.dots(*pair) for pair in zip(r, w, strict=True)])
            excess = _excess(state, energies, shifts, wanted, tolerance)
            state.converged = bool(excess <= 1) and basis.is_full
            if state.converged or state.iterations == limit or not np.isfinite(excess):
                return state
            checkpoint(f"eigenvectors: step {state.iterations + 1}, error {excess * tolerance:.0e}")
        state.iterations += 1
        if basis.has_drifted:
            # The basis's products are carried by recurrence; renew them before rounding builds up.
            w[:] = x
            basis = _RitzBasis(basis.width, w.itemsize)


def _excess(state: Iterate, energies: Array, shifts: Array, wanted: int, tolerance: float) -> float:
    """The worst estimated error over what is allowed.

    r'Br is the eigenvalue's error times the relative gap to whatever lies beyond the block. The
    guard columns have to settle loosely too, since a mode that the start lacked surfaces in them.
    """
    values = state.values
    sizes = np.abs(values) + ZERO
    gaps = np.clip((values[-1] - values) / (sizes[-1] + shifts), 2e-4, 1)
    errors = np.abs(energies) / gaps / (tolerance * sizes + 0.03 * ZERO)
    guards = np.abs(energies) / (_GUARD_TOLERANCE * sizes)
    return float(
        np.max([*errors[:wanted], *guards[wanted:], *state.residuals[:wanted] / tolerance])
    )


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
    def is_full(self) -> bool:
        return len(self._energy) >= self.width

    def extend(self, energy: Array, overlap: Array) -> tuple[Array, Array]:
        """From [X, P, W]'LW and [X, P, W]'MW: how to form the new [X, P], and the Ritz values."""
        width, used = self.width, len(self._energy)
        rows = np.r_[:used, 2 * width : 3 * width]
        energy, overlap = (np.where(np.isfinite(each), each, 0)[rows] for each in (energy, overlap))

        known, own = overlap[:used], overlap[used:]
        unit = 1 / np.sqrt(np.maximum(own.diagonal(), 1e-300))
        lengths, axes = np.linalg.eigh((own - known.T @ known) * unit * unit[:, None])
        fresh = lengths > self._least_square
        whiten = unit[:, None] * axes[:, fresh] / np.sqrt(lengths[fresh])
        basis = np.eye(used + width, used + whiten.shape[1])
        basis[:used, used:], basis[used:, used:] = -known @ whiten, whiten

        whole = np.empty((used + width, used + width))
        whole[:used, :used], whole[:, used:], whole[used:] = self._energy, energy, energy.T
        values, ritz = np.linalg.eigh(basis.T @ whole @ basis)
        kept = min(width, len(values))
        # P spans what the old X had outside the new one (Duersch, Shao, Yang and Gu, 2018).
        turn = np.linalg.qr(ritz[: min(used, width), kept:].T)[0]
        chosen = np.hstack([ritz[:, :kept], ritz[:, kept:] @ turn])
        self._energy = np.diag(values[: chosen.shape[1]])
        self._energy[kept:, kept:] = turn.T * values[kept:] @ turn

        step = basis @ chosen
        of_old, of_new = step[:used], step[used:] / unit[:, None]
        self._rounding = of_old.T @ self._rounding @ of_old + self._noise * (of_new.T @ of_new)
        coefficients = np.zeros((3 * width, 2 * width))
        coefficients[rows, : step.shape[1]] = step
        return coefficients, np.concatenate([values[:kept], np.full(width - kept, 2.0)])
