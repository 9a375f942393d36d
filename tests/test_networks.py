"""Communities: their number, their members, and the kernels behind them."""

import itertools

import families
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.neighbors import kneighbors_graph

import popout as po
from popout.fitted.groups import THRESHOLDS
from popout.methods.groups.agglomeration import agglomerated
from popout.methods.networks.soft_moves import SoftMoves
from popout.rounding.moves import Network, communities


def network_of(matrix):
    return Network.of(po.Graph(matrix).graph)


def nested(seed=0):
    chances = np.kron(np.eye(4), np.ones((4, 4))) * 0.05 + np.eye(16) * 0.3 + 0.003
    return po.Graph(nx.stochastic_block_model([50] * 16, chances.tolist(), seed=seed))


def embeddings(shift):
    points, truth = families.simplex(6, 64, 10, 16)
    return (np.corrcoef(points) + shift) / (1 + shift), truth


def neighbours(points):
    half = kneighbors_graph(points, 10)
    return (half + half.T) > 0


def unequal(sizes):
    chances = np.full((len(sizes),) * 2, 0.0005)
    np.fill_diagonal(chances, 12 / np.array(sizes))
    return nx.stochastic_block_model(sizes, chances, seed=1), np.repeat(range(len(sizes)), sizes)


def with_weights(draw):
    matrix, truth = families.block_model(1000, 4, 12, 2)
    upper = sp.triu(matrix).tocsr()
    upper.data = draw(upper.nnz)
    return upper + upper.T, truth


