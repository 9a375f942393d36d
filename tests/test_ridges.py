"""Noisy moons, rings and spirals are groups, and one bent cloud is not two."""

import families
import numpy as np
import pytest
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as ari

import popout as po

MOONS, SIDES = make_moons(600, noise=0.13, random_state=11)


def found(points, **options):
    return po.groups(po.Points(points), **options).labels


@pytest.mark.parametrize(
    ("points", "truth"),
    [
        (MOONS, SIDES),
        make_circles(800, noise=0.08, factor=0.5, random_state=11),
        families.spirals(3, 1000, 0.17, 11),
    ],
    ids=["moons", "rings", "spirals"],
)
def test_with_or_without_k(points, truth):
    assert ari(truth, labels := found(points)) > 0.9
    assert ari(labels, found(points, k=truth.max() + 1)) == 1


def test_a_shallow_valley_counts_once_k_bears_it_out():
    points, truth = make_circles(800, noise=0.09, factor=0.5, random_state=11)
    assert ari(truth, found(points, k=2)) > 0.9


def test_the_order_and_the_units_of_the_rows_do_not_matter():
    order = np.random.default_rng(0).permutation(len(MOONS))
    assert ari(found(MOONS)[order], found(1e-6 * MOONS[order] + 1)) > 0.98


def test_a_group_that_lies_off_their_plane_stays_apart():
    blob = np.random.default_rng(0).normal((0, 1, 0.9), 0.05, (40, 3))
    points = np.r_[np.c_[MOONS, 0 * SIDES], blob]
    assert ari(np.r_[SIDES, [2] * 40], labels := found(points)) > 0.9
    assert labels[-1] not in labels[:-40]


def test_close_blobs_within_a_ring_stay_apart():
    random = np.random.default_rng(0)
    ring = np.exp(2j * np.pi * random.random(700))
    places, truth = np.r_[ring, [-0.22] * 200, [0.22] * 200], np.repeat([0, 1, 2], [700, 200, 200])
    assert ari(truth, found(random.normal(np.c_[places.real, places.imag], 0.1))) > 0.95


def test_a_necklace_of_blobs_is_no_ring():
    turns = np.arange(8) * np.pi / 4
    points, truth = families.blobs(5.25 * np.c_[np.cos(turns), np.sin(turns)], 150, 0)
    assert ari(truth, found(points)) > 0.75


def test_far_outliers_change_nothing():
    points = np.r_[MOONS, [[6, 120], [75, -20], [100, 120], [80, -28], [-76, -4]]]
    assert min(ari(SIDES, found(points, k=k)[:-5]) for k in (None, 2)) > 0.9


def test_the_turns_of_one_spiral_are_one_group():
    assert found(families.spirals(1, 1500, 0.1, 11, turns=2)[0]).max() == 1


def test_rings_too_fine_for_the_mixture_are_not_blurred_together():
    random = np.random.default_rng(1)
    truth = random.choice(5, 1000, p=np.arange(1, 6) / 15)
    places = (1 + truth) * np.exp(2j * np.pi * random.random(1000))
    assert ari(truth, found(random.normal(np.c_[places.real, places.imag], 0.06))) > 0.9
