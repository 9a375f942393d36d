"""Bringing one picture of a view onto another, after the camera has moved a little."""

import numpy as np
from scipy import ndimage
from skimage.registration import phase_cross_correlation

from popout.engine.arrays import Array

_SAMPLE = 6000  # Pixels on which the motion is fitted.
_STEPS = 6
_FURTHEST = 0.1  # The largest motion that is believed, as a share of each side.
_WORTHWHILE = 0.9  # If moving leaves more than this share of the misfit, the camera stood still.


def aligned(moved: Array, fixed: Array) -> tuple[Array, Array, float]:
    """`moved` on `fixed`'s pixels, where it covers them, and how far it moved on average.

    Channels are on the last axis. Phase correlation finds the shift. Gauss-Newton steps then fit
    an affine map, with little weight on what differs between the pictures.
    """
    shape = np.array(fixed.shape[:-1])
    unmoved = moved, np.ones(fixed.shape[:-1], bool), 0.0
    source, target = (
        ndimage.gaussian_filter(each.mean(-1, np.float32), 1) for each in (moved, fixed)
    )
    if shape.min() < 16 or not (np.ptp(source) and np.ptp(target)):
        return unmoved
    source, target = ((each - each.mean()) / each.std() for each in (source, target))
    places = np.random.default_rng(0).integers(2, shape - 2, (_SAMPLE, len(shape)))
    wanted, slopes = target[tuple(places.T)], np.gradient(source)
    terms = np.column_stack([np.ones(_SAMPLE), places / shape - 0.5])

    def misses(motion: Array) -> tuple[Array, Array]:
        """What is left after a change of exposure, and its derivatives."""
        at = (places + terms @ motion).T
        value = ndimage.map_coordinates(source, at, order=1, mode="nearest")
        nearest = tuple(np.clip(at.round().astype(int), 0, shape[:, None] - 1))
        rises = [slope[nearest] for slope in slopes]
        by_motion = (terms[:, :, None] * np.transpose(rises)[:, None]).reshape(_SAMPLE, -1)
        return wanted - value, np.column_stack([by_motion, value, np.ones(_SAMPLE)])

    def improved(motion: Array, moves: bool) -> tuple[float, Array]:
        weights = np.ones(_SAMPLE)
        for _ in range(_STEPS):
            left, derivatives = misses(motion)
            derivatives[:, :-2] *= moves
            weighted = derivatives.T * weights
            step = np.linalg.lstsq(weighted @ derivatives, weighted @ left)[0]
            left = np.abs(left - derivatives[:, -2:] @ step[-2:])
            weights = 1 / (1 + (left / (3 * np.median(left) + 1e-9)) ** 2) ** 2
            motion = motion + step[:-2].reshape(motion.shape)
        return float(np.quantile(left, 0.6)), motion

    still = np.zeros((len(shape) + 1, len(shape)))
    shifted = still.copy()
    shifted[0] = -phase_cross_correlation(
        sum(np.gradient(target, axis=(-2, -1))),
        slopes[-1] + slopes[-2],
        normalization=None,
    )[0]
    starts = (still, shifted) if shifted.any() else (still,)
    misfit, motion = min((improved(each, True) for each in starts), key=lambda fit: fit[0])
    is_wild = (np.abs(motion) > _FURTHEST * shape).any()
    if is_wild or misfit >= _WORTHWHILE * improved(still, False)[0]:
        return unmoved
    grid = np.indices(fixed.shape[:-1]).T
    at = grid + motion[0] + (grid / shape - 0.5) @ motion[1:]
    planes = [
        ndimage.map_coordinates(plane, at.T, np.float32, 1, "nearest")
        for plane in np.moveaxis(moved, -1, 0).astype(np.float32)
    ]
    covered = ((at > -0.5) & (at < shape - 0.5)).all(axis=-1).T
    return np.stack(planes, axis=-1), covered, float(np.linalg.norm(at - grid, axis=-1).mean())
