"""A preference from the difference to an empty frame."""

from typing import Any

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.bias.bias import Bias, Verb
from popout.bias.preference import Preference
from popout.engine.arrays import Array
from popout.engine.control import note_scales
from popout.errors import InputError
from popout.fitted.images import FITTED
from popout.problem import Problem
from popout.scenes import colour
from popout.scenes.alignment import aligned
from popout.scenes.checks import positive, required
from popout.scenes.image import Image
from popout.scenes.scene import Scene

_NOISE_MULTIPLE = 3.0  # A change is at least this many times the median difference.
_SHADOW = 0.5  # Darkening that keeps the hue counts this much.
_WINDOW = 5  # Of the median filter, in pixels.


class Background(Bias):
    """The figure is where the image differs from `frame`: the same view, with nothing in it.

    `frame` is an `Image`, or an array shaped like the scene's. A change in exposure and a small
    movement of the camera are allowed for.
    """

    is_model = True

    def __init__(self, frame: Any, weight: float = 1.0) -> None:
        self.frame = frame if isinstance(frame, Image) else np.array(frame)
        self.weight = positive(required(weight, "weight"), "weight")

    def class_count(self, scene: Scene) -> int:
        return 2

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        if not isinstance(scene, Image):
            raise InputError("a Background needs an image")
        empty, seen, shift = aligned(self._pixels(scene), scene.pixels)
        note_scales(camera_shift=shift * scene.block_sides[-1])
        differences = _differences(scene, empty, seen)
        usual = scene.gather(differences, "the difference")
        otsu = FITTED.background_level * threshold_otsu(usual)
        level = max(_NOISE_MULTIPLE * np.median(usual), otsu, 0.5)
        values = np.tanh(2 * np.log((differences + 1e-6) / level))
        return Preference(values, FITTED.background * self.weight).apply(problem, scene, verb)

    def _pixels(self, scene: Image) -> Array:
        frame, blocks = self.frame, scene.reduced_from
        shape = scene.shape if blocks is None else blocks.shape
        if not isinstance(frame, Image):
            fits = frame.shape[: len(shape)] == shape
            axis = None if frame.shape == shape else -1 if fits else "auto"
            frame = Image(np.ma.masked_invalid(frame), axis)
        wanted = (*shape, scene.pixels.shape[-1])
        given = (*(frame.reduced_from or frame).shape, frame.pixels.shape[-1])
        if given != wanted:
            raise InputError(f"the background's shape is {given}, but the image's is {wanted}")
        if blocks is None or frame.reduced_from is not None:
            return frame.pixels
        return blocks.masked_means(frame.pixels, frame.mask)[0]


def _differences(scene: Image, empty: Array, seen: Array) -> Array:
    now, before = (
        scene.gather(pixels, "pixels")[:: 1 + scene.size // 100_000].astype(float)
        for pixels in (scene.pixels, empty)
    )
    lit = [np.abs(column) > 0.1 * np.quantile(np.abs(column), 0.999) for column in before.T]
    gains = [
        np.median(now[rows, c] / before[rows, c]) if rows.any() else 1.0
        for c, rows in enumerate(lit)
    ]
    matched = empty * np.array(gains, np.float32)
    steps = scene.colours - colour.features(matched, *scene.levels, scene.is_colour)
    steps = ndimage.gaussian_filter(steps, 0.7, axes=range(len(scene.shape)))
    if scene.is_colour:
        steps[..., 0] *= np.where(steps[..., 0] < 0, _SHADOW, 1)
    # Flicker at edges and specks of noise fill less than half of a small window; objects fill it.
    differences = ndimage.median_filter(
        np.linalg.norm(steps, axis=-1), _WINDOW if len(scene.shape) == 2 else 3
    )
    if seen.all():
        return differences
    # What the empty frame never showed goes with the nearest place that it did.
    nearest = ndimage.distance_transform_edt(~seen, return_distances=False, return_indices=True)
    return differences[tuple(nearest)]
