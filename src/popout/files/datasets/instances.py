"""A picture's labels as instances of classes, which is what every data set lists."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

import numpy as np
from scipy import ndimage

from popout.bias.marks import is_ground
from popout.engine.arrays import Array
from popout.files.datasets.outlines import Rings, parts_of
from popout.files.datasets.run_lengths import decoded, encoded
from popout.scenes.image import connected_parts


class Instance(TypedDict):
    label: int
    name: str  # Of its class.
    bbox: list[int]  # x, y, width and height.
    area: int
    runs: str  # Its mask within the bbox.


class Annotated(TypedDict):
    """Plain and small, so that a folder's record can keep it."""

    shape: list[int]
    classes: dict[str, int]  # Each name's id, including classes that the picture lacks.
    instances: list[Instance]


@dataclass(frozen=True)
class Meaning:
    """What the labels stand for. Each is one thing, of its class in `names` or else of the class
    `kind`. If they `are_classes`, each connected part of one is a thing. `ids` are the classes'
    own, if the hints came from a data set."""

    kind: str
    names: dict[int, str] = field(default_factory=dict)
    are_classes: bool = False
    ids: dict[str, int] | None = None

    def called(self, names: dict[int, str]) -> "Meaning":
        """With painted or taught classes, of which the first that is no ground is the figure."""
        if self.are_classes:
            return replace(self, names={id: names.get(id) or old for id, old in self.names.items()})
        own = next((names[id] for id in sorted(names) if not is_ground(names[id])), "figure")
        return self if own == "figure" or self.kind == "group" else replace(self, kind=own)


def annotated(labels: Array, meaning: Meaning) -> Annotated:
    ids, instances = np.union1d(labels, 0), list[Instance]()
    compact = np.searchsorted(ids, labels)
    names = dict.fromkeys(ids[1:].tolist(), meaning.kind) | meaning.names
    classes = _classes(names, meaning)
    for number, whole, (x, y) in _crops(compact):
        label = int(ids[number])
        parts = connected_parts(whole) if meaning.are_classes else whole.view(np.uint8)
        for _, mask, (left, top) in _crops(parts) if names[label] in classes else ():
            instances.append(
                Instance(
                    label=label,
                    name=names[label],
                    bbox=[x + left, y + top, *mask.shape[::-1]],
                    area=int(mask.sum()),
                    runs=encoded(mask, (0, 0), mask.shape),
                )
            )
    return Annotated(shape=list(labels.shape), classes=classes, instances=instances)


def _classes(names: dict[int, str], meaning: Meaning) -> dict[str, int]:
    """Each name's id, which must not depend on the order in which things were drawn."""
    things = {name: id for id, name in sorted(names.items(), reverse=True) if not is_ground(name)}
    if meaning.ids is not None and things.keys() <= meaning.ids.keys():
        return meaning.ids
    if meaning.are_classes and names:
        return dict(reversed(things.items()))
    return by_name(things if names else [meaning.kind])


def by_name(names: Iterable[str]) -> dict[str, int]:
    return {name: id for id, name in enumerate(sorted(set(names)), 1)}


def _crops(numbers: Array) -> Iterator[tuple[int, Array, tuple[int, int]]]:
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers), 1):
        yield number, numbers[rows, columns] == number, (columns.start, rows.start)


def mask_of(instance: Instance) -> tuple[Array, tuple[int, int]]:
    """Within its box, and that box's corner."""
    x, y, width, height = instance["bbox"]
    return decoded(instance["runs"], (height, width)), (x, y)


def outlines_of(instance: Instance) -> list[Rings]:
    return parts_of(*mask_of(instance))


def class_ids(pictures: dict[Any, Annotated]) -> dict[str, int]:
    """One id for each name: the pictures' own if they agree, and else numbered afresh."""
    pairs = sorted(
        {(id, name) for each in pictures.values() for name, id in each["classes"].items()}
    )
    ids = {name: id for id, name in pairs}
    if len(set(ids.values())) == len(pairs):
        return ids
    return by_name(ids)
