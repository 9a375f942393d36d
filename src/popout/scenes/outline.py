"""An image of which only the shape is at hand."""

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.problem import Affinity
from popout.scenes.scene import Scene


class Outline(Scene):
    """Enough to place boxes and links."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape

    def _build(self) -> Affinity:
        raise InputError("an image in chunks has no graph of all its pixels")

    def plane(self, what: str) -> tuple[Array, Array]:
        return np.arange(self.shape[-1]), np.arange(self.shape[-2])[:, None]
