"""Where hints go against what was found."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import entry_rows
from popout.problem import FIGURE, Outcome, Problem
from popout.rounding.figures import figure_parts

_DEEP = 0.9  # A deep node has at least this share of its region's median support.


def regions_of(problem: Problem, found: Outcome) -> Array:
    """Each node's group; or its figure, with 0 for the ground."""
    if not problem.is_figure:
        return found.labels
    return figure_parts(problem.nodes, found, found.labels == FIGURE) + 1


def contradicted(problem: Problem, labels: Array) -> Array:
    """The nodes whose mark or preference is for another class."""
    nodes, classes, _ = problem.votes()
    wrong = np.zeros(problem.size, bool)
    wrong[nodes] = labels[nodes] != classes
    return wrong


def support(problem: Problem, regions: Array) -> Array:
    """The share of each node's attraction that stays within its region."""
    edges = problem.graph.attraction
    rows = entry_rows(edges)
    inner = np.bincount(rows, edges.data * (regions[rows] == regions[edges.indices]), len(regions))
    return inner / (edges.sum(axis=1) + 1e-300)


def is_deep(problem: Problem, regions: Array) -> Array:
    """Whether a node is as well within its region as most. A hint there is no borderline case."""
    shares = support(problem, regions)
    order, sizes = np.lexsort((shares, regions)), np.bincount(regions)
    medians = shares[order[np.minimum(np.cumsum(sizes) - (sizes + 1) // 2, len(order) - 1)]]
    return shares >= _DEEP * medians[regions]
