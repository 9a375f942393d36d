"""A few things with limbs among compact ones, as keys among coins."""

from dataclasses import replace

import numpy as np

from popout.evidence.objects.heaps import Shapes
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.silhouettes import Silhouettes
from popout.evidence.objects.singles import compact_sort, median_sort, singles_of, sorts_of
from popout.methods.objects.limbs import has_limbs
from popout.methods.objects.roundness import roundness_of

_RAGGED = 0.93  # A roundness. A plain bar has more.
_LIMBS = (0.25, 0.8)  # Over the compact things' width: the most of a fibre, the least of a heap.
_SCRAP = 0.25  # An area, over theirs.
_HAIR = 60.0  # A length, in widths.
_SHORT, _LONG = 1.1, 5.0  # Lengths, over the root of their area.
_FINEST = 0.4  # In radii: the least depth that sets the size of the pixels.
_FIBRES = 3  # So few thin things are dirt.


def among_limbed(kind: Kind, shapes: Silhouettes) -> Kind:
    """The compact `kind`, with the sort of any things with limbs that lie among it."""
    things, steps = shapes.things, shapes.sample.steps
    limbed = [own for own in things if roundness_of(own) < _RAGGED and has_limbs(own, steps)]
    if not limbed or not (compact := compact_sort(things, steps)):
        return kind
    area, limb = median_sort(singles := singles_of(limbed, steps, compact), steps)
    own, side = Shapes(singles, steps), compact.area**0.5
    length = np.median([np.hypot(*each.shape * steps) for each in singles])
    is_dirt = limb < _LIMBS[0] * compact.limb and len(limbed) <= _FIBRES
    is_dirt |= area > _HAIR * (2 * limb) ** 2
    is_small = area < _SCRAP * compact.area and length < _SHORT * side
    is_dirt |= is_small and not (len(limbed) > _FIBRES and own.are_symmetric())
    # A hair that lies across compact things makes one long shape with them.
    is_dirt |= length > _LONG * side and not own.are_alike()
    is_heap = limb > _LIMBS[1] * compact.limb and not own.are_of_one_make()
    if is_dirt or is_heap:
        return kind
    depth = float(np.clip(2 * limb / kind.radius, _FINEST, 1))
    return replace(kind, depth=depth, sorts=sorts_of(singles, steps, compact, are_most=False))
