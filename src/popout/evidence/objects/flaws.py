"""Things that lie on a grid, as against the flaws of tiles: gaps, chips, glints and stains."""

import math

import numpy as np
from scipy import ndimage
from scipy.special import bdtrc

from popout.engine.arrays import Array
from popout.evidence.objects.silhouettes import Silhouettes
from popout.evidence.objects.wholes import FEWEST
from popout.methods.objects.roundness import moments, roundness
from popout.scenes.image import connected_parts
from popout.scenes.ruling import square_way

_TILED = 0.45  # The share of the things' outlines that runs in two square directions.
_ROUND, _SPECK = 0.9, 2.0  # The least roundness; and a radius in pixels below which all is round.
_ASTRIDE = 0.2  # The share of the things that a line has to run through, unless they are round.
_CLEAR = 0.1  # A share of a thing. With more on each side of a line, it lies astride.
_OWN = 0.45  # A small thing's share off the lines, over the picture's. Remnants have less.
_SHY, _TELLING = 0.3, 2.5  # A share of the things that chance would put on lines; and a number.
_MOST, _UNLIKELY = 0.75, 0.01  # A share of the things; and a chance that rules out mere luck.
_DENSE = 0.6  # Things a square. More may be the tiles' own, and need no help to win the vote.
_SOFT, _VARIED = 0.9, 1.4  # A stain's edge, in widths of the lines; and the ratio of their radii.


def are_things(shapes: Silhouettes, tracks: Array, width: float, has_gaps: bool) -> bool:
    """`tracks` are the pixels of each set of lines. If those may be gaps, things must be round."""
    (parts, sizes, is_thing), steps = shapes.parts, shapes.sample.steps
    is_free, radii = ~(tracks[0] | tracks[1]), np.sqrt(sizes * steps.prod() / np.pi)
    least = _OWN * sizes * is_free[shapes.kept].mean()
    is_own = (np.bincount(parts[is_free], minlength=len(sizes)) > least) | (radii > width)
    ids = np.flatnonzero(is_thing & is_own)
    squares = ndimage.label(is_free & shapes.kept)[1]
    if not len(ids) or is_thing.sum() > _DENSE * squares:
        return False
    sums, radii, chosen = moments(parts)[ids], radii[ids], np.isin(parts, ids)
    if square_way(chosen * 1.0, shapes.kept, steps)[0] > _TILED:
        return False
    are_round = ((roundness(sums) > _ROUND) & (radii > _SPECK * steps.max())).mean() > 0.5
    if has_gaps and not are_round:
        return False
    if len(ids) < FEWEST:
        # The places of so few tell nothing, but no tile's flaw is sharp and larger than a tile.
        is_large = sizes[ids].max() * squares > shapes.kept.sum()
        return bool(is_large) and not _are_soft(shapes, chosen, width)
    middles = tuple(np.round(sums[:, 0, 1:] / sums[:, 0, :1]).astype(int).T)
    gaps = np.array([ndimage.distance_transform_edt(~each, steps) for each in tracks])
    if _keep_to_places(gaps[:, *middles], gaps[:, shapes.kept], radii, steps.max()):
        return False
    small, large = np.quantile(radii, [0.2, 0.8])
    if large > _VARIED * small and _are_soft(shapes, chosen, width):
        return False
    return bool(are_round or _are_astride(parts, sizes, is_free)[ids].mean() > _ASTRIDE)


def _keep_to_places(own: Array, every: Array, radii: Array, step: float) -> bool:
    """Whether they shun the lines, cling to the crossings, or have one place in their squares.
    The rows are distances from each set of lines, of the things' middles and of every pixel."""
    on_lines = np.searchsorted(np.sort(every.min(axis=0)), radii).sum() / every.shape[1]
    if on_lines > _TELLING and (own.min(axis=0) < radii).sum() < _SHY * on_lines:
        return True
    most = math.ceil(_MOST * len(radii))
    as_near = (every.max(axis=0) < np.sort(own.max(axis=0))[most - 1] + step).mean()
    if bdtrc(most - 1, len(radii), as_near) < _UNLIKELY / 3:
        return True
    return _chance_of(own[0], every[0], step) * _chance_of(own[1], every[1], step) < _UNLIKELY


def _chance_of(own: Array, every: Array, step: float) -> float:
    """That most of a draw from `every` would be as alike as most of `own` are."""
    own, every, most = np.sort(own), np.sort(every), math.ceil(_MOST * len(own))
    starts, stops = own[: len(own) - most + 1] - step / 2, own[most - 1 :] + step / 2
    share = (np.searchsorted(every, stops) - np.searchsorted(every, starts)).min() / len(every)
    return min(len(own) * float(bdtrc(most - 2, len(own) - 1, share)), 1)


def _are_soft(shapes: Silhouettes, chosen: Array, width: float) -> bool:
    """Whether they fade out, as stains do."""
    slopes = np.hypot(*np.gradient(shapes.heights, *shapes.sample.steps))
    slope = np.median(slopes[chosen & ~ndimage.binary_erosion(chosen)])
    return bool(shapes.contrast > _SOFT * width * slope)


def _are_astride(parts: Array, sizes: Array, is_free: Array) -> Array:
    pieces = connected_parts((parts > 0) & is_free)
    hosts = np.zeros(pieces.max() + 1, int)
    hosts[pieces] = parts * (pieces > 0)
    is_side = np.bincount(pieces.ravel()) > _CLEAR * sizes[hosts]
    return np.bincount(hosts[is_side], minlength=len(sizes)) > 1
