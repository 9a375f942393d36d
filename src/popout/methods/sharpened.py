"""The pinned solve on cells, with the borders that the last solution crossed made weaker.

Round by round, that leads from the quadratic energy's blur towards the clean cut of a least border.
"""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.fitted.images import FITTED
from popout.methods.pinned import class_codes, to_scores
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.cell_graph import CellGraph

_PINNING = 1e6  # A mark is a link this many times stronger than any other.
_FIRST_GUESS = 0.1  # The share of the window that is taken where no figure was found.


def sharpened(problem: Problem, last: Outcome | None) -> Outcome:
    graph, evidence = problem.nodes, problem.preference
    assert isinstance(graph, CellGraph)
    bonds, start = graph.bonds, None if last is None else last.warm
    if start is not None:
        steps = np.abs(start[graph.ends[0]] - start[graph.ends[1]]).max(axis=1)
        bonds = bonds * (FITTED.softness + steps * min(start.shape[1], 2)) ** -FITTED.sharpening
    evidence = np.zeros((graph.size, len(problem.class_ids))) if evidence is None else evidence
    runner_up = np.partition(evidence, -2, axis=1)[:, -2:-1]
    links = graph.masses[:, None] * np.maximum(evidence - runner_up, 0)
    codes = class_codes(links.shape[1])
    if problem.pins is not None:
        marked = np.flatnonzero(problem.pins)
        links[marked, problem.pins[marked] - 1] += _PINNING * (
            bonds.max(initial=0) + links.max() + 1
        )
    x = graph.solver.solve(bonds, links.sum(axis=1), links @ codes)
    return replace(Outcome.of_scores(to_scores(x)), warm=x)


def main_parts(problem: Problem, last: Outcome | None) -> Outcome:
    """The sharpened figure, never empty, less the parts with far fewer examples than another."""
    found, graph = sharpened(problem, last), problem.nodes
    assert isinstance(graph, CellGraph) and found.warm is not None and problem.examples is not None
    y, free = found.warm[:, 0], ~problem.pinned_to(GROUND)
    if not (y > 0).any() and free.any():
        # Raised, so that the next round can find the figure again.
        order = np.flatnonzero(free)[np.argsort(-y[free])]
        place = np.searchsorted(np.cumsum(graph.masses[order]), _FIRST_GUESS * FITTED.strength)
        y = np.where(free, y - y[order[min(int(place), len(order) - 1)]] + 1e-6, y)
    parts = graph.parts(y > 0) + 1
    held = np.bincount(parts, (parts > 0) * (problem.examples[:, 0] + 0.1 * graph.cells.areas))
    return _only(found, y, (held >= held.max() / 2)[parts] & (parts > 0))


def hinted_parts(problem: Problem, last: Outcome | None) -> Outcome:
    """The parts of the sharpened figure that hold a figure mark or an example."""
    found, graph = sharpened(problem, last), problem.nodes
    assert isinstance(graph, CellGraph) and found.warm is not None and problem.examples is not None
    anchors = problem.pinned_to(FIGURE) | (problem.examples[:, 0] > 0)
    parts = graph.parts(found.labels == FIGURE)
    return _only(found, found.warm[:, 0], np.isin(parts, parts[anchors]) & (parts >= 0))


def _only(found: Outcome, y: Array, chosen: Array) -> Outcome:
    y = np.where(chosen, y, -np.abs(y))
    labels = np.where(chosen, FIGURE, GROUND)
    return Outcome(labels, np.minimum(np.abs(y), 1), y, 0.0, warm=found.warm)
