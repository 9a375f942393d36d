"""True links and labels on points and graphs."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from common import table
from hard_graphs import from_edges
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import popout as po

COUNTS = (10, 100, 1000)
DRAWS = 5
LINK_DRAWS = 3


def overlapping_blobs(size, centres, seed=0):
    points, truth = make_blobs(size, centers=centres, random_state=seed)
    return po.Points(points), truth


def block_model(size, blocks, within, between, seed=0):
    """`within` and `between` are mean degrees."""
    random, truth = np.random.default_rng(seed), np.arange(size) % blocks
    chances = np.where(truth == truth[:, None], within, between / (blocks - 1)) * blocks / size
    upper = np.triu(random.random((size, size)) < chances, 1)
    return po.Graph(sp.csr_array(upper | upper.T)), truth


def true_links(truth, count, kind, seed):
    """Random pairs with their true relation: of either `kind`, or "must" or "cannot" alone."""
    pairs = np.random.default_rng(seed).integers(len(truth), size=(100 * count, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    chosen = np.flatnonzero({"either": same | True, "must": same, "cannot": ~same}[kind])[:count]
    pairs, same = pairs[chosen], same[chosen]
    return po.MustLink(pairs[same]), po.CannotLink(pairs[~same])


def vector_sets(data):
    files = {path.stem: np.load(path) for path in sorted((data / "vectors").glob("*.npz"))}
    return {
        name: (po.Points(file["X"]), np.unique(file["y"], return_inverse=True)[1])
        for name, file in files.items()
    }


def network_sets(data):
    sets = {}
    for path in sorted((data / "networks").glob("*.edges.csv")):
        truth = pd.read_csv(str(path).replace(".edges.", ".truth."))
        ends = pd.Index(truth.iloc[:, 0]).get_indexer(
            pd.read_csv(path).iloc[:, :2].to_numpy().ravel()
        )
        graph = from_edges(len(truth), ends[::2], ends[1::2], np.ones(len(ends) // 2)) > 0
        sets[path.name.split(".")[0]] = po.Graph(graph), pd.factorize(truth.iloc[:, 1])[0]
    return sets


def links(data):
    scenes = {
        "three blobs": overlapping_blobs(600, [(0, 0), (3.5, 0), (1.75, 3)]),
        "four blobs": overlapping_blobs(2000, [(0, 0), (4, 0), (0, 4), (4, 4)]),
        "three blocks": block_model(900, 3, 8, 5.5),
        "five blocks": block_model(2000, 5, 8, 6),
    } | vector_sets(data)
    rows = []
    for name, (scene, truth) in scenes.items():

        def ari(*biases, scene=scene, truth=truth):
            return adjusted_rand_score(truth, po.groups(scene, *biases, k=truth.max() + 1).labels)

        for kind in ("either", "must", "cannot"):
            scores = np.array(
                [
                    [ari(*true_links(truth, n, kind, seed)) for seed in range(LINK_DRAWS)]
                    for n in COUNTS
                ]
            )
            rows.append([name, kind, ari(), *scores.mean(axis=1), scores.min() - ari()])
    table("ARI with true links, told k", ["Scene", "Links", "None", *COUNTS, "Worst draw"], rows)


def one_label(data):
    rows = []
    for name, (scene, truth) in (network_sets(data) | vector_sets(data)).items():
        scores = []
        for seed in range(DRAWS):
            order, marks = np.random.default_rng(seed).permutation(len(truth)), np.zeros_like(truth)
            chosen = order[np.unique(truth[order], return_index=True)[1]]
            marks[chosen] = truth[chosen] + 1
            found = (
                po.groups(scene, po.Marks(marks), method=method) for method in (None, "pinned")
            )
            scores.append([(each.labels == truth + 1).mean() for each in found])
        rows.append([name, *np.mean(scores, axis=0)])
    table("Accuracy from one label a class", ["Scene", "The default", "pinned"], rows)
