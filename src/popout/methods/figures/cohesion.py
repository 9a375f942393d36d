"""Every tightly knit figure in a graph."""

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.engine.sparse import with_entries
from popout.methods.groups.eigengap import count_by_gap
from popout.methods.ncut import FlatCuts
from popout.problem import Affinity

_STEPS = 8  # Of Eq. 11.
_LEAST_CONTRAST = np.log(1.5)  # Between the figure's rate of growth and the ground's.
_LEAST_SEPARATION = 1.8  # Between the two sides' means, in the sum of their deviations.
_MOST_TO_SPLIT = 20  # With so many components among the salient nodes, each is one figure.
_HEAVIEST = 5.0  # The most that an edge counts for, beside the strongest of any third node.


def find_cohesive_figures(graph: Affinity) -> tuple[Array, Array, Array]:
    """Each node's saliency and its figure, or -1; and each figure's mass above the threshold.

    Eq. 11 with a square root at each step settles on each group's own rate of growth, where the
    plain iteration would keep only the fastest group. In a directed graph, sending and receiving
    are iterated in turn, and either can make a node salient.
    """
    matrix = _capped_edges(graph)
    top = matrix.data.max(initial=1e-300)
    sends = receives = np.ones(graph.size)
    for step in range(_STEPS):
        checkpoint(f"growth: step {step + 1}")
        sends, receives = np.sqrt(matrix @ receives / top), np.sqrt(matrix.T @ sends / top)
    rates = np.maximum(sends, receives)
    heights = np.log(np.maximum(rates, 0.02 * rates.max() or 1))
    saliency = heights - _threshold(heights)
    chosen, figures = saliency > 0, np.full(graph.size, -1)
    if chosen.any():
        figures[chosen] = _split(graph.part(chosen))
    return saliency, figures, np.bincount(figures[chosen], saliency[chosen])


def _capped_edges(graph: Affinity) -> Sparse:
    """One edge of outlying weight is no figure, but it would make all the others look alike."""
    both_ways = graph.attraction
    edges = both_ways if graph.directed is None else graph.directed
    starts = both_ways.indptr[:-1][np.diff(both_ways.indptr) > 0]
    if len(starts) < 3:
        return edges
    third, _, first = np.sort(np.maximum.reduceat(both_ways.data, starts))[-3:]
    cap = _HEAVIEST * third
    return edges if first <= cap else with_entries(edges, np.minimum(edges.data, cap))


def _threshold(heights: Array) -> float:
    """The level that best parts two clear modes; above everything if there is only one."""
    best, best_level = _LEAST_SEPARATION, heights.max() + 0.01
    top = np.sort(heights)[-3:].mean()
    for level in (heights.mean(), (np.median(heights) + top) / 2):
        for _ in range(30):
            low, high = heights[heights <= level], heights[heights > level]
            if not len(low) or not len(high):
                break
            level = (low.mean() + high.mean()) / 2
        else:
            contrast = high.mean() - low.mean()
            separation = contrast / (low.std() + high.std() + 1e-9)
            # A tail cut off one mode also looks separated, but the cut then runs through a crowd.
            crowd = int(np.count_nonzero(np.abs(heights - level) < contrast / 8))
            if contrast > _LEAST_CONTRAST and separation > best and len(high) > max(2, 2 * crowd):
                best, best_level = separation, level
    return float(best_level)


def _split(graph: Affinity) -> Array:
    if graph.components.max() >= _MOST_TO_SPLIT:
        return graph.components
    cuts = FlatCuts.of_graph(graph)
    return cuts.cut(count_by_gap(cuts, _MOST_TO_SPLIT + 2)).labels - 1
