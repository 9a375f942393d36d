"""Wires, stalks and sheets too thin for blocks to show, followed pixel by pixel from their class.

A pixel joins if it has the colour with which the path set out, and the blocks on both sides of it
are of another class and clearly of another colour. So a path cannot spread into a wide region.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.scenes.colour import noise_of
from popout.scenes.tiling import Tile, corner

_CLEAR = 4.0  # The least contrast, in deviations of the noise,
FAINTEST = 12.0  # and in units of which white has 100.
_SHORTEST = 8  # A path that is shorter, in blocks, is dropped.
_LEARNING = 24  # The steps over which a path learns its colour.
_HANDOVER = 4  # Steps. A shorter path out of a tile starts where the next tile sees it too.


class Front(NamedTuple):
    """Where a path left its tile."""

    place: tuple[int, ...]
    label: int
    colour: Array


def least_contrast(colours: Array) -> float:
    return max(_CLEAR * noise_of(colours) / colours.shape[-1] ** 0.5, FAINTEST)


def follow_thin(
    colours: Array,
    labels: Array,
    free: Array,
    sketch: tuple[Array, Array, list[Array]],
    seeds: Array,
    expected: Array,
    arrived: list[Front],
    box: Tile,
    inner: Tile,
) -> list[Front]:
    """Alter the `free` pixels of `labels`, by paths from the `seeds` in their `expected` colours.

    `sketch` holds the blocks' labels and colours, and along each axis each pixel's block.
    """
    ndim, origin = labels.ndim, np.array(corner(box))
    classes = labels.ravel()[seeds]
    if arrived:
        places, given, paints = map(np.array, zip(*arrived, strict=True))
        entries = np.ravel_multi_index(tuple((places - origin).T), labels.shape)
        seeds, classes, expected = (
            np.r_[entries, seeds],
            np.r_[given, classes],
            np.r_[paints, expected],
        )
    lift = (None,) * (3 - ndim)  # The kernel takes a picture as a volume of one slice.
    steps = np.array(
        [
            step
            for step in itertools.product((-1, 0, 1), repeat=3)
            if any(step) and (ndim == 3 or not step[0])
        ]
    )
    along = (*[np.zeros(1, np.int64)] * len(lift), *sketch[2])
    blocks = np.ascontiguousarray(sketch[0][lift]), np.ascontiguousarray(sketch[1][lift]), along
    # The seeds come first, as paths that have yet to take their own pixel.
    paths = np.empty((len(seeds) + labels.size, 5), np.int32)
    paints = np.empty((len(paths), expected.shape[1]), np.float32)
    starts = np.unravel_index(seeds, labels[lift].shape)
    paths[: len(seeds)] = np.c_[*starts, classes, np.full(len(seeds), -1)]
    paints[: len(seeds)] = expected
    end = _walk(
        colours[lift],
        labels[lift],
        np.ascontiguousarray(free)[lift],
        blocks,
        (paths, paints, np.zeros(labels.shape, bool)[lift]),
        len(seeds),
        steps,
        least_contrast(colours) ** 2,
    )
    paths, paints = paths[len(seeds) : end], paints[len(seeds) : end]
    places, classes, lengths = paths[:, 3 - ndim : 3], paths[:, 3], paths[:, 4]
    outside = ((places < corner(inner)) | (places >= [span.stop for span in inner])).any(axis=1)
    moves = labels[tuple(places.T)] != classes
    leaving = outside & moves & (lengths > _HANDOVER)
    # Short paths are only texture at a border, which the solve there has weighed better.
    side = max(np.bincount(blocks).max() for blocks in along)
    long = leaving | (lengths >= _SHORTEST * side) | (np.arange(len(paths)) < len(arrived))
    if long.any() and moves.any():
        walked = np.zeros(labels.shape, bool)
        # The blocks may show a wire in pieces, which link the short paths between them.
        is_piece = ~_is_stout(labels, side)[tuple(places.T)]
        walked[tuple(places[moves | long | is_piece].T)] = True
        parts = ndimage.label(walked, np.ones((3,) * ndim))[0][tuple(places.T)]
        moves &= np.isin(parts, parts[long])
        labels[tuple(places[moves].T)] = classes[moves]
    ends = np.flatnonzero(leaving)
    ends = ends[np.unique(places[ends] // side, axis=0, return_index=True)[1]]
    return [Front(tuple(places[k] + origin), classes[k], paints[k].copy()) for k in ends]


def _is_stout(labels: Array, side: int) -> Array:
    """The pixels whose label fills a box of this side that holds them."""
    window = side | 1
    is_core = ndimage.minimum_filter(labels, window) == ndimage.maximum_filter(labels, window)
    return ndimage.maximum_filter(is_core, window)


@inlined
def _square(colours: Array, z: int, y: int, x: int, expected: Array, k: int) -> float:
    total = 0.0
    for channel in range(expected.shape[1]):
        total += (colours[z, y, x, channel] - expected[k, channel]) ** 2
    return total


@kernel
def _walk(
    colours: Array,
    labels: Array,
    free: Array,
    blocks: tuple[Array, Array, tuple[Array, ...]],
    trail: tuple[Array, Array, Array],
    tail: int,
    steps: Array,
    least: float,
) -> int:
    """Breadth first, from the `tail` rows that the trail has. Returns its length. It holds z, y, x,
    class and steps taken for each pixel on a path; its colour; and which pixels were seen."""
    block_labels, block_colours, along = blocks
    paths, paints, seen = trail
    depth, height, width = labels.shape

    def is_ridge(z: int, y: int, x: int, label: int, k: int) -> bool:
        # The contrast has to be at least twice the pixel's own distance from the path's colour.
        needed = max(4 * _square(colours, z, y, x, paints, k), least)
        for way in range(len(steps) // 2):
            unlike = 0
            for distance in (2, -2, 3, -3):
                a = min(max(along[0][z] + distance * steps[way, 0], 0), block_labels.shape[0] - 1)
                b = min(max(along[1][y] + distance * steps[way, 1], 0), block_labels.shape[1] - 1)
                c = min(max(along[2][x] + distance * steps[way, 2], 0), block_labels.shape[2] - 1)
                if block_labels[a, b, c] != label:  # A thin part starts beside its own class.
                    unlike += 1 if _square(block_colours, a, b, c, paints, k) > needed else -4
                if unlike < 0:
                    break
            if unlike >= 2:
                return True
        return False

    head = 0
    while head < tail:
        label, length = paths[head, 3], paths[head, 4] + 1
        for way in range(len(steps)):
            z, y = paths[head, 0] + steps[way, 0], paths[head, 1] + steps[way, 1]
            x = paths[head, 2] + steps[way, 2]
            if not ((z >= 0) & (z < depth) & (y >= 0) & (y < height) & (x >= 0) & (x < width)):
                continue
            if labels[z, y, x] == label:
                # A block that shows the class's colour is no thin part, and needs no path.
                a, b, c = along[0][z], along[1][y], along[2][x]
                if not length or _square(block_colours, a, b, c, paints, head) <= least:
                    continue
            if not length:
                z, y, x = z - steps[way, 0], y - steps[way, 1], x - steps[way, 2]
            is_open = ~seen[z, y, x] & (free[z, y, x] | (labels[z, y, x] == label))
            if is_open and is_ridge(z, y, x, label, head):
                seen[z, y, x] = True
                paths[tail, 0], paths[tail, 1], paths[tail, 2] = z, y, x
                paths[tail, 3], paths[tail, 4] = label, length
                # Blocks dilute a thin part's colour, so a path learns it over its first steps.
                rate = 1 / (length + 6) if length < _LEARNING else 0.0
                for k in range(paints.shape[1]):
                    paints[tail, k] = paints[head, k] + rate * (
                        colours[z, y, x, k] - paints[head, k]
                    )
                tail += 1
            if not length:
                break
        head += 1
    return tail
