"""Tiles: the boxes in which a large image is visited."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from popout.engine.arrays import Array

Tile = tuple[slice, ...]

# About half a million pixels. Results depend a little on tiles, so they follow the shape alone.
_SIDE = {2: 768, 3: 80}


def tile_shape(shape: Sequence[int], multiples: Sequence[int] | None = None) -> tuple[int, ...]:
    """Near to a cube, or wider where the image is thin. Sides can be made multiples of blocks."""
    side = _SIDE[len(shape)]
    while side < max(shape) and _volume(shape, side + 16) <= _SIDE[len(shape)] ** len(shape):
        side += 16
    steps = multiples or [1] * len(shape)
    return tuple(min(-(-side // step) * step, n) for step, n in zip(steps, shape, strict=True))


def _volume(shape: Sequence[int], side: int) -> int:
    return math.prod(min(n, side) for n in shape)


def tiles(shape: Sequence[int], multiples: Sequence[int] | None = None) -> list[Tile]:
    return tiles_in(whole_of(shape), tile_shape(shape, multiples))


def whole_of(shape: Sequence[int]) -> Tile:
    return tuple(slice(0, n) for n in shape)


def tiles_in(box: Tile, sides: Sequence[int]) -> list[Tile]:
    spans = [
        [slice(at, min(at + side, span.stop)) for at in range(span.start, span.stop, side)]
        for span, side in zip(box, sides, strict=True)
    ]
    return list(itertools.product(*spans))


def within(tile: Tile, box: Tile) -> Tile:
    """Where the tile lies in a box around it."""
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(tile, box, strict=True))


def places_in(pixels: Array, shape: Sequence[int], box: Tile) -> tuple[Array, Array]:
    """Whether pixels, given by flat index, lie in the box; and their coordinates in it, or 0."""
    places = np.stack(np.unravel_index(pixels.ravel(), shape), -1) - corner(box)
    sides = [span.stop - span.start for span in box]
    is_in = np.asarray(((places >= 0) & (places < sides)).all(axis=-1))
    return is_in.reshape(pixels.shape), (places * is_in[:, None]).reshape(*pixels.shape, len(shape))


def widened(tile: Tile, margins: int | Sequence[int], shape: Sequence[int]) -> tuple[Tile, Tile]:
    """The tile with a margin around it, and where the tile lies within that."""
    each = [margins] * len(tile) if isinstance(margins, int) else margins
    outer = tuple(
        slice(max(span.start - margin, 0), min(span.stop + margin, n))
        for span, margin, n in zip(tile, each, shape, strict=True)
    )
    return outer, within(tile, outer)


def corner(tile: Tile) -> tuple[int, ...]:
    return tuple(span.start for span in tile)


def in_blocks(tile: Tile, sides: Sequence[int]) -> Tile:
    """The blocks that the tile touches."""
    return tuple(
        slice(span.start // n, -(-span.stop // n)) for span, n in zip(tile, sides, strict=True)
    )
