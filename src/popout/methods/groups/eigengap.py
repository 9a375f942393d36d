"""How many groups a graph has, from its spectrum."""

import numpy as np

from popout.engine.arrays import Array
from popout.methods.ncut import FlatCuts
from popout.rounding.sweep import between_groups, conductances

_LEAK = 0.75  # A tight group's conductance is below this share of the next eigenvalue.
_ZERO = 1e-10  # A smaller gap is rounding.


def count_by_gap(cuts: FlatCuts, most: int, least_size: int = 2, least_gap: float = 1.4) -> int:
    """The largest k whose groups all leak more slowly than any of them mixes.

    A gap in the spectrum alone is no proof: a path's eigenvalues grow fourfold. But cutting a
    path costs far more than its next eigenvalue, and cutting between true groups costs less.
    """
    graph = cuts.problem.graph
    if graph.repulsion is not None:
        return _count_by_agreement(cuts, most)
    values = cuts.solve(most)[:most]
    for k in range(len(values), 1, -1):
        inside, beyond = values[k - 2], values[k - 1]
        if inside < 0.6 and beyond > least_gap * inside + _ZERO:
            groups = cuts.cut(k).labels - 1
            if np.bincount(groups, minlength=k).min() >= least_size and is_tight(
                cuts, groups, beyond
            ):
                return k
    return int(cuts.problem.tied_graph.components.max()) + 1


def is_tight(cuts: FlatCuts, groups: Array, next_value: float, leak: float = _LEAK) -> bool:
    return bool(conductances(cuts.problem.graph, groups).max() < leak * next_value)


def _count_by_agreement(cuts: FlatCuts, most: int) -> int:
    """With repulsion, the k that keeps most attraction and least repulsion inside the groups."""
    graph = cuts.problem.graph
    signed = graph.signed_edges()
    candidates = range(1, len(cuts.solve(min(most, 14))) + 2)
    kept = [np.trace(between_groups(signed, cuts.cut(k).labels - 1)) for k in candidates]
    return int(np.argmax(kept >= np.max(kept) - 1e-9 * graph.degrees.sum())) + 1
