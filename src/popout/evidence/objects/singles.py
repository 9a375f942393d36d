"""Which of some shapes are single things, and of what sort."""

from itertools import compress

import numpy as np

from popout.engine.arrays import Array
from popout.methods.objects.limbs import has_limbs
from popout.methods.objects.lobes import ELLIPSE
from popout.methods.objects.notches import notches_of, sharp_notches
from popout.methods.objects.roundness import roundness_of
from popout.methods.objects.sorts import Sort, Sorts, plugged, sort_of
from popout.methods.objects.symmetry import is_symmetric

_SMOOTH = 0.95  # A roundness.
_SMALL = 1.3  # A size, over that of the smallest fifth.
_PAIR, _SPREADS = 1.45, 2.3  # The least size of two that touch: in medians, and in deviations.
_MORE = (1.3, 1.5)  # The notches of a clump: a factor on those of one thing, and so many more.
_CUSP, _REACH = 0.9, 1.5  # A notch's turn, in radians; and its reach, in half widths.
_GAP = 1.3  # The size of the smallest clump, over that of the largest single thing.
_WIDER = 1.3  # Than the thinnest fifth. Beside compact things, what is wider holds one of them.


def compact_sort(things: list[Array], steps: Array) -> Sort | None:
    """That of the smooth, convex things, and of nuts and washers."""
    convex = [
        solid
        for own, solid in zip(things, map(plugged, things), strict=True)
        if roundness_of(solid) > (ELLIPSE if solid.sum() > own.sum() else _SMOOTH)
    ]
    lone = [own for own in convex if not sharp_notches(own, steps) and not has_limbs(own, steps)]
    return median_sort(lone, steps) if lone else None


def singles_of(limbed: list[Array], steps: Array, compact: Sort | None) -> list[Array]:
    """A clump is larger than the smallest things, and more notched or far larger."""
    if compact:
        limbed = list(map(plugged, limbed))
        limbs = np.array([sort_of(own, steps).limb for own in limbed])
        limbed = list(compress(limbed, limbs < _WIDER * np.quantile(limbs, 0.2, method="lower")))
    areas, limbs = np.transpose([sort_of(own, steps) for own in limbed])
    reach = _REACH * float(np.median(limbs)) / steps.min()
    cusps = np.array([(notches_of(own, steps, reach).turns > _CUSP).sum() for own in limbed])
    is_small = areas <= _SMALL * np.quantile(areas, 0.2, method="lower")
    is_large = areas > _PAIR * np.median(areas[is_small])
    is_large &= np.array([not is_symmetric(own, steps, along_spine=True) for own in limbed])
    is_notched = cusps >= _MORE[0] * np.median(cusps[is_small]) + _MORE[1]
    rest = areas[~is_large]
    is_apart = len(rest) > 1 and areas[is_large].min(initial=np.inf) > _GAP * rest.max()
    return list(compress(limbed, ~(is_large & (is_notched | is_apart))))


def median_sort(things: list[Array], steps: Array) -> Sort:
    return Sort(*np.median([sort_of(own, steps) for own in things], axis=0).tolist())


def sorts_of(singles: list[Array], steps: Array, compact: Sort | None, are_most: bool) -> Sorts:
    limbed = median_sort(singles, steps)
    # The smaller ones tell how sizes vary, since the larger may yet be clumps.
    low, middle = np.quantile([own.sum() for own in singles], [0.16, 0.5])
    largest = max(_PAIR, float(middle / low) ** _SPREADS)
    return Sorts((limbed, compact) if compact else (limbed,), largest, are_most)
