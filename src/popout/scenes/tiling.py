"""Tiles: the boxes in which a large image is visited."""

import itertools
import math
from collections.abc import Sequence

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
    spans = [
        [slice(first, min(first + side, n)) for first in range(0, n, side)]
        for n, side in zip(shape, tile_shape(shape, multiples), strict=True)
    ]
    return list(itertools.product(*spans))


def widened(tile: Tile, margins: int | Sequence[int], shape: Sequence[int]) -> tuple[Tile, Tile]:
    """The tile with a margin around it, and where the tile lies within that."""
    each = [margins] * len(tile) if isinstance(margins, int) else margins
    outer = tuple(
        slice(max(span.start - margin, 0), min(span.stop + margin, n))
        for span, margin, n in zip(tile, each, shape, strict=True)
    )
    inner = tuple(
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(tile, outer, strict=True)
    )
    return outer, inner


def corner(tile: Tile) -> tuple[int, ...]:
    return tuple(span.start for span in tile)


def in_blocks(tile: Tile, sides: Sequence[int]) -> Tile:
    """The blocks that the tile touches."""
    return tuple(
        slice(span.start // n, -(-span.stop // n)) for span, n in zip(tile, sides, strict=True)
    )
