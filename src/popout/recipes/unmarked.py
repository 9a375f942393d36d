"""Images without figure marks: the figure is what differs from the surroundings, which are the
outside of a box, or else the frame."""

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.problem import GROUND
from popout.recipes import settings as presets
from popout.recipes.cell_graph import CellGraph, shares
from popout.recipes.cell_hints import CellHints
from popout.scenes.image import Image

_NEAR_THE_BOX = 0.13  # In half-widths of the box: ground samples count most this close to it.
_BOTTOM = 0.3  # Subjects often stand on the bottom of the frame.
_DOUBT_POWER = 0.5
_SEED_SHARE = 0.14
_PLAINNESS = 12.0
_LEAST_FURTHER = 0.04


def boxed_cells(scene: Image, hints: CellHints, prior: Array | float = 0.0) -> Array:
    """The solution on cells, positive on the figure. `prior` is further evidence for it."""
    assert hints.box is not None
    cells, (low, high) = scene.cells, hints.box
    settings = presets.BOXED_WITH_FEATURES if scene.has_features else presets.BOXED
    graph = CellGraph(scene, hints, settings, float(np.prod(high - low) ** (1 / len(low))))
    offsets = (cells.centres - (low + high) / 2) / ((high - low) / 2)
    near = 1 / (1 + (np.maximum(np.abs(offsets).max(axis=1) - 1, 0) / _NEAR_THE_BOX) ** 2)
    frame = cells.sides.sum(axis=(1, 2))
    # A box that nearly fills the image may leave no whole cell outside it.
    seeds = hints.pins == GROUND if hints.fenced.any() else (hints.pins == GROUND) | (frame > 0)
    centre = _focus(hints, offsets, settings.centre_width)
    ground = shares(cells.areas**settings.area_power * seeds * near)
    return _iterate(graph, seeds, ground, near, centre, np.ones(cells.count), frame, prior)


def salient_cells(scene: Image, hints: CellHints, prior: Array | float = 0.0) -> Array:
    """As `boxed_cells`, for a photographer's subject: near the centre, and mostly off the frame."""
    cells = scene.cells
    settings = presets.SALIENT_WITH_FEATURES if scene.has_features else presets.SALIENT
    graph = CellGraph(scene, hints, settings)
    centre = _focus(hints, 2 * cells.centres / cells.extent - 1, settings.centre_width)
    sides = cells.sides.copy()
    sides[:, -2, 1] *= _BOTTOM
    frame = sides.sum(axis=(1, 2))
    if scene.mask is not None:
        frame = frame + cells.means(_beside_mask(cells.grid)) * np.sqrt(cells.areas)
    # A part of the frame that looks like the centre, not like the rest of it, may be the subject.
    doubt = np.clip(graph.odds(np.column_stack([cells.areas * centre, frame]))[:, 0], -1, 1)
    frame *= (1 - 0.99 * doubt) ** _DOUBT_POWER
    marked = hints.pins == GROUND
    seeds = marked | (frame > _SEED_SHARE * np.median(frame[frame > 0]) if frame.any() else False)
    ground = shares(shares(frame) + shares(marked * 1.0))
    y = _iterate(graph, seeds, ground, 1.0, centre, centre, frame, prior)
    if hints.soft.attention is not None or hints.soft.is_labelled or not seeds.any():
        return y
    return np.where(_further_objects(graph, y > 0, seeds), 1.0, y)


def _further_objects(graph: CellGraph, main: Array, seeds: Array) -> Array:
    """Separate things, off the frame, that stand out from a plain ground as the main one does."""
    cells = graph.cells
    oddness = cdist(cells.colours, cells.colours[seeds]).min(axis=1)
    typical, own = (
        np.quantile(oddness, 0.5, weights=cells.areas * side + 1e-12, method="inverted_cdf")
        for side in (~main, main)
    )
    odd = oddness > max(own / 3, _PLAINNESS * typical)
    parts = graph.parts(odd | main)
    spoiled = np.bincount(parts, main | seeds | (graph.hints.pins == GROUND))[parts] > 0
    return (
        odd
        & ~spoiled
        & (np.bincount(parts, cells.areas)[parts] > _LEAST_FURTHER * (cells.areas @ main))
    )


def _beside_mask(grid: Array) -> Array:
    return (minimum_filter(grid, 3) < 0).astype(np.float32)


def _focus(hints: CellHints, offsets: Array, width: float) -> Array:
    """From 0 to 1: where the figure is expected."""
    attention = hints.soft.attention
    return (
        np.exp(-(offsets**2).sum(axis=1) / width)
        if attention is None
        else attention / attention.max()
    )


def _iterate(
    graph: CellGraph,
    seeds: Array,
    ground: Array,
    ground_weights: Array | float,
    centre: Array,
    importance: Array,
    frame: Array,
    prior: Array | float,
) -> Array:
    settings, areas, free = graph.settings, graph.cells.areas, graph.hints.pins != GROUND
    depth = graph.distances(seeds)
    depth /= shares(areas * free) @ depth or 1
    evidence = (
        settings.path_weight * (np.tanh(settings.path_gain * depth) - 0.6) + settings.figure_bonus
    )
    evidence += settings.centre_weight * (centre - 0.4) + prior
    figure = shares(areas**settings.area_power * free * depth**settings.path_sample_power * centre)
    samples = fitted = np.column_stack([figure, ground])
    direct = np.outer(settings.frame_weight * frame, [-1, 1])
    x = None
    for step in range(settings.rounds):
        checkpoint(f"fitting appearance: round {step + 1}")
        odds = np.clip(graph.odds(fitted), -1, 1)
        x = graph.solve(odds + np.outer(evidence, [1, -1]), x, direct)
        y = _never_empty(x[:, 0], graph.areas, free)
        parts = graph.parts(y > 0)
        masses = np.bincount(parts, areas * importance * (y > 0))[parts]
        chosen = (y > 0) & (masses >= settings.least_share * masses.max())
        refits = graph.samples(chosen, y), shares(graph.samples(~chosen, y) * ground_weights)
        fitted = samples + np.column_stack(refits) * [settings.figure_refit, settings.ground_refit]
    return np.where(chosen, y, -np.abs(y))


def _never_empty(y: Array, areas: Array, free: Array) -> Array:
    """The solution, raised if it has lost the figure, so that the next round can find it again."""
    if (y > 0).any() or not free.any():
        return y
    order = np.argsort(-np.where(free, y, -np.inf))[: free.sum()]
    last = order[min(int(np.searchsorted(np.cumsum(areas[order]), 0.1)), len(order) - 1)]
    return np.where(free, y - y[last] + 1e-6, y)
