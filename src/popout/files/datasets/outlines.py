"""A mask as polygons, and back. (0, 0) is the first pixel's outer corner, as in COCO and QuPath."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.measure import find_contours

from popout.engine.arrays import Array
from popout.scenes.image import connected_parts

Rings = list[Array]  # A part's outline and then its holes, each as (x, y) rows and not closed.


def parts_of(mask: Array, corner: tuple[int, int]) -> list[Rings]:
    """The connected parts of a mask whose first pixel is at `corner`, (x, y)."""
    numbers, parts = connected_parts(mask), []
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers), 1):
        own = np.pad(numbers[rows, columns] == number, 1)
        shift = np.add(corner, (columns.start - 0.5, rows.start - 0.5))
        rings = [ring[:-1, ::-1] + shift for ring in find_contours(own, 0.5, "high")]
        parts.append(sorted(rings, key=lambda ring: ring[:, 0].min()))
    return parts


def without_holes(rings: Rings) -> Array:
    """One ring that reaches each hole by a cut of no width, for formats that have no holes."""
    rows: dict[float, list[float]] = {}
    for x, y in np.concatenate(rings).tolist() if len(rings) > 1 else ():
        rows.setdefault(y, []).append(x)
    cuts: list[tuple[tuple[float, ...], Array]] = []
    for hole in rings[1:]:
        # Leftwards from the hole's left end, the next corner lies across solid pixels.
        x, y = hole[start := hole[:, 0].argmin()]
        cuts.append(((max(each for each in rows[y] if each < x), y), np.roll(hole, -start, 0)))
    return _spliced(rings[0], cuts)


def as_one(rings: list[Array]) -> Array:
    """Several parts as one ring, each joined to the longest where they are nearest."""
    longest, *others = sorted(rings, key=len, reverse=True)
    tree, bridges = KDTree(longest), []
    for ring in others:
        distances, nearest = tree.query(ring)
        start = distances.argmin()
        bridges.append((tuple(longest[nearest[start]]), np.roll(ring, -start, 0)))
    return _spliced(longest, bridges)


def _spliced(ring: Array, detours: list[tuple[tuple[float, ...], Array]]) -> Array:
    """Each detour leaves from a point, goes round its own ring, and returns the way it came."""
    waiting: dict[tuple[float, ...], list[list[float]]] = {}
    for point, other in detours:
        waiting.setdefault(point, []).extend([*other.tolist(), other[0].tolist(), list(point)])
    path, ahead = [], ring[::-1].tolist()
    while ahead:
        path.append(point := ahead.pop())
        ahead += waiting.pop(tuple(point), [])[::-1]
    return np.array(path)


def corners_of(ring: Array) -> Array:
    """Without the points at which the ring runs straight on."""
    before, after = ring - np.roll(ring, 1, 0), np.roll(ring, -1, 0) - ring
    return ring[(before != after).any(axis=1)]


def filled(ring: Array, shape: tuple[int, ...]) -> Array:
    """The pixels whose centres lie inside. scikit-image is slow: it tries each on every side."""
    crossings = np.zeros((shape[0], shape[1] + 1), np.uint8)
    for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, -1, 0), strict=True):
        rows = np.arange(*np.ceil(np.sort([y0, y1]) - 0.5).clip(0, shape[0]).astype(int))
        if len(rows):
            x = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
            crossings[rows, np.ceil(x - 0.5).clip(0, shape[1]).astype(int)] ^= 1
    return np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1] > 0
