"""A learnt model as a bias."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from popout.bias.bias import TaughtBias, Verb
from popout.bias.preference import Preference
from popout.errors import InputError
from popout.evidence.teaching.lesson import Lesson
from popout.evidence.teaching.taught import Taught
from popout.files.hints.models import read_model, write_model
from popout.files.reading import reading
from popout.levels.tiled import InMemory
from popout.methods.classifier import Classifier
from popout.problem import Problem
from popout.scenes.checks import finite
from popout.scenes.filters import kinds_of_responses
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.scenes.tiling import tiles

_WEIGHT = 3.0  # As a preference, it binds a sure pixel as firmly as by default.


class Model(TaughtBias):
    """What `learn` gives. With `groups`, the labels are the ids of the marks that taught it. With
    `objects` and `figure`, one class is the ground: the one named so, or else that with id 2."""

    verbs = ("figure", "groups")
    learns = True
    lesson: Lesson

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson

    @property
    def classes(self) -> dict[int, str]:
        """Each class's id, and its name or ""."""
        return {id: self.lesson.names.get(id, "") for id in self.lesson.ids if id}

    def __repr__(self) -> str:
        return f"<Model of {', '.join(name or str(id) for id, name in self.classes.items())}>"

    def marked_ids(self) -> set[int]:
        return set(self.classes)

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        """For the methods that are asked for by name."""
        if not isinstance(scene, Image):
            raise InputError("a Model needs an image")
        image = InMemory(scene, replace(problem, pins=None))
        taught = Taught.of(self.lesson, image, scene.coarse, problem)
        chances = np.empty((*scene.shape, taught.count), np.float32)
        for tile in tiles(scene.shape):
            chances[tile] = taught.chances(image, tile)
        leads = chances - chances.min(axis=-1, keepdims=True)
        return Preference(leads, _WEIGHT).apply(problem, scene, verb)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, whatever the suffix; docs/formats.md describes it."""
        write_model(vars(self.lesson) | {"classifier": vars(self.lesson.classifier)}, Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        saved = read_model(Path(path))
        with reading(Path(path)):
            try:
                return cls(_checked(saved))
            except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
                raise InputError(f"the model is damaged ({error})") from None


def _checked(saved: dict[str, Any]) -> Lesson:
    def numbers(name: str, given: Any) -> Any:
        return None if given is None else finite(given, name).astype(np.float32)

    arrays = (numbers(f.name, saved["classifier"][f.name]) for f in fields(Classifier))
    lesson = Lesson(
        tuple(map(int, saved["ids"])),
        {int(id): str(name) for id, name in saved["names"].items()},
        tuple(map(float, saved["steps"])),
        saved["unit"],
        bool(saved["is_colour"]),
        tuple(saved["channel_names"]),
        finite(saved["tones"], "tones").reshape(5, -1),
        saved["network"],
        numbers("projection", saved["projection"]),
        own := Classifier(*arrays),
    )
    count = len(kinds_of_responses(len(lesson.steps), lesson.tones.shape[1], lesson.is_colour)[0])
    count += 0 if lesson.projection is None else lesson.projection.shape[1]
    marks, classes = len(own.landmarks), len(lesson.ids)
    shapes = [(count,), (count,), (marks, count), (count + marks + 1, classes), (classes,)]
    positive = np.r_[own.spread, own.usual, lesson.steps, lesson.tones[1::2].ravel(), lesson.ids]
    if [each.shape for each in vars(own).values()] != shapes or positive.min() <= 0:
        raise ValueError("its numbers do not fit together")
    return lesson
