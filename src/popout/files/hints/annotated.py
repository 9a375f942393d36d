"""Marks and boxes from COCO and labelme files."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from popout.bias.bias import Bias, Verb
from popout.bias.box import Box
from popout.bias.marks import Marks, is_ground
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.errors import InputError
from popout.files.datasets.instances import Meaning
from popout.files.hints.annotations import Annotations, annotations_of
from popout.files.reading import reading
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.scene import Scene


class NamedBox(Box):
    """A box whose figure is of the class `name` in a data set that has these `classes`."""

    def __init__(self, name: str, classes: dict[str, int], *corners: float) -> None:
        super().__init__(*corners)
        self.name, self.classes = name, classes


class AnnotatedMarks(Marks):
    """Marks that keep their data set's `classes`, and say what of it they cannot hold."""

    kind: str | None = None  # The figure's class, if it has only one.
    boxed: Sequence[str] = ()  # The classes of the boxes, which mark nothing.
    rest = 0  # The id of the ground, if the file has no class for it.

    def __init__(self, labels: Array, classes: dict[str, int], notes: Sequence[str] = ()) -> None:
        super().__init__(labels)
        self.classes, self.notes = classes, notes

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        for line in self.notes:
            note(line)
        return super().apply(problem, scene, verb)


def with_classes(meaning: Meaning, biases: Sequence[Bias]) -> Meaning:
    """With the names and ids that the hints have in the data set that they came from."""
    boxes = enumerate((bias for bias in biases if isinstance(bias, Box)), 1)
    named = {id: box for id, box in boxes if isinstance(box, NamedBox)}
    if named and meaning.kind == "figure":
        names = {id: box.name for id, box in named.items()}
        return replace(meaning, names=names, ids=named[min(named)].classes)
    for marks in (bias for bias in biases if isinstance(bias, AnnotatedMarks)):
        if marks.kind or meaning.kind != "object":
            return replace(meaning, kind=marks.kind or meaning.kind, ids=marks.classes)
    return meaning


def read_boxes(path: str | os.PathLike[str], scene: Scene) -> list[NamedBox]:
    """A box around each thing that a COCO or labelme file lists for the scene's picture."""
    with reading(file := Path(path)):
        listed = _listed(file, scene)
        classes, things = listed.classes, [each for each in listed.things if each.corners]
        if not things:
            raise InputError("it has no boxes for this picture")
        return [NamedBox(each.name, classes, *each.corners or ()) for each in things]


def boxes_or_ground(path: Path, scene: Scene) -> Sequence[Bias]:
    """A picture in which nothing was annotated is a negative example."""
    with reading(path):
        listed = _listed(path, scene)
    if listed.things:
        return read_boxes(path, scene)
    line = f"{path.name} lists nothing in this picture, so all is ground"
    return [AnnotatedMarks(np.full(scene.shape, GROUND), listed.classes, [line])]


def annotated_marks(path: Path, scene: Scene, for_figure: bool) -> Marks:
    listed = _listed(path, scene)
    if listed.found and not any(each.draw for each in listed.found):
        raise InputError("it has only boxes; give it as --box")
    if not (listed.found or (listed.is_whole and for_figure)):
        raise InputError("it marks nothing here")
    free = max([0, *listed.ids.values()]) + 1
    ids = {name: id if id > 0 else free - id for name, id in listed.ids.items()}  # 0 is unmarked.
    ground = next(filter(is_ground, ids), "ground")
    ids.setdefault(ground, max([0, *ids.values()]) + 1)
    if for_figure:
        ids = {name: GROUND if is_ground(name) else FIGURE for name in ids}
    labels = _drawn(listed, ids, ids[ground] * listed.is_whole, scene.shape)
    marks = AnnotatedMarks(labels, listed.classes, _losses(listed, for_figure))
    marks.boxed = listed.boxed
    if for_figure:
        kinds = {each.name for each in listed.things if each.draw}
        marks.kind = kinds.pop() if len(kinds) == 1 else None
    else:
        names = {id: name for name, id in ids.items()}
        marks.names = {id: names[id] for id in sorted(marks.marked_ids())}
        marks.rest = ids[ground] * (listed.is_whole and ground not in listed.ids)
    return marks


def _listed(path: Path, scene: Scene) -> Annotations:
    return annotations_of(path, scene.source.path if scene.source else None, scene.shape)


def _drawn(listed: Annotations, ids: dict[str, int], rest: int, shape: tuple[int, ...]) -> Array:
    labels = np.full(shape, rest, np.int32)
    # What has a box and no outline is not ground.
    for corners in (each.corners for each in listed.things if each.corners and not each.draw):
        x0, y0, x1, y1 = (max(each, 0) for each in corners)
        labels[int(y0) : math.ceil(y1), int(x0) : math.ceil(x1)] = 0
    drawn = [(np.flatnonzero(each.draw()), ids[each.name]) for each in listed.found if each.draw]
    # Where they overlap, the smaller lies on top.
    for pixels, id in sorted(drawn, key=lambda each: -len(each[0])):
        labels.flat[pixels] = id
    return labels


def _losses(listed: Annotations, for_figure: bool) -> list[str]:
    notes, advice = [], "figure with --box keeps each thing and its class"
    if boxes := listed.boxed:
        notes.append(f"boxes are no marks, so those of {', '.join(boxes)} are left out; {advice}")
    areas = [each.name for each in listed.things if each.draw and each.corners]
    kinds = {each.name for each in listed.things if each.draw}
    if for_figure and len(kinds) > 1:
        notes.append(f"as marks, {len(kinds)} classes are all one figure; {advice}")
    elif len(areas) > len(set(areas)):
        notes.append(f"marks do not tell the things of one class apart; {advice}")
    has_ground = listed.is_whole or len(listed.things) < len(listed.found)
    if areas and not (for_figure or has_ground):
        notes.append(f"no shape is named ground, so the classes fill the picture; {advice}")
    return notes
