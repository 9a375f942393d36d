"""What a method finds, node by node."""

from dataclasses import dataclass, replace

import numpy as np

from popout.engine.arrays import Array


@dataclass(frozen=True)
class Outcome:
    """`labels` count from 1, with 0 for ground or unassigned. Hard hints need not hold yet."""

    labels: Array
    confidence: Array
    saliency: Array | None = None
    level: float | None = None  # Where `saliency`, or a hierarchy, was cut.
    scores: Array | None = None  # (nodes, classes): how well each label would do instead.
    strengths: Array | None = None  # Each figure's saliency as a whole.
    warm: Array | None = None  # Columns from which a similar solve can start.

    @classmethod
    def of_scores(cls, scores: Array) -> "Outcome":
        """The best class of each node, with the margin to the next best."""
        if scores.shape[1] == 1:
            return cls(np.ones(len(scores), int), np.ones(len(scores)), scores=scores)
        if scores.shape[1] == 2:
            margins = scores[:, 0] - scores[:, 1]
            return cls(1 + (margins < 0), np.minimum(np.abs(margins), 1), scores=scores)
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        return cls(scores.argmax(axis=1) + 1, np.clip(best - second, 0, 1), scores=scores)

    @classmethod
    def of_saliency(cls, saliency: Array, level: float) -> "Outcome":
        """Figure above `level`. The margin is 1 at each side's median."""
        above, distance = saliency > level, np.abs(saliency - level)
        for side in (above, ~above):
            finite = distance[side & np.isfinite(distance)]
            typical = (np.median(finite) if len(finite) else 0) or 1
            np.divide(distance, typical, out=distance, where=side)
        return cls(above.astype(np.int32), np.minimum(distance, 1), saliency, level)

    @classmethod
    def of_figures(cls, saliency: Array, figures: Array, strengths: Array) -> "Outcome":
        """`figures` index `strengths`, with -1 for ground; the strongest gets id 1."""
        present = np.flatnonzero(np.bincount(figures + 1, minlength=len(strengths) + 1)[1:])
        order = present[np.argsort(-strengths[present], kind="stable")]
        ids = np.zeros(len(strengths) + 1, np.int32)
        ids[order] = np.arange(1, len(order) + 1)
        signed = np.where(figures >= 0, np.abs(saliency), -np.abs(saliency))
        return replace(
            cls.of_saliency(signed, 0.0), labels=ids[figures], strengths=strengths[order]
        )
