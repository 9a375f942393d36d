"""Ways in which the votes mistake what one object is: for like clumps, such as tetrads, and for the
ends of things with a waist."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.waists import seamless
from popout.fitted.objects import FITTED
from popout.levels.samples import Sample
from popout.methods.objects.lobes import ELLIPSE, lobes_of
from popout.methods.objects.notches import between_notches, notches_of, sharp_notches
from popout.methods.objects.roundness import BALL, aspects, moments, roundness, roundness_of
from popout.scenes.tiling import Tile, widened

_TRIED, FEWEST = 36, 3  # Things.
_MOST = 0.6  # The share of them that need lobes or a waist.
_SIZES = (0.4, 4.0)  # Of the things that are tried, in typical objects.
_ONE = 1.5  # In typical objects: less than two of them.
_SAME_SIZE, _SAME_SHAPE = 0.2, 0.04  # Shares by which like things differ in area and roundness.
_MARGIN = 3  # Pixels around a thing, which hold the foot of its border.


class _Thing(NamedTuple):
    """Within its box."""

    own: Array
    heights: Array
    pixels: Array


def by_outlines(kind: Kind, whole: Sample) -> Kind | None:
    """Of things that are no ellipses, if their outlines tell what one object is."""
    heights = kind.heights(whole)
    found = list(some_things(heights > 0, kind, whole, ELLIPSE))
    things = [_Thing(own, heights[box], whole.pixels[box]) for box, own in found]
    return _as_waisted(kind, found, heights, whole) or _as_lobes(kind, things, whole)


def _as_lobes(kind: Kind, things: list[_Thing], whole: Sample) -> Kind | None:
    """With the radius of their parts, if clumps of a few hold most objects, and most other things
    with sharp notches are one such part. Smooth things, such as capsules, need no radius to stay
    whole."""
    sizes = np.array([thing.own.sum() for thing in things])
    radii = np.array([_radius_of_parts(thing, kind, whole) or 0 for thing in things])
    if (is_clump := radii > 0).sum() < FEWEST:
        return None
    radius = float(np.median(radii[is_clump]))
    spans = _ball_radius(sizes, whole) / radius
    is_alike = is_clump | np.isclose(spans, 1, _SAME_SIZE / 2)
    is_notched = np.array(
        [own.ndim > 2 or bool(sharp_notches(own, whole.steps)) for own, *_ in things]
    )
    is_most = (spans[is_alike] ** len(whole.steps)).sum() > (~is_alike).sum()
    is_usual = is_alike[is_alike | is_notched].mean() >= _MOST
    return replace(kind, radius=radius) if is_most and is_usual else None


def _as_waisted(
    kind: Kind, found: list[tuple[Tile, Array]], heights: Array, whole: Sample
) -> Kind | None:
    """With their own radius, if most things are alike and have no seam, as peanuts do."""
    if len(whole.steps) != 2 or not found:
        return None
    sizes, rounds = np.transpose([(own.sum(), roundness_of(own)) for _, own in found])
    is_alike = np.isclose(sizes, np.median(sizes), _SAME_SIZE)
    is_alike &= np.isclose(rounds, np.median(rounds), _SAME_SHAPE)
    if is_alike.sum() < (fewest := max(FEWEST, _MOST * len(found))):
        return None
    things = []
    for box, own in compress(found, is_alike):
        outer, inner = widened(box, _MARGIN, heights.shape)
        (padded := np.zeros(heights[outer].shape, bool))[inner] = own
        things.append((padded, heights[outer]))
    single = seamless(things, whole.steps)
    if len(single) < fewest:
        return None
    seconds = [np.sort(np.r_[0, 0, notches_of(own, whole.steps).turns])[-2] for own in single]
    return replace(of_wholes(kind, single, whole), own_turn=float(np.median(seconds)))


def of_wholes(kind: Kind, wholes: list[Array], whole: Sample) -> Kind:
    """With the size and the width of these things, each of which is one object."""
    radius = float(_ball_radius(np.median([own.sum() for own in wholes]), whole))
    depths = [ndimage.distance_transform_edt(np.pad(own, 1), whole.steps).max() for own in wholes]
    return replace(kind, radius=radius, depth=float(np.median(depths)) / radius, uncut_size=_ONE)


def _ball_radius(pixels: Any, whole: Sample) -> Any:
    """Of a ball with so many."""
    ndim = len(whole.steps)
    return (pixels * whole.steps.prod() / BALL[ndim]) ** (1 / ndim)


def _radius_of_parts(thing: _Thing, kind: Kind, whole: Sample) -> float | None:
    own, heights, pixels = thing
    if lobes := lobes_of(own, whole.steps):
        return float(np.exp(np.log(lobes.radii).mean()))
    if own.ndim != 2:
        return None
    notches = notches_of(own, whole.steps).sharper_than(FITTED.faint_notch)
    pieces = between_notches(own, notches, heights, whole.steps)
    # Where its two tones meet, one thing has faint notches of its own.
    if pieces is None or (kind.uncut_size and _parts_tones(pieces, pixels)):
        return None
    # One smooth waist across a long thing is as likely a peanut's as a blurred seam.
    length, *parts = aspects(np.r_[moments(own * 1)[1:], moments(pieces)[1:]], whole.steps)
    if len(parts) == 2 and length > max(parts) and not sharp_notches(own, whole.steps):
        return None
    return float(_ball_radius(own.sum() / pieces.max(), whole))


def _parts_tones(pieces: Array, pixels: Array) -> bool:
    """Whether the colours vary more between the pieces than within them."""
    within = np.mean([pixels[pieces == k + 1].var(axis=0).sum() for k in range(pieces.max())])
    return bool(2 * within < pixels[pieces > 0].var(axis=0).sum())


def some_things(
    chosen: Array, kind: Kind, whole: Sample, most_round: float = 1.0
) -> Iterator[tuple[Tile, Array]]:
    """Some connected parts of about the kind's size: their boxes, and their pixels in those. There
    are none if most are rounder than `most_round`."""
    parts = ndimage.label(chosen)[0]
    sums, typical = moments(parts), BALL[chosen.ndim] * (kind.radius / whole.steps).prod()
    ids = np.flatnonzero(
        (sums[:, 0, 0] > _SIZES[0] * typical) & (sums[:, 0, 0] < _SIZES[1] * typical)
    )
    if len(ids) >= FEWEST and np.median(roundness(sums[ids])) <= most_round:
        yield from of_all_sizes(parts, ids, sums[:, 0, 0], _TRIED)


def of_all_sizes(parts: Array, ids: Array, sizes: Array, most: int) -> Iterator[tuple[Tile, Array]]:
    """Up to the `most` of these parts: their boxes, and their pixels in those."""
    boxes = ndimage.find_objects(parts)
    ids = ids[np.argsort(sizes[ids], kind="stable")]  # So a flip tries the same ones.
    for id in ids[:: 1 + (len(ids) - 1) // most]:
        yield boxes[id - 1], parts[boxes[id - 1]] == id
