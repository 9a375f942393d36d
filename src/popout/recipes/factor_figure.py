"""The factorization methods as recipes for `figure`: one figure, where p is not small."""

from collections.abc import Callable

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import submatrix
from popout.errors import InputError
from popout.methods.directed import factorize_directed
from popout.methods.factorization import factorize
from popout.methods.foreground_cut import foreground_cut
from popout.methods.l1_fit import factorize_l1
from popout.methods.outcome import Outcome
from popout.methods.top_down import resonance
from popout.problem import FIGURE, GROUND, Problem

_THRESHOLD = 0.1  # Of the largest entry.
_FITS: dict[str, Callable[[Sparse], Array]] = {
    "factorization": factorize,
    "foreground-cut": foreground_cut,
    "l1": factorize_l1,
}


def factor_figure(problem: Problem, method: str) -> Outcome:
    """Ground marks leave the matrix, and figure marks become top-down attention."""
    graph = problem.graph
    pins = np.zeros(problem.size, int) if problem.pins is None else problem.pins
    kept, marked = pins != GROUND, pins == FIGURE
    if graph.repulsion is not None or problem.preference is not None:
        raise InputError(
            f"method={method!r} takes no repulsion and no preference; 'ncut' and 'pinned' do"
        )
    if method != "factorization" and (marked.any() or graph.directed is not None):
        raise InputError(
            f"method={method!r} takes no figure marks and no directed graph; 'factorization' does"
        )
    p = np.zeros(problem.size)
    if marked.any():
        p[kept] = resonance(submatrix(graph.whole_attraction(), kept), marked[kept] * 1.0)
    elif kept.any() and graph.directed is not None:
        sides = factorize_directed(submatrix(graph.directed, kept))
        p[kept] = np.max([side / (side.max() or 1) for side in sides], axis=0)
    elif kept.any():
        p[kept] = _FITS[method](submatrix(graph.whole_attraction(), kept))
    return Outcome.of_saliency(p, _THRESHOLD * float(p.max()))
