"""A pretrained segmenter as Yu and Shi's object model."""

import os

from popout.bias.bias import Bias, Verb, only_model
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.scene import Scene


class ObjectModel(Bias):
    """Marks and boxes prompt a pretrained segmenter, whose answer is soft evidence on a photo.

    `name` is "sam2", or the name or folder of another SAM or SAM 2. It needs the extra `deep`. The
    scene keeps the photo's encoding, so only the first call pays for it.
    """

    verbs = ("figure", "groups")
    is_model = True

    def __init__(self, name: str | os.PathLike[str] = "sam2") -> None:
        if not isinstance(name, str | os.PathLike) or not os.fspath(name):
            raise InputError(
                f"an ObjectModel takes a name or a folder, such as 'sam2', not {name!r}"
            )
        self.name = os.fspath(name)

    def __repr__(self) -> str:
        return f"ObjectModel({self.name!r})"

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        """Its evidence depends on all the other hints, so the plan adds it."""
        return problem


def object_model_of(problem: Problem) -> ObjectModel | None:
    return only_model(problem, ObjectModel, "give one ObjectModel")
