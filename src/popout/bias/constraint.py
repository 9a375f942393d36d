"""Constraints on the continuous solution y."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from popout.bias.bias import Bias, Verb
from popout.engine.arrays import Array, Sparse
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.checks import finite
from popout.scenes.scene import Scene


class Constraint(Bias):
    """M'y = 0, for a dense or sparse M with a row for each element and a column for each
    constraint.

    For the general form Psi(y) = 0, pass a function in place of M. It takes the flat vector y,
    with y'Dy = 1, and returns Psi(y) and its gradients, shaped as M would be.
    """

    def __init__(self, M: Any) -> None:
        self.function = M if callable(M) else None
        self.matrix = None if callable(M) else _copied(M, "the constraint")

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        if self.function is not None:
            return replace(problem, nonlinear=(*problem.nonlinear, _OnNodes(self.function, scene)))
        columns = scipy.sparse.csr_array(_node_rows(self.matrix, scene, "the constraint"))
        if not columns.count_nonzero():
            return problem
        if problem.constraints is not None:
            columns = scipy.sparse.hstack([problem.constraints, columns], "csr")
        return replace(problem, constraints=columns)


class Subspace(Bias):
    """y = Qz, for a dense or sparse Q with a row for each element.

    `figure` and `groups` also allow a constant offset, which changes no grouping.
    """

    def __init__(self, Q: Any) -> None:
        self.matrix = _copied(Q, "the subspace")

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        if problem.subspace is not None:
            raise InputError("give one Subspace or Shape at a time")
        basis = _node_rows(self.matrix, scene, "the subspace")
        return replace(problem, subspace=basis if verb == "embed" else _with_offset(basis))


def _with_offset(basis: Array | Sparse) -> Array | Sparse:
    stack = scipy.sparse.hstack if scipy.sparse.issparse(basis) else np.hstack
    return stack([basis, np.ones((basis.shape[0], 1))])


@dataclass(frozen=True)
class _OnNodes:
    """The user's function of elements, as a function of nodes."""

    function: Callable[[Array], tuple[Any, Any]]
    scene: Scene

    def __call__(self, y: Array) -> tuple[Array, Sparse]:
        answer = self.function(self.scene.scatter(y).flatten())
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise InputError("the constraint's function must return (Psi(y), its gradients)")
        values = np.ravel(finite(answer[0], "Psi(y)"))
        gradients = _node_rows(_copied(answer[1], "Psi's gradients"), self.scene, "Psi's gradients")
        if gradients.shape[1] != len(values):
            raise InputError(f"Psi has {len(values)} values but {gradients.shape[1]} gradients")
        return values, scipy.sparse.csr_array(gradients)


def _copied(matrix: Any, what: str) -> Array | Sparse:
    if not scipy.sparse.issparse(matrix):
        return np.array(finite(matrix, what), float)
    copy = scipy.sparse.csr_array(matrix.reshape(matrix.shape[0], -1), dtype=float, copy=True)
    finite(copy.data, what)
    return copy


def _node_rows(matrix: Any, scene: Scene, what: str) -> Array | Sparse:
    elements = int(np.prod(scene.shape))
    if matrix.shape[: len(scene.shape)] == scene.shape or matrix.shape == (elements,):
        matrix = matrix.reshape(elements, -1)
    if matrix.ndim != 2 or matrix.shape[0] not in (elements, scene.size):
        raise InputError(
            f"{what} needs a row for each of {elements} elements, but its shape is {matrix.shape}"
        )
    if scene.mask is None or matrix.shape[0] == scene.size:
        return matrix
    return matrix[np.flatnonzero(scene.mask)]
