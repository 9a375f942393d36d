"""Fit `popout.fitted.subjects` on every other photo: python benchmarks/fit_subjects.py DATA

Each guess at a photo's subject is scored by its IoU. The weights make the softmax of the guesses
favour the best ones.
"""

import sys
from pathlib import Path

import cases as sets
import numpy as np
import scipy.optimize
from common import mask_iou
from fitting import write_back
from planted import plain_scene
from scipy.special import log_softmax, softmax

import popout as po
from popout.fitted.subjects import WEIGHTS
from popout.methods.figures.plausibility import subject_traits
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.cell_graph import CellGraph
from popout.verbs.plans import FIND_SUBJECT

SLACK = 0.07  # A guess that is this much worse in IoU is wanted e times less.
DECAY = 3e-3


def guesses(case):
    """Their traits, and their IoUs."""
    scene = po.Image(case["image"])
    graph = CellGraph(scene, np.ones(scene.cells.count))
    outcomes = FIND_SUBJECT.outcomes(Problem(graph, (FIGURE, GROUND), is_figure=True), None)
    masks = [each.labels == FIGURE for each in outcomes]
    scores = [mask_iou(mask[scene.cells.grid], case["truth"]) for mask in masks]
    return [subject_traits(graph, mask) for mask in masks], scores


def fitted(traits, scores, shares):
    traits = traits - traits.mean(axis=1, keepdims=True)
    spreads, wanted = traits.std(axis=(0, 1)), softmax(scores / SLACK, axis=1)

    def loss(weights):
        surprises = -(wanted * log_softmax(traits / spreads @ weights, axis=1)).sum(axis=1)
        return np.average(surprises, weights=shares) + DECAY * weights @ weights

    return scipy.optimize.minimize(loss, np.zeros(len(spreads))).x / spreads


def main(data):
    whole = sets.photos(data / "salient") + sets.photos(data / "scribbles")
    kinds = [
        (1, whole + sets.photos(data / "horses")),
        (0.5, sets.photos(data / "hard-scribbles")),
        (0.3, sets.cropped(whole, is_close=False)),
        (0.15, sets.cropped(whole, is_close=True)),
        (0.3, [plain_scene(seed) for seed in range(100)]),
    ]
    rows = [
        (*guesses(case), share) for share, cases in kinds for case in cases if case["is_fitted"]
    ]
    weights = fitted(*map(np.array, zip(*rows, strict=True)))
    for name, value in zip(WEIGHTS._fields, weights, strict=True):
        print(f"{name}: {getattr(WEIGHTS, name)} to {value:.2f}")
        write_back(WEIGHTS, name, f"{value:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
