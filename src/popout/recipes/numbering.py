"""Ids for the separate figures of a tiled image, strongest first, the same across tiles."""

import math
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from popout.engine.arrays import Array
from popout.engine.sparse import from_entries
from popout.recipes.tiled import Tiled
from popout.scenes.image import connected_parts
from popout.scenes.tiling import Tile, corner, tiles


def figure_ids(image: Tiled, margins: Any) -> list[Array]:
    """For each tile, the id of each of its parts. `margins` is positive on the figures."""
    found = image.map(
        "joining figures", _describe, [(core, margins) for core in tiles(image.shape)]
    )
    starts = np.cumsum([0, *(len(strengths) for strengths, _, _ in found)])
    strengths, firsts = (np.concatenate([each[k] for each in found]) for k in (0, 1))
    if not len(strengths):
        return [np.zeros(1, int)] * len(found)
    seams: dict[tuple[int, ...], list[Array]] = {}
    for start, (_, _, faces) in zip(starts, found, strict=False):
        for seam, parts in faces.items():
            seams.setdefault(seam, []).append(parts + start)
    joined = [np.array(sides) for sides in seams.values() if len(sides) == 2]
    one, other = np.hstack([np.zeros((2, 0), int), *joined])
    count, hosts = connected_components(
        from_entries(len(strengths), one, other, 1.0), directed=False
    )
    earliest = np.full(count, math.prod(image.shape))
    np.minimum.at(earliest, hosts, firsts)
    ids = np.argsort(np.lexsort((earliest, -np.bincount(hosts, strengths)))) + 1
    return [np.r_[0, each] for each in np.split(ids[hosts], starts[1:-1])]


def write_ids(image: Tiled, tile: Tile, margins: Any, ids: Array) -> None:
    parts, values, core = _parts(tile, margins)
    image.write(tile, ids[parts[core]], values[core])


def _parts(tile: Tile, margins: Any) -> tuple[Array, Array, Tile]:
    """With one more pixel along each axis, so that any two neighbours lie in some tile."""
    values = margins[tuple(slice(span.start, span.stop + 1) for span in tile)]
    return (
        connected_parts(values > 0),
        values,
        tuple(slice(span.stop - span.start) for span in tile),
    )


def _describe(
    image: Tiled, tile: Tile, margins: Any
) -> tuple[Array, Array, dict[tuple[int, ...], Array]]:
    """Each part's strength and first pixel, and for each face the part of each piece on it."""
    parts, values, core = _parts(tile, margins)
    strengths = np.bincount(parts[core].ravel(), values[core].ravel(), parts.max() + 1)[1:]
    places = np.column_stack(np.unravel_index(_firsts(parts), parts.shape)) + corner(tile)
    faces = {}
    for axis, span in enumerate(tile):
        for side, at in ((0, span.start), (-1, span.stop)):
            face = parts.take([side], axis)
            seam = (axis, *corner(tile)[:axis], at, *corner(tile)[axis + 1 :])
            faces[seam] = face.ravel()[_firsts(connected_parts(face > 0))] - 1
    return strengths, np.ravel_multi_index(tuple(places.T), image.shape), faces


def _firsts(parts: Array) -> Array:
    on = np.flatnonzero(parts)
    return on[np.unique(parts.ravel()[on], return_index=True)[1]]
