"""Shapes that only seem to have limbs: heaps of grains or rods, and stout things among hairs."""

import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from popout.engine.arrays import Array
from popout.evidence.objects.wholes import FEWEST
from popout.methods.objects.notches import notches_of
from popout.methods.objects.roundness import roundness_of

_ALIKE, _MOTLEY = 0.04, 0.2  # Deviations in roundness.
_SYMMETRIC = 0.82
_CUSP = 1.5  # In radians: the turn of an outline where a round end meets a side.
_CUSPS = 0.09  # Their number in each square of a limb's width.
_THIN, _STOUT = 0.6, 2.5  # Widths, in limbs.
_LEGS, _BODIES = 0.02, 0.3  # Shares of the area: in thin parts, and in stout ones.


def are_alike(things: list[Array]) -> bool:
    return len(things) >= FEWEST and _spread(things) < _ALIKE


def are_heaps(things: list[Array], steps: Array) -> bool:
    """Heaps are neither alike nor symmetric. They have many cusps, and no thin legs."""
    if are_alike(things):
        return False
    things, steps = [np.pad(own, 1) for own in things], steps / steps.min()
    depths = [ndimage.distance_transform_edt(own, steps) for own in things]
    limb = np.quantile(np.concatenate([each[skeletonize(each > 0)] for each in depths]), 0.6)
    pixels = sum(own.sum() for own in things)

    def share_wider_than(limbs: float) -> float:
        opened = (_opened(each, limbs * limb, steps) for each in depths)
        return float(sum(each.sum() for each in opened) / pixels)

    if _spread(things) > _MOTLEY and share_wider_than(_STOUT) > _BODIES:
        return True
    if np.median([_symmetry(own, steps) for own in things]) > _SYMMETRIC:
        return False
    cusps = sum((notches_of(own, steps, limb).turns > _CUSP).sum() for own in things)
    least = (
        _CUSPS if len(things) >= FEWEST else _CUSPS / 2
    )  # So few cannot show that they are alike.
    is_cusped = cusps * (2 * limb) ** 2 > least * pixels * steps.prod()
    return bool(is_cusped and share_wider_than(_THIN) > 1 - _LEGS)


def _spread(things: list[Array]) -> float:
    return float(np.std([roundness_of(own) for own in things]))


def _symmetry(own: Array, steps: Array) -> float:
    """The share of a shape that its mirror image covers, about the better of its two axes."""
    centre = (places := np.argwhere(own) * steps).mean(axis=0)
    axes = np.linalg.eigh((offsets := places - centre).T @ offsets)[1].T
    mirrored = ((places - 2 * np.outer(offsets @ axis, axis)) / steps for axis in axes)
    return max(ndimage.map_coordinates(own * 1.0, each.T, order=0).mean() for each in mirrored)


def _opened(depths: Array, radius: float, steps: Array) -> Array:
    """The pixels that a disc of this radius reaches from within."""
    reach = ndimage.distance_transform_edt(depths < radius, steps)
    return (depths > 0) & (reach <= radius + 1) & (depths.max() >= radius)
