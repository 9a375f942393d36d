"""Moons in heavy noise are two groups, and other stout shapes are not."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score as ari

import popout as po


def found(points, **options):
    return po.groups(po.Points(points), **options).labels


@pytest.mark.parametrize(("size", "noise"), [(200, 0.15), (500, 0.2), (2000, 0.25)])
def test_nearly_as_the_true_densities_would_have_it(size, noise):
    points, _ = make_moons(size, noise=noise, random_state=21)
    clean, sides = make_moons(400)
    densities = np.exp(-cdist(points, clean, "sqeuclidean") / (2 * noise**2)) @ np.eye(2)[sides]
    assert ari(densities.argmax(axis=1), labels := found(points)) > 0.88
    assert ari(labels, found(points, k=2)) == 1


def test_also_when_turned_into_more_dimensions():
    points, truth = make_moons(600, noise=0.2, random_state=22)
    random = np.random.default_rng(0)
    lifted = random.normal(points @ np.linalg.qr(random.normal(size=(8, 8)))[0][:2], 0.03)
    assert ari(truth, found(lifted)) > 0.8


def test_also_in_standardised_columns_and_among_strays():
    points, truth = make_moons(1000, noise=0.17, random_state=22)
    assert ari(truth, found(points / points.std(axis=0))) > 0.85
    strays = np.random.default_rng(1).uniform((-2, -2), (3, 2), (40, 2))
    assert ari(truth, found(np.r_[points, strays])[:1000]) > 0.85


@pytest.mark.parametrize("unit", [1e-99, 1e99])
def test_in_any_unit(unit):
    points, _ = make_moons(500, noise=0.2, random_state=21)
    assert ari(found(points), found(unit * points)) == 1


def test_a_link_is_obeyed_and_keeps_the_arcs():
    points, truth = make_moons(500, noise=0.2, random_state=21)
    ends = [np.flatnonzero(truth == 0)[points[truth == 0, 0].argsort()[k]] for k in (5, -5)]
    labels = po.groups(po.Points(points), po.MustLink([ends])).labels
    assert labels[ends[0]] == labels[ends[1]] and ari(truth, labels) > 0.8


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_stout_ring_and_an_even_square_are_one_group(seed):
    random = np.random.default_rng(seed)
    turns = random.uniform(0, 2 * np.pi, 500)
    assert found(random.normal(np.c_[np.cos(turns), np.sin(turns)], 0.2)).max() == 1
    assert found(random.random((150, 2))).max() == 1
