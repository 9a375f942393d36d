"""Borders where Gaussians would put them, by expectation and maximisation."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from popout.engine.arrays import Array
from popout.engine.control import checkpoint

_MOST_ROUNDS = 40
_SETTLED = 2e-4  # The gain in a point's log likelihood.


class Gaussians(NamedTuple):
    shares: Array
    means: Array
    whiteners: Array  # The inverses of the covariances' Cholesky factors.

    def log_densities(self, points: Array) -> Array:
        """A column for each, but for one constant."""
        columns = np.empty((len(self.shares), len(points)))
        for column, share, mean, whitener in zip(columns, *self, strict=True):
            steps = whitener @ (points - mean).T
            column[:] = np.log(share) + np.log(whitener.diagonal()).sum()
            column -= np.einsum("ij,ij->j", steps, steps) / 2
        return columns.T

    def density(self, points: Array) -> Array:
        return np.exp(self.log_densities(points)).sum(axis=1) / (2 * np.pi) ** (points.shape[1] / 2)


def gaussian_groups(points: Array, groups: Array) -> tuple[Array, float]:
    """From `groups`, which count from 0; and a point's mean log likelihood."""
    logs = fitted_gaussians(points, groups).log_densities(points)
    return logs.argmax(axis=1), float(logsumexp(logs, axis=1).mean())


def fitted_gaussians(points: Array, groups: Array) -> Gaussians:
    """One from each of the `groups`. Each covariance leans on the pooled one."""
    axes, chances, last = points.shape[1], np.eye(groups.max() + 1)[groups], -np.inf
    leaning = axes + 2 + axes**2 / 10  # In points.
    for _ in range(_MOST_ROUNDS):
        checkpoint("fitting Gaussians")
        sizes = chances.sum(axis=0) + 1e-9
        means = chances.T @ points / sizes[:, None]
        offsets = ((points - mean, own) for mean, own in zip(means, chances.T, strict=True))
        scatters = np.array([each.T * own @ each for each, own in offsets])
        pooled = scatters.sum(axis=0) / len(points)
        pooled += np.eye(axes) * (1e-6 * np.trace(pooled) + 1e-100)
        roots = np.linalg.cholesky((scatters + leaning * pooled) / (sizes + leaning)[:, None, None])
        fitted = Gaussians(sizes / len(points), means, np.linalg.inv(roots))
        top = (chances := fitted.log_densities(points)).max(axis=1, keepdims=True)
        totals = np.exp(chances - top, out=chances).sum(axis=1, keepdims=True)
        chances /= totals
        if (likelihood := (top + np.log(totals)).mean()) < last + _SETTLED:
            break
        last = likelihood
    return fitted


def tail_weight(points: Array) -> float:
    """Mardia's kurtosis over a Gaussian's."""
    centred = points - points.mean(axis=0)
    squares = (centred @ np.linalg.pinv(centred.T @ centred / len(points)) * centred).sum(axis=1)
    return float((squares**2).mean() / points.shape[1] / (points.shape[1] + 2))
