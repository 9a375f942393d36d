"""The midline of a shape, as the clean stretches between its knots."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from popout.engine.arrays import Array
from popout.methods.objects.sorts import depths_in
from popout.scenes.image import connected_parts

_WIDE = 1.35  # In limbs, and half a pixel more: the depth where two lie side by side.
_SPUR = 1.5  # In limbs: how far a branch has to stand out from the one that it leaves.
_KNOT = 0.4  # In limbs: how far past its own depth a knot bends the midline.
_SMOOTH = 1.0  # In pixels.


class Midline(NamedTuple):
    """Places are complex numbers, x + iy, in units of a pixel's shorter side."""

    stretches: list[Array]
    is_plain: bool  # Whether it is one stretch, with no knot.


def as_places(indices: Array, steps: Array) -> Array:
    return indices * steps / steps.min() @ [1j, 1]


def places_of(chosen: Array, steps: Array) -> Array:
    return as_places(np.argwhere(chosen), steps)


def tree_of(places: Array) -> KDTree:
    return KDTree(as_rows(places))


def as_rows(places: Array) -> Array:
    return np.stack([places.real, places.imag], axis=-1)


def length_of(line: Array) -> float:
    return float(np.abs(np.diff(line)).sum())


def midline_of(own: Array, steps: Array, limb: float) -> Midline:
    """`limb` is half the width of one stretch. A knot is a fork, or a place that is wider."""
    steps = steps / steps.min()
    depths = depths_in(own, steps)
    line = _without_spurs(skeletonize(own), depths, steps, limb)
    is_knot = (_neighbours(line) > 2) | (line & (depths > _WIDE * limb + 0.5))
    if is_knot.any():
        gaps, nearest = ndimage.distance_transform_edt(~is_knot, steps, return_indices=True)
        line &= gaps > depths[tuple(nearest)] + _KNOT * limb
    lines = (
        ndimage.gaussian_filter1d(each, _SMOOTH, mode="nearest") for each in _lines(line, steps)
    )
    stretches = [each for each in lines if length_of(each) > limb]
    return Midline(stretches, len(stretches) == 1 and not is_knot.any())


def _neighbours(line: Array) -> Array:
    return line * (ndimage.convolve(line * 1, np.ones((3, 3), int), mode="constant") - 1)


def _without_spurs(line: Array, depths: Array, steps: Array, limb: float) -> Array:
    """Each bump in an outline, and each corner of a blunt end, gives a short branch."""
    counts = _neighbours(line)
    if not (is_fork := counts > 2).any():
        return line
    branches, tips = connected_parts(line & ~is_fork), counts == 1
    gaps, nearest = tree_of(places_of(is_fork, steps)).query(as_rows(places_of(tips, steps)))
    is_short = gaps < depths[is_fork][nearest] + (_SPUR - 1) * limb
    is_short &= np.bincount(branches.ravel())[branches[tips]] < 2 * gaps
    return skeletonize(line & ~np.isin(branches, branches[tips][is_short]))


def _lines(line: Array, steps: Array) -> list[Array]:
    """Each part's places, from one of its ends. A closed loop has none, and is left out."""
    if not (is_tip := (_neighbours(line) == 1)[line]).any():
        return []
    tree = KDTree(np.argwhere(line))
    graph = tree.sparse_distance_matrix(tree, 1.5, output_type="coo_matrix").tocsr()
    parts, tips = connected_components(graph)[1], np.flatnonzero(is_tip)
    starts = tips[np.unique(parts[tips], return_index=True)[1]]
    along = dijkstra(graph, indices=starts, unweighted=True, min_only=True)
    order = np.lexsort((along, parts))
    order = order[np.isfinite(along[order])]
    return np.split(places_of(line, steps)[order], np.flatnonzero(np.diff(parts[order])) + 1)
