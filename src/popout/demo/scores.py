"""The gallery's scores, each with its meaning in plain words."""

from collections.abc import Callable
from dataclasses import dataclass

from sklearn.metrics import adjusted_rand_score

from popout.engine.arrays import Array
from popout.examples import iou
from popout.problem import FIGURE


@dataclass(frozen=True)
class Measure:
    name: str
    meaning: str
    compare: Callable[[Array, Array], float]


def on_wrong_side(labels: Array, marks: Array) -> Array:
    return (marks > 0) & ((labels > 0) != (marks == FIGURE))


def _share_on_their_side(labels: Array, marks: Array) -> float:
    return float(1 - on_wrong_side(labels, marks)[marks > 0].mean())


OVERLAP = Measure(
    "Overlap",
    "the part that the found figure and the right one share, divided by all that either covers "
    "(IoU). 1 is perfect.",
    iou,
)
MATCH = Measure(
    "Match",
    "how well the groups agree with the right ones on which points go together (adjusted Rand "
    "index). Grey points count as one more group. 1 is perfect, and 0 is chance.",
    adjusted_rand_score,
)
AGREEMENT = Measure(
    "Agreement",
    "the share of the test strokes' pixels that end up on their own side. 1 is perfect.",
    _share_on_their_side,
)


@dataclass(frozen=True)
class Answer:
    """What results are scored against, and how."""

    truth: Array
    measure: Measure = OVERLAP

    def score(self, labels: Array) -> float:
        return float(self.measure.compare(labels, self.truth))
