"""The level of a scene's own elements."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import note, note_scales
from popout.levels.boxes import by_box
from popout.methods.pinned import unreached
from popout.problem import BareNodes, Nodes, Outcome, Problem
from popout.scenes.graph import Graph
from popout.scenes.points import MANY_POINTS, Points

Solve = Callable[[Problem, Outcome | None], Outcome]


def on_nodes(problem: Problem, previous: Outcome | None, solve: Solve) -> Outcome:
    found = by_box(problem, lambda boxed: solve(boxed, previous))
    return without_unreached(problem, found, lambda: unreached(problem))


def without_unreached(problem: Problem, found: Outcome, lost: Callable[[], Array]) -> Outcome:
    """Where the hints name every class, what is cut off from them all is not guessed."""
    is_named = (
        problem.selects if problem.is_figure else 1 < len(problem.class_ids) >= found.labels.max()
    )
    may_lose = problem.is_labelled and (is_named or not found.labels.all())
    if not (may_lose and (gone := lost()).any()):
        return found
    note(f"{problem.listed(np.flatnonzero(gone))} cut off from every hint, and labelled 0")
    return replace(found, labels=found.labels * ~gone, confidence=found.confidence * ~gone)


def on_points(problem: Problem, previous: Outcome | None, solve: Solve) -> Outcome:
    """A table of similarities is solved on its points, and many points in the order in which their
    graph is quickest to read."""
    if isinstance(problem.nodes, Graph) and (described := problem.nodes.points) is not None:
        note(f"the similarities were read as points in {described.positions.shape[1]}-D")
        kept = described.scatter(np.ones(described.size, bool))
        if not kept.all():
            note(f"{problem.listed(np.flatnonzero(~kept))} without an edge, and labelled 0")
        return _on_some(problem, described, kept, lambda part: on_points(part, previous, solve))
    points = problem.nodes
    assert isinstance(points, Points)
    if points.size <= MANY_POINTS or points.scale is not None:
        return on_nodes(problem, previous, solve)
    ordered, places = points.in_order
    note_scales(**ordered.graph.scales)
    return on_nodes(problem.on(ordered, places), previous, solve).taken(places)


def without_strays(
    min_size: int, least_left: int, problem: Problem, previous: Outcome | None, solve: Solve
) -> Outcome:
    """Unhinted components that are too small to be a group are left out, and labelled 0."""
    if min_size == 1 or problem.is_constrained:
        return on_nodes(problem, previous, solve)
    components = problem.tied_graph.components[problem.owners]
    hinted = np.zeros(problem.size, bool) if problem.pins is None else problem.pins > 0
    hinted[np.r_[problem.together, problem.apart]] = True
    is_large, is_hinted = np.bincount(components) >= min_size, np.bincount(components, hinted) > 0
    kept = (is_large | is_hinted)[components]
    if kept.all() or kept.sum() < least_left:
        return on_nodes(problem, previous, solve)
    where = "without an edge" if min_size == 2 else "in components below the minimum size"
    note(f"{problem.listed(np.flatnonzero(~kept))} {where}, and labelled 0")
    nodes, problem = BareNodes(problem.graph.part(kept)), replace(problem, attention=None)
    return _on_some(problem, nodes, kept, lambda part: solve(part, previous))


def _on_some(
    problem: Problem, nodes: Nodes, kept: Array, solve: Callable[[Problem], Outcome]
) -> Outcome:
    """The `nodes` stand for the `kept` ones, and the others get the label 0."""
    owners = np.where(kept, np.cumsum(kept) - 1, -1)
    found = solve(problem.on(nodes, owners)).taken(owners)
    return replace(found, labels=found.labels * kept, confidence=found.confidence * kept, warm=None)
