"""`groups` on networks and tables, beside Leiden, Gaussian mixtures and Poisson learning."""

import itertools
import random

import families
import igraph
import numpy as np
import scipy.sparse as sp
import sets
from common import isolated, table, timed
from sklearn.cluster import SpectralClustering
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph

import popout as po

DRAWS = 5
SEEDS = (100, 101, 102)  # None that the constants were fitted on.


def scene_of(data):
    return po.Graph(data) if sp.issparse(data) else po.Points(data)


def edges_of(data):
    """Of points, their 10 unweighted neighbours."""
    if sp.issparse(data):
        return data
    half = kneighbors_graph(data, min(10, len(data) // 2))
    return sp.csr_array((half + half.T) > 0).astype(float)


def as_igraph(edges):
    upper = sp.triu(edges).tocoo()
    random.seed(0)
    return igraph.Graph(edges.shape[0], np.column_stack([upper.row, upper.col]))


def leiden(data):
    edges = edges_of(data)
    weights = sp.triu(edges).tocoo().data.tolist() if np.ptp(edges.data) else None
    return np.array(as_igraph(edges).community_leiden("modularity", weights).membership)


def spectral(data, k):
    edges = sp.csr_matrix(edges_of(data))
    edges.indices, edges.indptr = edges.indices.astype(np.int32), edges.indptr.astype(np.int32)
    return SpectralClustering(k, affinity="precomputed", random_state=0).fit_predict(edges)


def mixture(points, k=None):
    """With no k, the best by BIC, until five more components bring no gain."""
    best, least, misses = None, np.inf, 0
    for count in [k] if k else range(1, len(points) // 5):
        model = GaussianMixture(count, random_state=0).fit(points)
        if (bic := model.bic(points)) < least:
            best, least, misses = model, bic, 0
        elif (misses := misses + 1) == 5:
            break
    return best.predict(points)


def poisson_learning(data, marks):
    """Calder, Cook, Thorpe and Slepcev's iteration, with equal classes."""
    edges = edges_of(data)
    degrees = edges.sum(axis=1)[:, None]
    sources = (marks[:, None] == np.arange(1, marks.max() + 1)) * 1.0
    sources[marks > 0] -= sources[marks > 0].mean(axis=0)
    values, walk = np.zeros_like(sources), (marks > 0)[:, None] / np.count_nonzero(marks)
    for step in range(1000):
        values, walk = (sources + edges @ values) / degrees, edges @ (walk / degrees)
        if step > 50 and np.abs(walk - degrees / degrees.sum()).max() < 1 / len(marks):
            break
    return np.where(marks, marks, values.argmax(axis=1) + 1)


def one_label_each(truth, seed):
    order, marks = np.random.default_rng(seed).permutation(len(truth)), np.zeros_like(truth)
    chosen = order[np.unique(truth[order], return_index=True)[1]]
    marks[chosen] = truth[chosen]
    return marks


def _row(data, truth, is_small):
    k = int(truth.max())
    found = [
        po.groups(scene_of(data), k=k).labels,
        timed(mixture if is_small else spectral, data, k)[0],
        chosen := po.groups(scene_of(data)).labels,
        timed(mixture if is_small else leiden, data)[0],
    ]
    row = [sets.ari(truth, labels) for labels in found]
    if not is_small:
        scene, draws = scene_of(data), [one_label_each(truth, seed) for seed in range(DRAWS)]
        row.append(np.mean([po.groups(scene, po.Marks(m)).labels == truth for m in draws]))
        row.append(np.mean([poisson_learning(data, m) == truth for m in draws]))
    return row, f"{k}, {chosen.max()}"


def known_groups(data):
    for title, cases in ({"networks": sets.networks(data)} | sets.point_sets(data)).items():
        is_small = "clusters" in title
        scores, counts = zip(*(_row(*case, is_small) for case in cases.values()), strict=True)
        peers = ("Gaussian mixture", "By BIC") if is_small else ("SpectralClustering", "Leiden")
        header = ["Set", "k, and found", "Told k", peers[0], "Not told", peers[1]]
        rows = [[name, k, *row] for name, k, row in zip(cases, counts, scores, strict=True)]
        rows += [["All", "", *np.mean(scores, 0)], ["Held out", "", *np.mean(scores[1::2], 0)]]
        table(title, header + ["One label", "Poisson learning"] * (not is_small), rows)


def generated(data):
    def scores(cases):
        rows = []
        for own, truth in cases:
            found = [po.groups(scene_of(own), k=k).labels for k in (int(truth.max()) + 1, None)]
            peer = leiden(own.maximum(0) if sp.issparse(own) else own)
            rows.append([sets.ari(truth + 1, labels) for labels in (*found, peer)])
        return [len(cases), *np.mean(rows, axis=0)]

    kinds = {
        f"LFR, mixing {mixing}": [families.lfr(mixing, seed) for seed in SEEDS]
        for mixing in (0.2, 0.4, 0.5, 0.6, 0.7)
    }
    kinds["Three faint blocks"] = [families.block_model(900, 3, 8, 5.5, seed) for seed in SEEDS]
    kinds["80 blocks"] = [families.block_model(4000, 80, seed=seed) for seed in SEEDS]
    kinds["20 signed factions"] = [families.factions(1000, 20, seed=seed) for seed in SEEDS]
    kinds["Flows between very unequal nodes"] = [families.flows(200, 5, seed=s) for s in SEEDS]
    for seed in SEEDS:
        for name, cases in families.point_families(seed).items():
            kinds.setdefault(name, []).extend(cases)
    kinds["One or three blobs, with rows measured up to four times"] = [
        families.with_repeats(*families.simplex(k, axes, 60, 12, seed), times, 0.02, share, seed)
        for k, axes, (times, share), seed in itertools.product(
            (1, 3), (3, 20), ((2, 1), (3, 0.3), (3, 1), (4, 1)), SEEDS
        )
    ]
    header = ["Family", "Scenes", "Told k", "Not told", "Leiden"]
    table("Generated groups", header, [[name, *scores(cases)] for name, cases in kinds.items()])


def false_splits(data):
    """Separate components are separate groups, so only the largest is judged."""

    def is_split(scene):
        labels, parts = po.groups(scene).labels, scene.graph.components
        return len(np.unique(labels[parts == np.bincount(parts).argmax()])) > 1

    splits = {}
    for seed in SEEDS:
        for make, kind in (
            (families.structureless_points, po.Points),
            (families.structureless_networks, po.Graph),
        ):
            for name, cases in make(seed).items():
                splits.setdefault(name, []).extend(is_split(kind(case)) for case in cases)
    splits["All"] = list(itertools.chain(*splits.values()))
    rows = [[name, len(each), sum(each)] for name, each in splits.items()]
    table("Structureless scenes", ["Family", "Scenes", "Split"], rows)


def _on_blocks(method, size, blocks):
    po.groups(po.Graph(families.block_model(20_000, 10)[0]))
    edges, truth = families.block_model(size, blocks)
    if method == "Leiden":
        found, seconds = timed(as_igraph(edges).community_leiden, "modularity")
        return seconds, sets.ari(truth + 1, np.array(found.membership))
    found, seconds = timed(
        lambda: po.groups(po.Graph(edges), k=blocks if method == "told" else None)
    )
    return seconds, sets.ari(truth + 1, found.labels)


def large_networks(data):
    rows = []
    for size, blocks in [(100_000, k) for k in (2, 10, 100, 1000)] + [(1_000_000, 10)]:
        rows.append([f"{size:,}", blocks])
        for method in ("told", "not told", "Leiden"):
            (seconds, score), peak = isolated(_on_blocks, method, size, blocks)
            rows[-1].append(f"{seconds:.2f} s, {score:.4f}, {peak:.0f} MB")
    table("Block models", ["Nodes", "Blocks", "Told k", "Not told", "Leiden"], rows)


def many_groups(data):
    points = np.random.default_rng(0).random((10_000, 2))
    po.groups(po.Points(points), k=50)
    rows = [
        [f"10,000 points, k = {k}", timed(po.groups, po.Points(points), k=k)[1]]
        for k in (100, 300, 1000)
    ]
    for count in (2000, 30_000, 300_000):
        cliques = po.Graph(sp.kron(sp.eye_array(count), np.ones((4, 4))))
        rows.append([f"{count:,} separate cliques", timed(po.groups, cliques)[1]])
    table("Many groups", ["Work", "Seconds"], rows)
