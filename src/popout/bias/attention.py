"""Where to look."""

from dataclasses import replace
from typing import Any

import numpy as np

from popout.bias.bias import Bias, Verb
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.checks import finite, frozen, positive, zero_where_masked
from popout.scenes.scene import Scene

_LEAST, _MOST = 0.05, 8.0  # Exponents: neither blind away from a small spot, nor dazzled on it.
_SPOT_REACH = 3  # In radii: a spot that is further from every element misses the scene.


class Attention(Bias):
    """Non-negative values shaped like the scene, high where differences should count for more.

    Each affinity is raised to the power (e_i + e_j) / 2, with e the values over their mean.
    `figure` also takes them as where the figure is likely to be.
    """

    is_model = True

    def __init__(self, values: Any) -> None:
        self.values = frozen(finite(zero_where_masked(values), "the attention"), np.float64)
        if self.values.min(initial=0) < 0 or not self.values.any():
            raise InputError("attention must be at least 0 everywhere, and above 0 somewhere")

    @classmethod
    def spot(cls, scene: Scene, x: float, y: float, radius: float) -> "Attention":
        """A Gaussian spot whose standard deviation is `radius`."""
        return cls(_spot(scene, *scene.plane("an attention spot"), Spot(x, y, radius)))

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        values = scene.pooled(self.values)
        if values.shape != scene.shape:
            whole = (getattr(scene, "reduced_from", None) or scene).shape
            raise InputError(f"the attention's shape is {values.shape}, but the scene's is {whole}")
        values = scene.gather(values, "the attention")
        if not values.any():
            raise InputError(f"all the attention lies {scene.outside_mask}")
        if values.min() == values.max():
            return problem
        exponents = np.maximum(values / max(values.mean(), values.max() / _MOST), _LEAST)
        if problem.attention is not None:
            exponents = np.maximum(exponents, problem.attention)
        return replace(problem, attention=exponents)


class Spot(Bias):
    """`Attention.spot` for an image that is not at hand, drawn on its blocks when they are."""

    is_model = True

    def __init__(self, x: float, y: float, radius: float) -> None:
        self.x, self.y, self.radius = x, y, radius

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        height, width = getattr(scene, "block_sides", (1, 1))[-2:]
        x, y = scene.plane("an attention spot")
        centres = (x + 0.5) * width - 0.5, (y + 0.5) * height - 0.5
        return Attention(_spot(scene, *centres, self)).apply(problem, scene, verb)


def spot_values(scene: Scene, dx: Array, dy: Array, radius: float) -> Array | None:
    """A Gaussian of the elements' offsets from a spot; None if it misses them all."""
    # A point with a gap has no place, and gets no attention.
    squares = np.nan_to_num((dx**2 + dy**2) / radius**2, nan=np.inf)
    if squares.min() >= _SPOT_REACH**2:
        return None
    return np.broadcast_to(np.exp(-squares / 2), scene.shape)


def _spot(scene: Scene, xs: Array, ys: Array, spot: Spot) -> Array:
    radius = positive(spot.radius, "the spot's radius")
    if (values := spot_values(scene, xs - spot.x, ys - spot.y, radius)) is None:
        raise InputError(f"the attention spot at x={spot.x:g}, y={spot.y:g} lies outside the scene")
    return values
