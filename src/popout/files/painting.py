"""Painted hints, and the versioned file that keeps them."""

import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from popout.bias.bias import Bias
from popout.bias.strokes import Stroke, biases_of
from popout.errors import InputError
from popout.files.outputs import write_all
from popout.files.rasters import reading
from popout.scenes.checks import counting
from popout.scenes.scene import Scene

_FORMAT, _VERSION = "popout-hints", 1


@dataclass(frozen=True)
class Painting:
    """The strokes made on a scene of `shape`, in order, and the settings that go with them.

    It does not change: `add`, `undo` and `redo` return another. Class c is named `classes[c - 1]`.
    """

    shape: tuple[int, ...]
    strokes: tuple[Stroke, ...] = ()
    undone: tuple[Stroke, ...] = ()
    classes: tuple[str, ...] = ("figure", "ground")
    verb: str = "figure"
    k: int | None = None
    features: str = "colour"

    def __post_init__(self) -> None:
        counting(self.k, "k")
        if self.verb not in ("figure", "groups") or self.features not in ("colour", "dinov2"):
            raise InputError("the verb is figure or groups, and the features are colour or dinov2")
        if not (
            2 <= len(self.classes) <= 255
            and all(isinstance(name, str) and name for name in self.classes)
        ):
            raise InputError("there are 2 to 255 classes, each with a name")

    def add(self, stroke: Stroke) -> "Painting":
        return replace(self, strokes=(*self.strokes, stroke), undone=())

    def undo(self) -> "Painting":
        return replace(self, strokes=self.strokes[:-1], undone=self.undone + self.strokes[-1:])

    def redo(self) -> "Painting":
        return replace(self, strokes=self.strokes + self.undone[-1:], undone=self.undone[:-1])

    def biases(self, scene: Scene, verb: str | None = None) -> list[Bias]:
        """For the scene that was painted, or for its `coarse`."""
        blocks = getattr(scene, "reduced_from", None)
        painted, factors = (blocks.shape, blocks.factors) if blocks else (scene.shape, (1, 1))
        if painted != self.shape:
            raise InputError(
                f"the hints were painted on shape {self.shape}, but the scene's is {painted}"
            )
        return biases_of(self.strokes, scene, verb or self.verb, np.array(factors))

    def as_json(self) -> dict[str, Any]:
        listed = {
            name: [vars(stroke) for stroke in getattr(self, name)] for name in ("strokes", "undone")
        }
        return (
            {"format": _FORMAT, "version": _VERSION}
            | asdict(replace(self, strokes=(), undone=()))
            | listed
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Whole or not at all, and on the disk when it returns."""

        def write(draft: Path) -> None:
            with draft.open("w", encoding="utf-8") as file:
                file.write(json.dumps(self.as_json()))
                file.flush()
                os.fsync(file.fileno())

        write_all({Path(path): write}, [])

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Painting":
        with reading(Path(path)):
            saved = json.loads(Path(path).read_bytes())
            if not isinstance(saved, dict) or saved.pop("format", None) != _FORMAT:
                raise InputError("it is not a file of popout's hints")
            if (version := saved.pop("version")) != _VERSION:
                raise InputError(
                    f"its hints are of version {version}, and this popout reads {_VERSION}; "
                    "upgrade it"
                )
            for name in ("strokes", "undone"):
                saved[name] = tuple(Stroke(**stroke) for stroke in saved.get(name, ()))
            for name in {"shape", "classes"} & set(saved):
                saved[name] = tuple(saved[name])
            return cls(**saved)


def hints_file(source: Path, given: Path | None = None) -> Path:
    """Beside the input, unless a file or a folder is given."""
    return (
        given
        if given is not None and not given.is_dir()
        else (given or source.parent) / f"{source.name}.popout.json"
    )
