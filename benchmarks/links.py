"""True links and labels on points and graphs."""

import numpy as np
import scipy.sparse as sp
import sets
from common import table
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import popout as po

COUNTS = (10, 100, 1000)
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


def corrective_links(truth, found, count, kind, seed):
    """Random pairs among those that were `found` wrongly parted ("must") or joined ("cannot")."""
    pairs = np.random.default_rng(seed).integers(len(truth), size=(20_000, 2))
    same, joined = (each[pairs[:, 0]] == each[pairs[:, 1]] for each in (truth, found))
    is_wrong = (same != joined) & (same == (kind == "must"))
    return {"must": po.MustLink, "cannot": po.CannotLink}[kind](pairs[is_wrong][:count])


def corrective(data):
    scenes = vector_sets(data)
    tables, networks = sets.tables(data / "more-clusters"), sets.networks(data)
    scenes |= {name: (po.Points(points), truth) for name, (points, truth) in tables.items()}
    scenes |= {name: (po.Graph(edges), truth) for name, (edges, truth) in networks.items()}
    changes = {(kind, count): [] for kind in ("must", "cannot") for count in (1, 3, 10)}
    for scene, truth in scenes.values():
        found = po.groups(scene).labels
        if scene.size > 4000 or (before := adjusted_rand_score(truth, found)) > 0.97:
            continue
        for (kind, count), own in changes.items():
            for seed in (10, 11, 12):
                hint = corrective_links(truth, found, count, kind, seed)
                own.append(adjusted_rand_score(truth, po.groups(scene, hint).labels) - before)
    rows = [
        [*key, np.mean(own), np.greater(own, 0.05).sum(), np.less(own, -0.05).sum(), len(own)]
        for key, own in changes.items()
    ]
    header = ["Links", "Count", "Change in ARI", "Gain over 0.05", "Lose over 0.05", "Runs"]
    table("True links on errors, not told k", header, rows)


def vector_sets(data):
    return {name: (po.Points(X), truth - 1) for name, (X, truth) in sets.vectors(data).items()}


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
