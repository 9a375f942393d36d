"""Merged groups, as marks of one class that is made of several pieces.

Each piece is a group of the solve, so it keeps its own look and borders. With one group fewer and
a link or like marks, the solve would fit one look to both, and move borders far away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from popout.bias.stroke import MOST_CLASSES, Stroke
from popout.bias.strokes import elements_of, layers_of
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.hints.painting import Painting
from popout.scenes.scene import Scene


def merges_in(strokes: Sequence[Stroke]) -> list[int]:
    """Where in `strokes` the merges that name their classes are."""
    return [place for place, each in enumerate(strokes) if each.tool == "merge" and each.parent]


def as_merged(strokes: Sequence[Stroke]) -> list[Stroke]:
    """What a class had painted before it was merged belongs to the class that stayed."""
    strokes = list(strokes)
    for place in merges_in(strokes):
        strokes[:place] = _renamed(strokes[:place], strokes[place].parent, strokes[place].label)
    return strokes


def as_painted(painting: Painting) -> list[Stroke]:
    """Its strokes with the classes that they have now, to show and to teach by."""
    return as_merged(painting.shown) if painting.verb == "groups" else painting.shown


@dataclass(frozen=True)
class Pieces:
    """The strokes, in which each group that was merged away is a piece with an id of its own.
    `joins` gives the class that each piece went to."""

    joins: dict[int, int]
    strokes: list[Stroke]
    early: list[Stroke]  # Without the marks that a class got once it had several pieces.

    @classmethod
    def of(cls, strokes: Sequence[Stroke], scene: Scene, taken: set[int]) -> "Pieces":
        strokes, places = list(strokes), merges_in(strokes)
        used = taken | {id for each in strokes for id in (each.label, each.parent)}
        free = [id for id in range(MOST_CLASSES, 0, -1) if id not in used]
        if len(free) < len(places):
            raise InputError(f"there can be {MOST_CLASSES} classes and merges at most")
        for place, piece in zip(places, free, strict=False):
            strokes[:place] = _renamed(strokes[:place], strokes[place].parent, piece)
            strokes[place] = replace(strokes[place], parent=piece)
        joins, early = dict[int, int](), list[Stroke]()
        for place, stroke in enumerate(strokes):
            if place in places:
                joins[stroke.parent] = stroke.label
            if stroke.tool != "mark" or stroke.label not in joins.values():
                early.append(stroke)
        anchors = cls(joins, strokes, early)._anchors(scene) if joins else []
        return cls(joins, strokes + anchors, early + anchors)

    def _anchors(self, scene: Scene) -> list[Stroke]:
        """A piece with no paint is held by its end of the line, unless another class took that."""
        merges, anchors = [self.strokes[place] for place in merges_in(self.strokes)], []
        classes = self.classes_of(layers_of(self.strokes, scene)[0])
        held = set(np.unique(layers_of(self.early, scene)[0]).tolist())
        for merge, ends in zip(merges, elements_of(merges, scene), strict=True):
            own = self.classes_of(np.array([merge.label]))[0]
            for side, label in enumerate((merge.label, merge.parent) if len(ends) == 2 else ()):
                if label not in held and classes.flat[ends[side]] in (0, own):
                    elements, keys = merge.elements[side:][:1], merge.keys[side:][:1]
                    anchors.append(Stroke("mark", label=label, elements=elements, keys=keys))
                    held.add(label)
        return anchors

    def classes_of(self, ids: Array) -> Array:
        table = np.arange(max(MOST_CLASSES, int(ids.max())) + 1, dtype=ids.dtype)
        for piece, label in self.joins.items():
            table[table == piece] = label
        return table[ids]

    def corrections(self, scene: Scene, found: Array) -> Array | None:
        """The later marks, each for the piece of its class that it lies on or, in an image, beside.
        None if they agree with the pieces that were `found` without them."""
        if len(self.early) == len(self.strokes):
            return None
        marks = layers_of(self.strokes, scene)[0]
        marks *= marks != layers_of(self.early, scene)[0]
        wanted, classes = self.classes_of(marks), self.classes_of(found)
        if not (is_wrong := (marks > 0) & (wanted != classes)).any():
            return None
        marks = np.where((marks > 0) & ~is_wrong, found, marks)
        for label in np.unique(wanted[is_wrong]) if found.ndim > 1 else ():
            if (classes == label).any():
                nearest = ndimage.distance_transform_edt(classes != label, None, False, True)
                own = is_wrong & (wanted == label)
                marks[own] = found[tuple(nearest[:, own])]
        return marks


def _renamed(strokes: list[Stroke], old: int, new: int) -> list[Stroke]:
    def renamed(stroke: Stroke) -> Stroke:
        if stroke.tool == "split" and stroke.parent == old:
            return replace(stroke, parent=new)
        return replace(stroke, label=new) if stroke.has_class and stroke.label == old else stroke

    return list(map(renamed, strokes))
