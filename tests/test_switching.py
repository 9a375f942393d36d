"""The stand-ins for scikit-learn's and scikit-image's calls."""

import inspect
import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import skimage.data
import skimage.segmentation
import sklearn.cluster
import sklearn.manifold
from answers import agreement, marks_at
from sklearn.datasets import load_wine, make_blobs, make_moons
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from popout import examples
from popout.skimage import random_walker
from popout.sklearn import (
    SpectralClustering,
    SpectralGrouping,
    spectral_clustering,
    spectral_embedding,
)

MOONS, TRUTH = make_moons(400, noise=0.06, random_state=0)
WINE, GRAPES = load_wine(return_X_y=True)
SCALED_WINE = StandardScaler().fit_transform(WINE)

pytestmark = pytest.mark.filterwarnings("ignore:.*raph is not fully connected")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.filterwarnings("ignore:Number of distinct clusters")  # One check sets one component.
@pytest.mark.parametrize("estimator", [SpectralGrouping(), SpectralClustering(3, n_init=2)])
def test_scikit_learn_s_own_checks(estimator):
    assert sum(result["status"] == "passed" for result in check_estimator(estimator)) > 40


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (SpectralGrouping, sklearn.cluster.SpectralClustering),
        (spectral_clustering, sklearn.cluster.spectral_clustering),
        (spectral_embedding, sklearn.manifold.spectral_embedding),
        (random_walker, skimage.segmentation.random_walker),
    ],
)
def test_every_argument_of_the_original_is_taken(ours, theirs):
    assert inspect.signature(ours).parameters.keys() >= inspect.signature(theirs).parameters.keys()


@pytest.mark.parametrize(
    "settings",
    [
        {"gamma": 40},
        {"affinity": "nearest_neighbors", "n_neighbors": 12},
        {"affinity": "precomputed"},
    ],
)
def test_the_same_call_gives_the_same_clusters(settings):
    data = rbf_kernel(MOONS, gamma=40) if "precomputed" in settings.values() else MOONS
    ours, theirs = (
        kind(2, random_state=0, **settings).fit(data)
        for kind in (SpectralGrouping, sklearn.cluster.SpectralClustering)
    )
    assert agreement(ours.labels_, theirs.labels_) == 1 and set(ours.labels_) == {0, 1}
    np.testing.assert_array_equal(ours.predict(data), ours.labels_)
    if "gamma" in settings:
        np.testing.assert_allclose(
            ours.affinity_matrix_.toarray(), theirs.affinity_matrix_, atol=1e-8
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"affinity": "rbf"},
        {"gamma": 0.1, "assign_labels": "discretize", "eigen_tol": 1e-8},
        {"gamma": 0.1, "assign_labels": "cluster_qr", "eigen_solver": "lobpcg"},
        {"gamma": 0.1, "n_components": 6, "n_init": 1},
        {"affinity": "laplacian", "gamma": 0.3},
        {"affinity": "poly", "gamma": 0.05, "degree": 2, "coef0": 3},
        {"affinity": lambda a, b, p: 1 / (1 + abs(a - b).sum()) ** p, "kernel_params": {"p": 4}},
        {"affinity": "nearest_neighbors", "n_jobs": 2},
        {"affinity": "precomputed_nearest_neighbors", "n_neighbors": 6},
    ],
)
def test_each_argument_means_what_it_does_in_scikit_learn(settings):
    data = SCALED_WINE
    if settings.get("affinity") == "precomputed_nearest_neighbors":
        data = kneighbors_graph(data, 12, mode="distance", include_self=True)
    theirs, same, ours = (
        kind(3, random_state=1, **settings).fit(data)
        for kind in (sklearn.cluster.SpectralClustering, SpectralClustering, SpectralGrouping)
    )
    if settings.get("assign_labels") == "discretize":  # Its start is random in scikit-learn.
        assert agreement(ours.labels_, theirs.labels_) > 0.95
    else:
        np.testing.assert_array_equal(same.labels_, theirs.labels_)
    assert adjusted_rand_score(ours.labels_, same.labels_) == 1
    assert (np.diff(np.bincount(ours.labels_)) <= 0).all()
    assert (ours.predict(data) == ours.labels_).all() and ours.confidence_.mean() > 1 / 3
    assert ours.transform(data).shape == (178, settings.get("n_components", 3))