PLANTED = {
    "25 blocks": lambda: families.block_model(2000, 25),
    "80 blocks": lambda: families.block_model(4000, 80, 12, 1),
    "2 blocks": lambda: families.block_model(2000, 2, 12, 2),
    "two triangles": lambda: (nx.barbell_graph(3, 0), np.arange(6) // 3),
    "unequal blocks": lambda: unequal([1000, 100, 100]),
    "a block and cliques": lambda: unequal([2000] + [15] * 20),
    "one heavy edge": lambda: with_weights(lambda count: np.r_[1e4, np.ones(count - 1)]),
    "wild weights": lambda: with_weights(lambda n: np.random.default_rng(0).lognormal(0, 2, n)),
    "huge weights": lambda: with_weights(lambda count: np.full(count, 1e200)),
    "ring of cliques": lambda: (nx.ring_of_cliques(40, 5), np.arange(200) // 5),
    "20 factions": lambda: families.factions(1000, 20, noise=0.01),
    "flows": lambda: families.flows(200, 5, 1.8),
    "power laws": lambda: families.lfr(0.3),
    "cosines": lambda: embeddings(0),
    "positive cosines": lambda: embeddings(1),
    "30,000 cliques": lambda: (
        sp.kron(sp.eye_array(30_000), np.ones((4, 4))),
        np.arange(120_000) // 4,
    ),
    "moons": lambda: (
        neighbours((moons := datasets.make_moons(500, noise=0.07, random_state=0))[0]),
        moons[1],
    ),
}


@pytest.mark.parametrize("name", PLANTED)
def test_planted_groups_are_counted_and_found(name):
    matrix, truth = PLANTED[name]()
    scene, k = po.Graph(matrix), truth.max() + 1
    chosen, told = (po.groups(scene, k=each, method="communities").labels for each in (None, k))
    assert chosen.max() == k and min(ari(truth, chosen), ari(truth, told)) > 0.95


@pytest.mark.parametrize("seed", range(8))
def test_a_full_table_of_random_flows_is_one_group(seed):
    upper = np.triu(np.random.default_rng(seed).uniform(50, 70, (60, 60)), 1)
    found = po.groups(po.Graph(upper + upper.T))
    assert found.labels.max() == 1 and found.report.method == "communities"


@pytest.mark.parametrize("outliers", [3, 6])
def test_outliers_that_repel_all_do_not_hide_the_groups_of_a_dense_matrix(outliers):
    points, truth = datasets.make_blobs(600, 8, centers=4, cluster_std=2, random_state=0)
    points = np.r_[points, 40 * np.eye(8)[:outliers]]
    kernel = np.exp(-0.02 * cdist(points, points, "sqeuclidean"))
    assert ari(truth, po.groups(po.Graph(kernel - kernel.mean())).labels[:600]) > 0.99


@pytest.mark.parametrize(("modules", "members"), [(10, 30), (20, 10), (5, 100)])
def test_unrelated_series_do_not_hide_the_communities_of_a_signed_table(modules, members):
    size = modules * members
    matrix, truth = families.correlations([members] * modules, size // 5, 400, (0.7, 0.7))
    found = po.groups(po.Graph(matrix), method="communities")
    assert ari(truth[:size], found.labels[:size]) > 0.99


@pytest.mark.parametrize("weight", [-1, 1e4])
def test_one_odd_edge_does_not_hide_a_planted_clique(weight):
    matrix = nx.to_numpy_array(nx.gnp_random_graph(500, 0.02, seed=1))
    matrix[:25, :25], matrix[100, 101], matrix[101, 100] = 1, weight, weight
    assert np.flatnonzero(po.figure(po.Graph(matrix)).labels).tolist() == list(range(25))


@pytest.mark.parametrize("seed", range(4))
def test_the_module_of_a_correlation_matrix_is_its_figure(seed):
    series = np.random.default_rng(seed).normal(size=(301, 200))
    series[:30] += series[300]
    found = po.figure(po.Graph(np.corrcoef(series[:300])))
    assert np.flatnonzero(found.labels).tolist() == list(range(30))


def test_the_smaller_faction_is_the_figure_even_beside_a_tight_core():
    sides = np.where(np.arange(100) < 30, 1.0, -1.0)
    matrix = np.outer(sides, sides)
    matrix[90:, 90:] = 20
    assert np.flatnonzero(po.figure(po.Graph(matrix)).labels).tolist() == list(range(30))


@pytest.mark.parametrize("skew", [0, 0.01])
def test_loops_make_no_figure_whether_or_not_the_graph_is_directed(skew):
    random, truth = np.random.default_rng(0), np.arange(200) < 20
    flows = (0.01 + np.outer(truth, truth)) * (1 + skew * random.random((200, 200)))
    flows[100:, 100:] += 1000 * np.eye(100)
    assert ((po.figure(po.Graph(flows)).labels > 0) == truth).all()


def test_the_karate_club_splits_as_it_did():
    club = nx.karate_club_graph()
    sides = [club.nodes[node]["club"] for node in club]
    assert ari(sides, po.groups(po.Graph(nx.to_numpy_array(club, weight=None))).labels) > 0.75


def test_faint_blocks_that_hard_moves_miss_are_found():
    matrix, truth = families.block_model(900, 3, 8, 5.5)
    found = po.groups(po.Graph(matrix))
    assert found.labels.max() == 3
    assert ari(truth, found.labels) > 0.5 > 2 * ari(truth, communities(network_of(matrix), 1))


STRUCTURELESS = families.structureless_networks(7)


@pytest.mark.parametrize("name", STRUCTURELESS)
def test_a_structureless_network_is_one_group(name):
    for matrix in STRUCTURELESS[name]:
        scene = po.Graph(matrix)
        parts = scene.graph.components
        assert len(set(po.groups(scene).labels[parts == np.bincount(parts).argmax()])) == 1


@pytest.mark.parametrize("k", [4, None])
def test_isolated_nodes_and_dangling_trees_take_no_group(k):
    matrix, truth = families.block_model(2000, 4, 12, 2)
    graph = nx.from_scipy_sparse_array(matrix)
    nx.add_path(graph, [0, *range(2000, 2012)])
    graph.add_nodes_from(range(2012, 2015))
    found = po.groups(po.Graph(graph), k=k)
    assert ari(truth, found.labels[:2000]) > 0.98 and not found.labels[-3:].any()
    assert "without an edge" in found.report.notes[0]


def test_a_component_that_has_to_join_another_says_so():
    matrix, truth = families.block_model(600, 3, 12, 1)
    found = po.groups(po.Graph(sp.block_diag([matrix, np.ones((3, 3))])), k=3)
    assert ari(truth, found.labels[:600]) == 1 and not found.confidence[600:].any()
    assert "confidence 0" in found.report.notes[0]


def test_both_levels_of_nested_blocks_are_reported_and_reached_with_no_solve():
    found = po.groups(nested())
    assert {found.labels.max(), *found.report.counts} == {4, 16}
    for k in (4, 16):
        assert ari(np.arange(800) // (800 // k), found.cut(k=k).labels) > 0.97
    assert not found.report.routes


@pytest.mark.parametrize(
    "scene",
    [
        nested(),
        po.Points(families.grid(4, 40, 8)[0]),
        po.Image(datasets.load_sample_image("china.jpg")[::4, ::4]),
    ],
    ids=repr,
)
def test_a_higher_resolution_gives_more_groups(scene):
    results = [po.groups(scene, resolution=each).labels for each in (0.25, 0.5, 1, 2, 4)]
    counts = [labels.max() for labels in results]
    assert counts == sorted(counts) and counts[0] < counts[2] < counts[4]
    np.testing.assert_array_equal(results[2], po.groups(scene).labels)
    with pytest.raises(po.InputError, match="either k or resolution"):
        po.groups(scene, k=2, resolution=2)


def test_one_label_a_class_steers_and_more_correct_locally():
    scene, truth = nested(), np.arange(800) // 50
    marks = np.where(np.arange(800) % 50 == 7, truth + 1, 0)
    assert (po.groups(scene, po.Marks(marks)).labels == truth + 1).mean() > 0.95
    # Classes that the network would not choose by itself.
    wanted = 1 + (truth >= 4)
    marks = np.where(np.arange(800) % 200 == 7, wanted, 0)
    first = po.groups(scene, po.Marks(marks)).labels
    assert (first == wanted).mean() > 0.97
    marks[10] = 2
    assert 0 < (po.groups(scene, po.Marks(marks)).labels != first).sum() < 10


def test_weights_that_vary_do_not_hide_the_circles_of_a_novel():
    cast = nx.les_miserables_graph()
    labels = po.groups(po.Graph(cast)).labels
    sets = [np.array(cast)[labels == label].tolist() for label in range(1, labels.max() + 1)]
    assert nx.community.modularity(cast, sets) > 0.45


def test_leaves_go_with_their_marked_hub():
    cast, known = nx.les_miserables_graph(), {"Valjean": "hero", "Myriel": "church"}
    found = po.groups(po.Graph(cast), po.Marks([known.get(name) for name in cast]))
    names = dict(zip(cast, found.names, strict=True))
    assert {names[each] for each in cast["Myriel"] if cast.degree(each) == 1} == {"church"}


def test_a_small_graph_of_neighbours_shows_its_groups_and_noise_none():
    digits, truth = datasets.load_digits(return_X_y=True)
    half = kneighbors_graph(digits[:600], 15)
    assert ari(truth[:600], po.groups(po.Graph(half + half.T)).labels) > 0.7
    noise = np.random.default_rng(0).normal(size=(200, 50))
    for matrix in (np.corrcoef(noise), neighbours(noise[:, :2])):
        assert po.groups(po.Graph(matrix)).labels.max() == 1


def test_distances_are_refused_as_a_graph_and_their_affinities_are_not():
    points, truth = families.simplex(3, 5, 40, 8)
    distances = cdist(points, points)
    for table in (distances, distances**2, cdist(points + 3, points + 3, "cosine")):
        with pytest.raises(po.InputError, match="distances"):
            po.Graph(table)
    affinities = np.exp(-((distances / np.median(distances)) ** 2))
    for table in (affinities, affinities - np.eye(120), (1 - np.eye(120)) / (1 + distances)):
        assert ari(truth, po.groups(po.Graph(table), k=3).labels) == 1


def test_moves_reach_the_best_modularity_of_a_small_network():
    graph = nx.gnp_random_graph(9, 0.4, 3)
    network = network_of(graph)
    found = communities(network, 1)
    sets = [np.flatnonzero(found == group) for group in range(found.max() + 1)]
    assert network.contracted(found).modularity() == pytest.approx(
        nx.community.modularity(graph, sets)
    )
    matrix, every = nx.to_numpy_array(graph), np.array(list(itertools.product(range(3), repeat=9)))
    matrix -= np.outer(matrix.sum(0), matrix.sum(0)) / matrix.sum()
    best = ((every[:, :, None] == every[:, None]) * matrix).sum(axis=(1, 2)).max() / network.total
    assert network.contracted(found).modularity() > best - 0.02


def test_the_first_merge_is_the_best_and_each_bond_is_true():
    weights = np.triu(np.random.default_rng(0).random((12, 12)) ** 4, 1)
    weights += weights.T
    tree = agglomerated(network_of(weights))

    def raised_cut(a, b):
        groups = np.where(np.arange(12) == b, a, np.arange(12))
        members = groups[:, None] == np.unique(groups)
        cuts = (members * (weights @ ~members)).sum(axis=0) + THRESHOLDS.raised * weights.sum() / 12
        return (cuts / (weights.sum(axis=0) @ members)).sum()

    assert tuple(sorted(tree.merges[0])) == min(
        itertools.combinations(range(12), 2), key=lambda pair: raised_cut(*pair)
    )
    for step, (a, b) in enumerate(tree.merges):
        groups = tree.groups(12 - step)
        assert tree.bonds[step] == pytest.approx(
            weights[groups == groups[a]][:, groups == groups[b]].sum()
        )


def test_soft_moves_find_no_evidence_in_a_tree():
    network = network_of(nx.random_labeled_tree(400, seed=0))
    assert SoftMoves(network)(communities(network, 0.05)).evidence < 2


@pytest.mark.parametrize("count", [6, 40, 200])
def test_a_ring_of_triangles_is_counted(count):
    labels = po.groups(po.Graph(nx.ring_of_cliques(count, 3))).labels
    assert ari(np.arange(3 * count) // 3, labels) == 1


def test_close_circles_stand_apart_from_the_hero_who_joins_them():
    novel = nx.les_miserables_graph()
    group = dict(zip(novel, po.groups(po.Graph(novel)).labels, strict=True))
    assert len({group[name] for name in ("Valjean", "Myriel", "Judge")}) == 3
    assert group["Myriel"] == group["Napoleon"] and group["Judge"] == group["Brevet"]


@pytest.mark.parametrize("axes", [15, 30, 100])
def test_the_neighbours_of_structureless_points_in_many_dimensions_are_one_group(axes):
    points = np.random.default_rng(axes).normal(size=(500, axes))
    assert po.groups(po.Graph(neighbours(points))).labels.max() == 1


def test_a_dict_marks_nodes_by_name():
    novel = nx.les_miserables_graph()
    known = {"Myriel": "church", "Enjolras": "barricade"}
    found = po.groups(po.Graph(novel), po.Marks(known))
    listed = po.groups(po.Graph(novel), po.Marks([known.get(name) for name in novel]))
    assert (found.names == listed.names).all() and set(found.names) == set(known.values())
    with pytest.raises(po.InputError, match="'Nobody'"):
        po.groups(po.Graph(novel), po.Marks({"Nobody": 1}))


@pytest.mark.parametrize("count", [8, 20])
def test_caves_are_no_graph_of_neighbours(count):
    assert po.groups(po.Graph(nx.connected_caveman_graph(count, 5))).labels.max() == count
