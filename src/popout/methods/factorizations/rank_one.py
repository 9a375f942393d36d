"""The factorization methods for `figure`: one figure, where p is not small."""

from collections.abc import Callable

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import canonical, membership, submatrix
from popout.methods.factorizations.directed import factorize_directed
from popout.methods.factorizations.factorization import factorize
from popout.methods.factorizations.foreground_cut import foreground_cut
from popout.methods.factorizations.l1_fit import factorize_l1
from popout.methods.factorizations.top_down import resonance
from popout.problem import FIGURE, GROUND, Outcome, Problem

_THRESHOLD = 0.1  # Of the largest entry.
_FITS: dict[str, Callable[[Sparse], Array]] = {
    "factorization": factorize,
    "foreground-cut": foreground_cut,
    "l1": factorize_l1,
}


def rank_one(problem: Problem, method: str) -> Outcome:
    """Ground marks leave the matrix, figure marks become top-down attention, and must-linked
    nodes are one."""
    graph, owners = problem.tied_graph, problem.owners
    marked, grounded = (
        np.bincount(owners, problem.pinned_to(side)) > 0 for side in (FIGURE, GROUND)
    )
    kept, p, directed = ~grounded, np.zeros(graph.size), problem.graph.whole_directed()
    if marked.any():
        p[kept] = resonance(submatrix(graph.whole_attraction(), kept), marked[kept] * 1.0)
    elif kept.any() and directed is not None:
        sums = membership(owners, graph.size)
        sides = factorize_directed(submatrix(canonical(sums @ directed @ sums.T), kept))
        p[kept] = np.max([side / (side.max() or 1) for side in sides], axis=0)
    elif kept.any():
        p[kept] = _FITS[method](submatrix(graph.whole_attraction(), kept))
    # A set's entry grows as the root of its size, or faster.
    p = (p / np.sqrt(np.bincount(owners)))[owners]
    return Outcome.of_saliency(p, _THRESHOLD * float(p.max()))
