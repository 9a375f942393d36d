"""Wires, stalks and sheets too thin for blocks to show, followed pixel by pixel from their class.

A pixel joins if it has the colour with which the path set out, and the blocks on both sides of it
are of another class and clearly of another colour. So a path cannot spread into a wide region.
"""

import itertools
from typing import NamedTuple

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.scenes.colour import noise_of
from popout.scenes.tiling import Tile, corner

_CLEAR = 4.0  # The least contrast, in deviations of the noise,
_FAINTEST = 12.0  # and in units of which white has 100.
_HANDOVER = 4  # Steps. A shorter path out of a tile starts where the next tile sees it too.


class Front(NamedTuple):
    """Where a path left its tile."""

    place: tuple[int, ...]
    label: int
    colour: Array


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
    lift = (None,) * (3 - ndim)
    steps = np.array(
        [
            step
            for step in itertools.product((-1, 0, 1), repeat=3)
            if any(step) and (ndim == 3 or not step[0])
        ]
    )
    along = (*[np.zeros(1, np.int64)] * len(lift), *sketch[2])
    least = max(_CLEAR * noise_of(colours) / colours.shape[-1] ** 0.5, _FAINTEST)
    blocks = np.ascontiguousarray(sketch[0][lift]), np.ascontiguousarray(sketch[1][lift]), along
    sources = seeds, classes.astype(np.int32), expected
    reached, starts, lengths = _walk(
        colours[lift],
        labels[lift],
        np.ascontiguousarray(free)[lift],
        blocks,
        sources,
        steps,
        least**2,
    )

    far = np.flatnonzero(lengths > _HANDOVER)
    places = np.column_stack(np.unravel_index(reached[far], labels.shape))
    outside = ((places < corner(inner)) | (places >= [span.stop for span in inner])).any(axis=1)
    return [
        Front(tuple(place + origin), classes[k], expected[k])
        for place, k in zip(places[outside], starts[far[outside]], strict=True)
    ]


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
    sources: tuple[Array, Array, Array],
    steps: Array,
    least: float,
) -> tuple[Array, Array, Array]:
    """Breadth first. Returns the pixels on paths, their seeds, and their steps from a seed."""
    block_labels, block_colours, along = blocks
    seeds, classes, expected = sources
    depth, height, width = labels.shape
    seen = np.zeros(labels.shape, np.bool_)
    queue = np.empty((labels.size, 3), np.int32)

    def belongs(z: int, y: int, x: int, k: int) -> bool:
        # The contrast has to be at least twice the pixel's own distance from the path's colour.
        needed = max(4 * _square(colours, z, y, x, expected, k), least)
        for way in range(len(steps) // 2):
            unlike = alike = 0
            for distance in (2, -2, 3, -3):
                a = min(max(along[0][z] + distance * steps[way, 0], 0), block_labels.shape[0] - 1)
                b = min(max(along[1][y] + distance * steps[way, 1], 0), block_labels.shape[1] - 1)
                c = min(max(along[2][x] + distance * steps[way, 2], 0), block_labels.shape[2] - 1)
                if block_labels[a, b, c] == classes[k]:
                    continue  # A thin part starts beside its own class.
                if _square(block_colours, a, b, c, expected, k) <= needed:
                    alike += 1
                    break
                unlike += 1
            if unlike >= 3 and not alike:
                return True
        return False

    head = tail = 0
    for k in range(len(seeds)):
        z, y, x = seeds[k] // (height * width), seeds[k] // width % height, seeds[k] % width
        if (
            not seen[z, y, x]
            and (free[z, y, x] or labels[z, y, x] == classes[k])
            and belongs(z, y, x, k)
        ):
            seen[z, y, x], labels[z, y, x] = True, classes[k]
            queue[tail, 0], queue[tail, 1], queue[tail, 2] = seeds[k], k, 0
            tail += 1
    while head < tail:
        here, k = int(queue[head, 0]), int(queue[head, 1])
        for way in range(len(steps)):
            z, y = here // (height * width) + steps[way, 0], here // width % height + steps[way, 1]
            x = here % width + steps[way, 2]
            if not (0 <= z < depth and 0 <= y < height and 0 <= x < width) or seen[z, y, x]:
                continue
            if (free[z, y, x] or labels[z, y, x] == classes[k]) and belongs(z, y, x, k):
                seen[z, y, x], labels[z, y, x] = True, classes[k]
                queue[tail, 0], queue[tail, 1] = (z * height + y) * width + x, k
                queue[tail, 2] = queue[head, 2] + 1
                tail += 1
        head += 1
    return queue[:tail, 0], queue[:tail, 1], queue[:tail, 2]
