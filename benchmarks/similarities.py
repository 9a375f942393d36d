"""`groups` on full tables of similarities, beside SpectralClustering and Leiden."""

import families
import igraph
import numpy as np
import sets
from common import table, timed
from grouping import SEEDS
from scipy.spatial.distance import cdist
from sklearn.cluster import SpectralClustering

import popout as po

MOST_POINTS = 700
# Of the distances over their median.
KERNELS = {
    "Gaussian": lambda d: np.exp(-(d**2)),
    "Gaussian, to three decimals": lambda d: np.exp(-(d**2)).round(3),
    "Gaussian, a third as wide": lambda d: np.exp(-9 * d**2),
    "The same, to four decimals": lambda d: np.exp(-9 * d**2).round(4),
    "1 / (1 + d)": lambda d: 1 / (1 + d),
}
# The modules' sizes, the unrelated series, and their length.
MODULES = {
    "4 modules of 40 to 200, 30 samples": ([200, 100, 60, 40], 0, 30),
    "The same, and 600 unrelated series": ([200, 100, 60, 40], 600, 30),
    "5 modules of 5 to 100, and 100 unrelated": ([100, 50, 20, 10, 5], 100, 100),
    "20 modules of 10, and 100 unrelated": ([10] * 20, 100, 250),
    "5 modules of 5": ([5] * 5, 0, 200),
}
HEADER = ["Tables", "Told k", "SpectralClustering", "Not told", "As a network", "Leiden"]


def _scores(matrix, truth):
    """The peers take no negative entry, so theirs are cut off at 0."""
    k, scene, positive = len(set(truth) - {0}), po.Graph(matrix), np.maximum(matrix, 0)
    peer = igraph.Graph.Weighted_Adjacency(np.triu(positive, 1), "upper")
    found = [
        po.groups(scene, k=k).labels,
        timed(SpectralClustering(k, affinity="precomputed", random_state=0).fit_predict, positive)[
            0
        ],
        po.groups(scene).labels,
        po.groups(scene, method="communities").labels,
        np.array(peer.community_leiden("modularity", "weight").membership),
    ]
    return [sets.ari(truth, labels) for labels in found]


def similarities(data):
    cases = []
    for family in sets.point_sets(data).values():
        for points, truth in family.values():
            some = np.random.default_rng(0).permutation(len(truth))[:MOST_POINTS]
            distances = cdist(*[po.Points(points[some]).positions] * 2)
            cases.append((distances / np.median(distances), truth[some]))
    rows = [
        [name, len(cases), *np.mean([_scores(kernel(d), truth) for d, truth in cases], axis=0)]
        for name, kernel in KERNELS.items()
    ]
    table("Kernels of the point sets", ["Kernel", *HEADER], rows)
    rows = []
    for name, shape in MODULES.items():
        drawn = [
            families.correlations(*shape, shared=shared, seed=seed)
            for seed in SEEDS
            for shared in (0, 0.3)
        ]
        scores = [_scores(matrix, truth + 1) for matrix, truth in drawn]
        rows.append([name, len(drawn), *np.mean(scores, axis=0)])
    table("Correlations", ["Series", *HEADER], rows)
