"""Every dense figure among points, with the clutter left out."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from popout.engine.arrays import Array
from popout.engine.control import note_scales
from popout.methods.figures.basins import basins
from popout.scenes.neighbours import distances_from
from popout.scenes.points import Points

# Heights are half the logarithm of a density over the ground's.
_OWN_SHARE = 0.73  # The rest of a point's height is its neighbours'.
_SHORE = 0.46  # No figure is lower.
_TRIM, _HIGHEST_TRIM = 0.55, 1.4  # A figure ends at this share of its height, or at this height.
_VALLEY = 0.52  # Two figures stay apart if the pass between them is below this share of each,
_SPLIT_MASS = 16.0  # and each has this mass above it. A mass is a sum of heights.
_LEAST_MASS = 12.0  # A lighter figure is chance,
_LEAST_SHARE = 0.005  # and so is one below this share of the heaviest.
_LINKS = 12  # The neighbours through which a figure spreads.
_LINK_REACH = 0.85  # A link longer than this many of the ground's spacings passes below the ground.
_PROBES = 1500  # Random places at which the ground's spacing is measured.
_EMPTINESS = 0.92  # The quantile of their spacings that counts as the ground's.
_NEAR_SHARE = 0.3  # How much a point is lowered if even its four nearest are far.


def find_dense_figures(points: Points) -> tuple[Array, Array, Array]:
    """Each point's saliency and its figure, or -1; and each figure's mass above the ground.

    The converged p sits on the single densest spot. Stopped after one step, Eq. 11 gives instead
    the local rate of growth, which rises on every figure at once.
    """
    near, places = points.neighbourhoods, points.distinct[1]
    distances, indices = near.distances, near.indices
    dimensions = min(max(np.count_nonzero(np.ptp(near.points, axis=0)), 1), 6)
    spacing, ground = distances.mean(axis=1), _ground_spacing(near.points, near.count)
    note_scales(ground_spacing=ground)
    copies = np.bincount(places)
    own = np.log(ground / spacing) * dimensions / 2 + np.log(copies / np.median(copies)) / 2
    # The nearest few tell a thin figure's own points from the clutter just beside it.
    few = distances[:, :4].mean(axis=1) / spacing
    own -= _NEAR_SHARE * np.clip(np.log(few / np.median(few)), 0, None) * dimensions / 2
    around, total = np.zeros((2, len(own)))
    for distance, index in zip(distances.T, indices.T, strict=True):
        weight = np.exp(-((distance / spacing) ** 2))
        around += weight * own[index]
        total += weight
    heights = _OWN_SHARE * own + (1 - _OWN_SHARE) * around / total - _SHORE

    links = np.ascontiguousarray(indices[:, :_LINKS])
    passes = np.log(_LINK_REACH * ground / distances[:, :_LINKS]) * dimensions / 2 - _SHORE
    passes = np.minimum(passes, np.minimum(heights[:, None], heights[links]), out=passes)
    basin = basins(heights, links, passes, _VALLEY, _SPLIT_MASS) + 1

    above = np.maximum(heights, 0)
    tops = np.bincount(basin, above**2) / (np.bincount(basin, above) + 1e-300) + _SHORE
    saliency = heights + _SHORE - np.clip(_TRIM * tops[basin], _SHORE, _HIGHEST_TRIM)
    masses = np.bincount(basin, (saliency > 0) * above * copies / np.median(copies))
    real = (masses > min(_LEAST_MASS, 2 + len(own) / 15)) & (masses > _LEAST_SHARE * masses.max())
    saliency = np.where(real[basin], saliency, np.minimum(saliency, -0.01))
    return saliency[places], np.where(saliency > 0, basin, -1)[places], masses


def _ground_spacing(points: Array, count: int) -> float:
    """The spacing around random places in the emptier part of the scene, which is the clutter's
    where there is clutter. Counted by points, a scene that is mostly figure would hide it."""
    sample = points[:: 1 + len(points) // 50_000]
    low, high = np.quantile(sample, [0.005, 0.995], axis=0)
    probes = low + (high - low) * np.random.default_rng(0).random((_PROBES, points.shape[1]))
    if points.shape[1] in (2, 3):
        try:
            faces = ConvexHull((sample - low) / np.ptp(points)).equations
            beyond = (probes - low) / np.ptp(points) @ faces[:, :-1].T + faces[:, -1]
            inside = (beyond < 0).all(axis=1)
        except QhullError:  # The points are flat, so there is no hull to stay within.
            inside = np.zeros(_PROBES, bool)
        probes = probes[inside] if inside.sum() > 20 else probes
    spacings = distances_from(probes, points, count).mean(axis=1)
    return float(np.quantile(spacings, _EMPTINESS if points.shape[1] <= 3 else 0.6))
