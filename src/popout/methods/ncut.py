"""Normalized cuts: two-way by a threshold sweep, and k-way by rounding k - 1 eigenvectors."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.spectrum import spectrum
from popout.problem import FIGURE, Affinity, BareNodes, Outcome, Problem
from popout.rounding.rotation import group_scores
from popout.rounding.sweep import best_threshold
from popout.scenes.graph import Graph

_SPARE_VECTORS = 6  # One block finds this many at little more than the cost of one.


def normalized_cut(A: Any) -> Array:
    """Shi and Malik's two-way cut of a matrix: true on the side with fewer elements."""
    return two_way(Problem(Graph(A))).labels == FIGURE


def two_way(problem: Problem, start: Array | None = None) -> Outcome:
    """The figure is the side that hints call so, or that is attended, or else the smaller."""
    vectors = spectrum(problem, 1, start).vectors
    if not vectors.shape[1]:
        _require_freedom(problem, 0, 1)
        return Outcome.of_saliency(np.zeros(problem.size), 0.0)
    y, dummies = vectors[: problem.size, 0], vectors[problem.size :, 0]
    level = best_threshold(problem.graph, y)[0]
    above = y > level
    if problem.is_labelled:
        is_figure = dummies[0] >= dummies[1]
        # The sweep does not see the dummies, so it may not leave them both on one side.
        is_dense = problem.preference is not None and problem.preference.any(axis=1).mean() > 0.5
        if is_dense or not dummies.min() < level < dummies.max():
            level = _between_classes(y, dummies)
    elif problem.attention is not None and np.ptp(problem.attention) > 0 and above.any():
        is_figure = problem.attention[above].mean() >= problem.attention[~above].mean()
    else:
        is_figure = above.mean() <= 0.5
    sign = 1 if is_figure else -1
    return replace(Outcome.of_saliency(sign * y, sign * level), warm=vectors)


def _between_classes(y: Array, dummies: Array) -> float:
    """Two-means on y, from halfway between the dummies."""
    level = float(np.clip(dummies.mean(), *np.quantile(y, [0.01, 0.99])))
    for _ in range(20):
        if not (y > level).any() or (y > level).all():
            break
        level = float(y[y > level].mean() + y[y <= level].mean()) / 2
    return level


def _require_freedom(problem: Problem, found: int, needed: int) -> None:
    if found < needed and problem.is_constrained:
        raise InputError(f"the constraints leave {found} free directions, and {needed} are needed")


class FlatCuts:
    """k-way cuts of one problem, for any k. It keeps its eigenvectors, and adds to them at need."""

    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        self.problem = problem
        self.values, self.vectors = np.zeros(0), start
        self._asked = 0

    @classmethod
    def of_graph(cls, graph: Affinity) -> "FlatCuts":
        """With no hints."""
        return cls(Problem(BareNodes(graph)))

    def solve(self, count: int) -> Array:
        """At least the `count` lowest eigenvalues, if there are as many."""
        problem = self.problem
        if count > self._asked:
            is_steered = problem.is_labelled or problem.is_constrained
            plain = not is_steered and problem.graph.repulsion is None
            self._asked = max(count + 1, _SPARE_VECTORS) if plain else count
            found = spectrum(problem, self._asked, None if len(self.values) else self.vectors)
            self.values, self.vectors = found.values, found.vectors
        return self.values

    def cut(self, k: int) -> Outcome:
        problem = self.problem
        if k == 1:
            return Outcome.of_scores(np.ones((problem.size, 1)))
        _require_freedom(problem, len(self.solve(k - 1)), k - 1)
        assert self.vectors is not None
        return replace(rounded(problem, self.vectors, k), warm=self.vectors)


def rounded(problem: Problem, vectors: Array, k: int) -> Outcome:
    """k groups from the first k - 1 vectors. Rows past the nodes' are the dummies'."""
    vectors, size = vectors[:, : k - 1], problem.size
    if k == 2 and vectors.shape[1] and len(vectors) == size:
        halves = Outcome.of_saliency(vectors[:, 0], best_threshold(problem.graph, vectors[:, 0])[0])
        scores = np.eye(2)[2 - halves.labels] * (halves.confidence[:, None] + 1e-12)
    else:
        scores = group_scores(
            vectors, np.pad(problem.graph.degrees, (0, len(vectors) - size), "minimum")
        )
        scores = np.pad(scores, ((0, 0), (0, k - scores.shape[1])), constant_values=-1)
    if len(vectors) > size:
        named = scipy.optimize.linear_sum_assignment(scores[size:], maximize=True)[1]
        scores = scores[:size, np.r_[named, np.setdiff1d(np.arange(k), named)]]
    return Outcome.of_scores(scores)
