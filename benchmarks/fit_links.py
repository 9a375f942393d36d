"""Fit `popout.fitted.links` on every other photo and drawing: python benchmarks/fit_links.py DATA

For links that the regions break, every move is scored by its change in ARI beside the best move's.
The weights make the softmax of the moves gain most.
"""

import sys
from pathlib import Path

import numpy as np
import scipy.optimize
from cases import regions
from drawings import drawings
from fitting import write_back
from region_links import wrong_pairs
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax

import popout as po
from popout.fitted import links as fitted
from popout.methods.groups.regions import RegionCutter
from popout.problem import Problem
from popout.scenes.cell_graph import CellGraph

LINKS = 8  # Of each kind, for each truth.
WORST = -3  # A loss counts for at most this many best gains.
DECAY = 1e-3
LARGEST = 6  # Regions.


def ari(labels, joint):
    """`joint` is each cell's share of the image in each true region."""
    shares = np.array([np.bincount(labels, column) for column in joint.T])
    both, ours, theirs = ((each**2).sum() for each in (shares, shares.sum(0), shares.sum(1)))
    return (both - ours * theirs) / ((ours + theirs) / 2 - ours * theirs + 1e-12)


def with_twins(image, truth):
    """People drew connected regions. A user may also mean two as one, if they look alike."""
    ids = np.argsort(-np.bincount(truth.ravel()))[: min(LARGEST, len(np.unique(truth)))]
    unlike = squareform(pdist([image[truth == each].mean(axis=0) for each in ids]))
    np.fill_diagonal(unlike, np.inf)
    one, other = ids[[*np.unravel_index(unlike.argmin(), unlike.shape)]]
    return np.where(truth == other, one, truth)


def choices(image, truths, fewer, random):
    """For each broken link, its moves' traits and worths."""
    scene = po.Image(image)
    cutter, grid = (
        RegionCutter(Problem(CellGraph(scene, np.ones(scene.cells.count)))),
        scene.cells.grid,
    )
    labels = cutter.cut(max(cutter.count() - fewer, 1)).labels
    for truth in truths:
        joint = np.zeros((len(labels), truth.max() + 1))
        np.add.at(joint, (grid, truth), 1 / grid.size)
        for is_apart in (False, True):
            for pair in grid.ravel()[wrong_pairs(labels[grid], truth, is_apart, LINKS, random)]:
                if not (moves := list(cutter.relinker.moves(labels, pair, is_apart))):
                    continue
                moved = (np.where(each.piece, to, labels) for each in moves for to in each.targets)
                gains = np.array([ari(each, joint) for each in moved]) - ari(labels, joint)
                worths = np.maximum(gains / (max(gains.max(), 0) + 0.01), WORST)
                yield np.vstack([each.traits for each in moves]), worths


def loss(weights, examples):
    total, slope = 0, 0
    for traits, worths in examples:
        chances = softmax(traits @ weights)
        total, slope = (
            total + chances @ worths,
            slope + chances * (worths - chances @ worths) @ traits,
        )
    return DECAY * weights @ weights - total / len(examples), 2 * DECAY * weights - slope / len(
        examples
    )


def main(data):
    cases = [
        (
            case["image"],
            [*case["people"], *(with_twins(case["image"], t) for t in case["people"])],
            0,
        )
        for case in regions(data)
        if case["is_fitted"]
    ]
    for case in (case for case in drawings() if case["is_fitted"]):
        # Its faintest part is left out, and its user may mean two separate parts as one.
        (truth,) = case["people"]
        cases.append((case["image"], [truth, np.where(truth == truth.max(), 1, truth)], 1))
    random = np.random.default_rng(0)
    examples = [each for case in cases for each in choices(*case, random)]
    weights = scipy.optimize.minimize(loss, np.zeros(len(fitted.WEIGHTS)), (examples,), jac=True).x
    for name, value in zip(fitted.WEIGHTS._fields, weights, strict=True):
        print(f"{name}: {getattr(fitted.WEIGHTS, name)} to {value:.1f}")
        write_back(fitted.WEIGHTS, name, f"{value:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
