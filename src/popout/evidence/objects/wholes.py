"""Ways in which the votes mistake what one object is: for like clumps, such as tetrads; for the
halves of things in two colours, such as capsules; and for the ends of things with a waist."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed
from popout.fitted.objects import FITTED
from popout.levels.samples import Sample
from popout.methods.objects.lobes import ELLIPSE, lobes_of
from popout.methods.objects.notches import between_notches, notches_of
from popout.methods.objects.roundness import BALL, moments, roundness, roundness_of
from popout.scenes.tiling import Tile

_TRIED, _FEWEST = 12, 3  # Things.
_MOST, _SOME = 0.6, 0.3  # The shares of them that need lobes or a waist, and halves.
_SIZES = (0.4, 4.0)  # Of the things that are tried, in typical objects.
_ONE = 1.5  # In typical objects: less than two of them.
_SAME_SIZE, _SAME_SHAPE = 0.2, 0.02  # Shares by which like things differ in area and roundness.
_SMOOTH = 0.6  # In radians: the most that an outline turns at a waist.
_SHOWN = 6.0  # In pixels: the least depth of a thing whose notches show.
_RIM, _CRISP = 0.4, 0.6  # A share of the depth; and the height there, beside that further in.
_CONVEX = 0.96  # A roundness.
_DIMMEST = 0.2  # A half's height, over the other's.
_SHADE, _CAST = 0.3, 0.55  # The least light in a shadow; and in one that counts as ground.
_SLICES = 10  # From the middle of a thing to its end.
_SAME = 0.05  # A distance between colours.
_TONES = 6.0  # The step in colour between the halves, over the spread within them.


def by_outlines(kind: Kind, whole: Sample) -> Kind | None:
    """Of things that are no ellipses, if their outlines tell what one object is."""
    heights = kind.heights(whole)
    things = [(own, heights[box]) for box, own in _things(heights > 0, kind, whole, ELLIPSE)]
    return _as_waisted(kind, things, whole) or _as_lobes(kind, things, whole)


def _as_lobes(kind: Kind, things: list[tuple[Array, Array]], whole: Sample) -> Kind | None:
    """With the radius of their parts, if most objects are clumps of a few, or one such part."""
    # Where two tones blend, one thing has faint notches of its own.
    turn = FITTED.notch if kind.uncut_size else FITTED.faint_notch
    radii = [each for thing in things if (each := _radius_of_parts(*thing, turn, whole))]
    if len(radii) < _FEWEST:
        return None
    sizes = np.array([own.sum() for own, _ in things])
    singles = np.isclose(_radius(sizes, whole), radius := float(np.median(radii)), _SAME_SIZE / 2)
    return (
        replace(kind, radius=radius) if len(radii) + singles.sum() >= _MOST * len(things) else None
    )


def _as_waisted(kind: Kind, things: list[tuple[Array, Array]], whole: Sample) -> Kind | None:
    """With their own radius, if most things are alike and narrow only gently, as peanuts do. Things
    that touch would show notches, unless they are small or blurred."""
    if len(whole.steps) != 2 or not things:
        return None
    sizes, rounds = np.transpose([(own.sum(), roundness_of(own)) for own, _ in things])
    size = np.median(sizes)
    is_alike = np.isclose(sizes, size, _SAME_SIZE)
    is_alike &= np.isclose(rounds, np.median(rounds), _SAME_SHAPE)
    smooth = [
        own
        for own, heights in compress(things, is_alike)
        if _is_crisp(own, heights, whole.steps)
        and not (notches_of(own, whole.steps).turns > _SMOOTH).any()
    ]
    if len(smooth) < max(_FEWEST, _MOST * len(things)):
        return None
    return replace(kind, radius=float(_radius(size, whole)), uncut_size=_ONE)


def _is_crisp(own: Array, heights: Array, steps: Array) -> bool:
    """Whether it is large, and its border steep enough for notches to show."""
    depths = ndimage.distance_transform_edt(np.pad(own, 1), steps / steps.min())[1:-1, 1:-1]
    if depths.max() < _SHOWN:
        return False
    rim = np.median(heights[own & (depths < _RIM * depths.max())])
    return bool(rim > _CRISP * np.median(heights[depths > depths.max() / 2]))


def _radius(pixels: Any, whole: Sample) -> Any:
    """Of a ball with so many."""
    ndim = len(whole.steps)
    return (pixels * whole.steps.prod() / BALL[ndim]) ** (1 / ndim)


def _radius_of_parts(own: Array, heights: Array, turn: float, whole: Sample) -> float | None:
    if lobes := lobes_of(own, whole.steps):
        return float(np.exp(np.log(lobes.radii).mean()))
    if own.ndim != 2:
        return None
    notches = notches_of(own, whole.steps).sharper_than(turn)
    pieces = between_notches(own, notches, heights, whole.steps)
    return None if pieces is None else float(_radius(own.sum() / pieces.max(), whole))


def as_halves(kind: Kind, unlike: View, whole: Sample) -> Kind | None:
    """The things that are `unlike` the ground, if many are convex and have a colour at each end."""
    unlike = replace(unlike, shade=_CAST)
    heights = smoothed(unlike, whole, EVEN)[0]
    ground, top = np.quantile(heights, [0.25, 0.995])
    things = list(_things(heights > ground + _DIMMEST * (top - ground), kind, whole))
    found = []
    for box, own in things:
        halves = _halves(own, whole.steps)
        ends = [_colours_along(whole.pixels[box], half) for half in halves]
        if ends and _differ(*ends) and not any(_is_shadow(each, unlike) for each in ends):
            found.append((own.sum(), min(np.median(heights[box][half > 0]) for half in halves)))
    if len(found) < max(_FEWEST, _SOME * len(things)):
        return None
    size, dim = np.median(found, axis=0)
    view, radius = replace(unlike, closes_blends=True), float(_radius(size, whole))
    return Kind(view, radius, dim - ground, (dim + ground) / 2, ceiling=0.5, uncut_size=_ONE)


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
        ids = ids[np.argsort(sums[ids, 0, 0], kind="stable")]  # So a flip tries the same ones.
        for id in ids[:: 1 + (len(ids) - 1) // _TRIED]:
            yield boxes[id - 1], parts[boxes[id - 1]] == id


def _halves(own: Array, steps: Array) -> list[Array]:
    """The insides of a convex thing's two ends, in slices that are numbered from 1; none if it is
    not convex, or too small."""
    if roundness_of(own) < _CONVEX:
        return []
    places = np.moveaxis(np.indices(own.shape), 0, -1) * steps
    places -= places[own].mean(axis=0)
    along = places @ np.linalg.eigh(places[own].T @ places[own])[1][:, -1]
    inner = ndimage.binary_erosion(own, iterations=2)
    halves = [inner & (side * along > 0.2 * along[own].max()) for side in (1, -1)]
    slices = np.ceil(np.abs(along) / along[own].max() * _SLICES).astype(int)
    return [slices * half for half in halves] if all(half.sum() > 4 for half in halves) else []


def _colours_along(pixels: Array, slices: Array) -> Array:
    """Each slice's median. Shading and highlights run lengthwise, so they change all alike."""
    return np.array([np.median(pixels[slices == k], axis=0) for k in np.unique(slices)[1:]])


def _is_shadow(pixels: Array, unlike: View) -> bool:
    """Whether they are the ground's colour, only darker."""
    colour, ground = np.median(pixels, axis=0), np.array(unlike.origin)
    light = colour @ ground / (ground @ ground + 1e-12)
    return bool(_SHADE < light < 1 and np.linalg.norm(colour - light * ground) < _SAME)


def _differ(one: Array, other: Array) -> bool:
    centres = [np.median(each, axis=0) for each in (one, other)]
    spread = np.median(np.linalg.norm(np.r_[one - centres[0], other - centres[1]], axis=1))
    return bool(np.linalg.norm(centres[0] - centres[1]) > _TONES * spread + _SAME)
