"""Groups of a few points each."""

import families
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import popout as po


@pytest.mark.parametrize(("side", "each"), [(2, 4), (3, 5), (7, 3)])
def test_groups_of_a_few_points_are_counted(side, each):
    points, truth = families.grid(side, each, 20)
    assert ari(truth, po.groups(po.Points(points)).labels) == 1


def test_a_few_structureless_points_are_seldom_split_even_by_an_outlier():
    draws = np.random.default_rng(0).normal(size=(40, 14, 2))
    draws[::2, 0] = 12
    assert sum(po.groups(po.Points(points)).labels.max() > 1 for points in draws) <= 1


@pytest.mark.parametrize("axes", [4, 20])
def test_a_few_near_copies_do_not_break_up_a_cloud(axes):
    random = np.random.default_rng(0)
    points = random.normal(size=(200, axes))
    copies = random.normal(np.repeat(points[:5], 2, axis=0), 1e-3)
    assert po.groups(po.Points(np.r_[points, copies])).labels.max() == 1


def test_the_chance_gaps_along_a_curve_make_no_groups():
    turns = np.random.default_rng(0).uniform(0, 2 * np.pi, 300)
    assert po.groups(po.Points(np.c_[np.cos(turns), np.sin(turns)])).labels.max() == 1


def test_triples_count_beside_larger_groups():
    points, truth = families.blobs(40 * np.indices((2, 4)).reshape(2, -1).T, [30, 30] + [3] * 6)
    assert ari(truth, po.groups(po.Points(points)).labels) == 1


def test_clear_groups_do_not_pay_for_breaking_up_an_arc():
    points, truth = families.blobs([(0, 0), (60, 0), (0, 60), (60, 60)], 60)
    turns = np.random.default_rng(0).uniform(0, 3, 240)
    arc = 150 * np.c_[np.cos(turns), np.sin(turns)]
    found = po.groups(po.Points(np.r_[points, arc], standardise=False)).labels
    assert ari(np.r_[truth, [4] * 240], found) > 0.95


@pytest.mark.parametrize(("many", "axes"), [(30, 1), (30, 2), (30, 10), (300, 2)])
def test_three_far_points_are_a_group(many, axes):
    points, truth = families.blobs(np.outer([0, 40], np.ones(axes)), [many, 3])
    assert ari(truth, po.groups(po.Points(points)).labels) == 1


@pytest.mark.parametrize("seed", range(3))
def test_three_far_points_beside_two_blobs_are_a_third_group(seed):
    truth = np.repeat([0, 1, 2], [200, 200, 3])
    points = np.random.default_rng(seed).normal(np.array([(0, 0), (10, 0), (40, 40)])[truth])
    labels = po.groups(po.Points(points)).labels
    assert (labels[:, None] == labels).tolist() == (truth[:, None] == truth).tolist()
