"""Soft preference, through links to one dummy node a class."""

from typing import Any, Literal

import numpy as np

from popout.bias.bias import Bias, Verb
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.checks import finite, frozen, positive, required, zero_where_masked
from popout.scenes.scene import Scene

_SHARE = 0.1  # gamma / (1 - gamma) = _SHARE sum(A) / sum(B).
_STRONGEST = 2.0  # In degrees: however few they are, preferred elements can still be outvoted.


class Preference(Bias):
    """Per element, from -1 (ground) through 0 (no opinion) to 1 (figure); or one map per class.

    Maps for several classes are stacked on a first or last axis, in the order of the class ids;
    in them, a negative value speaks against that class. At `weight` 1 the preference as a whole
    has a tenth of the affinities' weight. With `by="repulsion"`, an element is pushed from the
    other classes in place of being drawn to its own.
    """

    is_model = True

    def __init__(
        self,
        values: Any,
        weight: float = 1.0,
        by: Literal["attraction", "repulsion"] = "attraction",
    ) -> None:
        values = finite(zero_where_masked(values), "the preference", "; use 0 for no opinion")
        self.values = frozen(values, np.float32)
        if np.abs(self.values).max(initial=0) > 1 + 1e-6:
            raise InputError(
                f"a preference runs from -1 to 1, but this one from {self.values.min():g} "
                f"to {self.values.max():g}; rescale it, and set its strength with weight="
            )
        if by not in ("attraction", "repulsion"):
            raise InputError(f"by must be 'attraction' or 'repulsion', not {by!r}")
        self.weight, self.by = positive(required(weight, "weight"), "weight"), by

    def class_count(self, scene: Scene) -> int:
        return self._class_maps(scene).shape[-1] if self.values.any() else 0

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        links, classes = (
            scene.gather(self._class_maps(scene), "the preference"),
            len(problem.class_ids),
        )
        if not links.any():
            return problem
        if links.shape[1] != classes:
            raise InputError(
                f"the preference is for {links.shape[1]} classes, but there are {classes}"
            )
        if self.by == "repulsion":
            links = links - links.max(axis=1, keepdims=True)
        mean = float(np.abs(links).sum(dtype=float)) / scene.size
        return problem.with_preference(
            links * (self.weight * min(_SHARE / (mean or 1), _STRONGEST))
        )

    def _class_maps(self, scene: Scene) -> Array:
        values, blocks = self.values, getattr(scene, "reduced_from", None)
        for shape in (scene.shape, *([blocks.shape] if blocks else [])):
            if values.shape == shape:
                values = scene.pooled(values)
                return np.maximum(np.stack([values, -values], axis=-1), 0)
            if shape in (values.shape[:-1], values.shape[1:]):
                return scene.pooled(
                    values if values.shape[:-1] == shape else np.moveaxis(values, 0, -1)
                )
        raise InputError(f"the preference's shape is {values.shape}, but the scene's is {shape}")
