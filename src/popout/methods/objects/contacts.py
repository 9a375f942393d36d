"""Things with limbs have necks of their own, so only a clump's size tells that several touch."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.notches import SHARP, notches_of, pieces_between, seam_between
from popout.methods.objects.roundness import typical_size
from popout.methods.objects.search import SearchedPatch
from popout.scenes.tiling import widened

_MOST = 6.5  # In typical objects: the largest clump that is tried.
_THICK = 1.35  # What has limbs this much wider than the others' is a larger thing, and no clump.
_NOTCHES = 100  # The sharpest so many are paired.
_TRIED = 100  # The shortest so many seams.
_POINTS = 24  # Along a seam, to measure it.
_LEAST = 0.6  # A piece's size, in typical objects.
_CONTACT = 1.0  # The usual length of a seam between two things, in limb widths.
_MISFIT = 4.0  # A seam's length in limb widths that costs as much as a piece e times too large.


def limb_of(own: Array, steps: Array) -> float:
    """Half a shape's usual width. In a bar, that is twice the mean depth."""
    depths = ndimage.distance_transform_edt(np.pad(own, 1), steps)
    return float(2 * depths[depths > 0].mean() - steps.min() / 2)


def cut_at_contacts(patch: SearchedPatch, labels: Array) -> Array:
    """Each clump is cut again and again, while it is larger than one object may be."""
    typical, limb, labels = typical_size(patch), patch.search.limb, labels.copy()
    waiting, count = list(enumerate(ndimage.find_objects(labels), 1)), labels.max()
    while waiting:
        label, box = waiting.pop()
        filled = labels[box := widened(box, 1, labels.shape)[0]] == label
        own = filled & (patch.heights[box] > 0)
        is_clump = patch.search.uncut_size < own.sum() / typical < _MOST
        if not is_clump or limb_of(own, patch.steps) > _THICK * limb:
            continue
        if (pieces := _halves(own, patch.steps, typical, 2 * limb / patch.steps.min())) is not None:
            labels[box][filled], count = 0, count + 1
            # What lies between the two is ground, and no hole.
            for piece, id in ((1, label), (2, count)):
                labels[box][filled & ndimage.binary_fill_holes(pieces == piece)] = id
            waiting += [(label, box), (count, box)]
    return labels


def _halves(own: Array, steps: Array, typical: float, width: float) -> Array | None:
    """By the shortest seam between two notches that leaves a whole number of objects each side."""
    # Things that touch twice enclose a gap, which a seam may cross for nothing.
    solid, best = ndimage.binary_fill_holes(own), None
    least = _CONTACT + _MISFIT * np.log(own.sum() / typical)  # The cost of leaving it whole.
    for length, start, end in _seams(own, solid, steps)[:_TRIED]:
        if (cost := length / width) >= least:
            break
        if (seam := seam_between(solid, start, end, steps)) is None:
            continue
        if (pieces := own * pieces_between(solid, seam, steps)).max() != 2:
            continue
        sizes = np.bincount(pieces[own])[1:] / typical
        if sizes.min() > _LEAST and (cost := cost + _MISFIT * _misfit(sizes)) < least:
            best, least = pieces, cost
    return best


def _seams(own: Array, solid: Array, steps: Array) -> list[tuple[float, complex, complex]]:
    """Their lengths within the `own` pixels, shortest first, and their ends."""
    notches, steps = notches_of(own, steps).sharper_than(SHARP), steps / steps.min()
    places = notches.places[notches.turns.argsort()[-_NOTCHES:]]
    starts, ends = places[np.array(np.triu_indices(len(places), 1))]
    points = np.linspace(starts, ends, _POINTS + 2)[1:-1]
    at = [points.imag / steps[0], points.real / steps[1]]
    within, inside = (ndimage.map_coordinates(each * 1.0, at, order=1) for each in (own, solid))
    lengths = np.abs(ends - starts) * (within.sum(axis=0) + 1) / (inside.sum(axis=0) + 1)
    order = [k for k in lengths.argsort(kind="stable") if inside[:, k].min() > 0]
    return [(lengths[k], starts[k], ends[k]) for k in order]


def _misfit(sizes: Array) -> float:
    return float(np.abs(np.log(sizes / sizes.round())).sum())
