"""Figures among points, edgels and nodes, and which of them the hints ask for."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.methods.cohesion import find_cohesive_figures
from popout.methods.contours import find_contours
from popout.methods.density import find_dense_figures
from popout.methods.outcome import Outcome
from popout.methods.pinned import propagate
from popout.methods.sweep import best_threshold
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.edgels import Edgels
from popout.scenes.points import MANY_POINTS, Points
from popout.scenes.scene import Scene

_LEAK = 3e-4
_LEAST_SALIENT = 0.06  # Of the strongest contour of a picture: below it is texture.


def standing_out(scene: Scene, problem: Problem) -> Outcome:
    """Each figure has its own id, most salient first."""
    if isinstance(scene, Edgels):
        saliency, figures, strengths = _contours(scene)
    elif isinstance(scene, Points) and scene.scale is None:
        saliency, figures, strengths = _dense_figures(scene)
    else:
        saliency, figures, strengths = find_cohesive_figures(problem.graph)
    inside = figures >= 0
    sizes = np.bincount(figures[inside], minlength=len(strengths))

    def mean(values: Array) -> Array:
        return np.bincount(figures[inside], values[inside], len(strengths)) / np.maximum(sizes, 1)

    wanted = sizes > 0
    if problem.attention is not None and wanted.any():
        attended = mean(problem.attention)
        wanted &= attended >= attended.max() / 2
        strengths = strengths * attended
    if problem.preference is not None:
        leaning = problem.preference[:, 0] - problem.preference[:, 1]
        wanted &= mean(leaning) > 0 if leaning.max() > 0 else mean(leaning) > leaning.mean() / 2
    if problem.pins is not None:
        grounded, marked = problem.pins == GROUND, problem.pins == FIGURE
        wanted = (
            mean(marked) > 0 if marked.any() else wanted & (mean(grounded) < grounded.mean() / 2)
        )
        if marked.any() and not wanted.any() and not isinstance(scene, Edgels):
            return around_marks(problem)
    return Outcome.of_figures(
        saliency, np.where(np.append(wanted, False)[figures], figures, -1), strengths
    )


def around_marks(problem: Problem) -> Outcome:
    """The best normalized cut around the hints, for when they all speak for one side."""
    sign = 1 if problem.preference is None or np.diff(problem.preference).sum() <= 0 else -1
    leak = np.zeros((problem.size, 2))
    leak[:, int(sign > 0)] = _LEAK * problem.graph.degrees / problem.graph.degrees.mean()
    y = propagate(problem.with_preference(leak), tolerance=1e-5)[:, 0]
    # A deeper bottleneck may lie far off, where the hints are hardly felt.
    reach = (1 + sign * y) / 2
    level = best_threshold(problem.graph, reach, reach.mean() / 2)[0]
    return Outcome.of_saliency(y, sign * (2 * level - 1))


def is_one_sided(problem: Problem) -> bool:
    """Whether there are figure marks alone, or no marks and a preference for one side alone."""
    leaning = np.zeros(1) if problem.preference is None else -np.diff(problem.preference)
    if problem.pins is None:
        return not leaning.min() < 0 < leaning.max()
    return leaning.min() >= 0 and not (problem.pins == GROUND).any()


def with_both_sides(problem: Problem) -> Problem:
    """A one-sided preference, with a faint one for the other side wherever it is silent."""
    if problem.preference is None or problem.pins is not None or not is_one_sided(problem):
        return problem
    leaning = problem.preference[:, 0] - problem.preference[:, 1]
    sizes = np.abs(leaning)
    links = np.zeros_like(problem.preference)
    links[:, int(leaning.max() > 0)] = min(2 * sizes.mean(), sizes.max() / 2) * (
        1 - sizes / (sizes.max() or 1)
    )
    return replace(problem, preference=problem.preference + links)


def _dense_figures(scene: Points) -> tuple[Array, Array, Array]:
    if scene.size <= MANY_POINTS:
        return find_dense_figures(scene)
    # In memory order, but with all the neighbours that the densities were set for.
    ordered, places = scene.in_order
    saliency, figures, strengths = find_dense_figures(
        Points(ordered.coordinates, neighbours=scene.neighbours)
    )
    return saliency[places], figures[places], strengths


def _contours(scene: Edgels) -> tuple[Array, Array, Array]:
    saliency, chains, evidence = find_contours(scene)
    on = chains >= 0
    if scene.strengths is None or not on.any():
        return saliency, chains, evidence
    contrast = np.bincount(chains[on], scene.strengths[on], len(evidence))
    evidence = evidence * contrast / np.maximum(np.bincount(chains[on], minlength=len(evidence)), 1)
    return (
        saliency,
        np.where(on & (evidence[chains] > _LEAST_SALIENT * evidence.max()), chains, -1),
        evidence,
    )