@pytest.mark.parametrize("assign_labels", ["kmeans", "discretize", "cluster_qr"])
@pytest.mark.parametrize("n_clusters", [2, None])
def test_assign_labels_on_the_default_affinity(assign_labels, n_clusters):
    model = SpectralGrouping(n_clusters, assign_labels=assign_labels).fit(MOONS)
    assert agreement(model.labels_, TRUTH) == 1 and model.report_.method == assign_labels


@pytest.mark.parametrize(("rows", "columns"), [(300, 30), (600, 200)])
def test_an_rbf_whose_weights_are_all_tiny(rows, columns):
    points, truth = make_blobs(rows, columns, centers=3, random_state=0)
    assert agreement(SpectralGrouping(3, affinity="rbf").fit_predict(points), truth) == 1


def test_an_rbf_on_standardised_wine():
    labels = SpectralGrouping(3, affinity="rbf").fit_predict(SCALED_WINE)
    assert round(adjusted_rand_score(GRAPES, labels), 2) >= 0.44


def test_partial_labels_on_an_rbf_that_underflows():
    partial = np.where(np.arange(178) % 12 == 0, GRAPES, -1)
    labels = SpectralGrouping(gamma=1).fit_predict(WINE, partial)
    assert (labels == partial)[partial >= 0].all()


def test_an_rbf_of_many_points_is_sparse_and_keeps_an_outlier_s_edges():
    points, truth = make_moons(5000, noise=0.05, random_state=0)
    points[np.argmin(truth)] = -1, -1
    model = SpectralClustering(2, gamma=200, random_state=0).fit(points)
    assert agreement(model.labels_, truth) == 1 and model.affinity_matrix_.nnz < 5000**2 / 8


@pytest.mark.parametrize("norm_laplacian", [True, False])
@pytest.mark.parametrize(("eigen_tol", "error"), [("auto", 2e-3), (0, 1e-7)])
def test_spectral_embedding_matches_past_the_dense_route(norm_laplacian, eigen_tol, error):
    links = kneighbors_graph(make_moons(2000, noise=0.1, random_state=0)[0], 10, include_self=True)
    ours, theirs = (
        each(links + links.T, norm_laplacian=norm_laplacian, eigen_tol=eigen_tol)
        for each in (spectral_embedding, sklearn.manifold.spectral_embedding)
    )
    np.testing.assert_allclose(ours, theirs, atol=error * abs(theirs).max())


def test_nodes_without_an_edge_take_no_cluster():
    matrix = scipy.sparse.block_diag([rbf_kernel(MOONS, gamma=40), np.eye(3)])
    assert agreement(spectral_clustering(matrix, n_clusters=2)[:400], TRUTH) == 1


@pytest.mark.parametrize(
    "target",
    [
        np.tile([-1, 1], 89),
        np.where(np.arange(178) % 10, -1, 1),
        np.where(np.arange(178) % 3, -1, np.linspace(0, 2, 178)),
        np.arange(178) % 5 - 2,
        np.tile(["a", "b"], 89),
    ],
)
def test_a_pipeline_s_target_is_ignored(target):
    pipeline = make_pipeline(StandardScaler(), SpectralGrouping(3))
    np.testing.assert_array_equal(pipeline.fit_predict(WINE, target), pipeline.fit_predict(WINE))


def test_a_target_in_which_minus_one_may_be_a_class_counts_only_by_name():
    model, target = SpectralGrouping(3), np.arange(178) % 3 - 1
    with pytest.warns(UserWarning, match="partial_labels="):
        assert (model.fit_predict(SCALED_WINE, target) == model.fit_predict(SCALED_WINE)).all()
    assert (model.fit_predict(SCALED_WINE, partial_labels=target) == target)[target >= 0].all()


