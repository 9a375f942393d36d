"""Moons and rings in heavy noise are parted, and one stout curve is not."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons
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


def test_moons_of_unequal_size():
    points, truth = make_moons((750, 200), noise=0.16, random_state=3)
    assert ari(truth, found(points)) > 0.9


def test_a_moon_with_an_eighth_of_the_points():
    for seed in range(3):
        points, truth = make_moons((700, 100), noise=0.115, random_state=seed)
        assert ari(truth, found(points)) > 0.9


def test_a_sparse_ring_around_a_dense_blob():
    for random in map(np.random.default_rng, range(3)):
        points = np.r_[random.normal(0, 0.17, (1000, 2)), ring(random, 100, 1.1, 0.1)]
        assert ari(np.arange(1100) < 1000, found(points)) > 0.9


def test_moons_beside_a_blob():
    points, truth = make_moons(600, noise=0.2, random_state=4)
    points = np.r_[points, np.random.default_rng(0).normal((5, 3), 0.3, (200, 2))]
    assert ari(np.r_[truth, [2] * 200], labels := found(points)) > 0.85
    assert ari(labels, found(points, k=3)) == 1


@pytest.mark.parametrize(("size", "noise", "stretch"), [(200, 0.1, 1), (800, 0.12, 1.6)])
def test_rings_nearly_as_their_radii_would_have_it(size, noise, stretch):
    points, _ = make_circles(size, noise=noise, factor=0.5, random_state=5)
    labels = found(points * [stretch, 1])
    assert labels.max() == 2 and ari(np.hypot(*points.T) > 0.76, labels) > 0.9


def test_three_rings():
    random, truth = np.random.default_rng(0), np.repeat([1, 2, 3], [70, 140, 210])
    places = truth * np.exp(2j * np.pi * random.random(420))
    assert ari(truth, found(random.normal(np.c_[places.real, places.imag], 0.18))) > 0.95


def test_an_evenly_filled_band_is_no_rings():
    points = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    assert found(points[np.abs(np.hypot(*points.T) - 0.7) < 0.3]).max() == 1


def test_two_spirals_are_no_rings():
    random, truth = np.random.default_rng(0), np.repeat([1, -1], 700)
    turns = 3 * np.pi * random.uniform(0.04, 1, 1400) ** 0.5
    places = truth * turns * np.exp(1j * turns)
    assert ari(truth, found(random.normal(np.c_[places.real, places.imag], 0.45))) > 0.95


@pytest.mark.parametrize("seed", [0, 6])
def test_a_stout_s_is_one_group_unless_it_is_broken(seed):
    random = np.random.default_rng(seed)
    along = random.uniform(-4.5, 4.5, 600)
    points = random.normal(np.c_[np.sin(along), np.sign(along) * (np.cos(along) - 1)], 0.22)
    assert found(points).max() == 1
    kept = np.abs(along) > 0.8
    assert ari(along[kept] > 0, found(points[kept])) > 0.9


def test_blobs_on_a_bend_are_no_curve():
    random = np.random.default_rng(0)
    for size in (50, 130):
        centres = np.repeat([(-2, -2), (-1, 3), (3, 0)], size, axis=0)
        assert found(random.normal(centres)).max() == 3


def ring(random, size, radius, noise, turns=(0, 2 * np.pi)):
    places = radius * np.exp(1j * random.uniform(*turns, size))
    return random.normal(np.c_[places.real, places.imag], noise)


def test_halves_around_a_ring_and_blobs_within_one_stay_apart():
    random = np.random.default_rng(0)
    halves = [ring(random, 200, 2, 0.15, (start + 0.25, start + 2.9)) for start in (0, np.pi)]
    cores = [random.normal((x, 0), 0.15, (200, 2)) for x in (-0.4, 0.4)]
    for pair, other in (
        (halves, ring(random, 200, 1.1, 0.15)),
        (cores, ring(random, 200, 1.6, 0.15)),
    ):
        assert ari(np.repeat([0, 1, 2], 200), found(np.vstack([*pair, other]))) > 0.9


@pytest.mark.parametrize("seed", [4, 9])
def test_a_necklace_of_blobs_that_overlap_is_no_ring(seed):
    centres = np.repeat(3.4 * 1j ** (np.arange(6) / 1.5), 55)
    assert found(np.random.default_rng(seed).normal(np.c_[centres.real, centres.imag])).max() >= 3


@pytest.mark.parametrize("noise", [0.07, 0.1])
@pytest.mark.parametrize("sizes", [(120, 40), (50, 200)])
def test_a_sparse_moon_is_a_group_beside_a_dense_one(sizes, noise):
    for seed in range(3):
        points, truth = make_moons(sizes, noise=noise, random_state=seed)
        assert ari(found(points), truth) > 0.9
