"""Pairs of elements that do, or do not, share a group."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias, Verb
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.checks import frozen, whole
from popout.scenes.scene import Scene


class MustLink(Bias):
    """These share a group. Separate pairs or sets may still end in the same one.

    `pairs` is (m, 2) flat C-order indices, or (m, 2, ndim) coordinates in array order. Each of the
    `sets` lists elements in either way, or is a boolean array shaped like the scene.
    """

    def __init__(self, pairs: Any = None, *, sets: Iterable[Any] | None = None) -> None:
        if pairs is None and sets is None:
            raise InputError("MustLink needs pairs or sets")
        self.pairs = _pair_array([] if pairs is None else pairs, "must-links")
        listed = [
            sorted(s) if isinstance(s, set | frozenset) else s
            for s in ([] if sets is None else sets)
        ]
        self.sets = [np.array(members) for members in listed]

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        links = [problem.together, _nodes(self.pairs, 2, scene, "must-links")]
        for members in self.sets:
            if members.dtype == bool:
                nodes = np.flatnonzero(scene.gather(members, "a must-link set"))
            else:
                nodes = _nodes(whole(members, "a must-link set"), 1, scene, "a must-link set")
            links.append(np.column_stack([nodes[:-1], nodes[1:]]))
        return replace(problem, together=np.concatenate(links))


class CannotLink(Bias):
    """These pairs, given as for `MustLink`, do not share a group. For `embed`, they repel."""

    def __init__(self, pairs: Any) -> None:
        self.pairs = _pair_array(pairs, "cannot-links")

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        return replace(
            problem, apart=np.r_[problem.apart, _nodes(self.pairs, 2, scene, "cannot-links")]
        )


def _pair_array(pairs: Any, what: str) -> Array:
    array = whole(pairs, what)
    if not array.size:
        return np.empty((0, 2), np.int64)
    if array.ndim not in (2, 3) or array.shape[1] != 2:
        raise InputError(
            f"{what} must be (m, 2) indices or (m, 2, ndim) coordinates, not {array.shape}"
        )
    return frozen(array, np.int64)


def _nodes(elements: Array, leading: int, scene: Scene, what: str) -> Array:
    """The nodes of elements given by flat index or, with one more axis, by coordinates."""
    by_index = elements.ndim == leading
    bounds = (int(np.prod(scene.shape)),) if by_index else scene.shape
    places = elements[..., None] if by_index else elements
    if places.ndim != leading + 1 or places.shape[-1] != len(bounds):
        raise InputError(
            f"{what}: shape {elements.shape} does not fit a scene of shape {scene.shape}"
        )
    outside = ((places < 0) | (places >= bounds)).any(axis=-1)
    if outside.any():
        raise InputError(
            f"{what}: {elements[outside][0].tolist()} is outside the scene's shape {scene.shape}"
        )
    flat = np.ravel_multi_index(tuple(np.moveaxis(places, -1, 0)), bounds)
    if scene.mask is None:
        return np.asarray(flat)
    hidden = ~scene.mask.ravel()[flat]
    if hidden.any():
        raise InputError(f"{what}: {elements[hidden][0].tolist()} lies {scene.outside_mask}")
    return np.searchsorted(np.flatnonzero(scene.mask), flat)
