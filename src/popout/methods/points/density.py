"""The density of points in two or three dimensions, by mixtures of many Gaussians."""

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial import KDTree
from scipy.special import digamma, gamma

from popout.engine.arrays import Array
from popout.methods.points.gaussians import Gaussians, fitted_gaussians
from popout.rounding.moves import numbered

_MOST_POINTS = 2500
_COUNTS, _EACH = (5, 8, 12, 18, 27, 40), 15  # Of Gaussians; and the fewest points for each.
_TRIED = 3  # So many counts are tried in any case.
_FAR = 3.0  # Over the radius that holds nearly all. Outliers would widen every Gaussian.
_FITS = 3  # Mixtures whose densities are averaged.
_NEAR = 2  # The neighbour by which the fit is tested.
_MISFIT = 0.15  # In nats a point.


def likeliest_mixture(
    points: Array, counts: tuple[int, ...], tried: int
) -> tuple[float, int, Gaussians]:
    """With more and more Gaussians, while Akaike's criterion gains: that, their count, and they."""
    fits, parameters = [], (points.shape[1] + 1) * (points.shape[1] + 2) / 2
    for count in [each for each in counts if each * _EACH <= len(points)] or [1]:
        mixture = _fitted(points, count, 0)
        fits.append(
            (np.log(mixture.density(points) + 1e-300).sum() - parameters * count, count, mixture)
        )
        if len(fits) >= tried and fits[-1][0] < max(fits)[0]:
            break
    return max(fits)


def _fitted(points: Array, count: int, seed: int) -> Gaussians:
    return fitted_gaussians(points, numbered(kmeans2(points, count, 1, minit="++", seed=seed)[1]))


class Density:
    def __init__(self, points: Array) -> None:
        radii = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        self._points = points = points[radii <= _FAR * np.quantile(radii, 0.95)]
        some = np.unique(points, axis=0)[:: 1 + len(points) // _MOST_POINTS]
        _, count, best = likeliest_mixture(some, _COUNTS, _TRIED)
        self._mixtures = [best, *(_fitted(some, count, seed) for seed in range(1, _FITS))]

    def at(self, places: Array) -> Array:
        return np.mean([mixture.density(places) for mixture in self._mixtures], axis=0)

    def is_sharp(self) -> bool:
        return is_sharp(self._points, self.at(self._points))


def is_sharp(points: Array, densities: Array) -> bool:
    """By Kozachenko and Leonenko's estimate of the entropy. Where a model's `densities` blur finer
    ridges, neighbours lie nearer than they suggest."""
    (size, axes), radii = points.shape, KDTree(points).query(points, [_NEAR + 1])[0][:, 0]
    counts = size * densities * (np.pi * radii**2) ** (axes / 2) / gamma(axes / 2 + 1)
    return bool(digamma(_NEAR) - np.log(counts + 1e-300).mean() < _MISFIT)
