"""What a hint may change. These rules are the same for every scene, verb and level.

1. The scene is solved without marks, links and preferences. A box and attention say where to look.
2. If the hints agree with what was found, it stands.
3. If not, the problem is solved again with them. Only the figures or groups that hold a
   contradicted hint take the new answer; the ground counts as one. A lesser figure with a ground
   mark deep in it is dropped whole.
4. For a broken link, the likelier classes of its two ends become marks, and rule 3 follows.
5. Figure marks select: the figures that hold none are dropped.
6. On an image, long strokes of every class are solved for even if they agree.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from popout.bias.shape import shape_of
from popout.engine.arrays import Array
from popout.evidence.term import cells_of
from popout.fitted.images import FITTED
from popout.levels.margins import in_margin
from popout.levels.nodes import Solve
from popout.methods.contradictions import contradicted, is_deep, regions_of
from popout.methods.link_ends import link_ends
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.rounding.figures import joined
from popout.verbs.guessing import Guessing

_MOSTLY = 0.7  # An object with less of its area in the box is not meant.
_FEW = 10  # Strokes are long if they mark more cells a class.


def unsteered(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    return solve(problem.unsteered(), found)


def unless_drawn(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    """`unsteered` on cells, done once for all strokes; or not at all, if they draw the figure."""
    if shape_of(problem):
        return unsteered(problem, found, solve)
    # Beyond this many marked cells, `Marked` would give what was found under 2% of the say.
    strokes = _drawn_cells(problem) / FITTED.trust_marks * (problem.fence is None)
    if strokes > 4:
        return Outcome.of_saliency(-np.ones(problem.size), 0.0)
    # With under a quarter of the say, it is not worth several guesses.
    is_minor, kept = strokes > 1.4, cells_of(problem).found
    if (key := (solve, is_minor)) not in kept:
        own = solve.usual if is_minor and isinstance(solve, Guessing) else solve
        kept[key] = unsteered(problem, found, partial(in_margin, own))
    return kept[key]


def _drawn_cells(problem: Problem) -> int:
    """The marked cells, if there are long strokes of every class; otherwise 0."""
    if problem.pins is None:
        return 0
    marks = problem.pins if problem.fence is None else problem.pins[~problem.fence]
    counts = np.bincount(marks, minlength=len(problem.class_ids) + 1)[1:]
    return int(counts.sum()) if counts.all() and counts.mean() > _FEW else 0


def correcting(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    """Rules 2 to 5."""
    assert found is not None
    if not (problem.is_labelled or problem.selects or len(problem.together) or len(problem.apart)):
        return found
    problem = problem.with_classes(max(int(found.labels.max()), 2))
    found = _mended(problem, _without_rejected(problem, found), solve)
    if (pins := link_ends(problem, _selected(problem, found))) is not None:
        problem = replace(problem, pins=pins)
        found = _mended(problem, _without_rejected(problem, found), solve)
    return _selected(problem, found)


def by_marks(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    """`correcting`, for a stage that leaves the links to the next."""
    return correcting(problem.without_links(), found, solve)


def learning(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    """`correcting`, for a stage that learns each class from its own hints. It solves for long
    strokes even if they agree with what was found."""
    assert found is not None
    if not 1 < len(problem.class_ids) >= found.labels.max():
        return found
    if _drawn_cells(problem):
        again = solve(problem, found)
        found = _relabelled(found, again.labels, again, again.labels > 0)
    return correcting(problem, found, solve)


def if_objects_miss(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    """Objects that reach well out of a box are not meant. If little else is in it, or if a shape
    is asked for, the stage solves in their place."""
    assert found is not None
    is_missed = False
    if problem.fence is not None:
        regions, areas = regions_of(problem, found), cells_of(problem).cells.areas
        inside, whole = np.bincount(regions, areas * ~problem.fence), np.bincount(regions, areas)
        is_cut = inside < _MOSTLY * whole
        found = _without(found, (regions > 0) & (is_cut[regions] | problem.fence))
        is_missed = inside[1:][~is_cut[1:]].sum() <= inside[1:].sum() / 3
    if shape_of(problem) or is_missed:
        return replace(unsteered(problem, None, solve), corrected=np.ones(problem.size, bool))
    return found


def if_selecting(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    assert found is not None
    return solve(problem, found) if problem.selects else found


def hearing_links(problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    """For a method that takes marks itself: it solves again with broken links' ends marked."""
    found = solve(problem, found)
    pins = link_ends(problem, found)
    return found if pins is None else solve(replace(problem, pins=pins), None)


def _mended(problem: Problem, found: Outcome, solve: Solve) -> Outcome:
    """Rule 3. The `loose` nodes take the new answer."""
    if not (wrong := contradicted(problem, found.labels)).any():
        return found
    regions, again = regions_of(problem, found), solve(problem, found)
    loose = np.isin(regions, regions[wrong])
    if problem.selects:
        loose |= (regions > 0) & ~np.isin(regions, regions[problem.pinned_to(FIGURE)])
    # Where most groups are contradicted, the others agree only by chance.
    loose |= not problem.is_figure and loose.mean() > 0.5
    return _relabelled(found, np.where(loose, again.labels, found.labels), again, loose)


def _relabelled(found: Outcome, labels: Array, again: Outcome, loose: Array) -> Outcome:
    changed = labels != found.labels
    confidence = np.where(
        changed, again.confidence, np.minimum(found.confidence, again.confidence + ~loose)
    )
    saliency, scores = found.saliency, found.scores
    if saliency is not None:
        turned = (found.level or 0) + np.where(labels == FIGURE, 1, -1) * (confidence + 1e-9)
        saliency = np.where(changed, turned, saliency)
    if scores is not None and changed.any():
        scores = np.where(
            changed[:, None], labels[:, None] == np.arange(scores.shape[1]) + 1, scores
        )
    corrected = changed if found.corrected is None else changed | found.corrected
    return replace(
        found,
        labels=labels,
        confidence=confidence,
        saliency=saliency,
        scores=scores,
        corrected=corrected,
    )


def _without(found: Outcome, dropped: Array) -> Outcome:
    return _relabelled(found, np.where(dropped, GROUND, found.labels), found, dropped)


def _without_rejected(problem: Problem, found: Outcome) -> Outcome:
    """A ground mark deep in one of the lesser figures, which no hint backs, means all of it."""
    if not (problem.is_figure and problem.is_labelled) or problem.selects:
        return found
    regions, (nodes, classes, firmness) = regions_of(problem, found), problem.votes()
    sizes = np.bincount(regions, problem.nodes.element_counts)
    is_firm = (classes == GROUND) & (firmness > 0.5) & is_deep(problem, regions)[nodes]
    against, backed = (
        np.bincount(regions[nodes], each, len(sizes)) > 0 for each in (is_firm, classes == FIGURE)
    )
    rejected = against & ~backed & (sizes < 0.6 * sizes[1:].sum())
    return _without(found, rejected[regions] & (regions > 0))


def _selected(problem: Problem, found: Outcome) -> Outcome:
    """Rule 5. A figure that is preferred, or must-linked to a marked one, stays too."""
    if not problem.selects:
        return found
    regions = regions_of(problem, found)
    hosts = joined(regions.max() + 1, np.where(regions, regions, -1)[problem.together])[1][regions]
    meant = np.bincount(hosts, problem.pinned_to(FIGURE) * 1e9 + problem.leaning) > 0.01
    return replace(_without(found, ~meant[hosts] & (regions > 0)), corrected=found.corrected)
