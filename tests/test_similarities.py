"""Full tables of similarities, which are grouped as the points that they describe."""

import families
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score as ari

import popout as po

MOONS, SIDES = datasets.make_moons(400, noise=0.05, random_state=0)
DISTANCES = cdist(MOONS, MOONS)
KERNELS = {
    "wide": lambda d: np.exp(-(d**2)),
    "narrow": lambda d: np.exp(-50 * d**2),
    "Laplacian, in per cent": lambda d: 100 * np.exp(-d),
    "inverse": lambda d: 1 / (1 + d),
    "Cauchy": lambda d: 1 / (1 + d**2),
    "linear": lambda d: 1 - d / 4,
    "negative": lambda d: -(d**2),
    "no diagonal": lambda d: np.exp(-(d**2)) - np.eye(len(d)),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_gives_back_its_points_and_their_groups(name):
    scene = po.Graph(KERNELS[name](DISTANCES))
    found, true = pdist(scene.points.positions), pdist(MOONS)
    np.testing.assert_allclose(found / found.mean(), true / true.mean(), atol=1e-6)
    result = po.groups(scene)
    assert ari(SIDES, result.labels) == 1 and "as points in 2-D" in str(result.report)


def test_one_wild_entry_changes_nothing():
    matrix = np.exp(-(DISTANCES**2))
    matrix[0, 2] = matrix[2, 0] = 1e6
    assert ari(SIDES, po.groups(po.Graph(matrix)).labels) > 0.98


def test_a_kernel_whose_far_pairs_are_0_is_a_graph_of_neighbours():
    points, truth = families.grid(3, 60, 7)
    found = po.groups(po.Graph(np.exp(-cdist(points, points, "sqeuclidean") / 20).round(2)))
    assert found.report.method == "communities" and ari(truth, found.labels) > 0.95


def test_a_kernel_that_was_saved_with_three_decimals():
    assert ari(SIDES, po.groups(po.Graph(np.exp(-(DISTANCES**2) / 3).round(3))).labels) == 1


@pytest.mark.parametrize(
    "form",
    [
        lambda r: r,
        np.abs,
        lambda r: (1 + r) / 2,
        lambda r: r * np.outer(*[np.geomspace(1, 1000, len(r))] * 2),
    ],
    ids=["correlations", "absolute", "shifted", "covariances"],
)
@pytest.mark.parametrize(
    ("sizes", "unrelated"), [([30] * 3, 40), ([10] * 12, 200), ([8] * 20, 100), ([5] * 5, 0)]
)
def test_modules_are_found_and_unrelated_series_are_a_group_apart(form, sizes, unrelated):
    matrix, truth = families.correlations(sizes, unrelated, 300)
    assert ari(truth, po.groups(po.Graph(form(matrix))).labels) > 0.98


@pytest.mark.parametrize(("size", "length"), [(12, 100), (300, 8), (300, 50), (100, 1000)])
def test_series_that_are_all_unrelated_are_one_group(size, length):
    matrix = families.correlations([], size, length)[0]
    for table in (matrix, (1 + matrix) / 2):
        assert po.groups(po.Graph(table)).labels.max() == 1


def test_hints_and_other_counts_hold_on_a_table():
    points, truth = families.blobs([(0, 0), (9, 0), (30, 0)], 40)
    scene = po.Graph(np.exp(-cdist(points, points) / 20))
    assert ari(truth // 2, po.groups(scene).cut(2).labels) == 1
    joined = po.groups(scene, po.MustLink([(40 + k, 80 + k) for k in range(5)]), k=2).labels
    assert ari(truth > 0, joined) == 1
    marks = np.zeros(120, int)
    marks[[0, 40, 80]] = 7, 5, 3
    assert np.array_equal(po.groups(scene, po.Marks(marks)).labels, marks[::40][truth])


@pytest.mark.parametrize("sizes", [[40, 40, 5, 5], [5] * 80])
@pytest.mark.parametrize("seed", range(3))
def test_the_axes_of_small_modules_are_not_taken_for_noise(sizes, seed):
    matrix, truth = families.correlations(sizes, 0, 250, (0.7, 0.7), seed=seed)
    assert ari(truth, po.groups(po.Graph(matrix)).labels) > 0.99


def test_a_subtracted_diagonal_and_an_empty_row():
    matrix, truth = families.correlations([8] * 20, 0, 250, shared=0.4)
    matrix -= np.eye(160)
    matrix[5] = matrix[:, 5] = 0
    found = po.groups(po.Graph(matrix))
    assert found.report.method == "separation" and np.flatnonzero(found.labels == 0).tolist() == [5]
    assert ari(np.delete(truth, 5), np.delete(found.labels, 5)) > 0.98


def test_communities_do_not_shatter_a_table_of_nearly_equal_weights():
    matrix, truth = families.correlations([50] * 4, 0, 300, (0.4, 0.4))
    assert ari(truth, po.groups(po.Graph((1 + matrix) / 2), method="communities").labels) > 0.95


def test_equal_rows_get_one_place():
    points = np.random.default_rng(0).normal(size=(400, 300))[np.r_[:400, :50]]
    assert len(po.Graph(np.corrcoef(points)).points.distinct[0]) == 400


def test_other_full_matrices_stay_networks():
    random, truth = np.random.default_rng(0), np.arange(90) % 3
    blocks, strengths = truth[:, None] == truth, random.lognormal(size=90)
    flows = np.outer(strengths, strengths) * (1 + 3 * blocks) * ~np.eye(90, dtype=bool)
    for matrix in (flows, flows / flows.max(), 0.1 + 0.8 * blocks, 2.0 * blocks - 1):
        found = po.groups(po.Graph(matrix))
        assert found.report.method == "communities" and ari(truth, found.labels) == 1
    assert po.Graph(np.exp(-DISTANCES), repulsion=np.eye(400)[::-1]).points is None
    assert po.Graph(np.ones((19, 19))).points is None
