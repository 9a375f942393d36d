"""The best outline around one pixel: a level set with a long, steep and round border."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.roundness import roundness_of, typical_size
from popout.scenes.patch import Patch, free_borders
from popout.scenes.tiling import widened

_LEVELS = 14
_LIMB = 0.6  # What is thinner than this share of the body is cut off, as a neighbour's halo is.
_RING = 0.65  # A roundness. What has less runs round a neighbour.
_LARGE = 3.0  # In typical objects. Beyond this, size counts against an outline.
_RIM = 1.5  # In typical radii, from the middle of a hollow object to its rim.
_BESIDE = 0.4  # In typical radii: the width of the ground that an outline is held against.
_OVER_NOISE = 2.5  # Level sets of mere noise stand less high over that ground.


@dataclass(frozen=True)
class Around:
    """The pixels near a `seed`."""

    patch: Patch
    heights: Array
    noise: float
    is_free: Array
    seed: tuple[int, ...]

    def distances(self, region: Array) -> Array:
        return ndimage.distance_transform_edt(~region, self.patch.steps)

    @cached_property
    def alone(self) -> Array:
        alone = np.zeros_like(self.is_free)
        alone[self.seed] = True
        return alone

    @cached_property
    def ground(self) -> float:
        return float(np.quantile(self.heights[self.is_free], 0.2))

    def best(self, *others: Array) -> Array | None:
        """Of the level sets that stand out and the `others`, if there are any."""
        ranked = sorted([*others, *self._outlines()], key=self.score, reverse=True)
        return next(filter(self._stands_out, ranked), None)

    def _outlines(self) -> Iterator[Array]:
        """The level sets that hold or surround the seed, without their holes and thin limbs."""
        to_seed = self.distances(self.alone)
        own, rim = self.heights[self.seed], self.heights[self.is_free & (to_seed < _RIM)].max()
        levels = np.linspace(self.ground, own, _LEVELS + 2)[1:-1]
        for level in (*levels[levels < own], *np.linspace(own, rim, _LEVELS // 2)[1:-1]):
            solid = ndimage.binary_fill_holes((self.heights > level) & self.is_free)
            parts = ndimage.label(solid)[0]
            if not parts[self.seed] or (own := parts == parts[self.seed]).all():
                continue
            box = widened(ndimage.find_objects(own.view(np.uint8))[0], 1, own.shape)[0]
            own &= self.is_free
            own[box] = self._body(own[box], to_seed[box])
            if own[self.seed] and roundness_of(own) > _RING:
                yield own

    def _body(self, own: Array, to_seed: Array) -> Array:
        """What is not much thinner than the largest ball that holds the seed."""
        depths = self.distances(~own)
        centre = (depths * (to_seed <= depths)).argmax()
        cores = ndimage.label(depths > (width := _LIMB * depths.flat[centre]))[0]
        reach = width + self.patch.steps.min() / 2
        return own & (self.distances(cores == cores.flat[centre]) <= reach)

    def _stands_out(self, own: Array) -> bool:
        beside = ndimage.maximum_filter(own, np.maximum(self.patch.window(2 * _BESIDE), 3))
        if not own.any() or not (beside := beside & self.is_free & ~own).any():
            return bool(own.any())
        rise = self.heights[own].mean() - np.median(self.heights[beside])
        return bool(rise > _OVER_NOISE * self.noise)

    def score(self, own: Array) -> float:
        """High for a long, steep and round border on the ground."""
        if not own.any():
            return -np.inf
        sides = np.where(own, 1, 2 * ~self.is_free)
        faces, free, fall = (each[1] for each in free_borders(sides, self.heights))
        size = own.sum() / typical_size(self.patch)
        border = fall * np.sqrt(free / max(faces, 1) * size ** (1 / own.ndim))
        return float(border * roundness_of(own) ** 4 / max(size / _LARGE, 1))
