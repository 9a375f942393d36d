"""What a method finds, node by node."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.problem.problem import FIGURE, GROUND


@dataclass(frozen=True)
class Outcome:
    """`labels` are classes, which count from 1; 0 is undecided. Hard hints need not hold yet."""

    labels: Array
    confidence: Array
    saliency: Array | None = None
    level: float | None = None  # Where `saliency`, or a hierarchy, was cut.
    scores: Array | None = None  # (nodes, classes): how well each label would do instead.
    figures: Array | None = None  # Each node's index in `strengths`, or -1.
    strengths: Array | None = None  # Each figure's saliency as a whole.
    claims: Array | None = None  # (nodes, boxes): how strongly each box's figure wants the node.
    corrected: Array | None = None  # The nodes whose labels the hints have changed.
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
        return cls(np.where(above, FIGURE, GROUND), np.minimum(distance, 1), saliency, level)

    def taken(self, rows: Array) -> "Outcome":
        """For other nodes, of which the i-th stands for node `rows[i]`."""
        by_node: dict[str, Any] = {
            name: values.take(rows, axis=0)
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray) and name != "strengths"
        }
        return replace(self, **by_node)
