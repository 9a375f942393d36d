"""Figures among points, edgels and nodes, and which of them the hints ask for."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.methods.cohesion import find_cohesive_figures
from popout.methods.contours import find_contours
from popout.methods.density import find_dense_figures
from popout.methods.outcome import Outcome
from popout.methods.pinned import settle
from popout.methods.sweep import best_threshold
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.edgels import Edgels
from popout.scenes.points import Points
from popout.scenes.scene import Scene

_LEAK = 1e-3
_LEAST_SALIENT = 0.06  # Of the strongest contour of a picture: below it is texture.


def standing_out(scene: Scene, problem: Problem) -> Outcome:
    """Each figure has its own id, most salient first."""
    if isinstance(scene, Edgels):
        saliency, figures, strengths = _contours(scene)
    elif isinstance(scene, Points) and scene.scale is None:
        saliency, figures, strengths = find_dense_figures(scene)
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
    """The best normalized cut around the figure's marks, for when no mark shows the ground."""
    graph = problem.graph
    y = settle(graph, 2, problem.pins, np.outer(_LEAK * graph.degrees, [0, 1]), tolerance=1e-5)[
        :, 0
    ]
    return Outcome.of_saliency(y, best_threshold(graph, y)[0])


def with_both_sides(problem: Problem) -> Problem:
    """A preference that names one side only, with a faint one for the other wherever it is silent."""
    if problem.preference is None or problem.pins is not None:
        return problem
    leaning = problem.preference[:, 0] - problem.preference[:, 1]
    if leaning.min() < 0 < leaning.max():
        return problem
    sizes = np.abs(leaning)
    links = np.zeros_like(problem.preference)
    links[:, int(leaning.max() > 0)] = min(2 * sizes.mean(), sizes.max() / 2) * (
        1 - sizes / (sizes.max() or 1)
    )
    return replace(problem, preference=problem.preference + links)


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
