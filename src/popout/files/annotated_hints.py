"""Marks and boxes from COCO and labelme files."""

import os
from pathlib import Path

import numpy as np

from popout.bias.box import Box
from popout.bias.marks import Marks
from popout.errors import InputError
from popout.files.annotations import annotations_of
from popout.files.instances import is_ground
from popout.files.rasters import reading
from popout.problem import FIGURE, GROUND
from popout.scenes.scene import Scene


class NamedBox(Box):
    """A box whose figure is of the class `name` in a data set."""

    def __init__(self, name: str, *corners: float) -> None:
        super().__init__(*corners)
        self.name = name


def read_boxes(path: str | os.PathLike[str], scene: Scene) -> list[NamedBox]:
    """A box around each thing that a COCO or labelme file lists for the scene's picture."""
    with reading(file := Path(path)):
        found, _ = annotations_of(file, scene.source.path if scene.source else None, scene.shape)
        things = [each for each in found if not is_ground(each.name)]
        if not (boxes := [NamedBox(each.name, *each.corners) for each in things if each.corners]):
            raise InputError("it has no boxes for this picture")
    return boxes


def annotated_marks(path: Path, scene: Scene, for_figure: bool) -> Marks:
    found, names = annotations_of(path, scene.source.path if scene.source else None, scene.shape)
    if not any(each.draw for each in found):
        raise InputError(
            "it has only boxes; give it as --box" if found else "it marks nothing here"
        )
    ids = {name: id for id, name in names.items()}
    if for_figure:
        ids = {name: GROUND if is_ground(name) else FIGURE for name in ids}
    labels = np.zeros(scene.shape, np.int32)
    drawn = [(np.flatnonzero(each.draw()), ids[each.name]) for each in found if each.draw]
    # Where they overlap, the smaller lies on top.
    for pixels, id in sorted(drawn, key=lambda each: -len(each[0])):
        labels.flat[pixels] = id
    marks = Marks(labels)
    marks.names = {} if for_figure else {id: names[id] for id in sorted(marks.marked_ids())}
    return marks
