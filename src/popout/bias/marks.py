"""Labelled elements."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from popout.bias.bias import Bias, TaughtBias, Verb
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.errors import InputError
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.checks import frozen, whole, zero_where_masked
from popout.scenes.scene import Scene

_SIDES = {1: "figure", 2: "ground"}
_GROUND_NAMES = ("ground", "background", "_background_", "__background__")


def is_ground(name: str) -> bool:
    """Whether a class of this name is no thing. labelme and torchvision add the underscores."""
    return name.casefold() in _GROUND_NAMES


class Marks(Bias):
    """Integers shaped like the scene; 0, NaN or masked is unmarked. They hold in the result.

    For `figure`, 1 is figure and 2 is ground, and either may be absent. For `groups`, any positive
    ids, which the result keeps. For `embed`, each id is a must-link set.

    They may be class names instead, with None, NaN or "" for unmarked. The names take the ids from
    1 in sorted order, and come back as the result's `names`.

    A dict marks some elements, by their names in the scene or else by their indices.
    """

    description = ""  # How they were read, if they came from a file.

    def __init__(self, labels: Any) -> None:
        self._keys = list(labels) if isinstance(labels, Mapping) else None
        given = zero_where_masked(labels) if self._keys is None else list(labels.values())
        labels, self.names = _numbered(given)
        self.labels = frozen(whole(labels, "the marks"))
        if self.labels.min(initial=0) < 0:
            raise InputError(
                f"the marks hold {self.labels.min()}: use 0 for unmarked, and positive ids"
            )
        self._ids = np.unique(self.labels[self.labels > 0])
        if not len(self._ids):
            raise InputError("the marks are all 0, so nothing is marked")

    def marked_ids(self) -> set[int]:
        return set(self._ids.tolist())

    def check_ids(self, verb: Verb) -> None:
        if verb == "figure" and self.names.items() - _SIDES.items():
            raise InputError(
                "for figure and objects, the marks' names are 'figure' and 'ground', but these "
                f"have {list(self.names.values())[:8]}; use groups for other names"
            )
        if verb == "figure" and self._ids[-1] > 2:
            raise InputError(
                "for figure and objects, marks are 1 (figure) and 2 (ground), but these hold "
                f"{self._ids[:8].tolist()}; use groups for other ids"
            )

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        labels = scene.gather(given := self._on(scene), "the marks")
        nodes = np.flatnonzero(labels)
        ids, first, place = np.unique(labels[nodes], return_index=True, return_inverse=True)
        if len(ids) < len(self._ids):
            raise InputError(
                f"every mark with id {np.setdiff1d(self._ids, ids)[0]} lies {scene.outside_mask}"
            )
        # A brush strays over a mask unawares, but each row was marked on purpose.
        if given.ndim == 1 and (unused := np.count_nonzero(given) - len(nodes)):
            note(f"a mark {scene.outside_mask} is not used: {unused:,} of {unused + len(nodes):,}")
        if verb == "embed":
            pairs = np.column_stack([nodes, nodes[first[place]]])
            return replace(problem, together=np.r_[problem.together, pairs])
        taught = [model.lesson for model in problem.models if isinstance(model, TaughtBias)]
        if verb == "figure" and taught and not self.names and set(ids) <= set(taught[0].ids):
            ids = np.where(np.isin(ids, taught[0].grounds()), GROUND, FIGURE)
        else:
            self.check_ids(verb)
        pins = np.zeros(scene.size, np.min_scalar_type(len(problem.class_ids)))
        pins[nodes] = np.searchsorted(problem.class_ids, ids)[place] + 1
        return problem.with_pins(pins)

    def _on(self, scene: Scene) -> Array:
        if self._keys is None:
            if self.labels.shape != scene.shape:
                raise InputError(
                    f"the marks' shape is {self.labels.shape}, but the scene's is {scene.shape}"
                )
            return self.labels
        if len(scene.shape) > 1:
            raise InputError("an image's marks are an array of its shape, not a dict")
        places = {name: place for place, name in enumerate(scene.names or range(scene.shape[0]))}
        for key in (key for key in self._keys if key not in places):
            raise InputError(f"the marks name {key!r}, which is not in the scene")
        labels = np.zeros(scene.shape, self.labels.dtype)
        labels[[places[key] for key in self._keys]] = self.labels
        return labels


def _numbered(given: Any) -> tuple[Any, dict[int, str]]:
    """The marks as ids, and each id's name if they were names."""
    if (cells := np.asarray(given)).dtype.kind not in "OUST":
        return np.where(np.isnan(cells), 0, cells) if cells.dtype.kind == "f" else cells, {}
    cells = np.asarray(given, object)
    if not (texts := {cell for cell in cells.flat if isinstance(cell, str)}):
        is_given = np.vectorize(lambda cell: isinstance(cell, Real) and cell == cell, [bool])
        return np.where(is_given(cells), cells, 0), {}
    for cell in cells.flat:
        if isinstance(cell, Real) and cell == cell and cell:
            raise InputError(f"the marks mix names with the number {cell}; use one kind")
    names = dict(enumerate(sorted({text.strip() for text in texts} - {""}), 1))
    names = {2: "ground"} if names == {1: "ground"} else names
    ids = {name: id for id, name in names.items()}
    found = [ids.get(cell.strip(), 0) if isinstance(cell, str) else 0 for cell in cells.flat]
    return np.reshape(found, cells.shape), names


def class_names(biases: Sequence[Bias]) -> dict[int, str]:
    """Of the ids that marks or a model have named."""
    named = [bias.names for bias in biases if isinstance(bias, Marks)]
    for taught in (bias.lesson.names for bias in biases if isinstance(bias, TaughtBias)):
        if any(each.items() - taught.items() for each in named):
            ids = ", ".join(f"{id} for {name!r}" for id, name in taught.items()) or "its ids"
            raise InputError(f"beside this model, give the marks as numbers: {ids}")
        return taught
    names = {id: name for each in named for id, name in each.items()}
    is_clear = len(set(names.values())) == len(names)
    if names and not (is_clear and all(each and each.items() <= names.items() for each in named)):
        raise InputError("several Marks give their classes other names; put them in one Marks")
    return names
