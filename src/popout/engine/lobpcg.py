"""Knyazev's LOBPCG for the lowest pairs of L y = mu M y under y'M1 = 0."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy.linalg

from popout.engine import blocks
from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.lanes import WIDTH, aligned_zeros
from popout.engine.laplacian import Laplacian

ZERO = 1e-12  # Eigenvalues are resolved relative to their size, down to this.
_GUARD_TOLERANCE = 1e-2
_MOST_DRIFT = 1e-8


class Steering(Protocol):
    """The preconditioner and the constraints of one problem."""

    def constrain(self, *groups: Array) -> None:
        """Move vectors into the feasible space."""

    def residual(self, x: Array, values: Array, out: Array) -> Array:
        """Write the residuals, less the constraints' forces, and return their norms."""

    def precondition(self, x: Array, values: Array, residuals: Array, out: Array) -> Array:
        """Write the search directions, and return the shift that each column used."""


@dataclass
class Iterate:
    values: Array
    vectors: Array  # Panels.
    residuals: Array
    iterations: int = 0
    converged: bool = False


def lobpcg(
    operator: Laplacian,
    steering: Steering,
    start: Array,
    wanted: int,
    tolerance: float | None,
    limit: int,
) -> Iterate:
    """Improve the panels `start`, which are overwritten. With no tolerance, take `limit` steps."""
    w, r = start, aligned_zeros(start.shape, start.dtype)
    x, p = aligned_zeros(w.shape), aligned_zeros(w.shape)
    volume = operator.mass.sum()
    basis = _RitzBasis(len(w) * WIDTH)
    state = Iterate(np.zeros(basis.width), x, np.full(basis.width, np.inf))
    while True:
        # Forbidden directions have less energy, so any trace of them left in P would grow.
        steering.constrain(w, *((x, p) if state.iterations % 3 == 2 else ()))
        energy, overlap, sums = blocks.gram(operator, x, p, w)
        overlap -= np.outer(sums, sums[-basis.width :] / volume)
        coefficients, state.values = basis.extend(energy, overlap)
        blocks.recombine(x, p, w, coefficients, -sums @ coefficients / volume)
        if tolerance is None and state.iterations == limit:
            return state
        state.residuals = steering.residual(x, state.values, r)
        shifts = steering.precondition(x, state.values, r, w)
        if tolerance is not None:
            energies = np.ravel([blocks.dots(*pair) for pair in zip(r, w, strict=True)])
            excess = _excess(state, energies, shifts, wanted, tolerance)
            state.converged = bool(excess <= 1) and basis.is_full
            if state.converged or state.iterations == limit or not np.isfinite(excess):
                return state
            checkpoint(f"eigenvectors: step {state.iterations + 1}, error {excess * tolerance:.0e}")
        state.iterations += 1
        if basis.drift > _MOST_DRIFT:
            # The basis's products are carried by recurrence; renew them before rounding builds up.
            w[:] = x
            basis = _RitzBasis(basis.width)


def _excess(state: Iterate, energies: Array, shifts: Array, wanted: int, tolerance: float) -> float:
    """The worst estimated error over what is allowed.

    r'Br is the eigenvalue's error times the relative gap to whatever lies beyond the block. The
    guard columns have to settle loosely too, since a mode that the start lacked surfaces in them.
    """
    values = state.values
    sizes = np.abs(values) + ZERO
    gaps = np.clip((values[-1] - values) / (sizes[-1] + shifts), 5e-4, 1)
    errors = np.abs(energies) / gaps / (tolerance * sizes + 0.03 * ZERO)
    guards = np.abs(energies) / (_GUARD_TOLERANCE * sizes)
    return float(
        np.max([*errors[:wanted], *guards[wanted:], *state.residuals[:wanted] / tolerance])
    )


class _RitzBasis:
    """The small side of the method: L on the M-orthonormal columns of [X, P] that are in use."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._energy = np.zeros((0, 0))
        self._rounding = np.zeros((0, 0))

    @property
    def drift(self) -> float:
        """An estimate of how far the real columns are from orthonormal."""
        return float(self._rounding.max(initial=0))

    @property
    def is_full(self) -> bool:
        return len(self._energy) >= self.width

    def extend(self, energy: Array, overlap: Array) -> tuple[Array, Array]:
        """From [X, P, W]'LW and [X, P, W]'MW: how to form the new [X, P], and the Ritz values."""
        width, used = self.width, len(self._energy)
        rows = np.r_[:used, 2 * width : 3 * width]
        energy, overlap = np.nan_to_num(energy[rows]), np.nan_to_num(overlap[rows])

        known, own = overlap[:used], overlap[used:]
        unit = 1 / np.sqrt(np.maximum(own.diagonal(), 1e-300))
        lengths, axes = np.linalg.eigh((own - known.T @ known) * unit * unit[:, None])
        fresh = lengths > 1e-10
        whiten = unit[:, None] * axes[:, fresh] / np.sqrt(lengths[fresh])
        basis = scipy.linalg.block_diag(np.eye(used), whiten)
        basis[:used, used:] = -known @ whiten

        whole = np.block([[self._energy, energy[:used]], [energy.T]])
        values, ritz = np.linalg.eigh(basis.T @ whole @ basis)
        kept = min(width, len(values))
        # P spans what the old X had outside the new one (Duersch, Shao, Yang and Gu, 2018).
        turn = np.linalg.qr(ritz[: min(used, width), kept:].T)[0]
        chosen = np.hstack([ritz[:, :kept], ritz[:, kept:] @ turn])
        self._energy = scipy.linalg.block_diag(
            np.diag(values[:kept]), turn.T * values[kept:] @ turn
        )

        step = basis @ chosen
        of_old, of_new = step[:used], step[used:] / unit[:, None]
        self._rounding = of_old.T @ self._rounding @ of_old + 1e-15 * (of_new.T @ of_new)
        coefficients = np.zeros((3 * width, 2 * width))
        coefficients[rows, : step.shape[1]] = step
        return coefficients, np.pad(values[:kept], (0, width - kept), constant_values=2.0)
