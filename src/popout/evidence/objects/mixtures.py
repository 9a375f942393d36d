"""Pictures that hold both compact things and things with limbs, as of coins and keys."""

from dataclasses import replace
from itertools import compress

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.objects.heaps import Shapes
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.silhouettes import Silhouettes
from popout.evidence.objects.views import View
from popout.levels.samples import Sample
from popout.methods.objects.limbs import has_limbs
from popout.methods.objects.notches import sharp_notches
from popout.methods.objects.roundness import roundness_of
from popout.methods.objects.sorts import Sort, sort_of

_SMOOTH, _RAGGED = 0.95, 0.9  # Roundnesses.
_SAME = (0.25, 0.15)  # How far things of a sort differ, in the logarithms of area and of width.
_THINNER = 0.8  # The most that a limb is, over the compact things' width. Heaps of those have 1.
_HAIR = 60.0  # A length, in widths.
_LARGEST = 1.45


def compact_sort(shapes: Silhouettes) -> Sort | None:
    steps = shapes.sample.steps
    lone = [
        own
        for own in shapes.things
        if roundness_of(own) > _SMOOTH
        and not sharp_notches(own, steps)
        and not has_limbs(own, steps)
    ]
    return _median(usual(lone, steps), steps) if lone else None


def usual(things: list[Array], steps: Array) -> list[Array]:
    """The largest set of like things. Of several, the one with the smallest things."""
    measures = np.log([sort_of(own, steps) for own in things])
    are_alike = (np.abs(measures - measures[:, None]) < _SAME).all(axis=-1)
    return list(compress(things, are_alike[np.lexsort((measures[:, 0], -are_alike.sum(1)))[0]]))


def among_limbed(kind: Kind, whole: Sample) -> Kind:
    """The compact `kind`, with the sort of any things with limbs that lie among it."""
    assert isinstance(kind.view, View)
    if len(steps := whole.steps) != 2:
        return kind
    shapes = Silhouettes(kind.view, kind.shading, whole)
    ragged = [own for own in shapes.things if roundness_of(own) < _RAGGED and has_limbs(own, steps)]
    if not ragged or not (compact := compact_sort(shapes)):
        return kind
    sorts = [sort_of(own, steps) for own in ragged]
    is_thing = [
        limb < _THINNER * compact.limb and area < _HAIR * (2 * limb) ** 2 for area, limb in sorts
    ]
    if not (ragged := list(compress(ragged, is_thing))):
        return kind
    if len(alike := usual(ragged, steps)) < 2 and not Shapes(alike, steps).are_symmetric():
        return kind
    return replace(kind, sorts=(_median(alike, steps), compact), largest=_LARGEST)


def _median(things: list[Array], steps: Array) -> Sort:
    return Sort(*np.median([sort_of(own, steps) for own in things], axis=0).tolist())
