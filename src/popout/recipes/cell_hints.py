"""A problem's hints, carried from an image's pixels to its cells."""

from dataclasses import dataclass, replace

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import from_pairs
from popout.problem import GROUND, Affinity, BareNodes, Problem
from popout.scenes.image import Image


@dataclass(frozen=True)
class CellHints:
    owners: Array  # Each node's cell.
    strokes: Array  # (cells, classes): marked pixels, not counting a fence.
    fenced: Array  # Cells that lie mostly outside the box.
    box: Array | None  # (2, axes): its corners, in the cells' units.
    soft: Problem  # Preference, attention and links, on the cells.

    @property
    def pins(self) -> Array:
        marked = np.where(self.strokes.any(axis=1), self.strokes.argmax(axis=1) + 1, 0)
        return np.where((marked == 0) & self.fenced, GROUND, marked)

    @classmethod
    def of(cls, scene: Image, problem: Problem, has_ground: bool) -> "CellHints":
        """With `has_ground`, ground pins that surround a rectangle are read as a box."""
        cells, classes = scene.cells, len(problem.class_ids)
        owners = scene.gather(cells.grid, "cells")
        pins, box, fenced = problem.pins, None, np.zeros(cells.count, bool)
        if pins is not None and has_ground and (window := _open_window(scene, pins)) is not None:
            inside = np.zeros(scene.shape, bool)
            inside[window] = True
            inside = scene.gather(inside, "the box")
            within, without = (
                np.bincount(owners[side], minlength=cells.count) for side in (inside, ~inside)
            )
            fenced = (without > within) & (within < within.max())
            corners = np.array([[axis.start for axis in window], [axis.stop for axis in window]])
            box, pins = corners * cells.steps, pins * inside
        strokes = np.zeros((cells.count, classes + 1))
        if pins is not None:
            marked = np.flatnonzero(pins)
            np.add.at(strokes, (owners[marked], pins[marked]), 1)
        touching = from_pairs(cells.count, cells.borders.first, cells.borders.second, 1.0)
        soft = replace(problem, pins=None).on(BareNodes(Affinity(touching)), owners)
        return cls(owners, strokes[:, 1:], fenced, box, soft)


def _open_window(scene: Image, pins: Array) -> tuple[slice, ...] | None:
    """The bounds of what is not pinned to the ground, if they are narrower than the scene's."""
    windows = []
    for nodes in (pins != GROUND, np.ones(len(pins), bool)):
        present, axes = scene.scatter(nodes), range(len(scene.shape))
        spans = [
            np.flatnonzero(present.any(axis=tuple(a for a in axes if a != axis))) for axis in axes
        ]
        windows.append(tuple(slice(span[0], span[-1] + 1) for span in spans if len(span)))
    return windows[0] if windows[0] and windows[0] != windows[1] else None
