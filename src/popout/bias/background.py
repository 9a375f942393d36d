"""A preference from the difference to an empty frame."""

from typing import Any

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.bias.bias import Bias, Verb
from popout.bias.preference import Preference
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes import colour
from popout.scenes.checks import positive
from popout.scenes.image import Image
from popout.scenes.scene import Scene

_NOISE_MULTIPLE = 3.0
_OTSU_SHARE = 0.27
_SHADOW = 0.5  # Darkening that keeps the hue counts this much.
_WEIGHT = 0.06
_WINDOW = 5


class Background(Bias):
    """The figure is where the image differs from `frame`: the same view, with nothing in it.

    `frame` is an `Image`, or an array shaped like the scene's. A change in exposure is allowed for.
    """

    def __init__(self, frame: Any, weight: float = 1.0) -> None:
        self.frame = frame if isinstance(frame, Image) else np.array(frame)
        self.weight = positive(weight, "weight")

    def class_count(self, scene: Scene) -> int:
        return 2

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        if not isinstance(scene, Image):
            raise InputError("a Background needs an image")
        differences = _differences(scene, self._pixels(scene))
        seen = scene.gather(differences, "the difference")
        level = max(_NOISE_MULTIPLE * np.median(seen), _OTSU_SHARE * threshold_otsu(seen), 0.5)
        values = np.tanh(2 * np.log((differences + 1e-6) / level))
        return Preference(values, _WEIGHT * self.weight).apply(problem, scene, verb)

    def _pixels(self, scene: Image) -> Array:
        frame = self.frame
        if not isinstance(frame, Image):
            fits = frame.shape[: len(scene.shape)] == scene.shape
            axis = None if frame.shape == scene.shape else -1 if fits else "auto"
            frame = Image(frame, axis, mask=scene.mask if fits else None)
        if frame.pixels.shape != scene.pixels.shape:
            raise InputError(
                f"the background's shape is {frame.pixels.shape}, but the image's is "
                f"{scene.pixels.shape}"
            )
        return frame.pixels


def _differences(scene: Image, empty: Array) -> Array:
    now, before = (
        scene.gather(pixels, "pixels")[:: 1 + scene.size // 100_000].astype(float)
        for pixels in (scene.pixels, empty)
    )
    lit = [np.abs(column) > 0.1 * np.abs(column).max() for column in before.T]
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
    return ndimage.median_filter(
        np.linalg.norm(steps, axis=-1), _WINDOW if len(scene.shape) == 2 else 3
    )
