"""The kind of things that have limbs. Nothing about them is round, so the votes go to their tips
and joints, and they are found by their silhouettes on a plain ground instead."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.objects.heaps import Shapes
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.mixtures import among_limbed
from popout.evidence.objects.silhouettes import LOW, Silhouettes
from popout.evidence.objects.singles import compact_sort, median_sort, singles_of, sorts_of
from popout.evidence.objects.tangles import have_stems
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, OUTSIDE, smoothed
from popout.evidence.objects.wholes import FEWEST, of_wholes
from popout.evidence.plain_ground import shading_of
from popout.levels.samples import Sample, pyramid
from popout.methods.objects.limbs import are_chains
from popout.methods.objects.sorts import Sort

_RESOLVED = 4.0  # In a sample's pixels: half the width of a limb that it shows well.
_WIDE = 1536  # In a sample's pixels: the side of a window that holds many things whole.
_WIDER = 1.15  # The area that another view has to show, over that in the first.
_SPOT, _WITHIN = 1.3, 2.5  # A spot's height, in contrasts; and a limb's width, in spots.
_LEAST_SPOT = 3.0  # A radius, in pixels.
_GRAIN = 1.3  # The radius of what lies in a heap, over half the width of the heap's limbs.
_MANY = 6  # Shapes.
_STOUT = 0.35  # Half a limb's width, in radii.


def with_limbs(
    kind: Kind, views: list[View], samples: list[Sample], window: Callable[[int], Sample]
) -> Kind:
    """A settled kind, if most of what stands out has limbs, or is heaped so that it seems to have.
    Otherwise the voted `kind`, with the sort of any such things among it. The `views` are the first
    ones. The `samples` are the whole image and, if that is reduced, some small windows. `window`
    reads one of a given side."""
    assert isinstance(kind.view, View)
    whole, (_, dark, unlike, *_) = samples[0], views
    if len(whole.steps) != 2:
        return kind
    kept = whole.marks > OUTSIDE / 2
    # Density would thin the limbs of what is opaque.
    lit = [
        (view, shading_of(smoothed(view, whole, EVEN)[0][..., None], kept))
        for view in dict.fromkeys((dark if kind.view.name == dark.name else kind.view, unlike))
    ]

    def read(sample: Sample) -> list[Silhouettes]:
        return [Silhouettes(*each, sample) for each in lit if sample.marks.max() > OUTSIDE / 2]

    def seen_in(shapes: list[Silhouettes]) -> Kind | None:
        return _of_silhouettes(kind, shapes[0], shapes[-1]) if shapes else None

    in_whole = read(whole)
    overall = seen_in(in_whole)
    found = overall or next(filter(None, (seen_in(read(each)) for each in samples[1:])), None)
    if found and len(samples) > 1:
        limb = found.sorts.limbed.limb if found.sorts else found.radius / _GRAIN
        found = None
        if limb < _RESOLVED * whole.step:
            # Blocks blur thin limbs, and a small window may hold nothing but a caption.
            halvings = int(limb >= 2 * _RESOLVED * samples[1].step)
            found = seen_in(read(next(islice(pyramid(window(_WIDE << halvings)), halvings, None))))
    return found or overall or (among_limbed(kind, in_whole[0]) if in_whole else kind)


def _of_fibres(voted: Kind, own: Silhouettes, unlike: Silhouettes) -> Kind | None:
    is_wider = unlike.chosen.sum() > _WIDER * own.chosen.sum()
    best = unlike if is_wider and (own.is_ragged or own.contrast < LOW * unlike.contrast) else own
    if not best.fibres or own.holds(best.chosen) or unlike.holds(best.chosen):
        return None
    kind = _settled(best, best.fibres.each, compact_sort(best.things, best.sample.steps))
    if _are_hosts(best, kind, voted) or _are_beads(best, best.fibres.usual.limb):
        return None
    return replace(kind, fibre=best.fibres.usual)


def _of_silhouettes(voted: Kind, own: Silhouettes, unlike: Silhouettes) -> Kind | None:
    """Things that differ in colour may show better by being unlike the ground."""
    if fibres := _of_fibres(voted, own, unlike):
        return fibres
    # A stain that is not there leaves the faint, round speckles of compression.
    is_compact = (
        len(own.things) >= FEWEST and not own.limbed and own.contrast > LOW * unlike.contrast
    )
    # What seemed a caption may be the brightest of many like things.
    if is_compact and not (own.are_a_caption and len(unlike.limbed) == len(unlike.things)):
        return None
    is_wider = not own.limbed or unlike.chosen.sum() > _WIDER * own.chosen.sum()
    best = unlike if is_wider and unlike.limbed else own
    if not best.limbed or own.holds(best.chosen) or unlike.holds(best.chosen):
        return None
    compact = compact_sort(best.things, steps := best.sample.steps)
    kind = _settled(best, singles := singles_of(best.limbed, steps, compact), compact)
    shapes, sort = Shapes(best.limbed, steps), median_sort(singles, steps)
    if shapes.are_among_hairs() or (_are_hosts(best, kind, voted) and not shapes.are_alike()):
        return None
    if not shapes.are_branched() and _are_beads(best, sort.limb):
        return None
    if shapes.may_be_heaps() and not Shapes(singles, steps).are_of_one_make():
        if shapes.show_grains():
            return replace(kind, radius=_GRAIN * sort.limb, depth=1.0, uncut_size=0.0, sorts=None)
        # Where many heaps lie, some of what is heaped lies alone.
        if compact or (len(best.limbed) < _MANY and not have_stems(best.limbed, steps, sort.limb)):
            return None
    return kind


def _settled(shapes: Silhouettes, singles: list[Array], compact: Sort | None) -> Kind:
    sorts = sorts_of(singles, shapes.sample.steps, compact, are_most=True)
    kind = Kind(shapes.view, 0, shapes.contrast, shapes.level(0.5), shading=shapes.shading)
    kind = of_wholes(kind, singles, shapes.sample)
    return replace(kind, uncut_size=sorts.largest, sorts=sorts, is_settled=True)


def _are_beads(shapes: Silhouettes, limb: float) -> bool:
    rises = (shapes.heights - shapes.ground) / shapes.contrast
    return are_chains(shapes.chosen, rises, limb, shapes.sample.steps)


def _are_hosts(shapes: Silhouettes, kind: Kind, voted: Kind) -> bool:
    """Whether the objects are bold spots in stout shapes, as nuclei are in clumps of cells."""
    is_spotted = np.quantile(shapes.heights[shapes.chosen], 0.98) > shapes.level(_SPOT)
    is_stout = kind.depth > max(_STOUT, _WITHIN * voted.radius / kind.radius)
    is_texture = voted.radius < _LEAST_SPOT * min(shapes.sample.spacing)
    return bool(is_spotted and is_stout and not is_texture)
