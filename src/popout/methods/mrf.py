"""The same affinities and preferences as a Markov random field.

Its energy is the attraction between groups, plus the repulsion within them, plus each dummy link
that a node's label goes against.
"""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.sparse import entry_rows, membership
from popout.errors import missing_extra
from popout.problem import Outcome, Problem


def unary_costs(problem: Problem) -> Array:
    """(nodes, classes): what each label costs a node in links to the dummies."""
    if problem.preference is None:
        return np.zeros((problem.size, len(problem.class_ids)))
    links = problem.preference * problem.graph.degrees.mean()
    return np.maximum(links, 0).sum(axis=1, keepdims=True) - links


def energy(problem: Problem, labels: Array) -> float:
    """Of classes counted from 1."""
    graph = problem.graph
    total = unary_costs(problem)[np.arange(problem.size), np.maximum(labels, 1) - 1].sum()
    for matrix, pays_when_equal in ((graph.attraction, False), (graph.repulsion, True)):
        if matrix is not None:
            equal = labels[entry_rows(matrix)] == labels[matrix.indices]
            total += matrix.data[equal == pays_when_equal].sum() / 2
    return float(total)


def tied_terms(problem: Problem) -> tuple[Array, Array]:
    """The unary costs and the pins of the must-link sets."""
    firsts = np.unique(problem.owners, return_index=True)[1]
    pins = (
        np.zeros(len(firsts), np.int64)
        if problem.pins is None
        else problem.pins[firsts].astype(np.int64)
    )
    return membership(problem.owners, len(firsts)) @ unary_costs(problem), pins


def is_cuttable(problem: Problem) -> bool:
    """Whether a minimum cut minimises the energy."""
    return (
        len(problem.class_ids) == 2 and problem.graph.repulsion is None and not len(problem.apart)
    )


def minimum_cut(problem: Problem) -> Outcome:
    """The exact minimum for two classes (Greig, Porteous and Seheult, 1989)."""
    try:
        from ortools.graph.python.max_flow import SimpleMaxFlow
    except ImportError:
        raise missing_extra("the minimum cut needs OR-Tools", "mrf") from None
    edges = problem.tied_graph.attraction
    costs, pins = tied_terms(problem)
    size = len(pins)
    source, sink = size, size + 1
    gains = costs[:, 1] - costs[:, 0]
    # A pin gains more on its own side than all its edges could cost.
    gains = np.where(
        pins > 0, (3 - 2 * pins) * (2 * edges.sum(axis=1) + 1e-6 * np.abs(gains).max()), gains
    )
    tails = np.r_[entry_rows(edges), np.where(gains > 0, source, np.arange(size)), source]
    heads = np.r_[edges.indices, np.where(gains > 0, np.arange(size), sink), sink]
    capacities = np.r_[edges.data, np.abs(gains), 0]
    flow = SimpleMaxFlow()
    # Whole numbers are needed. These resolve 1e-18 of the total, which is finer than float64.
    units = np.round(capacities / (capacities.sum() or 1) * 2.0**60).astype(np.int64)
    flow.add_arcs_with_capacity(tails.astype(np.int32), heads.astype(np.int32), units)
    checkpoint("maximum flow")
    if (status := flow.solve(source, sink)) != flow.OPTIMAL:
        raise RuntimeError(f"the maximum flow failed with status {status}")
    labels = np.full(size + 2, 2)
    labels[flow.get_source_side_min_cut()] = 1
    return local_margins(problem, labels[problem.owners])


def local_margins(problem: Problem, labels: Array) -> Outcome:
    """`labels`, with what changing each one alone would cost as its confidence."""
    graph, costs = problem.graph, unary_costs(problem)
    chosen = np.eye(costs.shape[1])[labels - 1]
    fields = graph.attraction @ chosen - costs
    if graph.repulsion is not None:
        fields -= graph.repulsion @ chosen
    margins = Outcome.of_scores(
        fields / (graph.degrees + np.ptp(costs, axis=1))[:, None]
    ).confidence
    return Outcome(labels, margins, scores=chosen * (margins[:, None] + 1e-9))
