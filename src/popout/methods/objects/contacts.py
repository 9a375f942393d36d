"""Things with limbs have necks of their own, so only a clump's size tells that several touch."""

from itertools import combinations

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.methods.objects.notches import SHARP, notches_of, pieces_between, seam_between
from popout.methods.objects.roundness import typical_size
from popout.methods.objects.search import SearchedPatch
from popout.scenes.tiling import widened

_MOST = 6.5  # In typical objects: the largest clump that is tried.
_THICK = 2.0  # A depth, in limbs. What is deeper is a larger thing of another kind.
_NOTCHES = 10  # The sharpest so many are tried.
_LEAST = 0.6  # A piece's size, in typical objects.
_CONTACT = 1.0  # The usual length of a seam between two things, in limb widths.
_MISFIT = 4.0  # A seam's length in limb widths that costs as much as a piece e times too large.


def cut_at_contacts(patch: SearchedPatch, labels: Array) -> Array:
    """Each clump is cut again and again, while it is larger than one object may be."""
    typical, limb, labels = typical_size(patch), patch.search.limb, labels.copy()
    waiting, count = list(enumerate(ndimage.find_objects(labels), 1)), labels.max()
    while waiting:
        label, box = waiting.pop()
        own = labels[box := widened(box, 1, labels.shape)[0]] == label
        is_clump = patch.search.uncut_size < own.sum() / typical < _MOST
        if not is_clump or patch.depths(own).max() > _THICK * limb:
            continue
        if (pieces := _halves(own, patch.steps, typical, 2 * limb / patch.steps.min())) is not None:
            labels[box][pieces == 2] = (count := count + 1)
            waiting += [(label, box), (count, box)]
    return labels


def _halves(own: Array, steps: Array, typical: float, width: float) -> Array | None:
    """By the shortest seam between two notches that leaves a whole number of objects each side."""
    notches = notches_of(own, steps).sharper_than(SHARP)
    # Things that touch twice enclose a gap, which a seam may cross for nothing.
    solid, best = ndimage.binary_fill_holes(own), None
    least = _CONTACT + _MISFIT * np.log(own.sum() / typical)  # The cost of leaving it whole.
    for start, end in combinations(notches.places[notches.turns.argsort()[-_NOTCHES:]], 2):
        if (seam := seam_between(solid, start, end, steps)) is None:
            continue
        cost = abs(end - start) * (seam & own).sum() / max((seam & solid).sum(), 1) / width
        if cost >= least or (pieces := own * pieces_between(solid, seam, steps)).max() != 2:
            continue
        sizes = np.bincount(pieces[own])[1:] / typical
        if sizes.min() > _LEAST and (cost := cost + _MISFIT * _misfit(sizes)) < least:
            best, least = pieces, cost
    return best


def _misfit(sizes: Array) -> float:
    return float(np.abs(np.log(sizes / sizes.round())).sum())
