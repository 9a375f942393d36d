"""A function with the call shape of scikit-image's `random_walker`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from skimage.util import img_as_float

from popout.bias.bias import pose
from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.pinned import propagate, to_scores, unreached
from popout.scenes.checks import positive, whole
from popout.scenes.image import Image
from popout.verbs.groups import groups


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
    """Label every pixel from seeds: 0 is unlabelled, and negative pixels take no part.

    With neither `beta` nor `return_full_prob`, this is `groups` with marks, which also learns each
    class's appearance. With either, it is the plain random walker; `beta` gives scikit-image's
    weights, at equal spacing. `mode` and `prob_tol` are accepted, but one solver serves all.
    """
    seeds = whole(labels, "the labels")
    options: dict[str, Any] = {}
    if beta is not None:
        data = img_as_float(np.asarray(data))
        channels = 1 if channel_axis is None else data.shape[channel_axis]
        scale = float(np.sqrt(10 * data.std() * np.sqrt(channels) / positive(beta, "beta"))) or 1.0
        options = {"value_scale": scale, "floor": 1e-10}
        if spacing is None or len(set(spacing)) == 1:
            options["radius"] = 1 if spacing is None else spacing[0]
    scene, marks = (
        Image(data, channel_axis, spacing, seeds >= 0, **options),
        Marks(np.maximum(seeds, 0)),
    )
    if beta is None and not return_full_prob:
        result = groups(scene, marks).labels
    else:
        problem = pose(scene, [marks], "groups")
        if not 0 < tol < 1:
            raise InputError(f"tol must lie between 0 and 1, not {tol}")
        scores = np.ones((scene.size, 1))
        if len(problem.class_ids) > 1:
            scores = to_scores(propagate(problem, tolerance=max(tol / 10, 1e-9)))
        scores[unreached(problem)] = 0
        if return_full_prob:
            return np.moveaxis(scene.scatter(np.clip(scores, 0, 1)), -1, 0)
        result = scene.scatter(
            np.array(problem.class_ids)[scores.argmax(axis=1)] * scores.any(axis=1)
        )
    result = np.where(seeds < 0, seeds, result).astype(seeds.dtype)
    if copy or not isinstance(labels, np.ndarray):
        return result
    labels[...] = result
    return labels
