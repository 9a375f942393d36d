"""From labels on blocks to labels on pixels, tile by tile: a pinned solve along the borders."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from skimage import measure

from popout.engine.arrays import Array
from popout.recipes.band import near_borders, settle_band
from popout.recipes.thin import Front, follow_thin
from popout.recipes.tiled import Tiled, Window
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, corner, in_blocks, tiles, widened

_OVERLAP = {2: 16, 3: 6}  # Pixels. A tile's edge has all but no say this far in.
_CONTEXT = 4  # Blocks.
_MIXED = 0.05  # A block on a border says little of its class's colour.
_MOST_SOLVED = 9  # Classes in a tile; with more, each pixel goes by its colour alone.


@dataclass(frozen=True)
class Sketch:
    """Labels on blocks of `sides` pixels, from the block at `origin` on. 0 is no label."""

    labels: Array
    confidence: Array
    colours: Array
    band: Array
    sides: tuple[int, ...]
    origin: tuple[int, ...]
    are_regions: bool

    @classmethod
    def of(
        cls, image: Tiled, coarse: Image, labels: Array, confidence: Array, are_regions: bool
    ) -> "Sketch":
        """Regions, unlike marked classes, have no pixel to hold them, so the thin ones stay put."""
        band = near_borders(labels, 1)
        if are_regions:
            band &= np.isin(labels, labels[~band])
        arrays = labels.astype(np.int32), confidence.astype(np.float32), coarse.colours, band
        return cls(*arrays, image.blocks.factors, (0,) * labels.ndim, are_regions)

    def around(self, box: Tile) -> "Sketch":
        """The part of a whole sketch that a box of pixels needs."""
        part = widened(in_blocks(box, self.sides), _CONTEXT, self.labels.shape)[0]
        arrays = self.labels[part], self.confidence[part], self.colours[part], self.band[part]
        return Sketch(*arrays, self.sides, corner(part), self.are_regions)

    def blocks_in(self, box: Tile) -> list[Array]:
        """Along each axis, each pixel's block."""
        return [
            np.arange(span.start, span.stop) // n - first
            for span, n, first in zip(box, self.sides, self.origin, strict=True)
        ]

    def class_colours(self, label: int) -> Array:
        weights = (self.labels == label) * np.where(self.band, _MIXED, 1).astype(np.float32)
        return _means_nearby(self.colours * weights[..., None], weights)


def _means_nearby(sums: Array, weights: Array) -> Array:
    """A row for each block: the mean within two blocks, or infinite where there is no weight."""
    totals = ndimage.uniform_filter(weights, 5)[..., None]
    sums = ndimage.uniform_filter(sums, 5, axes=range(weights.ndim))
    return np.divide(sums, totals, out=np.full_like(sums, np.inf), where=totals > 1e-4).reshape(
        weights.size, -1
    )


def refine(image: Tiled, sketch: Sketch) -> None:
    """Label every tile. One that a thin structure runs into is done again, with that knowledge."""
    cores = tiles(image.shape)
    lows, highs = (
        np.array([[getattr(span, end) for span in core] for core in cores])
        for end in ("start", "stop")
    )
    arrived: list[dict[tuple[int, ...], Front]] = [{} for _ in cores]
    waiting = set(range(len(cores)))
    while waiting:
        boxes = [
            (k, *widened(cores[k], _OVERLAP[len(image.shape)], image.shape))
            for k in sorted(waiting)
        ]
        jobs = [
            (cores[k], box, inner, sketch.around(box), list(arrived[k].values()))
            for k, box, inner in boxes
        ]
        waiting = set()
        for fronts in image.map("following pixel edges", _refine_tile, jobs):
            for front in fronts:
                k = int(((lows <= front.place) & (highs > front.place)).all(axis=1).argmax())
                # One front a block is enough, and bounds the number of rounds.
                if (
                    arrived[k].setdefault(tuple(np.floor_divide(front.place, sketch.sides)), front)
                    is front
                ):
                    waiting.add(k)


def _expanded(blocks: Array, along: list[Array]) -> Array:
    for axis in reversed(range(len(along))):
        blocks = blocks.take(along[axis], axis)
    return blocks


