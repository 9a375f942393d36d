"""Whether compact things lie among hairs, or on a grid."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.votes import OUTSIDE
from popout.levels.samples import Sample
from popout.methods.objects.hairs import thin_parts
from popout.methods.objects.roundness import aspects, moments, roundness
from popout.scenes.image import connected_parts
from popout.scenes.patch import borders, on_frame

_FOOT = -0.2  # In contrasts. Blur leaves a thin line lower than the things.
_CORE = 0.5  # In radii: the least depth of a thing.
_COMB = 0.6  # Of their usual depth.
_LONG = 6.0  # A hair's extent, in radii.
_SLENDER = 16.0  # Its length, in widths. Screws have less.
_FINE = 0.62  # Its width, over that of the comb.
_MOST = 0.4  # The share of all that is thin.
_LOOSE, _COMPACT = 0.5, 0.9  # Roundnesses: of a shape that may hold a hair, and of a thing.
_STOUT = 4.5  # A thing's length over its width.
_LONE, _BARE = 0.2, 0.05  # The share of the things that are bare, and the share of those in lines.
_SHARING = 2  # Things on one hair, on average.
_FEW = 3  # Hairs that touch nothing. More are a sort of thing.


def among_hairs(kind: Kind, limbed: Kind, sample: Sample) -> Kind | None:
    """The voted `kind`, with a comb that parts it from hairs, if any touch it or the frame. Votes
    may go to mere knots, so the shapes are those of the `limbed` kind, if that is settled."""
    steps, radius = sample.steps, kind.radius
    if len(steps) != 2:
        return None
    chosen = (limbed.heights(sample) > _FOOT) & (sample.marks > OUTSIDE / 2)
    sums = moments(shapes := connected_parts(chosen))[1:]
    if not ((roundness(sums) < _LOOSE) & (sums[:, 0, 0] * steps.prod() > radius**2)).any():
        return None
    depths = ndimage.distance_transform_edt(chosen, steps)
    cores = connected_parts(depths > _CORE * radius)
    if (count := cores.max()) < 2:
        return None
    tops = ndimage.maximum(depths[cores > 0], cores[cores > 0], np.arange(count) + 1)
    thin, extents = thin_parts(chosen, steps, comb := _COMB * float(np.median(tops)))
    areas, lengths = _areas_and_lengths(thin, steps)
    is_hair = (extents > _LONG * radius) & (lengths**2 > _SLENDER * areas)
    is_hair &= areas < _FINE * 2 * comb * lengths
    if areas[is_hair].sum() <= _MOST * areas[1:].sum():
        return None
    is_dirt = _are_dirt(is_hair[thin], thin > 0, shapes, radius, steps)
    return replace(kind, comb=comb) if is_dirt else None


def _are_dirt(hairs: Array, thin: Array, shapes: Array, radius: float, steps: Array) -> bool:
    """And no tails or legs, which hang on one thing each, and on all."""
    sums = moments(bodies := connected_parts((shapes > 0) & ~thin))
    is_body = sums[:, 0, 0] * steps.prod() > radius**2
    if not is_body.any() or np.median(roundness(sums[is_body])) <= _COMPACT:
        return False
    if np.median(aspects(sums[is_body], steps)) > _STOUT:
        return False
    is_touching = ndimage.maximum_filter(hairs, 3) & is_body[bodies]
    touched, hosts = (len(np.unique(each[is_touching])) for each in (bodies, shapes))
    is_bare = np.bincount(shapes.ravel(), thin.ravel()) < _BARE * np.bincount(shapes.ravel())
    lone = len(np.unique(bodies[is_bare[shapes] & is_body[bodies]]))
    loose = np.setdiff1d(shapes[hairs], shapes[is_touching])
    is_stray = len(loose) <= _FEW and (touched or np.isin(loose, on_frame(shapes)).all())
    return bool(is_stray and (touched > _SHARING * hosts or lone >= _LONE * is_body.sum()))


def _areas_and_lengths(parts: Array, steps: Array) -> tuple[Array, Array]:
    """Half the outline is the length, however a hair winds or crosses others."""
    sizes, sides = np.bincount(parts.ravel()), np.concatenate(borders(parts))
    faces = np.bincount(parts.flat[sides], minlength=len(sizes))
    return sizes * steps.prod(), faces * steps.mean() * np.pi / 8
