"""Images with marks: a pinned solve whose preference, from appearance and from paths to the
marks, is fitted again to each round's answer."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint, note
from popout.methods.outcome import Outcome
from popout.methods.pinned import to_scores
from popout.problem import Problem
from popout.recipes import settings as presets
from popout.recipes.cell_graph import CellGraph, rivals, shares
from popout.recipes.cell_hints import CellHints
from popout.recipes.to_pixels import to_pixels
from popout.scenes.image import Image

_FRAME_SAMPLE = 0.35  # The frame, as a sample of the ground, beside the ground's marks.
_PATH_ODDS = 0.8  # How much a step in the odds lengthens a path.


def marked_figure(
    scene: Image, problem: Problem, hints: CellHints, prior: Array | float = 0.0
) -> Outcome:
    """The parts that hold a figure mark. `prior` is further evidence for the figure, by cell."""
    graph = _graph(scene, hints)
    settings, frame = graph.settings, scene.cells.sides.sum(axis=(1, 2))
    seeds = hints.pins[:, None] == [1, 2]
    seeds[:, 0] |= (hints.strokes[:, 0] > 0) & (not seeds[:, 0].any())
    samples = shares(np.sqrt(hints.strokes) * seeds)
    if hints.box is not None:
        samples[:, 1] += shares(hints.fenced * np.sqrt(scene.cells.areas))
    if not seeds[:, 1].any():
        seeds[:, 1] = _likely_ground(graph, seeds[:, 0], frame)
        samples[:, 1] = shares(seeds[:, 1] * np.sqrt(scene.cells.areas))
    # The frame is mostly ground, except where it looks like the figure.
    frame = frame * np.clip(1 - graph.odds(samples)[:, 0], 0, 1) ** 0.5
    samples[:, 1] = shares(samples[:, 1] + _FRAME_SAMPLE * shares(frame))
    bias = np.outer(np.zeros(len(frame)) + settings.figure_bonus + prior, [1, -1])
    direct = np.outer(settings.frame_weight * frame, [-1, 1])
    anchors = (
        seeds[:, 0]
        if hints.soft.preference is None
        else seeds[:, 0] | (np.diff(hints.soft.preference)[:, 0] < 0)
    )
    anchors[hints.soft.apart] = True

    def attached(x: Array) -> Array:
        parts = graph.parts(x[:, 0] > 0)
        return np.where(np.isin(parts, parts[anchors])[:, None], x, -np.abs(x))

    x, fitted = None, samples
    for step in range(settings.rounds):
        checkpoint(f"fitting appearance: round {step + 1}")
        odds = graph.odds(fitted)
        if step in (0, 2):
            nearness = _nearness(graph, seeds, odds)
        x = graph.solve(odds + settings.path_weight * nearness + bias, x, direct)
        kept = attached(x)
        fitted = _refitted(graph, samples, kept)
    return _reported(to_pixels(scene, problem, hints, kept), problem, hints)


def marked_groups(scene: Image, problem: Problem) -> Outcome:
    """One group for each class of marks, of which there are two or more."""
    hints = CellHints.of(scene, problem, has_ground=False)
    graph = _graph(scene, hints)
    seeds = hints.pins[:, None] == np.arange(1, len(problem.class_ids) + 1)
    seeds |= (hints.strokes > 0) & ~seeds.any(axis=0)
    samples = shares(np.sqrt(hints.strokes) * seeds)
    x, fitted = None, samples
    for step in range(graph.settings.rounds):
        checkpoint(f"fitting appearance: round {step + 1}")
        odds = graph.odds(fitted)
        if step in (0, 2):
            nearness = _nearness(graph, seeds, odds)
        x = graph.solve(odds + graph.settings.path_weight * nearness, x)
        fitted = _refitted(graph, samples, x)
    assert x is not None
    return _reported(to_pixels(scene, problem, hints, x), problem, hints)


def _graph(scene: Image, hints: CellHints) -> CellGraph:
    return CellGraph(
        scene, hints, presets.MARKED_WITH_FEATURES if scene.has_features else presets.MARKED
    )


def _nearness(graph: CellGraph, seeds: Array, odds: Array) -> Array:
    """From -1 to 1: whether each class's seeds are nearer than any other's."""
    extra = _PATH_ODDS * np.abs(odds[graph.ends[0]] - odds[graph.ends[1]]).max(axis=1)
    own = np.column_stack([graph.distances(column, extra) for column in seeds.T])
    other = -rivals(-own)
    return (other - own) / (other + own + 1e-9)


def _refitted(graph: CellGraph, samples: Array, x: Array) -> Array:
    scores = to_scores(x)
    margins = np.maximum(scores - rivals(scores), 0)
    return samples + graph.settings.figure_refit * np.column_stack(
        [graph.samples(m > 0, m) for m in margins.T]
    )


def _likely_ground(graph: CellGraph, figure: Array, frame: Array) -> Array:
    """Without ground marks: what lies furthest from the figure, and the frame where that is far."""
    distances = graph.distances(figure)
    order = np.argsort(distances)
    far = distances[order][np.searchsorted(np.cumsum(graph.cells.areas[order]), 0.97)]
    return ~figure & ((distances >= far) | ((frame > 0) & (distances > 0.4 * far)))


def _reported(outcome: Outcome, problem: Problem, hints: CellHints) -> Outcome:
    """What a mask cuts off from every hint is not guessed."""
    components = hints.soft.tied_graph.components[hints.soft.owners]
    if not components.any():
        return outcome
    hinted = (
        hints.pins > 0
        if hints.soft.preference is None
        else (hints.pins > 0) | hints.soft.preference.any(axis=1)
    )
    lost = (np.bincount(components, hinted)[components] == 0)[hints.owners]
    if lost.any():
        note(f"{problem.listed(np.flatnonzero(lost))} cut off from every hint, and labelled 0")
    return replace(outcome, labels=outcome.labels * ~lost, confidence=outcome.confidence * ~lost)
