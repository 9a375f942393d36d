"""The connected parts of a figure that is stored in tiles."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import components_of_pairs, membership
from popout.levels.tiled import Tiled
from popout.rounding.figures import box_ids, part_sums
from popout.scenes.image import connected_parts
from popout.scenes.tiling import Tile, corner, in_blocks, tiles


@dataclass(frozen=True)
class OnBlocks:
    """Values by block, for one tile's pixels to look up."""

    grids: tuple[Array | None, ...]
    sides: tuple[int, ...]

    def within(self, tile: Tile) -> "OnBlocks":
        part = in_blocks(tile, self.sides)
        return OnBlocks(
            tuple(grid if grid is None else grid[part] for grid in self.grids), self.sides
        )

    def at(self, tile: Tile, places: tuple[Array, ...]) -> list[Array | None]:
        """`places` are coordinates within the tile."""
        blocks = tuple(
            (place + span.start % n) // n
            for place, span, n in zip(places, tile, self.sides, strict=True)
        )
        return [grid if grid is None else grid[blocks] for grid in self.grids]


def joined_parts(
    image: Tiled, margins: Any, soft: OnBlocks, ends: Array
) -> tuple[Array, list[Array], Array]:
    """The `part_sums` of the whole parts, in the order of their first pixels; for each tile, the
    part of each of its pieces; and the part at each of the `ends`, or -1.

    `margins` is positive on the figure, and `soft` holds the leaning and the attention.
    """
    jobs = [(core, margins, soft.within(core), ends) for core in tiles(image.shape)]
    sums, firsts, faces, at_ends = zip(*image.map("joining figures", _describe, jobs), strict=True)
    starts = np.cumsum([0, *map(len, sums)])
    seams: dict[tuple[int, ...], list[Array]] = {}
    for start, own in zip(starts, faces, strict=False):
        for seam, pieces in own.items():
            seams.setdefault(seam, []).append(pieces + start)
    pairs = np.hstack(
        [np.zeros((2, 0), int), *(sides for sides in seams.values() if len(sides) == 2)]
    )
    hosts = components_of_pairs(starts[-1], pairs.T)
    count = hosts.max(initial=-1) + 1
    earliest = np.full(count, math.prod(image.shape))
    np.minimum.at(earliest, hosts, np.concatenate(firsts))
    hosts = np.argsort(np.argsort(earliest))[hosts]
    pieces = np.max(
        [np.where(own >= 0, own + start, -1) for start, own in zip(starts, at_ends, strict=False)],
        axis=0,
    )
    return (
        membership(hosts, count) @ np.concatenate(sums),
        np.split(hosts, starts[1:-1]),
        np.append(hosts, -1)[pieces],
    )


def write_ids(image: Tiled, tile: Tile, margins: Any, ids: Array, claims: OnBlocks) -> None:
    """`ids` are those of the tile's pieces."""
    if not ids.any():
        return
    parts, values, core = _parts(tile, margins)
    labels = np.append(0, ids)[parts[core]]
    if claims.grids[0] is not None:
        places = np.nonzero(labels)
        x, y = (places[axis] + tile[axis].start for axis in (-1, -2))
        labels[places] = box_ids(image.hints.boxes, np.asarray(claims.at(tile, places)[0]), x, y)
    image.write(tile, labels, values[core])


def _parts(tile: Tile, margins: Any) -> tuple[Array, Array, Tile]:
    """With one more pixel along each axis, so that any two neighbours lie in some tile."""
    values = margins[tuple(slice(span.start, span.stop + 1) for span in tile)]
    return (
        connected_parts(values > 0),
        values,
        tuple(slice(span.stop - span.start) for span in tile),
    )


def _describe(
    image: Tiled, tile: Tile, margins: Any, soft: OnBlocks, ends: Array
) -> tuple[Array, Array, dict[tuple[int, ...], Array], Array]:
    """Each piece's sums and first pixel; the pieces on each face; and those at the ends."""
    parts, values, core = _parts(tile, margins)
    on, marks = np.nonzero(parts[core]), image.marks(tile) if parts.any() else None
    sums = part_sums(
        parts[on] - 1,
        parts.max(),
        values[on],
        None if marks is None else marks[on],
        *soft.at(tile, on),
    )
    offsets = ends - corner(tile)
    inside = np.asarray(((offsets >= 0) & (offsets < parts[core].shape)).all(axis=1))
    at_ends = np.where(inside, parts[tuple((offsets * inside[:, None]).T)], 0) - 1
    places = np.column_stack(np.unravel_index(_firsts(parts), parts.shape)) + corner(tile)
    faces = {}
    for axis, span in enumerate(tile):
        for side, at in ((0, span.start), (-1, span.stop)):
            face = parts.take([side], axis)
            seam = (axis, *corner(tile)[:axis], at, *corner(tile)[axis + 1 :])
            faces[seam] = face.ravel()[_firsts(connected_parts(face > 0))] - 1
    return sums, np.ravel_multi_index(tuple(places.T), image.shape), faces, at_ends


def _firsts(parts: Array) -> Array:
    """Parts are numbered in the order in which they first come."""
    highest = np.maximum.accumulate(parts.ravel())
    return np.searchsorted(highest, np.arange(1, highest[-1] + 1))
