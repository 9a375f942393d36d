"""A box around the figure."""

from dataclasses import replace

import numpy as np

from popout.bias.bias import Bias, Verb, covers
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Problem
from popout.scenes.checks import finite
from popout.scenes.scene import Scene


class Box(Bias):
    """Everything outside is ground. x is the column and y the row; the ends are exclusive.

    For points and edgels, x and y are the first two coordinates. A volume's box spans its slices.
    Several boxes give one figure each, with ids in their order.
    """

    verbs = ("figure",)

    def __init__(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self.x0, self.y0, self.x1, self.y1 = map(float, finite([x0, y0, x1, y1], "the box"))
        if not (x0 < x1 and y0 < y1):
            raise InputError(f"{self} is empty: give x0, y0, x1, y1, not a width and height")

    def __repr__(self) -> str:
        return f"Box({self.x0:g}, {self.y0:g}, {self.x1:g}, {self.y1:g})"

    @property
    def corners(self) -> Array:
        return np.array([self.x0, self.y0, self.x1, self.y1])

    def apply(self, problem: Problem, scene: Scene, verb: Verb) -> Problem:
        x, y = scene.plane("a box")
        if scene.mask is None and len(scene.shape) > 1:
            # A grid is checked axis by axis, since it may not fit in memory.
            columns, rows = (self.x0 <= x) & (x < self.x1), (self.y0 <= y) & (y < self.y1)
            is_filled = columns.any() and rows.any()
        else:
            inside = np.broadcast_to(covers(self.corners, x, y), scene.shape)
            is_filled = scene.gather(inside, "the box").any()
        if not is_filled:
            raise InputError(
                f"{self} holds nothing: x runs from {np.nanmin(x):g} to {np.nanmax(x):g}, "
                f"and y from {np.nanmin(y):g} to {np.nanmax(y):g}"
            )
        return replace(problem, boxes=(*problem.boxes, self.corners))
