"""The marks' own colours, for groups that are finer than cells, such as tissues in a scan.

They are heard only as far as they tell the marked classes apart, cover the image's colours, and
show detail that the cells miss.
"""

import math
from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.term import Term, cells_of
from popout.levels.tiled import Tiled
from popout.problem import Outcome, Problem
from popout.scenes.blur import blurred
from popout.scenes.image import Image
from popout.scenes.palette import Palette
from popout.scenes.tiling import Tile, tiles, widened

_MOST_CLASSES = 8
_WEIGHT = 3.0  # Beside appearance, which reaches about 1.
# Where they start to count, and where they count fully: by their accuracy on the other half of the
# marks, the share of two classes that is in mixed cells, and the share of the image they cover.
_ACCURATE = (0.8, 0.9)
_FINE = (0.12, 0.2)
_COVERING = (0.9, 0.97)
_MIXED = 0.1  # Of a cell.


@dataclass(frozen=True)
class _ByColour:
    palette: Palette
    blur: float
    strength: float = 0.5

    def shares(self, image: Tiled, box: Tile) -> Array:
        return self.palette.shares(_colours(image, box, self.blur))


def _colours(image: Tiled, box: Tile, blur: float) -> Array:
    outer, inner = widened(box, 3 * math.ceil(blur), image.shape)
    return blurred(
        image.colours(image.read(outer)), blur * min(image.spacing) / np.array(image.spacing)
    )[inner]


class MarkedColours:
    """What `Colours` learns on the cells is kept here for the pixels."""

    def __init__(self, image: Tiled) -> None:
        self.image, self.say = image, 0.0

    def learn(self, coarse: Image, classes: int) -> Array | float:
        """Each cell's mean shares for the classes, times their `say`."""
        if classes > _MOST_CLASSES or coarse.has_features:
            return 0.0
        # Noise is blurred away first, as far as it is large beside the colours' spread.
        noise = (
            coarse.cells.noise
            * math.prod(coarse.block_sides) ** 0.5
            / (coarse.steady_colours.std() or 1)
        )
        self.blur = float(np.interp(noise, (0.05, 0.25), (0, 1)))
        found = self.image.map(
            "reading marks",
            _marked,
            [(core, classes, self.blur) for core in tiles(self.image.shape)],
        )
        examples = [np.concatenate(rows) for rows in zip(*filter(None, found), strict=True)]
        if not (examples and all(map(len, examples))):
            return 0.0
        self.palette = palette = Palette(
            rows := coarse.gather(coarse.steady_colours, "colours"), examples
        )
        if palette.coverage < _COVERING[0] or min(map(len, examples)) < 2:
            return 0.0
        halves = list(zip(*(np.array_split(each, 2) for each in examples), strict=True))
        tests = [(Palette(rows, list(taught)), tried) for taught, tried in (halves, halves[::-1])]
        hits = [
            [(each.shares(own).argmax(axis=1) == c).mean() for c, own in enumerate(tried)]
            for each, tried in tests
        ]
        smooth = blurred(coarse.steady_colours, max(0.7, self.blur) / np.array(coarse.block_sides))
        self.means = coarse.cells.means(
            np.eye(classes, dtype=np.float32)[palette.shares(smooth).argmax(axis=-1)]
        )
        areas = coarse.cells.areas[:, None] * self.means
        mixed = np.sort(
            (areas * (self.means < 1 - _MIXED)).sum(axis=0) / (areas.sum(axis=0) + 1e-12)
        )[-2]
        figures = np.mean(hits, axis=0).min(), palette.coverage, mixed
        ramps = _ACCURATE, _COVERING, _FINE
        self.say = float(
            np.prod([np.interp(*each, (0, 1)) for each in zip(figures, ramps, strict=True)])
        )
        return self.say * self.means

    def where_mixed(self, problem: Problem, found: Outcome) -> tuple[_ByColour, Array] | None:
        """Pixels decide in the cells that hold several classes, their own class among them."""
        coarse = problem.nodes
        assert isinstance(coarse, Image)
        if self.say < 0.5:
            return None
        owners = coarse.gather(coarse.cells.grid, "cells")
        own = self.means[owners, np.maximum(found.labels, 1) - 1]
        return _ByColour(self.palette, self.blur), coarse.scatter(
            (own > _MIXED) & (own < 1 - _MIXED / 5) & (found.labels > 0)
        )


class Colours(Term):
    def __init__(self, colours: MarkedColours, problem: Problem, found: Outcome | None) -> None:
        self.evidence = _WEIGHT * colours.learn(cells_of(problem).image, len(problem.class_ids))

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        return (
            problem.with_preference(self.evidence)
            if isinstance(self.evidence, np.ndarray)
            else problem
        )


def _marked(image: Tiled, tile: Tile, classes: int, blur: float) -> list[Array]:
    if (marks := image.marks(tile)) is None:
        return []
    colours = _colours(image, tile, blur)
    rows = (colours[marks == label + 1] for label in range(classes))
    return [each[:: 1 + len(each) // 20_000] for each in rows]
