"""The level of an image's cells."""

from dataclasses import astuple, replace
from functools import partial

import numpy as np

from popout.engine.arrays import Array
from popout.fitted.images import FITTED
from popout.levels.boxes import by_box
from popout.levels.nodes import Solve, without_unreached
from popout.methods.pinned import unreached
from popout.problem import FIGURE, GROUND, Outcome, Places, Problem
from popout.scenes.cell_graph import CellGraph
from popout.scenes.image import Image

_STROKE_SHARE = 0.04  # A preference on less of the image is a stroke, and counts for more.
_FENCE_SHARE = 0.1  # Of the image: ground marks that cover this much from the frame in are a fence.


def on_cells(problem: Problem, previous: Outcome | None, solve: Solve) -> Outcome:
    return by_box(problem, partial(_solved, solve))


def _solved(solve: Solve, problem: Problem) -> Outcome:
    scene = problem.nodes
    assert isinstance(scene, Image)
    owners = scene.gather(scene.cells.grid, "cells")
    pooled = _restricted(scene, problem, owners)
    found = replace(solve(pooled, None), scores=None, warm=None).taken(owners)
    if scene.mask is None:
        return found
    return without_unreached(problem, found, lambda: unreached(pooled)[owners])


def _restricted(scene: Image, problem: Problem, owners: Array) -> Problem:
    count, outside = scene.cells.count, _fence(scene, problem)
    sizes, fence = np.bincount(owners), None
    if outside is not None:
        within = sizes - np.bincount(owners[outside], minlength=count)
        fence = (2 * within < sizes) & (within < within.max())
        problem = replace(problem, pins=None if problem.pins is None else problem.pins * ~outside)
    pooled = problem.on(Places(count), owners)
    pins = np.zeros(count, np.int32) if pooled.pins is None else pooled.pins.astype(np.int32)
    if problem.pins is not None:
        marked = np.flatnonzero(problem.pins)
        own = marked[problem.pins[marked] == pins[owners[marked]]]
        pins[_is_grazed(scene, pins, np.bincount(owners[own], minlength=count), sizes)] = 0
    interest = (
        np.ones(count) if pooled.attention is None else pooled.attention / pooled.attention.max()
    )
    if fence is not None:
        fence &= pins != FIGURE
        # Attention that lies elsewhere says nothing of this box.
        is_attended = (interest * ~fence).max() > 0.5
        pins[fence], interest = GROUND, ~fence * (interest if is_attended else 1.0)
    return replace(
        pooled,
        nodes=_graph_of(scene, interest / interest.max() if interest.any() else interest + 1),
        pins=pins if pins.any() else None,
        preference=None if pooled.preference is None else _gain(problem) * pooled.preference,
        attention=None,
        fence=fence,
    ).without_clashes()


def _graph_of(scene: Image, interest: Array) -> CellGraph:
    """The scene keeps its latest, with what was found on it, for the next stroke."""
    latest, key = scene.remembered(_slot), (interest.tobytes(), astuple(FITTED))
    graph = latest.get(key) or CellGraph(scene, interest)
    latest.clear()
    latest[key] = graph
    return graph


def _slot(scene: Image) -> dict[object, CellGraph]:
    """An empty dict, which `remembered` then keeps with the scene."""
    return {}


def _gain(problem: Problem) -> float:
    """From a preference to evidence. A stroke may count for many pixels, but a mask that covers a
    fifth of the image is no surer than one that covers it all."""
    assert problem.preference is not None
    sizes = np.abs(problem.preference).sum(axis=1, dtype=float)
    share = sizes.mean() ** 2 / ((sizes**2).mean() or 1) or 1
    return FITTED.preference * min(1 + (_STROKE_SHARE / share) ** 2, 20) / min(1 / share, 20)


def _fence(scene: Image, problem: Problem) -> Array | None:
    """What lies outside the box, or under ground marks that close in from the frame."""
    if problem.fence is not None or not problem.is_figure:
        return problem.fence
    ground = problem.pinned_to(GROUND)
    if ground.mean() < _FENCE_SHARE:
        return None
    parts = scene.parts(ground) + 1
    framing = np.bincount(
        parts, (scene.cells.sides.sum(axis=(1, 2)) > 0)[scene.gather(scene.cells.grid, "cells")]
    )
    fence = ground & ((framing > 0) & (np.bincount(parts) > _FENCE_SHARE * scene.size))[parts]
    return fence if fence.any() else None


def _is_grazed(scene: Image, pins: Array, marked: Array, sizes: Array) -> Array:
    """Whether a stroke only touches a cell, on its way through the next one."""
    borders, most = scene.cells.borders, np.zeros(len(pins))
    for one, other in ((borders.first, borders.second), (borders.second, borders.first)):
        np.maximum.at(most, one, marked[other] * (pins[one] == pins[other]))
    return (marked < most / 2) & (marked < 0.3 * sizes)
