"""Generated points and networks that `groups` gets partly wrong, each in one known way."""

import families
import numpy as np
import scipy.sparse as sp
from sklearn.datasets import make_moons

import popout as po


def blocks(sizes, within, between, random):
    """`within` and `between` are about the mean degrees."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    chances = np.where(truth == truth[:, None], within / np.mean(sizes), between / len(truth))
    upper = np.triu(random.random(chances.shape) < chances, 1)
    return families.from_ends(len(truth), *np.nonzero(upper)), truth


def with_strays(truth, share, random):
    """Some belong to a group that they lie far from."""
    return np.where(random.random(len(truth)) < share, random.permutation(truth), truth)


def with_waverers(edges, truth, random):
    """A twentieth of the nodes give half of their edges to one other group."""
    first, second = sp.triu(edges).nonzero()
    for node in np.flatnonzero(random.random(len(truth)) < 0.05):
        others = np.flatnonzero(truth == random.choice(np.setdiff1d(truth, truth[node])))
        for own, far in ((first, second), (second, first)):
            turned = (own == node) & (random.random(len(own)) < 0.5)
            far[turned] = random.choice(others, turned.sum())
    return families.from_ends(len(truth), first, second), truth


def with_outliers(points, truth, random):
    """A twentieth of the points lie three times as far from their centres."""
    offsets = points - np.array([points[truth == each].mean(axis=0) for each in truth])
    return points + 2 * offsets * (random.random((len(truth), 1)) < 0.05), truth


def scenes(seed):
    """Each with its fault, and its rows shuffled."""
    random = np.random.default_rng(seed)
    count, side = int(random.integers(4, 13)), int(random.integers(2, 5))
    unequal = random.integers(20, 120, count)
    overlapping = [
        blocks([60] * count, 7, 3.5, random),
        blocks(unequal, 9, 4, random),
        families.lfr(0.45, seed, 700),
        families.grid(side, 70, 4.6, seed),
        families.grid(side + 1, 100, 5.3, seed),
        blocks([10] * 12, 7.5, 4.5, random),
        families.simplex(count // 2 + 1, 8, 90, 5, seed),
    ]
    clear = [
        blocks([int(random.integers(12, 50))] * count, 8, 2, random),
        families.lfr(0.2, seed, 600),
        families.grid(side, 50, 7, seed),
    ]
    moons, halves = make_moons(300, noise=0.06, random_state=seed)
    four_moons = np.r_[moons, moons + np.array([4, 0])], np.r_[halves, halves + 2]
    faults = {
        "overlap": overlapping,
        "strays": [(each, with_strays(truth, 0.06, random)) for each, truth in clear],
        "one group in two": [
            (each, np.maximum(truth, 1) - 1)
            for each, truth in (*clear, four_moons, *overlapping[1:4:2])
        ],
        "every group in parts": [
            (each, truth // (2 + seed % 2))
            for each, truth in (*clear, overlapping[0], overlapping[4])
        ],
        "two groups in one": [
            (
                each,
                np.where(
                    (truth == 0) & (each[:, 0] > np.median(each[truth == 0, 0])),
                    truth.max() + 1,
                    truth,
                ),
            )
            for each, truth in (clear[2], four_moons)
        ],
        "fringe": [
            *(with_waverers(*each, np.random.default_rng(seed)) for each in clear[:2]),
            with_outliers(*clear[2], np.random.default_rng(seed)),
        ],
    }
    for fault, own in faults.items():
        for each, truth in own:
            order = random.permutation(len(truth))
            if isinstance(each, np.ndarray):
                yield fault, po.Points(each[order]), truth[order]
            else:
                yield fault, po.Graph(each[order][:, order]), truth[order]
