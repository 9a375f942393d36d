"""A stand-in for scikit-image's `random_walker`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from skimage.util import img_as_float

from popout.bias.bias import pose
from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.engine.sparse import with_entries
from popout.errors import InputError
from popout.methods.pinned import propagate, to_scores, unreached
from popout.problem import Affinity, BareNodes, Problem
from popout.scenes import grid
from popout.scenes.checks import positive, whole
from popout.scenes.image import Image
from popout.verbs.groups import groups

_MODES = ("bf", "cg", "cg_j", "cg_mg")
_BETA = 130
_FLOOR = 1e-10
_EXACT = 1e-9


def random_walker(
    data: Any,
    labels: Any,
    beta: float | None = None,
    mode: str | None = None,
    tol: float = 1e-3,
    copy: bool = True,
    return_full_prob: bool = False,
    spacing: Sequence[float] | None = None,
    *,
    prob_tol: float | None = None,
    channel_axis: int | None = None,
) -> Array:
    """Label every pixel from seeds: 0 is unlabelled, and negative pixels take no part. The classes
    are numbered 1, 2, ... in the order of their seeds' values.

    With `beta` or `mode`, this is scikit-image's walker; "bf" solves to 1e-9, and the other modes
    to `tol`. With neither it is `groups` with marks, which also learns each class's appearance, or
    for `return_full_prob` the walker on popout's own affinity. Probabilities never leave [0, 1], so
    any `prob_tol` is met.
    """
    if mode not in (None, *_MODES):
        raise InputError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    if not 0 <= tol < 1:
        raise InputError(f"tol must lie between 0 and 1, not {tol}")
    given = whole(labels, "the labels")
    values = np.union1d(given, np.zeros(1, given.dtype))
    if values[-1] == 0:
        raise InputError("No seeds provided: the labels need a value above 0")
    seeds = np.searchsorted(values, given) - np.searchsorted(values, 0)
    scene, marks = Image(data, channel_axis, spacing, seeds >= 0), Marks(np.maximum(seeds, 0))
    is_original = beta is not None or mode is not None
    if is_original or return_full_prob:
        problem = pose(scene, [marks], "groups")
        if is_original:
            weights = _weights(scene, data, _BETA if beta is None else beta)
            problem = replace(problem, nodes=BareNodes(weights))
        chances = scene.scatter(
            _chances(problem, _EXACT if mode == "bf" else max(tol / 10, _EXACT))
        )
        if return_full_prob:
            return np.moveaxis(chances, -1, 0)
        found = (chances.argmax(axis=-1) + 1) * chances.any(axis=-1)
    else:
        found = groups(scene, marks).labels
    # With nothing to label, scikit-image does not renumber.
    result = given if given.all() else np.where(seeds < 0, seeds, found)
    if copy or not isinstance(labels, np.ndarray):
        return result.astype(np.asarray(labels).dtype)
    labels[...] = result
    return labels


def _weights(scene: Image, data: Any, beta: float) -> Affinity:
    """scikit-image's, between pixels that share a face: spacing only scales their difference."""
    pixels = img_as_float(scene.pixels).astype(float)
    spread = np.nanstd(img_as_float(np.asarray(data)), dtype=float) * np.sqrt(pixels.shape[-1])
    offsets = grid.offsets_within(1, np.ones(len(scene.shape)), scene.shape)
    squares, kinds = grid.differences(pixels, scene.mask, offsets)
    rates = (beta and positive(beta, "beta")) / (10 * spread or 1) / (offsets @ scene.spacing) ** 2
    return Affinity(with_entries(squares, np.exp(-rates[kinds] * squares.data) + _FLOOR))


def _chances(problem: Problem, tolerance: float) -> Array:
    """(nodes, classes): that a walk meets each class first; 0 where it meets none."""
    chances = np.ones((problem.size, 1))
    if len(problem.class_ids) > 1:
        chances = to_scores(propagate(problem, tolerance=tolerance)).clip(0, 1)
    chances[unreached(problem)] = 0
    return chances
