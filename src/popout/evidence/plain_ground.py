"""A plain ground under separate objects: its colour, its light, and whether an image has one."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.engine.arrays import Array
from popout.levels.sketch import spread_over
from popout.scenes.axes import principal_axes
from popout.scenes.blank import is_blank
from popout.scenes.blur import blurred
from popout.scenes.image import Image
from popout.scenes.patch import on_frame
from popout.scenes.shading import Shading

_MANY = 6  # Things.
_PLAIN = 0.12  # The ground's spread, over the things' height.
_LARGEST = 0.35  # Of all that stands out.
_GLANCE = 3000  # Pixels.
_NECK = 0.65  # Of the thickest thing's radius.
_ROUND = 0.6  # Of a clump, the share that the discs within its things cover.
_AROUND = 0.85  # Of the frame.
_CUT = 2 / 3  # Of what stands out.
_BARE = 0.1  # Of the middle.


def looks_like_objects(scene: Image) -> bool:
    """A volume, or a picture of many things on a ground that is plain beside them."""
    if scene.has_features or len(scene.shape) == 3:
        return not scene.has_features
    if scene.remembered(is_blank):
        return False
    colours, kept = scene.cells.working, scene.cells.grid >= 0
    # A sample of the pixels rules out most photos, in a tenth of the time.
    step = np.s_[:: math.ceil(math.sqrt(kept.size / _GLANCE))]
    if kept[step, step].any():
        above, sizes, roughness = _survey(colours[step, step], kept[step, step], 0)
        if roughness > 1.3 * _PLAIN:
            return False
        is_one = sizes.max(initial=0) > 1.8 * _LARGEST * sizes.sum()
        if is_one and _bodies(above) < _MANY / 2 and not _has_bare_middle(above, roughness):
            return False
    above, sizes, roughness = _survey(colours, kept, 1)
    if roughness >= _PLAIN:
        return False
    if _keep_to_frame(above):
        # What lines the frame is a backdrop, seen past one plain subject.
        if on_frame(above).mean() > 0.5:
            if _is_one_piece(~above):
                return False
        elif _has_bare_middle(above, roughness):
            return True
    largest, share = sizes.max(initial=0), above.sum() / kept.sum()
    if largest < _LARGEST * sizes.sum() and share < 0.6:
        return bool(np.count_nonzero(sizes >= max(12, 0.03 * largest)) >= _MANY)
    return _bodies(above) >= _MANY


def _keep_to_frame(above: Array) -> bool:
    parts = ndimage.label(above)[0]
    return bool(np.isin(parts[above], on_frame(parts)).mean() > _CUT)


def _has_bare_middle(above: Array, roughness: float) -> bool:
    """Then there is no subject, however few things there are."""
    middle = above[tuple(slice(3 * n // 8, 5 * n // 8 + 1) for n in above.shape)]
    return bool(roughness < _PLAIN / 2 and middle.mean() < _BARE)


def _is_one_piece(chosen: Array) -> bool:
    sizes = np.bincount(ndimage.label(chosen)[0][chosen])
    return bool(sizes.max(initial=0) > _CUT * sizes.sum())


def _bodies(above: Array) -> int:
    """How many round things of one size the largest clump holds: parted at their necks, they make
    up most of it. The thick places along a branch or a line do not."""
    parts = ndimage.label(above)[0]
    above = parts == np.bincount(parts.ravel(), minlength=2)[1:].argmax() + 1
    depths = ndimage.distance_transform_edt(np.pad(above, 1))
    cores, count = ndimage.label(depths > _NECK * depths.max())
    radii = ndimage.maximum(depths, cores, range(1, count + 1))
    return int(count * (np.pi * np.square(radii).sum() > _ROUND * above.sum()))


def _survey(colours: Array, kept: Array, blur: int) -> tuple[Array, Array, float]:
    """What stands over the ground, the sizes of its parts, and the ground's spread beside its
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
        return above, sizes, np.inf
    spread = np.linalg.norm(np.median(np.abs(ground - np.median(ground, axis=0)), axis=0))
    return above, sizes, float(spread / (np.median(heights[above]) + 1e-9))


@dataclass(frozen=True)
class Ground:
    """The ground's colour, and Otsu's threshold on the pixels' heights over it."""

    colour: Array
    sign: int
    level: float = 0.0

    @classmethod
    def of(cls, sample: Array, picture: Array, kept: Array) -> "Ground":
        axis = principal_axes(sample, 1)[:, 0].astype(np.float32)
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
    """The ground is the larger side or, in a near tie, the one that lies all around the other, or
    else the one that is in fewer pieces."""
    if abs(share - 0.5) > 0.2:
        return bool(share > 0.5)
    frame = side[kept & ~ndimage.binary_erosion(kept)].mean()
    if max(frame, 1 - frame) > _AROUND:
        return bool(frame > 0.5)
    largest = [
        np.bincount(ndimage.label(each & kept)[0].ravel())[1:].max(initial=0)
        / max((each & kept).sum(), 1)
        for each in (side, ~side)
    ]
    return bool(largest[0] > largest[1] if abs(largest[0] - largest[1]) > 0.2 else share > 0.6)
