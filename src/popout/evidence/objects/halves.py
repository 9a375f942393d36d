"""Things that have a colour at each end, such as capsules. The votes go to their halves."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed
from popout.evidence.objects.wholes import FEWEST, of_wholes, some_things
from popout.levels.samples import Sample
from popout.methods.objects.roundness import roundness_of

_SOME = 0.3  # The share of the things that need halves.
_CONVEX, _TAPERED = 0.96, 0.9  # Roundnesses.
_WAIST = 0.95  # A width, over that of the narrower end.
_DIMMEST, _PALEST = 0.2, 0.1  # A half's height, over the other's.
_SHADE, _CAST = 0.3, 0.55  # The least light in a shadow; and in one that counts as ground.
_SLICES = 10  # From the middle of a thing to its end.
_SAME = 0.05  # A distance between colours.
_TONES = 6.0  # The step in colour between the halves, over the spread within them.


def as_halves(kind: Kind, unlike: View, whole: Sample) -> Kind | None:
    """The things that are `unlike` the ground, if many are convex and have a colour at each end.
    Failing that, one end may be pale. Its shaded rim looks like the ground, so it tapers."""
    unlike = replace(unlike, shade=_CAST)
    heights = smoothed(unlike, whole, EVEN)[0]
    ground, top = np.quantile(heights, [0.25, 0.995])
    for is_pale, share in ((False, _DIMMEST), (True, _PALEST)):
        things = list(some_things(heights > ground + share * (top - ground), kind, whole))
        found = [
            (own, min(np.median(heights[box][half > 0]) for half in halves))
            for box, own in things
            if (halves := _halves(own, whole.steps, may_taper=is_pale))
            and _has_two_tones(whole.pixels[box], halves, unlike, is_pale)
        ]
        if len(found) >= max(FEWEST, _SOME * len(things)):
            break
    else:
        return None
    view, dim = replace(unlike, closes_blends=True), np.median([dim for _, dim in found])
    kind = Kind(view, kind.radius, dim - ground, (dim + ground) / 2, ceiling=0.5)
    return of_wholes(kind, [own for own, _ in found], whole)


def _halves(own: Array, steps: Array, may_taper: bool) -> list[Array]:
    """The insides of a convex thing's two ends, in slices that are numbered from 1; none if it is
    not convex, or too small."""
    if roundness_of(own) < (_TAPERED if may_taper else _CONVEX):
        return []
    places = np.moveaxis(np.indices(own.shape), 0, -1) * steps
    places -= places[own].mean(axis=0)
    along = places @ np.linalg.eigh(places[own].T @ places[own])[1][:, -1]
    if may_taper and _has_waist(along[own]):
        return []
    inner = ndimage.binary_erosion(own, iterations=2)
    halves = [inner & (side * along > 0.2 * along[own].max()) for side in (1, -1)]
    if min(half.sum() for half in halves) <= 4:
        return []
    slices = np.ceil(np.abs(along) / along[own].max() * _SLICES).astype(int)
    return [slices * half for half in halves]


def _has_waist(along: Array) -> bool:
    """From the places of a thing's pixels along its length."""
    widths = np.histogram(along, _SLICES)[0]
    ends = np.minimum(np.maximum.accumulate(widths), np.maximum.accumulate(widths[::-1])[::-1])
    return bool((widths < _WAIST * ends).any())


def _has_two_tones(pixels: Array, halves: list[Array], unlike: View, is_pale: bool) -> bool:
    ends = [_colours_along(pixels, half) for half in halves]
    faint, bold = sorted(
        (np.median(each, axis=0) for each in ends), key=lambda colour: float(unlike.heights(colour))
    )
    # A faint end that is dark may be a shadow, and one on the bold end's side its smear.
    if is_pale and not bold.sum() < np.sum(unlike.origin or ()) < faint.sum():
        return False
    return _differ(*ends) and not any(_is_shadow(each, unlike) for each in ends)


def _colours_along(pixels: Array, slices: Array) -> Array:
    """Each slice's median. Shading and highlights run lengthwise, so they change all alike."""
    return np.array([np.median(pixels[slices == k], axis=0) for k in np.unique(slices)[1:]])


def _is_shadow(pixels: Array, unlike: View) -> bool:
    """Whether they are the ground's colour, or that only darker."""
    return bool(replace(unlike, shade=_SHADE).heights(np.median(pixels, axis=0)) < _SAME)


def _differ(one: Array, other: Array) -> bool:
    centres = [np.median(each, axis=0) for each in (one, other)]
    spread = np.median(np.linalg.norm(np.r_[one - centres[0], other - centres[1]], axis=1))
    return bool(np.linalg.norm(centres[0] - centres[1]) > _TONES * spread + _SAME)
