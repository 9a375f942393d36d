"""The pinned solve: marks and dummy nodes hold their values, and all else settles between them.

It minimises sum A_ij (x_i - x_j)^2 + sum R_ij (x_i + x_j)^2, dummy nodes included. Without
repulsion and preference, that is the random walker.
"""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.engine.banded import solved_if_narrow
from popout.engine.devices import PROCESSOR, device_for
from popout.engine.limits import check_block
from popout.engine.linear import TOLERANCE, solve
from popout.engine.sparse import membership, submatrix
from popout.engine.system import System
from popout.engine.threads import in_parallel
from popout.problem import Affinity, Outcome, Problem
from popout.rounding.sweep import best_threshold, conductances


def class_codes(classes: int) -> Array:
    """Each class's value, centred so that repulsion points away from it: +1 and -1 for two."""
    return np.array([[1.0], [-1.0]]) if classes == 2 else np.eye(classes) - 1 / classes


def to_scores(x: Array) -> Array:
    """Each class's share; they sum to 1."""
    return np.column_stack([1 + x, 1 - x]) / 2 if x.shape[1] == 1 else x + 1 / x.shape[1]


def settle(
    graph: Affinity,
    classes: int,
    pins: Array | None,
    links: Array | None,
    start: Array | None = None,
    tolerance: float = TOLERANCE,
) -> Array:
    """The minimiser in class codes, 0 where no hint reaches. `links` go to the dummies."""
    codes = class_codes(classes)
    check_block(graph.size, codes.shape[1])
    pins = np.zeros(graph.size, np.uint8) if pins is None else pins
    x = np.vstack([0 * codes[:1], codes]).take(pins, axis=0)
    fixed = (pins > 0).astype(float)
    pull = np.zeros(graph.size) if links is None else np.abs(links) @ np.ones(classes)
    free = pins == 0
    if not (fixed + pull).all() and graph.components.any():
        free &= np.bincount(graph.components, fixed + pull)[graph.components] > 0
    if not free.any():
        return x

    b = graph.attraction @ x + (0 if links is None else links @ codes)
    ground, repulsion = graph.attraction @ fixed + pull, graph.repulsion
    if repulsion is not None:
        b -= repulsion @ x
        ground += repulsion.sum(axis=1) + 2 * graph.repulsion_loops
        repulsion = submatrix(repulsion, free)
    attraction = graph.attraction if free.all() else submatrix(graph.attraction, free)
    # A photo's band takes no longer by a direct solve, which spares a first run many kernels.
    is_held = repulsion is None and pull[free].any() and device_for(len(b)) is PROCESSOR
    if is_held and (direct := solved_if_narrow(attraction, ground[free], b[free])) is not None:
        x[free] = direct
        return x
    system = System(attraction, (graph.degrees + pull)[free], ground[free], repulsion)
    fits = start is not None and start.shape == x.shape
    x[free] = solve(
        system, b[free], start[free] if start is not None and fits else None, tolerance
    ).x
    return x


def propagate(problem: Problem, start: Array | None = None, tolerance: float = TOLERANCE) -> Array:
    """`settle` for a problem, with its must-links."""
    classes, pins = len(problem.class_ids), problem.pins
    links = (
        None if problem.preference is None else problem.preference * problem.graph.degrees.mean()
    )
    if not problem.has_ties:
        return settle(problem.graph, classes, pins, links, start, tolerance)
    firsts = np.unique(problem.owners, return_index=True)[1]
    links = None if links is None else membership(problem.owners, len(firsts)) @ links
    pins, start = (rows if rows is None else rows[firsts] for rows in (pins, start))
    return settle(problem.tied_graph, classes, pins, links, start, tolerance)[problem.owners]


def pinned(problem: Problem, start: Array | None = None) -> Outcome:
    """Labels by the pinned solve. Nodes that no hint reaches get 0."""
    start = start if start is not None and len(start) == problem.size else None
    x = propagate(problem, start)
    scores = to_scores(x)
    if problem.preference is None and problem.graph.repulsion is None:
        scores = _at_bottlenecks(problem.graph, scores)
    outcome = Outcome.of_scores(scores)
    outcome.labels[unreached(problem)] = 0
    return replace(outcome, warm=x)


def settled(problem: Problem, last: Outcome | None) -> Outcome:
    """The pinned solve for a problem in which every node has a preference, to two digits."""
    x = propagate(problem, None if last is None else last.warm, 1e-2)
    return Outcome.of_scores(to_scores(x))


def unreached(problem: Problem) -> Array:
    """Where no path leads to any mark or preference."""
    hinted = np.zeros(problem.size, bool) if problem.pins is None else problem.pins > 0
    if problem.preference is not None:
        hinted |= problem.preference.any(axis=1)
    components = problem.tied_graph.components[problem.owners]
    return np.bincount(components, hinted)[components] == 0


def _at_bottlenecks(graph: Affinity, scores: Array) -> Array:
    """With few marks the solution is nearly flat, and the class with more of them takes all. Its
    steps still lie at the bottlenecks, so cut there, if that is clearly the better cut."""
    columns = scores.T[:1] if scores.shape[1] == 2 else scores.T
    cuts = in_parallel(best_threshold, [(graph, column) for column in columns], most=8)
    levels = np.array([level for level, _ in cuts])
    levels = np.clip(np.r_[levels, 1 - levels][: scores.shape[1]], 1e-6, 1 - 1e-6)
    moved = 0.5 + (scores - levels) / np.where(scores > levels, 1 - levels, levels) / 2
    before, after = (conductances(graph, each.argmax(axis=1)).sum() for each in (scores, moved))
    return moved if after < before / 2 else scores
