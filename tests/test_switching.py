"""The stand-ins for scikit-learn's and scikit-image's calls."""

import pickle

import numpy as np
import pytest
import skimage.segmentation
from answers import agreement, marks_at
from sklearn.cluster import SpectralClustering
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from popout import examples
from popout.skimage import random_walker
from popout.sklearn import SpectralGrouping

MOONS, TRUTH = make_moons(400, noise=0.06, random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_s_own_checks():
    assert sum(result["status"] == "passed" for result in check_estimator(SpectralGrouping())) > 40


@pytest.mark.parametrize(
    "settings",
    [
        {"gamma": 40},
        {"affinity": "nearest_neighbors", "n_neighbors": 12},
        {"affinity": "precomputed"},
    ],
)
@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
def test_the_same_call_gives_the_same_clusters(settings):
    data = rbf_kernel(MOONS, gamma=40) if "precomputed" in settings.values() else MOONS
    ours, theirs = (
        kind(2, random_state=0, **settings).fit(data)
        for kind in (SpectralGrouping, SpectralClustering)
    )
    assert agreement(ours.labels_, theirs.labels_) == 1 and set(ours.labels_) == {0, 1}
    np.testing.assert_array_equal(ours.predict(data), ours.labels_)
    if "gamma" in settings:
        np.testing.assert_allclose(
            ours.affinity_matrix_.toarray(), theirs.affinity_matrix_, atol=1e-8
        )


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


def test_random_walker_by_default_and_with_inactive_pixels():
    image, truth = examples.discs(noise=0.3)
    seeds = marks_at(image.shape, (32, 32), (2, 2))
    seeds[-3:] = -1
    found = random_walker(image, seeds)
    assert (found[-3:] == -1).all() and examples.iou(found == 1, truth) > 0.9
