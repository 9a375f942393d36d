"""For a broken link, which of its ends changes sides."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.contradictions import regions_of, support
from popout.methods.pinned import settle
from popout.problem import FIGURE, Outcome, Problem
from popout.rounding.hard_hints import enforce
from popout.scenes.cell_graph import CellGraph

_GROUND_SURENESS = 0.6  # Other things being equal, a must-link adds to the figure.


def link_ends(problem: Problem, found: Outcome) -> Array | None:
    """The pins, with the ends of every broken link among them; None if no link is broken."""
    if not (len(problem.together) or len(problem.apart)):
        return None
    regions, classes = regions_of(problem, found), max(len(problem.class_ids), 2)
    if problem.is_figure and problem.pins is None:
        # Separate figures get separate ids, which meets a cannot-link between them.
        ends = regions[problem.apart]
        problem = replace(
            problem, apart=problem.apart[(ends[:, 0] == ends[:, 1]) | (ends == 0).any(axis=1)]
        )
    if not len(broken := problem.broken_links(found.labels)):
        return None
    if problem.is_figure:
        found = Outcome(found.labels, _sureness(problem, found, regions, broken))
    try:
        labels = enforce(problem, found, classes)
    except InputError:
        # The rounding has the last word, since it may make further figures.
        return None
    decided = np.isin(problem.owners, problem.owners[broken]) | (labels != found.labels)
    return np.where(decided, labels, 0 if problem.pins is None else problem.pins)


def _sureness(problem: Problem, found: Outcome, regions: Array, broken: Array) -> Array:
    """How unwilling each node is to change sides for the sake of a link."""
    is_figure, graph, nodes = found.labels == FIGURE, problem.graph, problem.nodes
    sureness = support(problem, regions) * (1 + found.confidence) / 2
    sureness *= np.where(is_figure, 0.9, _GROUND_SURENESS)
    if problem.selects:
        # Of two ends in the figure, the one that is better tied to its marks stays.
        leak = np.outer(graph.degrees, [0, 1e-3])
        reach = 1 + settle(graph, 2, problem.pinned_to(FIGURE) * FIGURE, leak)[:, 0]
        sureness *= np.where(is_figure, 0.7 + 0.4 * reach.argsort().argsort() / len(reach), 1)
    if isinstance(nodes, CellGraph):
        for end in np.unique(broken[~is_figure[broken]]):
            # The plain ground itself does not become figure.
            if nodes.cells.areas @ nodes.plain_region(np.arange(problem.size) == end) > 0.5:
                sureness[end] = 1
    return sureness
