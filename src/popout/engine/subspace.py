"""The lowest eigenpairs of a system among the vectors y = Qz."""

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh, splu

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint, record
from popout.engine.eigen import TOLERANCE, Eigenpairs, checked
from popout.engine.system import System
from popout.engine.threads import single_threaded_blas
from popout.errors import ConvergenceError

_DENSE_COLUMNS = 1500


def subspace_eigenpairs(
    system: System, count: int, basis: Sparse, forbidden: Sparse, constraints: Sparse | None
) -> Eigenpairs:
    """Under y'M1 = 0, `forbidden z = 0` and `constraints' y = 0`. Columns may be dependent."""
    lengths = np.sqrt(basis.power(2).T @ system.mass)
    kept = np.flatnonzero(lengths)
    unit = scipy.sparse.diags_array(1 / lengths[kept])
    basis, forbidden = basis[:, kept] @ unit, forbidden[:, kept] @ unit
    given = scipy.sparse.hstack(
        [
            scipy.sparse.csr_array(system.mass[:, None]),
            *([] if constraints is None else [constraints]),
        ]
    )
    # Scaled by the largest that each could be, so that rounding noise is not taken for a
    # constraint.
    sizes = np.sqrt(given.power(2).T @ (1 / system.mass))
    rules = scipy.sparse.vstack(
        [(given / sizes).T @ basis, forbidden / (abs(basis).max() if basis.nnz else 1)], "csr"
    )
    if basis.nnz > 0.2 * basis.shape[0] * basis.shape[1]:
        basis = basis.toarray()
    with single_threaded_blas():
        energy, overlap = (
            basis.T @ (system.matrix() @ basis),
            basis.T @ (system.mass[:, None] * basis),
        )
        small = len(kept) <= max(_DENSE_COLUMNS, 4 * count)
        lowest = -1e-8 if system.repulsion is None else -1.01
        values, z, residuals = (
            _dense(energy, overlap, rules, count)
            if small
            else _sparse(energy, overlap, rules, count, lowest)
        )
        record("subspace", 0, float(residuals.max(initial=0)))
        return checked(Eigenpairs(values, basis @ z, residuals, "subspace"), system.mass, TOLERANCE)


def _dense(energy: Array, overlap: Array, rules: Sparse, count: int) -> tuple[Array, Array, Array]:
    energy, overlap = (scipy.sparse.csr_array(m).toarray() for m in (energy, overlap))
    lengths, axes = np.linalg.eigh(overlap)
    free = axes[:, lengths > 1e-10] / np.sqrt(lengths[lengths > 1e-10])
    if free.size:
        triangle = np.linalg.qr(rules @ free, "r")
        _, strengths, directions = scipy.linalg.svd(triangle)
        free = free @ directions[np.count_nonzero(strengths > 1e-9) :].T
    reduced = free.T @ energy @ free
    values, z = np.linalg.eigh(reduced)
    values, z = values[:count], z[:, :count]
    return values, free @ z, np.linalg.norm(reduced @ z - z * values, axis=0)


def _sparse(
    energy: Sparse, overlap: Sparse, rules: Sparse, count: int, shift: float
) -> tuple[Array, Array, Array]:
    """Shift-invert Lanczos on the saddle-point system."""
    size, extra = rules.shape[1], rules.shape[0]
    ridge = scipy.sparse.eye_array
    shifted = scipy.sparse.csr_array(energy - shift * overlap) + 1e-14 * ridge(size)
    factor = splu(
        scipy.sparse.block_array([[shifted, rules.T], [rules, -1e-14 * ridge(extra)]], format="csc")
    )

    def invert(b: Array) -> Array:
        checkpoint("eigenvectors in the subspace")
        return factor.solve(np.r_[b, np.zeros(extra)])[:size]

    start = np.random.default_rng(0).normal(size=size)
    try:
        values, z = eigsh(
            energy,
            count,
            overlap,
            shift,
            v0=start,
            OPinv=LinearOperator((size, size), invert, dtype=float),
        )
    except ArpackError as error:
        raise ConvergenceError(
            f"the eigenvectors in the subspace did not converge ({error})"
        ) from None
    errors = np.column_stack(
        [invert(overlap @ v) * (mu - shift) - v for mu, v in zip(values, z.T, strict=True)]
    )
    return values, z, np.sqrt(np.abs((errors * (overlap @ errors)).sum(axis=0))) * (values - shift)
