"""A figure of known shape: place it, solve within y = Qz, and let the image fill in the detail."""

from dataclasses import replace

import numpy as np

from popout.bias.constraint import with_offset
from popout.bias.shape import CANVAS, Shape
from popout.engine.arrays import Array
from popout.engine.control import checkpoint, note_scales
from popout.errors import InputError
from popout.methods.outcome import Outcome
from popout.methods.spectrum import spectrum
from popout.problem import FIGURE, GROUND, BareNodes, Problem
from popout.recipes import settings as presets
from popout.recipes.cell_graph import CellGraph, shares
from popout.recipes.cell_hints import CellHints
from popout.recipes.placement import Placement, best_placements
from popout.recipes.to_pixels import to_pixels
from popout.scenes.image import Image

_CANDIDATES = 3
_SHAPE_WEIGHT = 0.2
_FITTED_SHARE = 0.6
_PULL = 1.0


def shape_figure(scene: Image, problem: Problem, shape: Shape) -> Outcome:
    if problem.has_model:
        raise InputError("a Shape sets the subspace itself, so it takes no Constraint or Subspace")
    cells, hints = scene.cells, CellHints.of(scene, problem, has_ground=True)
    places = (np.indices(cells.grid.shape).T * cells.steps + cells.steps / 2).T
    fits: list[tuple[float, Array, Placement]] = []
    for placement in best_placements(cells, shape, _leaning(hints), _CANDIDATES):
        checkpoint(f"fitting the shape: placement {len(fits) + 1}")
        fits.append((*_fit(scene, hints, shape, placement, places), placement))
    _, x, placement = max(fits, key=lambda fit: fit[0])
    y, x_pixels = placement.centre / cells.steps * scene.block_sides
    note_scales(shape_x=x_pixels, shape_y=y, shape_mirrored=placement.mirrored)
    return to_pixels(scene, problem, hints, x)


def _leaning(hints: CellHints) -> Array:
    """What the other hints say of each cell, for the search."""
    soft, pins = hints.soft, hints.pins
    leaning = -1.0 * (pins == GROUND) + 5.0 * (pins == FIGURE)
    if soft.preference is not None:
        preferred = soft.preference[:, 0] - soft.preference[:, 1]
        leaning += preferred / (np.abs(preferred).max() or 1)
    return leaning if soft.attention is None else leaning + soft.attention / soft.attention.max()


def _fit(
    scene: Image, hints: CellHints, shape: Shape, placement: Placement, places: Array
) -> tuple[float, Array]:
    """The solution from one placement, and how well it agrees with both the shape and the image."""
    cells, settings = (
        scene.cells,
        presets.SHAPED_WITH_FEATURES if scene.has_features else presets.SHAPED,
    )

    def on_cells(canvas: Array) -> Array:
        return cells.means(placement.sample(canvas, places))

    template = on_cells(placement.template)
    basis = np.column_stack(
        [on_cells(canvas) for canvas in (*shape.eigenshapes, *_motions(placement.template))]
    )
    graph = CellGraph(scene, hints, settings, float(np.sqrt(3 * cells.areas @ template)))
    near = 1 / (
        1 + (2 * np.linalg.norm(cells.centres - placement.centre, axis=1) / placement.width) ** 4
    )
    expected, x = template, None
    sizes = cells.areas**settings.area_power
    fitted = np.column_stack([sizes * template**3, sizes * (1 - template) ** 3 * near])
    for _ in range(settings.rounds):
        odds = graph.odds(fitted)
        prior = np.log((expected + 0.01) / (1.01 - expected))
        x = graph.solve(odds + np.outer(_SHAPE_WEIGHT * prior + settings.figure_bonus, [1, -1]), x)
        parts = graph.parts(x[:, 0] > 0)
        held = np.bincount(parts, cells.areas * expected * (x[:, 0] > 0))[parts]
        chosen = (x[:, 0] > 0) & (
            (held >= 0.05 * held.max()) | np.isin(parts, parts[hints.pins == FIGURE])
        )
        within = _within_subspace(
            graph, basis, np.where(chosen, 1.0, -1.0) * np.abs(x[:, 0]), template
        )
        expected = _FITTED_SHARE * within + (1 - _FITTED_SHARE) * template
        samples = np.column_stack([sizes * expected**3, sizes * (1 - expected) ** 3 * near])
        refits = graph.samples(chosen, x[:, 0]), shares(graph.samples(~chosen, x[:, 0]) * near)
        fitted = shares(samples) + np.column_stack(refits) * [
            settings.figure_refit,
            settings.ground_refit,
        ]
    assert x is not None
    overlap = (
        cells.areas
        @ np.minimum(chosen, expected)
        / (cells.areas @ np.maximum(chosen, expected) + 1e-12)
    )
    return placement.score * overlap, np.where(chosen[:, None], x, -np.abs(x))


def _motions(template: Array) -> list[Array]:
    """How the template changes as it moves and stretches: in Q, these refine the placement."""
    offsets = np.indices(template.shape) / CANVAS - 0.5
    slopes = np.gradient(template)
    return [*slopes, *(slope * offset for slope, offset in zip(slopes, offsets, strict=True))]


def _within_subspace(graph: CellGraph, basis: Array, leaning: Array, fallback: Array) -> Array:
    """From 0 to 1: the best normalized cut of the form y = Qz, under a preference."""
    if not leaning.min() < 0 < leaning.max():
        return fallback
    areas = graph.cells.areas
    links = (
        _PULL
        * np.maximum(np.column_stack([leaning, -leaning]), 0)
        * (areas / areas.mean())[:, None]
    )
    posed = replace(
        Problem(BareNodes(graph.affinity()), (FIGURE, GROUND), preference=links),
        subspace=with_offset(basis),
    )
    y = spectrum(posed, 1).vectors[: len(areas), 0]
    ground, figure = (shares(areas * (side * leaning > 0)) @ y for side in (-1, 1))
    return np.clip(1.1 * (y - ground) / (figure - ground or 1) - 0.05, 0, 1)
