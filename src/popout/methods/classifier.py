"""Logistic regression on features and on their likeness to some landmarks among the examples."""

import warnings
from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array
from popout.engine.threads import in_parallel

_LANDMARKS, _LANDMARKS_A_CLASS = 64, 8
_LINEAR = 0.3  # The features' own weight, beside the likenesses'.
_LOOSENESS = 1500.0  # All the examples together, against the weights' squares.
_ABSENT = 1.25
_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Classifier:
    """With z = (features - centre) / spread, the log odds are
    [z, exp(-mean((z - landmark)^2)) for each landmark, 1] @ weights."""

    centre: Array
    spread: Array
    landmarks: Array
    weights: Array
    usual: Array  # For each class, its examples' mean of the least mean((z - landmark)^2).

    @classmethod
    def fitted(cls, features: Array, classes: Array) -> "Classifier":
        """From (examples, features), and classes that count from 0."""
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        counts = np.bincount(classes)
        # How much was marked says a little of how common a class is, and more of the painter.
        shares = counts[classes] ** -0.5
        centre, spread = features.mean(axis=0), features.std(axis=0)
        spread = np.maximum(spread, 1e-3 * spread.max() + 1e-12)
        z, found = (features - centre) / spread, []
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for own, count in enumerate(counts):
                wanted = min(max(_LANDMARKS // len(counts), _LANDMARKS_A_CLASS), count)
                some = z[classes == own][:: 1 + count // 3000]
                found.append(KMeans(wanted, n_init=1, random_state=0).fit(some).cluster_centers_)
            squares = _squares(z, landmarks := np.concatenate(found))
            fit = LogisticRegression(C=_LOOSENESS / shares.sum(), max_iter=200)
            fit.fit(np.c_[_LINEAR * z, np.exp(-squares)], classes, shares)
        weights = np.c_[fit.coef_, fit.intercept_].T
        weights[: z.shape[1]] *= _LINEAR
        weights = np.c_[0 * weights, weights] if len(counts) == 2 else weights
        usual = np.bincount(classes, squares.min(axis=1)) / counts
        arrays = centre, spread, landmarks, weights, np.maximum(usual, 1e-2)
        return cls(*(each.astype(np.float32) for each in arrays))

    def _standard(self, features: Array) -> Array:
        return (features - self.centre) / self.spread

    def odds(self, features: Array) -> Array:
        """(rows, classes), as logarithms."""
        result, count = np.empty((len(features), len(self.usual)), np.float32), len(self.centre)

        def fill(first: int) -> None:
            z = self._standard(features[first : first + _BATCH])
            likeness = np.exp(-_squares(z, self.landmarks))
            result[first : first + _BATCH] = (
                z @ self.weights[:count] + likeness @ self.weights[count:-1]
            )

        in_parallel(fill, [(first,) for first in range(0, len(features), _BATCH)])
        return result + self.weights[-1]

    def strangeness(self, features: Array) -> float:
        """About 1 for rows like the examples. An absent class is stranger than the others."""
        classes = self.odds(features).argmax(axis=1)
        least = _squares(self._standard(features), self.landmarks).min(axis=1)
        counts, sums = (np.bincount(classes, each, len(self.usual)) for each in (None, least))
        ratios = np.maximum(sums / np.maximum(counts, 1) / self.usual, 1)
        return float(np.where(counts > 0.002 * len(classes), ratios, _ABSENT * ratios.max()).mean())


def _squares(z: Array, landmarks: Array) -> Array:
    squares = z @ (landmarks.T * (-2 / z.shape[1]))
    squares += (landmarks**2).mean(axis=1)
    squares += np.einsum("ij,ij->i", z, z)[:, None] / z.shape[1]
    return squares
