"""Whether a shape has limbs, as a screw, a worm or a letter has."""

import numpy as np
from scipy import ndimage
from skimage.morphology import h_maxima
from skimage.segmentation import watershed

from popout.engine.arrays import Array
from popout.methods.objects.roundness import aspects, moments, roundness, roundness_of
from popout.scenes.blur import blurred
from popout.scenes.image import connected_parts

_RAGGED, _ROUND = 0.9, 0.92  # Roundnesses.
_LANK, _LONG = 2.6, 7.0  # Sizes over the largest disc within: of a ragged thing, and of any.
_BODY, _REACH = 0.6, 1.2  # In depths: the least of a body, and how far a tail stands out from it.
_NECK, _LEAST_NECK = 0.15, 0.4  # By how much the depth falls at one: a share, and pixels.
_STEPS = 0.7  # In pixels: the blur that takes their steps out of the depths.
_BEADS = 0.8  # The share of a clump that lies in beads.
_BEAD, _ROD = 2.0, 4.5  # Their most length over width: of any, and of those as deep as a body.
_DIP, _BALL = 0.05, 1.6  # Between the beads of a chain; and their most length over width.
_LINKS, _CHAINED = 4, 0.7  # The fewest beads in a chain, and their share of it.


def may_have_limbs(sums: Array, steps: Array) -> Array:
    """A quick test of many shapes, by their moments."""
    return (roundness(sums) < _RAGGED) | (aspects(sums, steps) > _ROD)


def has_limbs(own: Array, steps: Array) -> bool:
    """Whether it is lank or has a tail, and is no clump of round things."""
    own = np.pad(ndimage.binary_fill_holes(own), 1)
    depths = ndimage.distance_transform_edt(own, steps := steps / steps.min())
    lankness = own.sum() * steps.prod() / (np.pi * (depth := depths.max()) ** 2)
    reach = ndimage.distance_transform_edt(depths < _BODY * depth, steps)[own].max() / depth - _BODY
    is_ragged = roundness_of(own) < _RAGGED and (lankness > _LANK or reach > _REACH)
    is_long = max(lankness, aspects(moments(own * 1)[1:], steps)[0]) > _LONG
    return bool(is_long or is_ragged) and not _is_beaded(own, depths, steps)


def are_chains(own: Array, rises: Array, limb: float, steps: Array) -> bool:
    """Of small beads, whose blurred necks show only together with the dips in their `rises`."""
    depths = blurred(ndimage.distance_transform_edt(own, steps), _STEPS * steps.min() / steps)
    hills = own * (rises + depths / limb)
    sums = moments(watershed(-hills, connected_parts(h_maxima(hills, _DIP) > 0), 2, mask=own))[1:]
    sizes = sums[:, 0, 0] * steps.prod()
    is_bead = are_beads(sums, steps, _BALL) & (sizes > 2 * limb**2)
    is_many = is_bead.sum() >= _LINKS * connected_parts(own).max()
    return bool(is_many and sizes[is_bead].sum() > _CHAINED * sizes.sum())


def between_necks(depths: Array, depth: float, steps: Array) -> Array:
    """Labels for the pieces of a shape whose body has this `depth`."""
    smooth = blurred(depths, _STEPS / steps)
    peaks = h_maxima(smooth, max(_NECK * depth, _LEAST_NECK)) > 0
    return watershed(-smooth, connected_parts(peaks), 2, mask=depths > 0)


def are_beads(sums: Array, steps: Array, longest: Array | float = _ROD) -> Array:
    return (roundness(sums) > _ROUND) & (aspects(sums, steps) < longest)


def _is_beaded(own: Array, depths: Array, steps: Array) -> bool:
    sums = moments(pieces := between_necks(depths, depths.max(), steps))
    is_deep = np.bincount(pieces[depths > _BODY * depths.max()], minlength=len(sums)) > 0
    is_bead = are_beads(sums, steps, np.where(is_deep, _ROD, _BEAD))
    return bool(sums[is_bead, 0, 0].sum() > _BEADS * own.sum())
