"""Each class spreads from its marks as from sources (Calder, Cook, Thorpe and Slepcev, 2020).

A few pinned nodes make only spikes in a flat solution. Sources shape all of it.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.limits import check_block
from popout.engine.linear import solve
from popout.engine.sparse import entry_rows, with_entries
from popout.engine.system import System
from popout.problem import Problem

_ACROSS = 0.2  # An edge between two of the groups that were found carries this share.
_LEAK = 1e-6  # Keeps the solution finite where components have unequal sources.


def spread_from_marks(problem: Problem, found: Array) -> Array:
    """Each node's class, from 1. Every class has the same total, however many marks it has."""
    edges, (nodes, classes, firmness) = problem.graph.attraction, problem.votes()
    is_inner = found[entry_rows(edges)] == found[edges.indices]
    edges = with_entries(edges, edges.data * np.where(is_inner, 1, _ACROSS))
    check_block(problem.size, count := len(problem.class_ids))
    sources, degrees = np.zeros((problem.size, count)), problem.graph.degrees
    sources[nodes, classes - 1] = firmness / np.bincount(classes, firmness)[classes]
    sources -= sources.mean(axis=1, keepdims=True)
    x = solve(System(edges, degrees, _LEAK * degrees), sources * degrees.mean(), None, 1e-3).x
    labels = (x - degrees @ x / degrees.sum()).argmax(axis=1) + 1
    return labels if problem.pins is None else np.where(problem.pins, problem.pins, labels)
