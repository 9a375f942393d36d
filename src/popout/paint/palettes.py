"""Keeping the classes of a folder's paintings the same."""

from dataclasses import replace
from typing import Any

from popout.bias.stroke import Stroke
from popout.files.hints.painting import FIRST_CLASSES, Change, Class, Painting
from popout.problem import FIGURE, GROUND


def labels_in(painting: Painting) -> set[int]:
    """The classes of its strokes, and of those that undo or redo would bring back."""
    steps = (*painting.strokes, *painting.undone, *painting.history)
    strokes = (each for step in steps for each in getattr(step, "strokes", [step]))
    return {stroke.label for stroke in strokes if stroke.has_class}


def is_part(painting: Painting, palette: dict[int, Class]) -> bool:
    """Whether the palette has all its classes just as they are."""
    return painting.palette.items() <= palette.items()


def join(palette: dict[int, Class], painting: Painting) -> dict[int, int]:
    """Adds the painting's classes to the folder's, and gives their ids there."""
    ids, used, is_first = {}, labels_in(painting), not palette
    for id, own in painting.palette.items():
        named = [each for each, known in palette.items() if known.name == own.name]
        if is_first or id in named or (id == GROUND and painting.verb != "groups"):
            ids[id] = id
        elif named:
            ids[id] = named[0]
        elif id in used or not (own.is_removed or own.name in FIRST_CLASSES):
            ids[id] = max(palette) + 1
        else:
            continue
        known = palette.setdefault(ids[id], own)
        if known.is_removed and not own.is_removed and id in used:
            palette[ids[id]] = known._replace(is_removed=False)
    return ids


def renumbered(painting: Painting, ids: dict[int, int]) -> Painting:
    if all(old == new for old, new in ids.items()):
        return painting

    def moved(step: Any) -> Any:
        if isinstance(step, Stroke):
            return replace(step, label=ids.get(step.label, FIGURE), parent=ids.get(step.parent, 0))
        classes = {ids[id]: own for id, own in step.classes.items() if id in ids}
        return Change(step.at, tuple(map(moved, step.strokes)), step.settings, classes)

    steps: dict[str, Any] = {
        name: tuple(map(moved, getattr(painting, name)))
        for name in ("strokes", "undone", "history")
    }
    return replace(painting, model=None, **steps)  # A model knows the classes by their old ids.


def following(painting: Painting, palette: dict[int, Class]) -> Painting:
    """With the classes as another file has changed them. So are those in its history, or an undo
    would bring an old name back, perhaps to an id that now means another class."""
    before = painting.palette

    def updated(id: int, own: Class) -> Class:
        fields = zip(own, before.get(id, own), palette.get(id, own), strict=True)
        return Class._make(new if kept == old else kept for kept, old, new in fields)

    def followed(step: Any) -> Any:
        if isinstance(step, Stroke):
            return step
        return replace(step, classes={id: updated(id, own) for id, own in step.classes.items()})

    undone, history = (tuple(map(followed, each)) for each in (painting.undone, painting.history))
    return replace(painting, undone=undone, history=history).with_palette(palette)
