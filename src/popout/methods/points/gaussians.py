"""Borders where Gaussians would put them, by expectation and maximisation."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint

_MOST_ROUNDS = 40
_SETTLED = 2e-4  # The gain in a point's log likelihood.


def gaussian_groups(points: Array, groups: Array) -> tuple[Array, float]:
    """From `groups`, which count from 0; and a point's mean log likelihood. Each covariance leans
    on the pooled one."""
    count, axes = int(groups.max()) + 1, points.shape[1]
    chances, last = np.eye(count)[groups], -np.inf
    leaning = axes + 2 + axes**2 / 10  # In points.
    for _ in range(_MOST_ROUNDS):
        checkpoint("fitting Gaussians")
        sizes = chances.sum(axis=0) + 1e-9
        means = chances.T @ points / sizes[:, None]
        scatters = [
            (points - mean).T * own @ (points - mean)
            for mean, own in zip(means, chances.T, strict=True)
        ]
        pooled = np.sum(scatters, axis=0) / len(points)
        pooled += np.eye(axes) * (1e-6 * np.trace(pooled) + 1e-100)
        for group, (size, mean, scatter) in enumerate(zip(sizes, means, scatters, strict=True)):
            root = np.linalg.cholesky((scatter + leaning * pooled) / (size + leaning))
            steps = (points - mean) @ np.linalg.inv(root).T
            chances[:, group] = np.log(size) - np.log(root.diagonal()).sum()
            chances[:, group] -= np.einsum("ij,ij->i", steps, steps) / 2
        top = chances.max(axis=1, keepdims=True)
        totals = np.exp(chances - top, out=chances).sum(axis=1, keepdims=True)
        chances /= totals
        if (likelihood := (top + np.log(totals)).mean()) < last + _SETTLED:
            break
        last = likelihood
    return chances.argmax(axis=1), float(likelihood)


def tail_weight(points: Array) -> float:
    """Mardia's kurtosis over a Gaussian's."""
    centred = points - points.mean(axis=0)
    squares = (centred @ np.linalg.pinv(centred.T @ centred / len(points)) * centred).sum(axis=1)
    return float((squares**2).mean() / points.shape[1] / (points.shape[1] + 2))
