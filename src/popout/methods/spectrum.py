"""The eigenvectors of a problem: Yu and Shi's relaxation, with every kind of bias."""

from dataclasses import replace

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.control import note_scales
from popout.engine.eigen import TOLERANCE, Eigenpairs, eigenpairs
from popout.engine.sparse import membership
from popout.engine.subspace import subspace_eigenpairs
from popout.methods.linearise import nonlinear_eigenpairs
from popout.problem import Affinity, Problem

_DUMMY_REPULSION = 0.1  # r over sum(B). Much more collapses the solution onto the dummies.
_LEAST_REPULSION = 0.3  # In mean degrees: enough to put the dummies on different sides.
_PIN_AS_PREFERENCE = 4.0  # Under a subspace, a mark's link to its dummy, in mean degrees.


def spectrum(
    problem: Problem, count: int, start: Array | None = None, tolerance: float = TOLERANCE
) -> Eigenpairs:
    """Vectors have a row for each node and then, if hints name classes, one for each dummy node."""
    graph, owners = (
        _with_dummies(problem) if problem.is_labelled else (problem.tied_graph, problem.owners)
    )
    if graph.size == len(owners) and not problem.is_constrained:
        return eigenpairs(graph.system, count, None, _fitting(start, len(owners)), tolerance)

    def reduced(columns: Sparse) -> Sparse:
        return scipy.sparse.csr_array(membership(owners[: problem.size], graph.size) @ columns)

    if (start := _fitting(start, len(owners))) is not None:
        start = start[np.unique(owners, return_index=True)[1]]
    fixed = [] if problem.constraints is None else [reduced(problem.constraints)]

    def solve(count: int, extra: list[Sparse], start: Array | None) -> Eigenpairs:
        constraints = _stacked(fixed + extra)
        if problem.subspace is None:
            return eigenpairs(
                graph.system,
                count,
                constraints,
                start,
                min(tolerance, 1e-7) if extra else tolerance,
            )
        return subspace_eigenpairs(
            graph.system, count, *_reduced_basis(problem, owners), constraints
        )

    def psi(y: Array) -> tuple[Array, Sparse]:
        values, gradients = zip(
            *(each(y[owners[: problem.size]]) for each in problem.nonlinear), strict=True
        )
        return np.concatenate(values), reduced(scipy.sparse.hstack(gradients))

    found = (
        nonlinear_eigenpairs(solve, psi, graph.degrees, count)
        if problem.nonlinear
        else solve(count, [], start)
    )
    return replace(found, vectors=found.vectors[owners])


def _fitting(start: Array | None, rows: int) -> Array | None:
    return start if start is not None and len(start) == rows and start.size else None


def _stacked(columns: list[Sparse]) -> Sparse | None:
    """Side by side, each scaled to a largest entry of 1; those that ask nothing are dropped."""
    if not columns:
        return None
    stacked = scipy.sparse.hstack(columns, "csc")
    tops = abs(stacked).max(axis=0).toarray().ravel() if stacked.shape[1] else np.zeros(0)
    kept = np.flatnonzero(tops)
    return scipy.sparse.csr_array(stacked[:, kept] / tops[kept]) if len(kept) else None


def _reduced_basis(problem: Problem, owners: Array) -> tuple[Array | Sparse, Array | Sparse]:
    """Q on the tied nodes and the dummies, and the differences in Q that the ties forbid."""
    basis = scipy.sparse.csr_array(problem.subspace)
    if problem.is_labelled:
        basis = scipy.sparse.block_diag(
            [basis, scipy.sparse.eye_array(len(problem.class_ids))], "csr"
        )
    firsts = np.unique(owners, return_index=True)[1]
    tied = np.flatnonzero(firsts[owners] != np.arange(len(owners)))
    return basis[firsts], basis[tied] - basis[firsts[owners[tied]]]


def _with_dummies(problem: Problem) -> tuple[Affinity, Array]:
    """The slides' expanded graph, divided through by 1 - gamma, with pins tied to their dummies."""
    graph, size, classes = problem.graph, problem.size, len(problem.class_ids)
    links = (
        np.zeros((size, classes))
        if problem.preference is None
        else problem.preference.astype(float)
    )
    owners = np.r_[problem.owners, problem.owners.max() + 1 + np.arange(classes)]
    pins = np.zeros(size, int) if problem.pins is None else problem.pins
    pinned = np.flatnonzero(pins)
    if problem.subspace is None:
        owners[pinned] = owners[size:][pins[pinned] - 1]
    else:
        # Equal values on every marked element would leave a small subspace no freedom.
        links[pinned, pins[pinned] - 1] += _PIN_AS_PREFERENCE
    links *= graph.degrees.mean()
    bias = np.abs(links).sum()
    # The fewer nodes are linked, the sooner the dummies' repulsion draws the vector onto them.
    # Links that repel part the dummies by themselves.
    repulsion = max(
        _DUMMY_REPULSION * np.maximum(links, 0).sum() * links.any(axis=1).mean(),
        _LEAST_REPULSION * graph.degrees.mean(),
    )
    between = repulsion * (1 - np.eye(classes))
    note_scales(gamma=bias / (bias + graph.degrees.sum()), r=repulsion)

    def expanded(matrix: Sparse | None, side: Array, corner: Array) -> Sparse:
        own = scipy.sparse.csr_array((size, size)) if matrix is None else matrix
        border, corner = map(scipy.sparse.csr_array, (np.maximum(side, 0), corner))
        return scipy.sparse.block_array([[own, border], [border.T, corner]], format="csr")

    attraction = expanded(graph.whole_attraction(), links, 0 * between)
    whole = Affinity.of(attraction, expanded(graph.whole_repulsion(), -links, between))
    owners = np.unique(owners, return_inverse=True)[1]
    return (
        (whole, owners) if owners.max() + 1 == len(owners) else (whole.contracted(owners), owners)
    )
