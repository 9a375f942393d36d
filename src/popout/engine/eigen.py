"""The lowest eigenpairs of a system: the choice of route, and the check of its answer."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.chebyshev import filtered
from popout.engine.control import record
from popout.engine.dense import dense_eigenpairs
from popout.engine.devices import device_for
from popout.engine.lanes import WIDTH
from popout.engine.limits import check_block, check_dense
from popout.engine.lobpcg import ZERO, Steering, lobpcg
from popout.engine.starts import coarse_start, put_in_front, random_start
from popout.engine.steering import GeneralSteering, PlainSteering
from popout.engine.system import System
from popout.engine.threads import each_chunk, single_threaded_blas, sum_chunks
from popout.errors import ConvergenceError

TOLERANCE = 1e-4
_DENSE_NODES = 300  # Up to here, a dense solve is the quickest.
_DENSE_AT_NEED = 1500  # Up to here, it takes over from an iteration that stalls.
_SINGLE_PRECISION_STEPS = 60
_LEAST_SINGLE = 1e-9  # Smaller eigenvalues drown in the rounding of float32 vectors.
_MOST_STEPS = 3000
_CROWDED = 0.97  # The last wanted value over the block's last.
_SHALLOW = 30  # A depth. Networks have 5 to 15, and a picture its width.


@dataclass(frozen=True)
class Eigenpairs:
    """Ascending values, M-orthonormal vectors (nodes x count), and |Ly - mu My| in the 1/M norm."""

    values: Array
    vectors: Array
    residuals: Array
    route: str
    iterations: int = 0


def eigenpairs(
    system: System,
    count: int,
    constraints: Sparse | None = None,
    start: Array | None = None,
    tolerance: float = TOLERANCE,
) -> Eigenpairs:
    """The `count` lowest pairs under y'M1 = 0 and `constraints' y = 0`, or all if there are fewer.

    `tolerance` bounds the values' estimated relative errors and the residuals.
    """
    count = min(count, system.size - 1)
    check_block(system.size, count)
    with single_threaded_blas():
        if system.is_plain and constraints is None and system.components.any():
            found = _by_components(system, count, start, tolerance)
        elif system.size <= max(_DENSE_NODES, 6 * _block_width(count)):
            found = _densely(system, count, constraints)
        elif constraints is None and _mixes_quickly(system):
            found = _by_filters(system, count, start, tolerance)
        else:
            found = _iteratively(system, count, constraints, start, tolerance)
        return checked(found, system.mass, tolerance)


def checked(found: Eigenpairs, mass: Array, tolerance: float) -> Eigenpairs:
    """Overrule a false success. Otherwise orthonormalise to full precision, and fix the signs."""
    vectors = found.vectors
    if not vectors.size:
        return found
    overlap = sum_chunks(_overlap, len(mass), vectors, mass)
    unit = np.eye(vectors.shape[1])
    if not (np.abs(overlap - unit).max() < 2e-4 and found.residuals.max() <= tolerance):
        raise ConvergenceError("the eigenvectors failed their check; try a looser tolerance", found)
    # The sum of cubes is unchanged by reordering the nodes, and makes the longer tail positive.
    skew = np.einsum("ij,ij,ij->j", *[vectors[:: 1 + len(mass) // 50_000] * mass.max() ** 0.5] * 3)
    mend = scipy.linalg.inv(scipy.linalg.cholesky(overlap)) * np.where(skew < 0, -1, 1)
    each_chunk(_mix, len(mass), vectors, mend)
    return found


def _tiles(start: int, stop: int) -> list[slice]:
    return [slice(first, min(first + 4096, stop)) for first in range(start, stop, 4096)]


def _overlap(start: int, stop: int, vectors: Array, mass: Array) -> Array | int:
    return sum(vectors[rows].T @ (vectors[rows] * mass[rows, None]) for rows in _tiles(start, stop))


def _mix(start: int, stop: int, vectors: Array, coefficients: Array) -> None:
    for rows in _tiles(start, stop):
        vectors[rows] = vectors[rows] @ coefficients


def _block_width(count: int) -> int:
    """The wanted vectors and some guards, in whole panels."""
    return -(-(count + max(2, count // 6)) // WIDTH) * WIDTH


def _by_components(system: System, count: int, start: Array | None, tolerance: float) -> Eigenpairs:
    """A zero for each further component, heaviest first, then the best pairs of the pieces."""
    volumes = np.bincount(system.components, system.mass)
    ranking = np.argsort(-volumes, kind="stable")
    zeros = min(count, len(volumes) - 1)
    remaining = np.cumsum(volumes[ranking][::-1])[::-1]
    contrasts = np.zeros((len(volumes), zeros))
    for k in range(zeros):
        own, rest, both = np.sqrt([volumes[ranking[k]], remaining[k + 1], remaining[k]])
        contrasts[ranking[k], k] = rest / both / own
        contrasts[ranking[k + 1 :], k] = -own / both / rest
    values, residuals = np.zeros((2, count))
    vectors = np.pad(contrasts, ((0, 0), (0, count - zeros)))[system.components]
    if zeros == count:
        return Eigenpairs(values, vectors, residuals, "components")

    solved = []
    for nodes, piece in system.pieces:
        part = None if start is None else start[nodes]
        solved.append((nodes, eigenpairs(piece, count - zeros, None, part, tolerance)))
    candidates = sorted(
        (value, index, column)
        for index, (_, pairs) in enumerate(solved)
        for column, value in enumerate(pairs.values)
    )
    for k, (value, index, column) in enumerate(candidates[: count - zeros], zeros):
        nodes, pairs = solved[index]
        values[k], residuals[k] = value, pairs.residuals[column]
        vectors[nodes, k] = pairs.vectors[:, column]
    largest = max(solved, key=lambda piece: len(piece[0]))[1]
    return Eigenpairs(values, vectors, residuals, largest.route, largest.iterations)


def _with_balance(system: System, constraints: Sparse | None) -> Sparse:
    balance = scipy.sparse.csr_array(system.mass[:, None] * system.scale)
    return balance if constraints is None else scipy.sparse.hstack([balance, constraints], "csr")


def _densely(system: System, count: int, constraints: Sparse | None) -> Eigenpairs:
    check_dense(system.size, "ask for fewer eigenvectors")
    matrix, mass = system.matrix().toarray() * system.scale, system.mass * system.scale
    normals = _with_balance(system, constraints).toarray()
    values, vectors = dense_eigenpairs(matrix, mass, normals)
    values, vectors = values[:count], vectors[:, :count]
    root = np.sqrt(mass)[:, None]
    errors, forces = (matrix @ vectors) / root - root * vectors * values, normals / root
    forces = scipy.linalg.orth(forces / np.abs(forces).max(axis=0))
    residuals = np.linalg.norm(errors - forces @ (forces.T @ errors), axis=0)
    found = Eigenpairs(values, vectors * np.sqrt(system.scale), residuals, "dense")
    record("dense", 0, float(residuals.max(initial=0)))
    return _settled(found, system) if constraints is None else found


def _mixes_quickly(system: System) -> bool:
    """Whether the lowest values may lie far from zero, where a multigrid has little to add."""
    is_repelled = system.repulsion is not None and system.repulsion.sum() > 0.01 * system.mass.sum()
    return bool(is_repelled or system.depth <= _SHALLOW)


def _by_filters(system: System, count: int, start: Array | None, tolerance: float) -> Eigenpairs:
    device = device_for(system.size)
    state = filtered(system, count, tolerance, device)
    vectors = device.columns(state.vectors, count, np.sqrt(system.scale))
    if not state.converged:
        warm = vectors if np.isfinite(vectors).all() else None
        found = _iteratively(system, count, None, warm if start is None else start, tolerance)
        return replace(found, iterations=found.iterations + state.iterations)
    record(device.named("chebyshev"), state.iterations, float(state.residuals[:count].max()))
    parts = state.values[:count], vectors, state.residuals[:count], "chebyshev", state.iterations
    return _settled(Eigenpairs(*parts), system)


def _iteratively(
    system: System,
    count: int,
    constraints: Sparse | None,
    start: Array | None,
    tolerance: float,
    width: int | None = None,
) -> Eigenpairs:
    plain = system.is_plain and constraints is None
    if not plain or tolerance < 1e-5 or system.multigrid.values[1:2].min(initial=1) < _LEAST_SINGLE:
        system = system.in_double_precision
    width, level, device = width or _block_width(count), system.operator, device_for(system.size)
    steering: Steering
    if plain:
        panels = coarse_start(system.multigrid, width, device)
        steering = PlainSteering(system.multigrid, 0, device)
    else:
        panels = device.put_block(random_start(level, width))
        steering = GeneralSteering(
            system, system.inward(_with_balance(system, constraints)), device
        )
    if start is not None:
        put_in_front(panels, system.inward(start), level.mass, device)
    single = system.precision == np.float32
    limit = _SINGLE_PRECISION_STEPS if single else _MOST_STEPS
    state = lobpcg(level, steering, panels, count, tolerance, limit)
    del steering, panels

    vectors = system.outward(device.columns(state.vectors, count, system.scale**0.5))
    found = Eigenpairs(
        state.values[:count], vectors, state.residuals[:count], "multigrid", state.iterations
    )
    record(device.named("multigrid"), found.iterations, float(found.residuals.max()))
    # Within a cluster, a mode that the coarse levels put just past the block would not surface.
    is_crowded = state.values[count - 1] > max(_CROWDED * state.values[-1], ZERO)
    if state.converged and plain and is_crowded and width < min(count + 24, system.size // 6):
        return _iteratively(system, count, None, None, tolerance, width + 2 * WIDTH)
    if state.converged:
        return _settled(found, system) if constraints is None else found
    if single:
        warm = vectors if np.isfinite(vectors).all() else None
        found = _iteratively(system.in_double_precision, count, constraints, warm, tolerance, width)
        return replace(found, iterations=found.iterations + state.iterations)
    if system.size <= _DENSE_AT_NEED:
        return _densely(system, count, constraints)
    raise ConvergenceError(
        f"the eigenvectors did not converge in {state.iterations} steps; "
        "ask for fewer of them or for a looser tolerance",
        found,
    )


def _settled(found: Eigenpairs, system: System) -> Eigenpairs:
    """Give nearly weightless nodes the values that their neighbours imply.

    They count for nothing in the M-norm, so a converged vector can hold anything there.
    """
    if not system.is_plain:
        return found
    light = np.flatnonzero(system.mass < 1e-6 * system.mass.mean())
    low = np.flatnonzero(found.values < 0.1)
    if len(light) and len(low):
        rows, mass = system.attraction[light], system.mass[light, None]
        diagonal = rows.sum(axis=1)[:, None] - mass * found.values[low]
        held = diagonal > 0.5 * mass  # Where loops carry the mass, the neighbours decide nothing.
        vectors = found.vectors[:, low]
        for _ in range(10):
            vectors[light] = np.divide(rows @ vectors, diagonal, out=vectors[light], where=held)
        found.vectors[:, low] = vectors
    return replace(found, values=np.maximum(found.values, 0))
