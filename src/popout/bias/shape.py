"""An object model: the eigenshapes of some silhouettes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import ndimage

from popout.bias.bias import Bias, Verb, only_model
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.checks import counting, finite
from popout.scenes.image import Image
from popout.scenes.scene import Scene

CANVAS = 96  # The side of the square on which the silhouettes are aligned, in pixels.


class Shape(Bias):
    """The figure looks like these 2-D silhouettes, which are non-zero on the object.

    They may differ in size, position and the way they face. `figure` searches position, scale and,
    with `mirror`, the mirror image, and confines the solution there to the eigenshapes.

    Attributes
    ----------
    aligned : the silhouettes on a common square canvas, centred and of equal area.
    eigenshapes : up to `components` orthonormal canvases; the first is near the mean shape.
    """

    verbs = ("figure",)
    is_model = True

    def __init__(
        self, silhouettes: Iterable[Any], components: int = 8, mirror: bool = True
    ) -> None:
        single = isinstance(silhouettes, np.ndarray) and silhouettes.ndim == 2
        masks = [_mask(each, k) for k, each in enumerate([silhouettes] if single else silhouettes)]
        if not masks:
            raise InputError("a Shape needs at least one silhouette")
        self.mirror = mirror
        places = [np.argwhere(mask) for mask in masks]
        reach = 1.15 * max((np.abs(p - p.mean(axis=0)).max() + 1) / np.sqrt(len(p)) for p in places)
        aligned = np.array(
            [
                _on_canvas(mask, p.mean(axis=0), reach * np.sqrt(len(p)))
                for mask, p in zip(masks, places, strict=True)
            ]
        )
        for step in range(3 if mirror else 0):
            # Each is turned to face as the first does, and then as their mean does.
            target = aligned.mean(axis=0) if step else aligned[0]
            turned = (aligned * (target[:, ::-1] - target)).sum(axis=(1, 2)) > 0
            aligned[turned] = aligned[turned, :, ::-1]
        self.aligned = aligned
        _, strengths, axes = np.linalg.svd(aligned.reshape(len(masks), -1), full_matrices=False)
        count = min(
            counting(components, "components"), np.count_nonzero(strengths > 0.02 * strengths[0])
        )
        self.eigenshapes = (
            axes[:count] * np.where(axes[:count].sum(axis=1) < 0, -1, 1)[:, None]
        ).reshape(count, CANVAS, CANVAS)
        # The same space about the mean shape, each axis one standard deviation long.
        centred = (aligned - aligned.mean(axis=0)).reshape(len(masks), -1)
        _, deviations, axes = np.linalg.svd(centred / np.sqrt(len(masks)), full_matrices=False)
        self.variations = (deviations[:, None] * axes)[: count - 1].reshape(-1, CANVAS, CANVAS)

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        """The subspace depends on the placement, so `evidence.shape` sets it."""
        if not isinstance(scene, Image) or len(scene.shape) != 2:
            raise InputError("a Shape needs a 2-D image")
        return problem


def shape_of(problem: Problem) -> Shape | None:
    return only_model(problem, Shape, "give one Shape, made of all the silhouettes")


def _mask(given: Any, index: int) -> Array:
    array = finite(given, f"silhouette {index}")
    if array.ndim != 2 or not array.size:
        raise InputError(f"silhouette {index} must be 2-D, not of shape {array.shape}")
    if not array.max() > 0:
        raise InputError(f"silhouette {index} is empty")
    return array > array.max() / 2


def _on_canvas(mask: Array, centre: Array, half_width: float) -> Array:
    step = 2 * half_width / CANVAS
    places = (np.indices((CANVAS, CANVAS)) - (CANVAS - 1) / 2) * step + centre[:, None, None]
    return ndimage.map_coordinates(
        ndimage.gaussian_filter(mask * 1.0, step / 3, mode="constant"),
        places,
        order=1,
        mode="grid-constant",
    )
