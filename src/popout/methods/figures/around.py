"""The figure that the hints alone mark out, even if they all speak for one side."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.methods.contradictions import contradicted, is_deep, regions_of
from popout.methods.pinned import pinned, propagate
from popout.problem import FIGURE, GROUND, BareNodes, Outcome, Problem
from popout.rounding.sweep import best_threshold, between_groups

_LEAK = 3e-4  # Each node's faint link to the side that no hint speaks for, in degrees.
_NECK = 2.0  # In mean degrees: a cheaper cut parts two things, whatever their size.


def hinted_figure(problem: Problem, start: Array | None = None) -> Outcome:
    """The pinned solve or, for one-sided hints, the best normalized cut around them."""
    sides = _sides(problem)
    if len(sides) != 1 or problem.graph.repulsion is not None:
        return pinned(problem, start)
    sign = 1 if FIGURE in sides else -1
    leak = np.zeros((problem.size, 2))
    leak[:, int(sign > 0)] = _LEAK * problem.graph.degrees / problem.graph.degrees.mean()
    y = propagate(problem.with_preference(leak), tolerance=1e-5)[:, 0]
    # A deeper bottleneck may lie far off, where the hints are hardly felt.
    reach = (1 + sign * y) / 2
    level = best_threshold(problem.graph, reach, reach.mean() / 2)[0]
    return Outcome.of_saliency(y, sign * (2 * level - 1))


def _sides(problem: Problem) -> set[int]:
    leaning = problem.leaning
    spoken = {FIGURE: leaning > 0, GROUND: leaning < 0}
    return {side for side, where in spoken.items() if (where | problem.pinned_to(side)).any()}


def with_both_sides(problem: Problem) -> Problem:
    """A one-sided preference, with a faint one for the other side wherever it is silent."""
    if problem.preference is None or problem.pins is not None or len(_sides(problem)) != 1:
        return problem
    sizes, links = np.abs(problem.leaning), np.zeros_like(problem.preference)
    faint = min(2 * sizes.mean(), sizes.max() / 2) * (1 - sizes / sizes.max())
    links[:, int(FIGURE in _sides(problem))] = faint
    return replace(problem, preference=problem.preference + links)


def regrown(problem: Problem, found: Outcome) -> Outcome:
    """Each region with a deep contradiction, divided anew by its own hints.

    The division stands if it runs through a neck, or if the figures that were found miss most of
    the figure's hints or hold most of the ground's beside some of the figure's.
    """
    labels, graph = found.labels.copy(), problem.graph
    regions = regions_of(problem, found)
    deep = contradicted(problem, labels) & is_deep(problem, regions)
    nodes, classes, firmness = problem.votes()
    missed = np.bincount(classes, firmness * (deep[nodes] - 0.5), 3) > 0
    for region in np.unique(regions[deep]):
        inside = regions == region
        owners = np.where(inside, np.cumsum(inside) - 1, -1)
        part = replace(problem, attention=None).on(BareNodes(graph.part(inside)), owners)
        divided = hinted_figure(part.without_links()).labels
        divided = np.where(divided, divided, labels[inside])
        crossing = between_groups(part.graph.attraction, divided - 1)
        is_neck = crossing.sum() - crossing.trace() < 2 * _NECK * graph.degrees.mean()
        other = FIGURE + GROUND - labels[inside][0]
        if is_neck or (missed[other] and FIGURE in _sides(part)):
            labels[inside] = divided
    return replace(found, labels=labels)
