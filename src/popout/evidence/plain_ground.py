"""A plain ground under separate objects: its colour, its light, and whether an image has one."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.engine.arrays import Array
from popout.evidence.shading import Shading
from popout.levels.sketch import spread_over
from popout.scenes.blur import blurred
from popout.scenes.image import Image

_MANY = 6
_PLAIN = 0.12
_LARGEST = 0.35  # Of all that stands out.
_GLANCE = 3000  # Pixels.


def looks_like_objects(scene: Image) -> bool:
    """A volume, or a picture of many separate things on a ground that is plain beside them."""
    if scene.has_features or len(scene.shape) == 3:
        return not scene.has_features
    colours, kept = scene.cells.working, scene.cells.grid >= 0
    # A sample of the pixels rules out most photos, in a tenth of the time.
    step = np.s_[:: math.ceil(math.sqrt(kept.size / _GLANCE))]
    if kept[step, step].any():
        _, sizes, roughness = _survey(colours[step, step], kept[step, step], 0)
        if roughness > 1.3 * _PLAIN or sizes.max(initial=0) > 1.8 * _LARGEST * sizes.sum():
            return False
    share, sizes, roughness = _survey(colours, kept, 1)
    largest = sizes.max(initial=0)
    are_many = np.count_nonzero(sizes >= max(12, 0.03 * largest)) >= _MANY
    return bool(
        are_many and largest < _LARGEST * sizes.sum() and share < 0.6 and roughness < _PLAIN
    )


def _survey(colours: Array, kept: Array, blur: int) -> tuple[float, Array, float]:
    """The share and the sizes of what stands over the ground, and the ground's spread beside its
    height."""
    smooth = blurred(colours, np.full(2, blur))
    shading = shading_of(smooth, kept)
    smooth = shading.removed(smooth, kept.shape)
    plain = Ground.of(smooth[kept], smooth, kept)
    heights = plain.heights(smooth)
    above = (heights > plain.level) & kept
    sizes = np.bincount(ndimage.label(above)[0].ravel())[1:]
    ground = shading.removed(colours, kept.shape)[kept & ~spread_over(above, 3 * blur)]
    if not (len(ground) and above.any()):
        return 0.0, sizes, np.inf
    spread = np.linalg.norm(np.median(np.abs(ground - np.median(ground, axis=0)), axis=0))
    return above.sum() / kept.sum(), sizes, float(spread / (np.median(heights[above]) + 1e-9))


@dataclass(frozen=True)
class Ground:
    """The ground's colour, and Otsu's threshold on the pixels' heights over it."""

    colour: Array
    sign: int
    level: float = 0.0

    @classmethod
    def of(cls, sample: Array, picture: Array, kept: Array) -> "Ground":
        axis = np.linalg.eigh(np.atleast_2d(np.cov(sample.T, bias=True)))[1][:, -1].astype(
            np.float32
        )
        axis *= np.sign(axis[np.abs(axis).argmax()])
        middle = threshold_otsu(sample @ axis)
        bright = sample @ axis > middle
        is_bright = _is_ground(bright.mean(), picture @ axis > middle, kept)
        ground = cls(np.median(sample[bright == is_bright], axis=0), -1 if is_bright else 1)
        return cls(ground.colour, ground.sign, float(threshold_otsu(ground.heights(sample))))

    def heights(self, colours: Array) -> Array:
        offsets = colours - self.colour
        return (
            np.linalg.norm(offsets, axis=-1)
            if len(self.colour) > 1
            else offsets[..., 0] * self.sign
        )


def shading_of(smooth: Array, kept: Array) -> Shading:
    ground = Ground.of(smooth[kept], smooth, kept)
    return Shading.of(smooth, kept, ground.heights(smooth) <= ground.level)


def _is_ground(share: float, side: Array, kept: Array) -> bool:
    """The ground is the larger side or, in a near tie, the one that is in fewer pieces."""
    if abs(share - 0.5) > 0.2:
        return bool(share > 0.5)
    largest = [
        np.bincount(ndimage.label(each & kept)[0].ravel())[1:].max(initial=0)
        / max((each & kept).sum(), 1)
        for each in (side, ~side)
    ]
    return bool(largest[0] > largest[1] if abs(largest[0] - largest[1]) > 0.2 else share > 0.6)
