"""Painted hints: strokes, classes and settings, with the history that undo walks."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from popout.bias.bias import Bias
from popout.bias.marks import is_ground
from popout.bias.stroke import BRUSHES, LINES, MOST_CLASSES, Stroke
from popout.bias.strokes import biases_of, standing
from popout.errors import InputError
from popout.problem import FIGURE, GROUND
from popout.scenes.checks import counting
from popout.scenes.scene import Scene

FIRST_CLASSES = ("figure", "ground")
VERBS = ("figure", "objects", "groups")
SETTINGS = ("verb", "k", "features", "object_model", "model", "accepted")


class Class(NamedTuple):
    name: str
    colour: str = ""
    is_removed: bool = False


class Thing(NamedTuple):
    """One instance under `figure`. Without a number, it is all the unnumbered paint of a class."""

    number: int
    label: int


@dataclass(frozen=True)
class Change:
    """The strokes from the place `at` on, the settings and the classes that it sets."""

    at: int | None = None
    strokes: tuple[Stroke, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    classes: Mapping[int, Class] = field(default_factory=dict)


@dataclass(frozen=True)
class Painting:
    """The strokes made on a scene of `shape`, in order, and the settings that go with them.

    It does not change: `add`, `undo` and `redo` return another. Class c is named `classes[c - 1]`.
    docs/paint.md describes the fields.
    """

    shape: tuple[int, ...]
    strokes: tuple[Stroke, ...] = ()
    undone: tuple[Stroke | Change, ...] = ()
    classes: tuple[str, ...] = FIRST_CLASSES
    verb: str = "figure"
    k: int | None = None
    features: str = "colour"
    object_model: str | None = None
    model: str | None = None
    accepted: bool = False
    colours: tuple[str, ...] = ()
    removed: tuple[int, ...] = ()
    history: tuple[Change, ...] = ()
    edits: tuple[str, ...] = ()
    folder: Path = field(default=Path(), compare=False)  # Where `model` lies.

    def __post_init__(self) -> None:
        counting(self.k, "k")
        if self.verb not in VERBS and (self.shape or self.verb != "auto"):
            raise InputError("the verb is figure, objects or groups")
        if self.features not in ("colour", "dinov2") or self.object_model not in (None, "sam2"):
            raise InputError(
                "a painting's features are colour or dinov2, and its object model sam2"
            )
        if self.model is not None and Path(self.model).name != self.model:
            raise InputError("a painting's model is the name of a file beside it")
        if not (
            2 <= len(self.classes) <= MOST_CLASSES
            and all(isinstance(name, str) and name for name in self.classes)
            and all(re.fullmatch("(#[0-9a-f]{6})?", colour) for colour in self.colours)
        ):
            raise InputError(
                f"there are 2 to {MOST_CLASSES} classes, each with a name and any colour as #rrggbb"
            )

    def add(self, stroke: Stroke) -> "Painting":
        if self.history:
            return self.changed((*self.strokes, stroke))
        return replace(self, strokes=(*self.strokes, stroke), undone=())

    def changed(
        self,
        strokes: tuple[Stroke, ...] | None = None,
        classes: Mapping[int, Class] | None = None,
        **settings: Any,
    ) -> "Painting":
        """With other strokes, some other classes or other settings, as one step to undo."""
        at = None
        if strokes is not None and strokes != self.strokes:
            pairs = enumerate(zip(strokes, self.strokes, strict=False))
            at = next((k for k, (a, b) in pairs if a != b), min(len(strokes), len(self.strokes)))
        change = Change(
            at,
            () if strokes is None or at is None else strokes[at:],
            {name: value for name, value in settings.items() if value != getattr(self, name)},
            {id: own for id, own in (classes or {}).items() if own != self.palette.get(id)},
        )
        return self if change == Change() else replace(self._done(change), undone=())

    def undo(self) -> "Painting":
        """Once the history is used up, the strokes that are left go one by one."""
        if not self.history:
            return replace(self, strokes=self.strokes[:-1], undone=self.undone + self.strokes[-1:])
        painting, way_back = self._applied(self.history[-1])
        return replace(painting, history=self.history[:-1], undone=(*self.undone, way_back))

    def redo(self) -> "Painting":
        if not self.undone:
            return self
        step = self.undone[-1]
        painting = self.add(step) if isinstance(step, Stroke) else self._done(step)
        return replace(painting, undone=self.undone[:-1])

    def _done(self, change: Change) -> "Painting":
        painting, way_back = self._applied(change)
        return replace(painting, history=(*self.history, way_back))

    def _applied(self, change: Change) -> tuple["Painting", Change]:
        palette, at = self.palette, change.at
        way_back = Change(
            at,
            () if at is None else self.strokes[at:],
            {name: getattr(self, name) for name in change.settings},
            {
                id: palette.get(id, new._replace(is_removed=True))
                for id, new in change.classes.items()
            },
        )
        strokes = self.strokes if at is None else self.strokes[:at] + change.strokes
        painting = self.with_palette(palette | dict(change.classes))
        return replace(painting, strokes=strokes, **change.settings), way_back

    @property
    def palette(self) -> dict[int, Class]:
        """Every class by its id, also those that were removed."""
        colours = dict(enumerate(self.colours, 1))
        return {
            id: Class(name, colours.get(id, ""), id in self.removed)
            for id, name in enumerate(self.classes, 1)
        }

    def with_palette(self, palette: Mapping[int, Class]) -> "Painting":
        listed = [
            palette.get(id, Class(f"group {id}", "", True)) for id in range(1, max(palette) + 1)
        ]
        names, colours, are_removed = zip(*listed, strict=True)
        removed = tuple(id for id, is_removed in enumerate(are_removed, 1) if is_removed)
        return replace(self, classes=names, colours=colours * any(colours), removed=removed)

    def with_later_classes(self, shared: "Painting") -> "Painting":
        """With those that its folder has gained since it was saved."""
        if shared.classes[: len(self.classes)] != self.classes or shared.classes == self.classes:
            return self
        return self.with_palette(shared.palette | self.palette)

    @property
    def names(self) -> dict[int, str]:
        """Of the classes that were not removed."""
        return {id: own.name for id, own in self.palette.items() if not own.is_removed}

    @property
    def grounds(self) -> set[int]:
        """The classes that are no figure or object."""
        return {GROUND} | {id for id, name in enumerate(self.classes, 1) if is_ground(name)}

    @property
    def kinds(self) -> list[int]:
        """The classes that a thing or an object can have."""
        return [id for id in self.names if id not in self.grounds]

    @property
    def first_kind(self) -> int:
        return next(iter(self.kinds), FIGURE)

    @property
    def shown(self) -> list[Stroke]:
        """The strokes, less those of removed classes, which come back with their class."""
        return [
            stroke
            for stroke in self.strokes
            if stroke.label not in self.removed or not stroke.has_class
        ]

    @property
    def is_done(self) -> bool:
        return self.accepted or bool(self.shown)

    @property
    def things(self) -> dict[Thing, list[Stroke]]:
        """What `figure` looks for, in the ids' order, each with the strokes that bear on it."""
        shown, grounds, labels = self.shown, self.grounds, dict[tuple[int, int], int]()

        def owner(stroke: Stroke) -> tuple[int, int] | None:
            is_shared = stroke.tool in BRUSHES and stroke.label in grounds and not stroke.thing
            if is_shared or stroke.tool in ("erase", "split", *LINES):
                return None
            label = FIGURE if stroke.label in grounds else stroke.label
            return stroke.thing, 0 if stroke.thing else label

        meant = {id(each) for tool in ("box", "attend") for each in standing(shown, tool)}
        for stroke in shown:
            is_paint = stroke.tool in BRUSHES and stroke.label not in grounds
            if (key := owner(stroke)) and (is_paint or id(stroke) in meant):
                labels[key] = labels.get(key, FIGURE) if stroke.label in grounds else stroke.label
        return {
            Thing(key[0], label): [stroke for stroke in shown if owner(stroke) in (key, None)]
            for key, label in sorted(labels.items())
        }

    def as_sides(self, strokes: list[Stroke]) -> list[Stroke]:
        """With every class as the figure or the ground."""
        sides = dict.fromkeys(self.grounds, GROUND)
        return [
            stroke
            if (side := sides.get(stroke.label, FIGURE)) == stroke.label
            else replace(stroke, label=side)
            for stroke in strokes
        ]

    def check(self, scene: Scene) -> None:
        blocks = getattr(scene, "reduced_from", None)
        if (shape := (blocks or scene).shape) != tuple(self.shape):
            raise InputError(
                f"the hints were painted on shape {self.shape}, but the scene's is {shape}"
            )

    def biases(self, scene: Scene, verb: str | None = None) -> list[Bias]:
        """The strokes, for the scene that was painted or for its `coarse`."""
        self.check(scene)
        if (verb := verb or self.verb) == "figure" and len(self.things) > 1:
            raise InputError("each of several things is solved alone; use po.replay")
        has_sides = verb in ("figure", "objects")
        return biases_of(self.as_sides(self.shown) if has_sides else self.shown, scene, verb)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Whole or not at all, and on the disk when it returns."""
        from popout.files.hints.painting_file import write_paintings

        write_paintings({Path(path): self})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Painting":
        from popout.files.hints.painting_file import read_painting

        return read_painting(Path(path))