def _refine_tile(
    image: Tiled, tile: Tile, box: Tile, inner: Tile, sketch: Sketch, arrived: list[Front]
) -> list[Front]:
    window, along = image.read(box), sketch.blocks_in(box)
    labels, confidence = (_expanded(blocks, along) for blocks in (sketch.labels, sketch.confidence))
    if window.mask is not None:
        labels *= window.mask
    if window.pins is not None:
        overruled = np.nonzero((window.pins > 0) & (window.pins != labels))
        disputed = np.zeros_like(sketch.band)
        disputed[tuple(blocks[places] for blocks, places in zip(along, overruled, strict=True))] = (
            True
        )
        sketch = replace(sketch, band=sketch.band | ndimage.maximum_filter(disputed, 3))
        labels[overruled] = window.pins[overruled]
    leaving: list[Front] = []
    if sketch.band[np.ix_(*map(np.unique, along))].any() or arrived:
        colours = image.colours(window)
        nodes, expected = _place_borders(image, window, colours, sketch, along, labels, confidence)
        if not sketch.are_regions:
            free = window.kept if window.pins is None else window.kept & (window.pins == 0)
            blocks = sketch.labels, sketch.colours, along
            leaving = follow_thin(
                colours, labels, free, blocks, nodes, expected, arrived, box, inner
            )
    image.write(tile, labels[inner], (confidence * (labels > 0))[inner])
    return leaving


def _place_borders(
    image: Tiled,
    window: Window,
    colours: Array,
    sketch: Sketch,
    along: list[Array],
    labels: Array,
    confidence: Array,
) -> tuple[Array, Array]:
    """Alters `labels` and `confidence`. Returns the band's pixels, and their classes' colours."""
    free = _expanded(sketch.band, along) & (labels > 0)
    kept = ndimage.maximum_filter(free, 3) & (labels > 0)
    nodes = np.flatnonzero(kept)
    own = colours.reshape(labels.size, -1).take(nodes, axis=0)
    if not len(nodes):
        return nodes, own
    present = np.union1d(labels[kept], sketch.labels[sketch.band & (sketch.labels > 0)])
    blocks = _expanded(
        np.arange(sketch.labels.size, dtype=np.int32).reshape(sketch.labels.shape), along
    )[kept]
    palettes = np.array([sketch.class_colours(label) for label in present])
    steps = (palette.take(blocks, axis=0) - own for palette in palettes)
    votes = np.column_stack([1 / (np.einsum("ij,ij->i", step, step) + 1e-6) for step in steps])
    marked = np.zeros(len(nodes), bool) if window.pins is None else window.pins[kept] > 0
    classes = np.searchsorted(present, labels[kept]) + 1
    pins = np.where(free[kept] & ~marked, 0, classes)
    votes /= votes @ np.ones((len(present), 1), np.float32) + 1e-30
    if 1 < len(present) <= _MOST_SOLVED:
        preference = None if window.preference is None else window.preference[kept][:, present - 1]
        side = math.prod(sketch.sides) ** (1 / labels.ndim)
        fine = settle_band(colours, kept, image.spacing, pins, votes, preference, side)
        classes, confidence[kept] = fine.labels, np.minimum(fine.confidence, confidence[kept])
    else:
        classes = np.where(pins > 0, pins, votes.argmax(axis=1) + 1)
    before, labels[kept] = labels[kept], present[classes - 1]
    specks = _specks(labels, kept, pins > 0, math.prod(sketch.sides))
    labels.ravel()[nodes[specks]] = before[specks]
    return nodes, _path_colours(own, labels[kept], blocks, marked, sketch.labels.shape)


def _path_colours(
    own: Array, labels: Array, blocks: Array, marked: Array, shape: tuple[int, ...]
) -> Array:
    """The mean of each pixel's class nearby, undiluted by blocks. A mark speaks for itself."""
    expected = own.copy()
    for label in np.unique(labels):
        chosen = np.flatnonzero(labels == label)
        counts, *sums = (
            np.bincount(blocks[chosen], values, math.prod(shape)).reshape(shape)
            for values in (np.ones(len(chosen)), *own[chosen].T)
        )
        chosen = chosen[~marked[chosen]]
        expected[chosen] = _means_nearby(np.stack(sums, axis=-1), counts)[blocks[chosen]]
    return expected


def _specks(labels: Array, kept: Array, pinned: Array, least: int) -> Array:
    """Among the `kept` pixels, those of islands smaller than a block, which noise breaks off."""
    parts = measure.label(labels * kept)[kept]
    return (np.bincount(parts, 1 + least * pinned) < least)[parts]
