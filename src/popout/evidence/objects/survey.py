"""The survey that finds an image's kind of object.

The clear objects vote, in each view and at each scale. Figure marks choose another kind if they lie
on clear objects of that kind, and either not on those that won, or within them.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.objects.emptiness import is_empty
from popout.evidence.objects.hairy import among_hairs
from popout.evidence.objects.halves import as_halves
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.limbed import with_limbs
from popout.evidence.objects.misreadings import (
    are_holes,
    by_silhouette,
    has_shadows,
    is_ground,
    wider_things,
)
from popout.evidence.objects.views import View, finer_views, first_views, tinted_view
from popout.evidence.objects.votes import (
    EVEN,
    OCTAVE,
    elected,
    nearness,
    smoothed,
    typical,
    votes_in,
)
from popout.evidence.objects.wholes import by_outlines
from popout.evidence.objects.windows import covered, fence_of, pins_of, sample_of, windows_of
from popout.evidence.plain_ground import shading_of
from popout.evidence.teaching.taught import Taught
from popout.levels.samples import Sample, busiest, closest, finer, pyramid
from popout.levels.tiled import Tiled
from popout.problem import FIGURE, Problem
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, whole_of

_HANDICAP = 0.6  # Of the views after bright and dark.
_SAME_KIND, _INNER = 2.5, 3.5  # Ratios of radii. Anything larger may be an object's own core.
_FAINT_STAIN = 0.25  # Of the contrast before unmixing.
_WINDOW, _WINDOWS = {2: 384, 3: 56}, 3
_DENSEST = 2.5  # In contrasts. Optical density magnifies the noise in what is black.


def kind_of(
    image: Tiled,
    problem: Problem,
    taught: Taught | None,
    least_contrast: float,
    erased: Array | None = None,
) -> Kind:
    """`problem` is on the image's blocks. The pixels of the `erased` ones are not read. What
    is below the `least_contrast` votes only if it is marked."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    pins, fence = pins_of(problem), fence_of(problem)
    boxes, share = busiest(image, coarse, _WINDOW[len(image.shape)], _WINDOWS, pins == FIGURE)
    fallback = 5 * min(image.spacing)
    if taught is not None:
        windows = windows_of(image, boxes, share, taught)
        votes = votes_in(View("taught", (1.0,)), [each for one in windows for each in pyramid(one)])
        votes = votes[votes["contrast"] > 0.6]
        return Kind(taught, elected(votes)[0] if len(votes) else fallback)
    whole = sample_of(image, coarse.pixels, pins, fence, whole_of(image.shape))
    samples = list(pyramid(whole := replace(whole, sides=image.blocks.factors)))

    def read(boxes: list[Tile], share: float) -> list[Sample]:
        windows = windows_of(image, boxes, share)
        return [each if erased is None else covered(each, samples[0], erased) for each in windows]

    windows = read([] if coarse.shape == image.shape else boxes, share)
    for window in windows:
        samples += [each for each in pyramid(window) if each.step < 0.9 * whole.step]
    rows = coarse.gather(whole.pixels, "pixels")
    views = first_views(some := rows[:: 1 + len(rows) // 20_000], image.is_colour)

    def limbs_beside(kind: Kind) -> Kind:
        def busiest_window(side: int) -> Sample:
            return read(*busiest(image, coarse, side, 1, pins == FIGURE))[0]

        return with_limbs(kind, views, [samples[0], *windows[:2]], busiest_window)

    if (choice := _chosen(views, samples, least_contrast)) is None:
        # Nothing is round, so whatever differs from the ground has to do.
        view = View("unlike the ground", (), tuple(np.median(rows, axis=0)))
        kind = Kind(view, fallback, top := float(view.heights(rows).max()) or 1.0, top / 2)
        return limbs_beside(kind)
    view, radius, by_marks = choice
    is_free = not (fence | (pins == FIGURE)).any()
    if is_free and is_empty(view, radius, _showing(radius, samples), [*windows, whole][0], coarse):
        return limbs_beside(Kind(view, radius, contrast=np.inf))

    def measured(view: View) -> Kind:
        finer, favours = zip(*finer_views(view, some, image.is_colour), strict=True)
        weights, kinds = zip(
            *(_measured(each, radius, by_marks, samples, whole, ~fence) for each in finer),
            strict=True,
        )
        # Unmixing a stain that is not there leaves noise, whose blobs are round too.
        is_there = [
            not k.view.is_stain or k.contrast > _FAINT_STAIN * kinds[0].contrast for k in kinds
        ]
        best = kinds[np.prod([favours, weights, is_there], axis=0).argmax()]
        if best.view.name == "dark" and image.is_colour and (tinted := tinted_view(some)):
            own = _measured(tinted, radius, by_marks, samples, whole, ~fence)[1]
            is_alike = own.radius > best.radius / _SAME_KIND
            return own if is_alike and has_shadows(best, own, whole) else best
        return best

    def opposite(kind: Kind) -> View:
        return views[getattr(kind.view, "name", "") != "dark"]

    if are_holes(kind := measured(view), whole):
        kind = measured(opposite(kind))
    if is_opposite := is_ground(kind, whole):
        kind = by_silhouette(opposite(kind), whole)
    halved = (
        None if is_opposite or by_marks else as_halves(kind, views[2], finer(whole, kind.radius))
    )
    limbed = kind if halved else limbs_beside(kind)
    if not (is_opposite or halved):
        limbed = among_hairs(kind, limbed, closest(samples, kind.radius)) or limbed
    if not limbed.is_settled:
        kind = limbed
    # Marks on limbs vote for their tips and joints too.
    elif not by_marks or (limbed.sorts and _is_under_marks(limbed, windows or [whole])):
        return limbed
    if is_opposite:
        return by_outlines(kind, finer(whole, kind.radius)) or kind
    if (wider := wider_things(kind, whole)) or by_marks:
        return wider or kind
    # The blocks of a large image may be too coarse for outlines that its busiest window shows.
    close, whole = closest(samples, kind.radius), finer(whole, kind.radius)
    kind = halved or kind
    if close is not samples[0] and (outlined := by_outlines(kind, finer(close, kind.radius))):
        return outlined
    return by_outlines(kind, whole) or kind


def _showing(radius: float, samples: list[Sample]) -> list[Sample]:
    return [s for s in samples if OCTAVE / 2 < radius / s.step < 4 * OCTAVE] or samples[-1:]


def _is_under_marks(kind: Kind, samples: list[Sample]) -> bool:
    heights = np.concatenate([kind.heights(each)[each.marks > 0] for each in samples])
    return bool(2 * (heights > 0).sum() >= len(heights))


def _like(votes: Array, radius: float, least_contrast: float) -> Array:
    is_near = np.abs(np.log(votes["radius"] / radius)) < np.log(_SAME_KIND)
    return votes[is_near & (votes["contrast"] > least_contrast)]


def _best(polls: list[Array]) -> tuple[int, float]:
    radii, weights = np.transpose([elected(votes, polls[:2]) for votes in polls])
    weights[2:] *= _HANDICAP
    return int(weights.argmax()), float(radii[weights.argmax()])


def _chosen(
    views: list[View], samples: list[Sample], least_contrast: float
) -> tuple[View, float, bool] | None:
    """The view, the radius, and whether marks chose them."""
    polls = [votes_in(view, samples) for view in views]
    polls = [votes[votes["contrast"] >= least_contrast] for votes in polls]
    if not any(map(len, polls)):
        return None
    won, radius = _best(polls)
    contrast = typical(polls[won], "contrast", radius)
    marked = [votes_in(view, samples, is_marked=True) for view in views]
    alike = _like(marked[won], radius, contrast / 200)
    held = int(np.count_nonzero((alike["contrast"] > contrast / 7) | (alike["roundness"] > 0.97)))
    clear = [
        votes[(votes["roundness"] > 0.85) & (votes["contrast"] > contrast / 7)] for votes in marked
    ]
    strokes = ndimage.label(samples[0].marks > 0, np.ones((3,) * samples[0].marks.ndim))[1]
    # Marks lie on small things within the winners by chance, but not all of them.
    inner = [
        votes[(votes["radius"] < radius / _INNER) & (votes["contrast"] > contrast / 3)]
        for votes in clear
    ]
    # Small things beside the winners are of their kind; those on them lie higher.
    over = typical(polls[won], "level", radius) + contrast / 2
    inner[won] = inner[won][inner[won]["level"] > over]
    other, own = _best(inner)
    # A long stroke runs through many small things, and means none of them.
    if held and max(held, 3, 0.75 * strokes) <= len(_like(inner[other], own, 0)) <= 1.5 * strokes:
        return views[other], own, True
    # Marks on bright things and on dark ones mean both.
    sized = [_like(votes, radius, 0) for votes in clear[:3]]
    if won < 2 and len(sized[2]) > len(sized[won]):
        # The pale inside of a dark nucleus is bright too, but no brighter than the ground.
        opposite, ground = sized[1 - won], np.median(smoothed(views[1 - won], samples[0], EVEN)[0])
        if (opposite["level"] > ground + opposite["contrast"] / 3).any():
            return views[2], radius, False
    other, own = _best(clear)
    shown = max(held, len(_like(clear[won], own, 0)))
    # One thing may vote at two scales, so a mark or two never overrule the whole image.
    if strokes > 2 and max(2 * shown, 2) < len(_like(clear[other], own, 0)) <= 1.5 * strokes:
        return views[other], own, True
    return views[won], radius, False


def _measured(
    view: View, radius: float, by_marks: bool, samples: list[Sample], whole: Sample, kept: Array
) -> tuple[float, Kind]:
    """The weight of the votes in this view, beside its variance; and its kind."""
    if view.is_stain and not by_marks:
        # The other stains may have set the radius so far.
        radius = elected(votes_in(view, samples))[0]
    smooth, samples = smoothed(view, whole, EVEN)[0], _showing(radius, samples)
    shading = EVEN if by_marks else shading_of(smooth[..., None], kept)
    examples = votes_in(view, samples, shading, is_marked=True)
    if not len(votes := examples if by_marks else votes_in(view, samples, shading)):
        return 0.0, Kind(view, radius, float(np.ptp(smooth)) or 1.0, float(smooth.mean()))
    contrast, level = (typical(votes, name, radius) for name in ("contrast", "level"))
    ceiling = _DENSEST if view.is_density else np.inf
    faintest = _like(examples, radius, contrast / 200)["contrast"].min(initial=contrast) / contrast
    kind = Kind(view, radius, contrast, level, float(faintest), shading, ceiling)
    return float(votes["weight"] @ nearness(votes, radius) / smooth[kept].var()), kind