@pytest.mark.parametrize("affinity", ["auto", "cosine", "rbf", "nearest_neighbors"])
def test_tf_idf_stays_sparse(affinity):
    random, topics = np.random.default_rng(0), np.arange(600) % 3
    words = np.c_[
        random.integers(100, size=(600, 20)) + 100 * topics[:, None],
        random.integers(100_000, size=(600, 5)),
    ]
    places = np.arange(600, dtype=np.int32).repeat(25), words.ravel().astype(np.int32)
    counts = scipy.sparse.csr_array((np.ones(words.size), places), (600, 100_000))
    texts, model = TfidfTransformer().fit_transform(counts), SpectralGrouping(3, affinity=affinity)
    model.fit(texts)  # Compiling is not what is measured.
    tracemalloc.start()
    labels = model.fit(texts).predict(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert agreement(labels, topics) == 1 and peak < 600 * 100_000 * 8 / 5


def test_verbose_shows_the_steps(capsys):
    SpectralGrouping(2, verbose=True).fit(MOONS)
    SpectralGrouping(2, gamma=40, verbose=True).fit(MOONS)
    said = capsys.readouterr().out
    assert "using separation" in said and "using kmeans" in said and "inertia" in said


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: SpectralGrouping(affinity="near").fit(MOONS), "'affinity'"),
        (lambda: SpectralGrouping(assign_labels="vote").fit(MOONS), "'assign_labels'"),
        (lambda: SpectralGrouping(assign_labels="kmeans").fit(MOONS, must_link=[(0, 1)]), "links"),
        (lambda: SpectralClustering(9).fit(MOONS[:5]), "9 eigenvectors"),
        (lambda: SpectralClustering().fit(np.zeros((30_000, 20))), "past the limit"),
        (lambda: spectral_embedding(np.ones((9, 9)), eigen_solver="qr"), "eigen_solver"),
        (lambda: spectral_embedding(np.ones((9, 9)), eigen_tol=-1), "eigen_tol"),
        (lambda: random_walker(np.eye(9), np.eye(9), beta=-1), "beta"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_partial_labels_in_a_pickled_pipeline_predict_new_points():
    partial = np.where(np.arange(400) < 8, TRUTH * 5, -1)
    pipeline = pickle.loads(
        pickle.dumps(make_pipeline(StandardScaler(), SpectralGrouping()).fit(MOONS, partial))
    )
    points, truth = make_moons(100, noise=0.06, random_state=1)
    np.testing.assert_array_equal(pipeline.predict(points), truth * 5)
    assert agreement(pipeline.transform(points)[:, 0] > 0, truth) == 1


def test_links_in_fit():
    points = examples.clusters().data
    truth = examples.clusters().truth
    for apart, (one, other) in ((1, (100, 169)), (2, (0, 169)), (3, (0, 100))):
        lone = np.argmax(truth == apart)
        labels = SpectralGrouping(2).fit_predict(
            points, must_link=[(one, other)], cannot_link=[(one, lone)]
        )
        assert agreement(labels, truth == apart) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_random_walker_matches_scikit_image(classes):
    image = examples.discs(noise=0.2).data
    seeds = marks_at(image.shape, *[(32, 32), (2, 2), (60, 50)][:classes])
    theirs = skimage.segmentation.random_walker(
        image, seeds, beta=20, mode="bf", return_full_prob=True
    )
    np.testing.assert_allclose(
        random_walker(image, seeds, beta=20, mode="bf", return_full_prob=True), theirs, atol=2e-3
    )


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (examples.discs(noise=0.2).data, {"beta": 130, "spacing": (5, 5)}),
        (examples.discs(noise=0.2).data, {"beta": 130, "spacing": (1, 3)}),
        (examples.discs(noise=0.2).data, {"mode": "cg_j"}),
        (skimage.data.chelsea()[::4, ::4].T, {"beta": 130, "channel_axis": 0}),
        (np.random.default_rng(0).random((64, 64, 3)), {"beta": 10, "spacing": (1, 2, 4)}),
    ],
)
def test_random_walker_gives_the_same_labels_at_any_spacing(data, options):
    seeds = np.zeros(data.shape["channel_axis" in options :], np.int16)
    seeds[32, 32], seeds[2, 2], seeds[60, 50], seeds[10:14, 20:40] = 1, 4, 9, -3
    ours = random_walker(data, seeds, **options)
    theirs = skimage.segmentation.random_walker(data, seeds, **options | {"mode": "bf"})
    assert (ours == theirs).mean() > 0.999 and ours.dtype == theirs.dtype


def test_random_walker_with_nothing_to_label_or_to_reach():
    image, seeds = np.eye(3), np.array([[3, 3, 7]] * 3)
    assert (random_walker(image, seeds) == seeds).all()
    assert (random_walker(image, seeds, return_full_prob=True) == [seeds == 3, seeds == 7]).all()
    walled = np.array([[1, -1, 0]] * 3)
    assert (random_walker(image, walled, beta=1) == walled).all()


def test_random_walker_by_default_and_with_inactive_pixels():
    image, truth = examples.discs(noise=0.3)
    seeds = marks_at(image.shape, (32, 32), (2, 2))
    seeds[-3:] = -1
    found = random_walker(image, seeds)
    assert (found[-3:] == -1).all() and examples.iou(found == 1, truth) > 0.9
