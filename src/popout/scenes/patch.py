"""A tile and its margin, at the resolution at which its objects are a few pixels wide."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.fitted.objects import FITTED
from popout.problem import Places, Problem
from popout.scenes.blur import blurred

_NOISE_SHARE = 1 / 12  # Of the contrast: blurring leaves no more noise than this.
_OVER_NOISE = 7.5  # The ground itself lies in the troughs of the noise.
_TAUGHT_BLUR = 1.5  # In pixels: a model judges each pixel alone.


@dataclass(eq=False)
class Patch(Places):
    """Each pixel is a node. Heights are in units of the typical contrast, over the level of a
    typical border, and `steps` is the size of a pixel in typical radii."""

    heights: Array
    colours: Array
    kept: Array
    frame: Array  # True on the image's outermost pixels.
    steps: Array
    faintest: float  # The contrast of the faintest example, or 1.
    is_taught: bool  # Whether the heights are a model's chances, so that borders lie at 0.

    def __post_init__(self) -> None:
        super().__init__(self.heights.size)
        self.shape = self.heights.shape

    def blurred(self, values: Array, radii: float) -> Array:
        return blurred(values, radii / self.steps)

    def window(self, radii: float) -> list[int]:
        return (2 * np.round(radii / self.steps / 2) + 1).astype(int).tolist()

    @property
    def least_blur(self) -> float:
        return FITTED.blur

    @cached_property
    def _blur_and_noise(self) -> tuple[float, float]:
        noise, ndim = grain_of(self.heights, self.kept), len(self.shape)
        averaged = (noise / _NOISE_SHARE) ** 2 * self.steps.prod()
        blur = max(self.least_blur, min(averaged ** (1 / ndim) / (2 * np.sqrt(np.pi)), 0.4))
        blur = max(blur, self.is_taught * min(_TAUGHT_BLUR * self.steps.min(), 0.3))
        return blur, left_by_blur(noise, blur / self.steps)

    @cached_property
    def smooth(self) -> Array:
        return self.blurred(self.heights, self._blur_and_noise[0])

    @property
    def noise(self) -> float:
        """What the blur leaves of it."""
        return self._blur_and_noise[1]

    @property
    def noise_floor(self) -> float:
        return _OVER_NOISE * self.noise + 1e-3

    @cached_property
    def ground(self) -> Array:
        """What is left of the heights without their objects. A raised part that nothing stands on
        is itself a large object."""
        if self.is_taught:
            return np.full(self.shape, -0.5, np.float32)
        window = self.window(FITTED.window)
        opened = ndimage.grey_opening(self.smooth, window)
        plateaus, count = ndimage.label(opened > 0)
        if count:
            # Corners and rims stand over the opening too, but not over the plateau's top.
            tops = ndimage.maximum_filter(opened, window)
            is_bare = np.bincount(plateaus[self.smooth - tops > 0.5], minlength=count + 1) == 0
            is_bare[0] = False
            is_near = ndimage.maximum_filter(is_bare[plateaus], window)
            opened = np.where(is_near, np.minimum(opened, -0.5), opened)
        # Smoothed, but not below the top of a step, whose rim would then stand out.
        return np.maximum(ndimage.uniform_filter(opened, self.window(FITTED.window / 2)), opened)

    @cached_property
    def rise(self) -> Array:
        return self.smooth - self.ground

    def depths(self, chosen: Array) -> Array:
        """How far each pixel lies inside the `chosen`, in typical radii."""
        if chosen.all():
            return np.ones(self.shape, np.float32)
        depths = ndimage.distance_transform_edt(chosen, self.steps).astype(np.float32)
        return self.blurred(depths, 0.7 * self.steps.min())


def patch_of(problem: Problem) -> Patch:
    assert isinstance(problem.nodes, Patch)
    return problem.nodes


def borders(labels: Array) -> tuple[Array, Array]:
    """The flat indices of the pairs of adjacent pixels that have other labels."""
    firsts, seconds = [], []
    for axis in range(labels.ndim):
        places = np.nonzero(np.diff(labels, axis=axis))
        firsts.append(np.ravel_multi_index(places, labels.shape))
        seconds.append(firsts[-1] + int(np.prod(labels.shape[axis + 1 :])))
    return np.concatenate(firsts), np.concatenate(seconds)


def free_borders(labels: Array, heights: Array) -> tuple[Array, Array, Array]:
    """For each label: the faces on its border, those of them that meet the ground, and the mean
    fall in height across those."""
    first, second = borders(labels)
    inner, outer, flat = np.r_[first, second], np.r_[second, first], labels.ravel()
    is_free = flat[outer] == 0
    faces, free, falls = (
        np.bincount(flat[inner], each, flat.max() + 1)
        for each in (None, is_free, is_free * (heights.flat[inner] - heights.flat[outer]))
    )
    return faces, free, falls / np.maximum(free, 1)


def on_frame(labels: Array) -> Array:
    """The labels there. A volume's first and last slices do not count: they cut many objects."""
    return np.concatenate([labels.take([0, -1], axis).ravel() for axis in range(-2, 0)])


def left_by_blur(noise: float, widths: Array) -> float:
    """What a Gaussian blur with these `widths`, in pixels, leaves of white noise."""
    return float(noise / np.sqrt(np.maximum(2 * np.sqrt(np.pi) * widths, 1).prod()))


def grain_of(values: Array, kept: Array | None = None) -> float:
    """The deviation of white noise: from the median step or, where noise leaves most pixels alone,
    as photon counts do, from the steps' power. An edge doubles that at two pixels."""
    lines = (values if kept is None else np.where(kept, values, np.nan)).reshape(
        -1, values.shape[-1]
    )
    lines = lines[:: 1 + values.size // 100_000]
    one, two = (steps[steps == steps] for steps in (lines[:, k:] - lines[:, :-k] for k in (1, 2)))
    if not len(two) or not len(one):
        return 0.0
    near, far = float(np.mean(one**2)), float(np.mean(two**2))
    return max(
        float(np.median(np.abs(one))) / 0.954, (near - far / 2) ** 0.5 if far < 1.3 * near else 0
    )
