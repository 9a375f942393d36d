"""Logistic regression on features and on their likeness to some landmarks among the examples."""

import warnings
from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array
from popout.engine.threads import in_parallel

_LANDMARKS, _LANDMARKS_A_CLASS = 64, 8
# Beside the likenesses, a feature of a relative width w counts by _LINEAR + 1 / w, and a plain one
# by a further _PLAIN / w^2. A few strokes hold few independent examples of a wide feature.
_LINEAR, _PLAIN = 0.1, 5.0
_LOOSENESS = 1500.0  # All the examples together, against the weights' squares.
_FLAWLESS = 0.01
_ABSENT = 1.15
_BATCH = 4096


@dataclass(frozen=True, eq=False)
class Classifier:
    """With z = (features - centre) / spread, the log odds are
    [z, exp(-mean((z - landmark)^2)) for each landmark, 1] @ weights."""

    centre: Array
    spread: Array
    landmarks: Array
    weights: Array
    usual: Array  # For each class, its examples' median of the least mean((z - landmark)^2).

    @classmethod
    def fitted(cls, features: Array, classes: Array, widths: Array, plain: Array) -> "Classifier":
        """From (examples, features), and classes that count from 0. If planes through the `plain`
        features alone tell them apart, no others are used."""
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
            squares = -_closeness(z, landmarks := np.concatenate(found))
            says = _LINEAR + 1 / widths + _PLAIN * plain / widths**2
            inputs = np.c_[says * z, np.exp(-squares)]
            for used in (np.pad(plain, (0, inputs.shape[1] - len(plain))), True):
                fit = LogisticRegression(C=_LOOSENESS / shares.sum(), max_iter=200)
                fit.fit(inputs * used, classes, shares)
                errors = np.bincount(classes, fit.predict(inputs * used) != classes) / counts
                if errors.max() < _FLAWLESS:
                    break
        weights = np.c_[fit.coef_, fit.intercept_].T
        weights[: z.shape[1]] *= says[:, None]
        weights = np.c_[0 * weights, weights] if len(counts) == 2 else weights
        usual = np.array(
            [np.median(squares[classes == own].min(axis=1)) for own in range(len(counts))]
        )
        arrays = centre, spread, landmarks, weights, np.maximum(usual, 2e-3)
        return cls(*(each.astype(np.float32) for each in arrays))

    def _standard(self, features: Array) -> Array:
        return (features - self.centre) / self.spread

    def odds(self, features: Array) -> Array:
        """(rows, classes), as logarithms."""
        result, count = np.empty((len(self.usual), len(features)), np.float32), len(self.centre)
        linear, by_likeness = self.weights[:count].T, self.weights[count:-1].T

        def fill(first: int) -> None:
            z, own = self._standard(features[first : first + _BATCH]), result[:, first:][:, :_BATCH]
            np.matmul(linear, z.T, out=own)
            if by_likeness.any():
                closeness = _closeness(z, self.landmarks).T
                own += by_likeness @ np.exp(closeness, out=closeness)

        in_parallel(fill, [(first,) for first in range(0, len(features), _BATCH)])
        return (result + self.weights[-1, :, None]).T

    def strangeness(self, features: Array, classes: Array) -> float:
        """About 1 for rows like the examples. An absent class is stranger than the others."""
        least = -_closeness(self._standard(features), self.landmarks).max(axis=1)
        ratios = [
            max(np.median(least[classes == own]) / usual, 1)
            for own, usual in enumerate(self.usual)
            if (classes == own).mean() > 0.002
        ]
        return float(np.mean(ratios + [_ABSENT * max(ratios)] * (len(self.usual) - len(ratios))))


def _closeness(z: Array, landmarks: Array) -> Array:
    """-mean((z - landmark)^2) as (rows, landmarks). Two further columns make it one product."""
    count = z.shape[1]
    rows, marks = (np.ones((count + 2, len(each)), z.dtype) for each in (z, landmarks))
    rows[:count], rows[count] = z.T, np.einsum("ij,ij->i", z, z)
    marks[:count], marks[-1] = -2 * landmarks.T, np.einsum("ij,ij->i", landmarks, landmarks)
    return ((marks.T / -count) @ rows).T
