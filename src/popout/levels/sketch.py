"""What a coarser answer says of each block of an image, for the pixels to refine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.problem import Outcome, Problem
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, corner, in_blocks, widened


@dataclass(frozen=True)
class Sketch:
    """Arrays on blocks of `sides` pixels, from the block at `origin` on. 0 is no label."""

    labels: Array
    confidence: Array
    colours: Array
    tints: Array  # The mean colour of what shares the block's cell and its label.
    band: Array  # Where labels may change.
    opened: Array | None  # Where the pixels' own contrast decides.
    preference: Array | None
    sides: tuple[int, ...]
    origin: tuple[int, ...]
    reach: int  # The band's, in blocks to each side of a border.
    follows_thin: bool

    @classmethod
    def of(cls, problem: Problem, found: Outcome, sides: tuple[int, ...], reach: int) -> "Sketch":
        coarse = problem.nodes
        assert isinstance(coarse, Image)
        labels = coarse.scatter(found.labels.astype(np.int32))
        band = near_borders(labels, reach)
        are_classes = problem.is_figure or len(problem.class_ids) >= labels.max()
        if not are_classes and max(sides) == 1:
            # The hierarchy's borders follow pixels already; only those that hints made do not.
            moved = np.zeros(coarse.size, bool) if found.corrected is None else found.corrected
            band &= spread_over(coarse.scatter(moved), reach)
        if not are_classes:
            # Regions, unlike marked classes, have no pixel to hold them, so the thin ones stay put.
            band &= (np.bincount(labels[~band], minlength=labels.max() + 1) > 0)[labels]
        return cls(
            labels,
            coarse.scatter(found.confidence.astype(np.float32)),
            coarse.steady_colours,
            _tints(coarse, labels),
            band,
            None,
            None if problem.preference is None else coarse.scatter(problem.preference),
            sides,
            (0,) * labels.ndim,
            reach,
            bool(are_classes),
        )

    def around(self, box: Tile) -> "Sketch":
        """The part of a whole sketch that a box of pixels needs."""
        part = widened(in_blocks(box, self.sides), 4 * self.reach, self.labels.shape)[0]
        arrays: dict[str, Any] = {
            name: each[part] for name, each in vars(self).items() if isinstance(each, np.ndarray)
        }
        return replace(self, origin=corner(part), **arrays)

    def blocks_in(self, box: Tile) -> list[Array]:
        """Along each axis, each pixel's block."""
        return [
            np.arange(span.start, span.stop) // n - first
            for span, n, first in zip(box, self.sides, self.origin, strict=True)
        ]


def near_borders(labels: Array, reach: int) -> Array:
    """Where two positive labels are within `reach` pixels."""
    grid = labels.astype(np.min_scalar_type(labels.max()))
    lowest = np.where(grid, grid, grid.max())
    return spread_over(grid, reach, np.maximum) > spread_over(lowest, reach, np.minimum)


def spread_over(values: Array, reach: int, combine: np.ufunc = np.maximum) -> Array:
    """The largest value within `reach` pixels. Shifts are quicker than SciPy's filter."""
    for axis in range(values.ndim):
        lines, values = np.moveaxis(values, axis, 0), values.copy()
        result = np.moveaxis(values, axis, 0)
        for step in range(1, reach + 1):
            combine(result[step:], lines[:-step], out=result[step:])
            combine(result[:-step], lines[step:], out=result[:-step])
    return values


def _tints(coarse: Image, labels: Array) -> Array:
    """Pieces are told apart by whether they have the label of the cell's last pixel."""
    cells = coarse.cells.grid + 1
    usual = np.zeros(coarse.cells.count + 1, labels.dtype)
    usual[cells] = labels
    pieces = (2 * cells + (usual.take(cells) != labels)).ravel()
    sizes = np.maximum(np.bincount(pieces), 1)
    means = [
        np.bincount(pieces, plane) / sizes
        for plane in coarse.steady_colours.reshape(len(pieces), -1).T
    ]
    return (
        np.transpose(means)
        .astype(np.float32)
        .take(pieces, axis=0)
        .reshape(coarse.steady_colours.shape)
    )
