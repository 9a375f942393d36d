"""Rows that were measured several times."""

import families
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import popout as po
from popout.methods.points.repeats import repeated


def found_in(points, **options):
    return po.groups(po.Points(points, standardise=False), **options)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    ("each", "axes", "times", "noise", "share"),
    [(60, 4, 3, 0.02, 1), (60, 3, 3, 0.001, 0.3), (25, 50, 3, 0.2, 1), (200, 3, 5, 0.01, 1)],
)
def test_near_copies_count_as_one_point(count, each, axes, times, noise, share):
    blobs = families.simplex(count, axes, each, 16)
    points, truth = families.with_repeats(*blobs, times, noise, share)
    found = found_in(points)
    assert ari(truth, found.labels) == 1
    assert any("near copies" in note for note in found.report.notes)


def test_a_few_samples_in_triplicate_show_their_conditions():
    points, truth = families.with_repeats(*families.simplex(3, 5, 6, 30), 3, 0.02)
    assert ari(truth, found_in(points).labels) == 1


def test_each_sample_is_a_group_on_request():
    samples = np.random.default_rng(0).normal(size=(60, 4))
    points, truth = families.with_repeats(samples, np.arange(60), 3, 0.001)
    assert ari(truth, found_in(points, k=60).labels) == 1


@pytest.mark.parametrize("sizes", [[3] * 8, [5] * 20, [3, 4, 9, 12] * 15])
def test_tight_groups_that_are_few_or_beside_larger_ones_are_not_copies(sizes):
    centres = np.random.default_rng(0).normal(0, 100, (len(sizes), 5))
    points, truth = families.blobs(centres, sizes)
    assert ari(truth, found_in(points).labels) == 1


def test_the_chance_clumps_along_spirals_are_not_copies():
    turns = np.sqrt(np.random.default_rng(0).random((10, 700))) * 20
    for each in turns:
        points = np.c_[each * np.cos(each), each * np.sin(each)] * np.resize([1, -1], (700, 1))
        assert repeated(po.Points(points).neighbourhoods) is None
