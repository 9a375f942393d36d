"""A few true marks on points and graphs, beside label propagation."""

import networkx as nx
import numpy as np
from common import table
from links import small_sets
from sklearn.semi_supervised import LabelSpreading

import popout as po

DRAWS = (4, 5)
MOST_GROUPS = 45
# Marks in each known group, and into how many classes the groups are put.
CASES = {
    "1 mark a group": (1, lambda count: count),
    "10 marks a group": (10, lambda count: count),
    "1 mark a group, two groups a class": (1, lambda count: count // 2),
    "1 mark a group, two classes": (1, lambda count: 2 * (count > 2)),
    "3 marks a group, two classes": (3, lambda count: 2 * (count > 2)),
}


def marks_in_groups(groups, each, classes, seed):
    """The marks, and each node's class."""
    random = np.random.default_rng(seed)
    truth = (random.permutation(groups.max() + 1) % classes)[groups] + 1
    marks = np.zeros_like(truth)
    for group in range(groups.max() + 1):
        chosen = random.permutation(np.flatnonzero(groups == group))[:each]
        marks[chosen] = truth[chosen]
    return marks, truth


def propagated(scene, marks):
    if isinstance(scene, po.Points):
        model = LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.99, max_iter=1000)
        return model.fit(scene.positions, marks - 1).transduction_ + 1
    graph = nx.from_scipy_sparse_array(scene.affinity())
    nx.set_node_attributes(graph, {node: marks[node] for node in np.flatnonzero(marks)}, "label")
    return np.array(nx.node_classification.local_and_global_consistency(graph))


def classes(data):
    runs = {}
    for scene, known in small_sets(data):
        groups = np.unique(known, return_inverse=True)[1]
        for name, (each, class_count) in CASES.items():
            if groups.max() >= MOST_GROUPS or (count := class_count(groups.max() + 1)) < 2:
                continue
            for seed in DRAWS:
                marks, truth = marks_in_groups(groups, each, count, seed)
                found = po.groups(scene, po.Marks(marks)).labels, propagated(scene, marks)
                scores = [(labels == truth).mean() for labels in found]
                runs.setdefault((type(scene).__name__, name), []).append(scores)
    rows = [[*key, len(own) // len(DRAWS), *np.mean(own, axis=0)] for key, own in runs.items()]
    table("Accuracy with true marks", ["Scene", "Marks", "Sets", "popout", "Peer"], rows)
