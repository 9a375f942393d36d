"""A noisy curve is one group across its chance gaps, and several across real ones."""

import families
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import popout as po
from popout.methods.points import point_cutter


def found(points, **options):
    return po.groups(po.Points(points), **options).labels


@pytest.mark.parametrize(
    "points",
    [families.spirals(1, 200, 0.05, 1, 2)[0], families.dashes(8, 30, 0, 0.03, 0, axes=10)[0]],
    ids=["spiral", "trajectory"],
)
def test_chance_gaps_part_nothing(points, monkeypatch):
    assert found(points).max() == 1
    assert found(points, k=3).max() == 3
    monkeypatch.setattr(point_cutter, "joined_strands", lambda places, groups, *_: groups)
    assert found(points).max() > 1


@pytest.mark.parametrize(("count", "each", "gap"), [(2, 200, 0.2), (8, 40, 0.3)])
def test_gaps_that_are_too_wide_or_too_many_are_real(count, each, gap):
    points, truth = families.dashes(count, each, gap, 0.02, 0)
    assert ari(truth, found(points)) > 0.95


def test_evenly_spaced_points_need_less_of_a_gap():
    turns = np.r_[0:40, 44:84] / 20
    assert ari(turns > 2, found(np.c_[np.cos(turns), np.sin(turns)])) == 1


def test_long_blobs_in_a_row_are_no_strand():
    truth = np.arange(3).repeat(30)
    points = np.random.default_rng(0).normal(np.c_[6 * truth, 0 * truth], (1, 0.2))
    assert ari(truth, found(points)) > 0.9


@pytest.mark.parametrize("overlap", [0, 1])
def test_lines_that_lie_aside_are_no_strand(overlap):
    random, truth = np.random.default_rng(0), np.arange(3).repeat(150)
    along = 10 * random.random(450) + (10 - overlap) * truth
    assert ari(truth, found(random.normal(np.c_[along, truth / 2], 0.03))) > 0.95


def test_a_blob_at_the_end_of_a_line_is_no_part_of_it():
    random = np.random.default_rng(0)
    line = random.normal(np.c_[10 * random.random(150), np.zeros(150)], 0.08)
    points = np.r_[line, random.normal((11.2, 0), 0.35, (50, 2))]
    assert ari(np.arange(200) < 150, found(points)) > 0.95


def test_a_given_k_parts_a_fork_and_not_its_arms():
    random, truth = np.random.default_rng(1), np.arange(3).repeat(600)
    places = 5 * random.random(1800) * np.exp(2.1j * truth)
    assert ari(truth, found(random.normal(np.c_[places.real, places.imag], 0.03), k=3)) > 0.8


@pytest.mark.parametrize(
    ("size", "turns", "noise", "seed"), [(200, 0.6, 0.05, 10), (500, 2, 0.1, 10), (200, 1, 0.1, 15)]
)
def test_a_stout_spiral_is_one_group(size, turns, noise, seed):
    points = families.spirals(1, size, noise, seed, turns)[0]
    assert po.groups(po.Points(points)).labels.max() == 1


def test_a_long_curve_that_was_rounded_is_one_group():
    random = np.random.default_rng(0)
    along = random.uniform(0, 10, 2000)
    points = random.normal(np.c_[along, np.sin(along)], 0.05).round(1)
    assert po.groups(po.Points(points)).labels.max() == 1
