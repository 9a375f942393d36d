"""Two ways in which the votes mistake what one object is: for like clumps, such as tetrads, and
for the halves of things in two colours, such as capsules."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed
from popout.levels.samples import Sample
from popout.methods.objects.lobes import ELLIPSE, lobes_of
from popout.methods.objects.roundness import BALL, moments, roundness, roundness_of
from popout.scenes.tiling import Tile

_TRIED, _FEWEST = 12, 3  # Things.
_MOST, _SOME = 0.6, 0.3  # The shares of them that need lobes, and halves.
_SIZES = (0.4, 4.0)  # Of the things that are tried, in typical objects.
_CONVEX = 0.96  # A roundness.
_DIMMEST = 0.2  # A half's height, over the other's.
_SHADE = 0.3  # The least light in a shadow.
_SAME = 0.05  # A distance between colours.
_TONES = 6.0  # The step in colour between the halves, over the spread within them.


def as_lobes(kind: Kind, whole: Sample) -> Kind | None:
    """With the radius of their discs, if most objects are clumps of a few."""
    things = list(_things(kind.heights(whole) > 0, kind, whole, most_round=ELLIPSE))
    discs = [lobes.radii for _, own in things if (lobes := lobes_of(own, whole.steps))]
    if len(discs) < max(_FEWEST, _MOST * len(things)):
        return None
    return replace(kind, radius=float(np.median([np.exp(np.log(each).mean()) for each in discs])))


def as_halves(kind: Kind, unlike: View, whole: Sample) -> Kind | None:
    """The things that are `unlike` the ground, if many are convex and have a colour at each end."""
    heights = smoothed(unlike, whole, EVEN)[0]
    ground, top = np.quantile(heights, [0.25, 0.995])
    things = list(_things(heights > ground + _DIMMEST * (top - ground), kind, whole))
    found = []
    for box, own in things:
        halves = _halves(own, whole.steps)
        ends = [whole.pixels[box][half] for half in halves]
        if ends and _differ(*ends) and not any(_is_shadow(each, unlike) for each in ends):
            found.append((own.sum(), min(np.median(heights[box][half]) for half in halves)))
    if len(found) < max(_FEWEST, _SOME * len(things)):
        return None
    size, dim = np.median(found, axis=0)
    radius = (size * whole.steps.prod() / BALL[heights.ndim]) ** (1 / heights.ndim)
    return Kind(unlike, float(radius), dim - ground, (dim + ground) / 2, ceiling=0.5)


def _things(
    chosen: Array, kind: Kind, whole: Sample, most_round: float = 1.0
) -> Iterator[tuple[Tile, Array]]:
    """Some connected parts of about the kind's size: their boxes, and their pixels in those. There
    are none if most are rounder than `most_round`."""
    parts = ndimage.label(chosen)[0]
    sums, typical = moments(parts), BALL[chosen.ndim] * (kind.radius / whole.steps).prod()
    ids = np.flatnonzero(
        (sums[:, 0, 0] > _SIZES[0] * typical) & (sums[:, 0, 0] < _SIZES[1] * typical)
    )
    if len(ids) >= _FEWEST and np.median(roundness(sums[ids])) <= most_round:
        boxes = ndimage.find_objects(parts)
        for id in ids[:: 1 + (len(ids) - 1) // _TRIED]:
            yield boxes[id - 1], parts[boxes[id - 1]] == id


def _halves(own: Array, steps: Array) -> list[Array]:
    """The insides of a convex thing's two ends; none if it is not convex, or too small."""
    if roundness_of(own) < _CONVEX:
        return []
    places = np.moveaxis(np.indices(own.shape), 0, -1) * steps
    places -= places[own].mean(axis=0)
    along = places @ np.linalg.eigh(places[own].T @ places[own])[1][:, -1]
    inner = ndimage.binary_erosion(own, iterations=2)
    halves = [inner & (side * along > 0.2 * along[own].max()) for side in (1, -1)]
    return halves if all(half.sum() > 4 for half in halves) else []


def _is_shadow(pixels: Array, unlike: View) -> bool:
    """Whether they are the ground's colour, only darker."""
    colour, ground = np.median(pixels, axis=0), np.array(unlike.origin)
    light = colour @ ground / (ground @ ground + 1e-12)
    return bool(_SHADE < light < 1 and np.linalg.norm(colour - light * ground) < _SAME)


def _differ(one: Array, other: Array) -> bool:
    centres = [np.median(each, axis=0) for each in (one, other)]
    spread = np.median(np.linalg.norm(np.r_[one - centres[0], other - centres[1]], axis=1))
    return bool(np.linalg.norm(centres[0] - centres[1]) > _TONES * spread + _SAME)
