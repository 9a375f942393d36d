"""A preference from colour: the slides' "red foreground"."""

from typing import Any

import numpy as np
from PIL import ImageColor

from popout.bias.bias import Bias, Verb
from popout.bias.preference import Preference
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes import colour
from popout.scenes.checks import finite, positive, required
from popout.scenes.image import Image
from popout.scenes.palette import Palette
from popout.scenes.scene import Scene

_SHADE = 0.35  # Beside hue, lightness says little about whether something is "red".


class ColourModel(Bias):
    """The figure has these colours, and the ground those; with neither, each class has the colours
    of its marks.

    A colour is a name or "#rrggbb", or one value a channel in the image's own units. Each side
    takes one colour or a list. Without `ground`, the ground is whatever is unlike the figure.
    """

    is_model = True

    def __init__(self, figure: Any = None, ground: Any = None, weight: float = 1.0) -> None:
        self.figure, self.ground, self.weight = (
            figure,
            ground,
            positive(required(weight, "weight"), "weight"),
        )

    @property
    def learns(self) -> bool:
        return self.figure is None and self.ground is None

    def class_count(self, scene: Scene) -> int:
        return 0 if self.learns else 2

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        if not isinstance(scene, Image):
            raise InputError("a ColourModel needs an image")
        values = _learned(scene, problem) if self.learns else self._named(scene)
        return Preference(values, self.weight).apply(problem, scene, verb)

    def _named(self, scene: Image) -> Array:
        figure, ground = (
            None if side is None else _distances(scene, side) for side in (self.figure, self.ground)
        )
        if figure is not None and ground is not None:
            return (ground - figure) / (ground + figure + 1e-9)
        distances = figure if figure is not None else ground
        assert distances is not None
        # Halfway between the best match and the typical pixel, or the worst if most pixels match.
        nearest, typical, worst = np.quantile(
            scene.gather(distances, "colours"), [0.002, 0.5, 0.98]
        )
        reach = (max(typical, (nearest + worst) / 2) - nearest) / 2 + 1e-9
        return np.tanh(2 * (1 - (distances - nearest) / reach)) * (1 if figure is not None else -1)


def _distances(scene: Image, given: Any) -> Array:
    """From each pixel to the nearest of some colours."""
    channels = scene.pixels.shape[-1]
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list | tuple) and names and all(isinstance(name, str) for name in names):
        try:
            units = np.array([ImageColor.getrgb(name)[:3] for name in names]) / 255
        except ValueError as error:
            raise InputError(f"{error}; give a name such as 'red', or '#rrggbb'") from None
        units = (
            np.pad(units, ((0, 0), (0, channels - 3)), constant_values=1)
            if scene.is_colour
            else units.mean(axis=1, keepdims=True).repeat(channels, 1)
        )
        targets = colour.features(units, np.zeros(channels), np.ones(channels), scene.is_colour)
    else:
        values = finite(given, "the colours")
        if not values.size or values.size % channels:
            raise InputError(
                f"a colour of this image has {channels} values, not shape {values.shape}"
            )
        targets = colour.features(values.reshape(-1, channels), *scene.levels, scene.is_colour)
    weights = np.array([_SHADE if scene.is_colour else 1, *[1] * (channels - 1)], np.float32)
    return np.min(
        [np.linalg.norm((scene.colours - target) * weights, axis=-1) for target in targets], axis=0
    )


def _learned(scene: Image, problem: Problem) -> Array:
    """Each class's lead in smoothed histograms. A class without marks learns from the unmarked."""
    if problem.pins is None:
        raise InputError(
            "a ColourModel needs colours or, with figure and groups, marks or a box to learn them "
            "from"
        )
    colours = scene.gather(scene.colours, "colours")
    marked = (problem.pinned_to(label + 1) for label in range(len(problem.class_ids)))
    palette = Palette(colours, [colours[own if own.any() else problem.pins == 0] for own in marked])
    return scene.scatter(np.maximum(2 * palette.shares(colours) - 1, 0))
