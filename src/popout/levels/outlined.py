"""From outlines that an object model drew on an image's blocks to its pixels.

Colour only moves such a border a little. It follows no thin lines from it, since those are more
often shadows and glints than parts, and it breaks off no specks.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs
from popout.fitted.object_model import FITTED
from popout.levels.band import refine
from popout.levels.nodes import Solve
from popout.levels.sketch import Sketch, spread_over
from popout.levels.tiled import InMemory, Tiled
from popout.problem import Outcome, Problem
from popout.scenes.image import Image

_REACH = 3  # Of the band, in blocks to each side of a border.
_SPECK = 2e-4  # Of the image.
_NO_COLOUR = 1e6  # Far from any.


def along_outlines(image: Tiled, problem: Problem, found: Outcome | None, solve: Solve) -> Outcome:
    """Writes the labels to `image`, and returns the answer on its blocks."""
    coarse, sides, reach = problem.nodes, image.blocks.factors, _REACH
    assert isinstance(coarse, Image) and found is not None
    if max(sides) > 1:
        _placed(blocks := InMemory(coarse, problem), problem, found, (1, 1), reach, solve)
        finer, reach = blocks.outcome(), 1
        found = replace(found, labels=finer.labels, confidence=finer.confidence)
    _placed(image, problem, found, sides, reach, solve)
    return found


def _placed(
    image: Tiled, problem: Problem, found: Outcome, sides: tuple[int, ...], reach: int, solve: Solve
) -> None:
    shown = found.labels[:, None] == np.arange(len(problem.class_ids)) + 1
    hold = FITTED.hold * (max(sides) == 1)  # Within a block, the pixels' own colours decide.
    held = replace(problem, preference=shown * (hold * found.confidence)[:, None])
    sketch = Sketch.of(held, found, sides, reach)
    sketch = replace(sketch, follows_thin=False, tints=_sure_tints(sketch))
    refine(image, sketch, partial(_without_specks, _SPECK * math.prod(image.shape), solve), None)


def _sure_tints(sketch: Sketch) -> Array:
    """An outline that is a little off gives a class a strip of the other's colour. So the band has
    no say on a class's colours, except in parts that are too thin to reach beyond it."""
    tints = sketch.tints.copy()
    for label in range(1, sketch.labels.max() + 1):
        own = sketch.labels == label
        tints[own & sketch.band & spread_over(own & ~sketch.band, sketch.reach)] = _NO_COLOUR
    return tints


def _without_specks(least: float, solve: Solve, band: Problem, start: Outcome | None) -> Outcome:
    """Islands of under `least` pixels, none of them pinned, take their next best class."""
    found, edges = solve(band, start), band.graph.attraction.tocoo()
    assert found.scores is not None and band.pins is not None
    labels = np.where(band.pins > 0, band.pins, found.labels)
    alike = labels[edges.row] == labels[edges.col]
    islands = components_of_pairs(band.size, np.column_stack([edges.row, edges.col])[alike])
    is_speck = (np.bincount(islands, 1 + least * (band.pins > 0)) < least)[islands]
    scores = found.scores.copy()
    scores[is_speck, labels[is_speck] - 1] = -1
    return replace(found, scores=scores, confidence=found.confidence * ~is_speck)
