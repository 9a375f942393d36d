"""The figures among points, edgels and nodes."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.methods.figures.cohesion import find_cohesive_figures
from popout.methods.figures.contours import find_contours
from popout.methods.figures.density import find_dense_figures
from popout.problem import Outcome, Problem
from popout.scenes.edgels import Edgels
from popout.scenes.points import MANY_POINTS, Points

_LEAST_SALIENT = 0.06  # Of the strongest contour of a picture: below it is texture.


def standing_out(problem: Problem) -> Outcome:
    """Every figure that lies mostly within the fence."""
    scene = problem.nodes
    if isinstance(scene, Edgels):
        saliency, figures, strengths = _contours(scene)
    elif isinstance(scene, Points) and scene.scale is None:
        saliency, figures, strengths = _dense_figures(scene)
    else:
        saliency, figures, strengths = find_cohesive_figures(problem.graph)
    if problem.fence is not None:
        is_outside = np.bincount(figures + 1, problem.fence - 0.5)[figures + 1] > 0
        figures = np.where(is_outside | problem.fence, -1, figures)
    signed = np.where(figures >= 0, np.maximum(np.abs(saliency), 1e-9), -np.abs(saliency))
    return replace(Outcome.of_saliency(signed, 0.0), figures=figures, strengths=strengths)


def _dense_figures(scene: Points) -> tuple[Array, Array, Array]:
    if scene.size <= MANY_POINTS:
        return find_dense_figures(scene)
    # In memory order, but with all the neighbours that the densities were set for.
    ordered, places = scene.in_order
    saliency, figures, strengths = find_dense_figures(scene.like(ordered.positions))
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
