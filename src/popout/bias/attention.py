"""Where to look."""

from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias, Verb
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.checks import finite, frozen, positive
from popout.scenes.scene import Scene

_LEAST, _MOST = 0.05, 8.0  # Exponents: neither blind away from a small spot, nor dazzled on it.


class Attention(Bias):
    """Non-negative values shaped like the scene, high where differences should count for more.

    Each affinity is raised to the power (e_i + e_j) / 2, with e the values over their mean.
    `figure` also takes them as where the figure is likely to be.
    """

    def __init__(self, values: Any) -> None:
        self.values = frozen(finite(values, "the attention"), np.float64)
        if self.values.min(initial=0) < 0 or not self.values.any():
            raise InputError("attention must be at least 0 everywhere, and above 0 somewhere")

    @classmethod
    def spot(cls, scene: Scene, x: float, y: float, radius: float) -> "Attention":
        """A Gaussian spot whose standard deviation is `radius`."""
        xs, ys = scene.plane("an attention spot")
        squares = ((xs - x) ** 2 + (ys - y) ** 2) / positive(radius, "the spot's radius") ** 2
        if not squares.min() < 9:
            raise InputError(f"the attention spot at x={x:g}, y={y:g} lies outside the scene")
        return cls(np.broadcast_to(np.exp(-squares / 2), scene.shape))

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        if self.values.shape != scene.shape:
            raise InputError(
                f"the attention's shape is {self.values.shape}, but the scene's is {scene.shape}"
            )
        values = scene.gather(self.values, "the attention")
        if not values.any():
            raise InputError("all the attention lies outside the mask")
        exponents = np.maximum(values / max(values.mean(), values.max() / _MOST), _LEAST)
        if problem.attention is not None:
            exponents = np.maximum(exponents, problem.attention)
        return replace(problem, attention=exponents)
