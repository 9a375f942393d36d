"""What every bias shares, and how several make one problem."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.scene import Scene

Verb = Literal["figure", "groups", "embed"]


class Bias(ABC):
    verbs: tuple[Verb, ...] = ("figure", "groups", "embed")
    reads_pins = False  # If so, it is applied after the others.
    is_model = False  # If so, it waits for the image at the resolution that is solved.

    @abstractmethod
    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        """`problem` with this bias added."""

    def marked_ids(self) -> set[int]:
        """The ids of the classes that this bias marks."""
        return set()

    def class_count(self, scene: Scene) -> int:
        """How many classes this bias speaks of without naming them."""
        return 0


class TaughtBias(Bias):
    """A model that brings classes of its own, whose ids the marks beside it use."""

    is_model = True
    lesson: Any  # An `evidence.lesson.Lesson`, from a layer above this one.

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        return problem


ModelType = TypeVar("ModelType", bound=Bias)


def only_model(problem: Problem, kind: type[ModelType], remedy: str) -> ModelType | None:
    """The problem's model of this kind. `remedy` is the error if there are several."""
    models = [model for model in problem.models if isinstance(model, kind)]
    if len(models) > 1:
        raise InputError(remedy)
    return models[0] if models else None


def pose(scene: Scene, biases: Sequence[Bias], verb: Verb) -> Problem:
    """The problem that `verb` has to solve for `scene` under all the `biases`."""
    return with_models(pose_hints(scene, biases, verb), scene, verb)


def with_models(problem: Problem, scene: Scene, verb: Verb) -> Problem:
    for model in problem.models:
        problem = model.apply(problem, scene, verb)
    return problem


def pose_hints(scene: Scene, biases: Sequence[Bias], verb: Verb) -> Problem:
    """As `pose`, but the models are only listed."""
    check_biases(scene, biases, verb)
    models = tuple(bias for bias in biases if bias.is_model)
    problem = Problem(
        scene, class_ids(scene, biases, verb), is_figure=verb == "figure", models=models
    )
    for bias in sorted(biases, key=lambda bias: bias.reads_pins):
        problem = problem if bias.is_model else bias.apply(problem, scene, verb)
    selects = problem.is_figure and bool(problem.pinned_to(FIGURE).any())
    problem = replace(fenced(problem, scene), selects=selects).reconciled()
    return problem if verb == "embed" else _with_twins_tied(problem, scene)


def covers(box: Array, x: Array, y: Array) -> Array:
    return (box[0] <= x) & (x < box[2]) & (box[1] <= y) & (y < box[3])


def fenced(problem: Problem, scene: Scene) -> Problem:
    """With what lies outside every box pinned to the ground."""
    if not problem.boxes:
        return problem
    inside = np.any([covers(box, *scene.plane("a box")) for box in problem.boxes], axis=0)
    outside = scene.gather(np.broadcast_to(~inside, scene.shape), "the box")
    return problem.with_pins(outside * np.uint8(GROUND))


def check_biases(scene: Scene, biases: Sequence[Bias], verb: Verb) -> None:
    if not isinstance(scene, Scene):
        raise InputError(
            f"{verb} takes a scene, not {type(scene).__name__}: "
            "use po.read(path), po.Image(array), po.Points(X) or po.Graph(S)"
        )
    for bias in biases:
        if not isinstance(bias, Bias):
            raise InputError(
                f"{type(bias).__name__} is not a bias, such as po.Marks; give options by name"
            )
        if verb not in bias.verbs:
            raise InputError(
                f"{type(bias).__name__} works with {' and '.join(bias.verbs)}, not {verb}"
            )


def class_ids(scene: Scene, biases: Sequence[Bias], verb: Verb) -> tuple[int, ...]:
    if verb == "figure":
        return FIGURE, GROUND
    marked = set().union(*(bias.marked_ids() for bias in biases if verb == "groups"))
    unnamed = max((bias.class_count(scene) for bias in biases), default=0)
    if len(marked) >= unnamed:
        return tuple(sorted(marked))
    if max(marked, default=0) > unnamed:
        raise InputError(
            f"the preference has {unnamed} classes and the marks have the ids {sorted(marked)}: "
            f"mark every class, or number the marks from 1 to {unnamed}"
        )
    return tuple(range(1, unnamed + 1))


def _with_twins_tied(problem: Problem, scene: Scene) -> Problem:
    """Exact copies share a label, unless a hard hint may part them."""
    if scene.twins is None:
        return problem
    free = np.ones(problem.size, bool)
    if problem.pins is not None or len(problem.apart):
        pins = np.zeros(problem.size, int) if problem.pins is None else problem.pins
        hinted = (pins > 0) | np.isin(problem.owners, problem.owners[problem.apart])
        hinted[problem.together] = True
        # A set of copies with one hinted member follows it; with several, the hinted stay apart.
        several = np.bincount(scene.twins, hinted)[scene.twins] > 1
        free = ~(several & hinted)
    nodes = np.flatnonzero(free)
    _, first, place = np.unique(scene.twins[nodes], return_index=True, return_inverse=True)
    pairs = np.column_stack([nodes, nodes[first[place]]])
    return replace(problem, copies=pairs[pairs[:, 0] != pairs[:, 1]]).reconciled()
