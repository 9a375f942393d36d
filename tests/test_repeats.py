"""Rows that were measured several times."""

import families
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import popout as po
from popout.methods.points.repeats import repeated


def found_in(points, **options):
    return po.groups(po.Points(points, standardise=False), **options)


@pytest.mark.parametrize(
    ("each", "axes", "times", "noise", "share"),
    [(60, 4, 3, 0.02, 1), (60, 3, 3, 0.001, 0.3), (25, 50, 3, 0.2, 1), (90, 3, 9, 0.01, 1)],
)
def test_near_copies_count_as_one_point(each, axes, times, noise, share):
    blobs = families.simplex(3, axes, each, 16)
    points, truth = families.with_repeats(*blobs, times, noise, share)
    found = found_in(points)
    assert ari(truth, found.labels) == 1
    assert any("near copies" in note for note in found.report.notes)


def test_a_few_samples_in_triplicate_show_their_conditions():
    points, truth = families.with_repeats(*families.simplex(3, 5, 6, 30), 3, 0.02)
    assert ari(truth, found_in(points).labels) == 1


@pytest.mark.parametrize(("times", "share"), [(2, 1), (3, 0.3)])
def test_a_cloud_with_near_copies_is_one_group(times, share):
    points, _ = families.with_repeats(*families.simplex(1, 4, 60, 16), times, 0.001, share)
    assert found_in(points).labels.max() == 1


@pytest.mark.parametrize(("count", "size"), [(20, 3), (40, 5)])
def test_small_groups_whose_centres_show_nothing_are_the_groups(count, size):
    centres = np.random.default_rng(0).uniform(-10, 10, (count, 20))
    points, truth = families.blobs(centres, [size] * count)
    assert ari(truth, found_in(points).labels) == 1


@pytest.mark.parametrize(("each", "most"), [(5, 14), (20, 8), (20, 40)])
def test_k_finds_the_conditions_of_samples_with_any_numbers_of_copies(each, most):
    (samples, truth), random = families.simplex(3, 5, each, 16), np.random.default_rng(0)
    counts = random.integers(1, most + 1, len(samples))
    found = found_in(random.normal(np.repeat(samples, counts, axis=0), 0.01), k=3)
    assert ari(np.repeat(truth, counts), found.labels) == 1


def test_min_size_merges_many_small_groups():
    points, _ = families.blobs(np.random.default_rng(0).normal(0, 100, (60, 5)), [15] * 60)
    assert np.bincount(found_in(points, min_size=50).labels)[1:].min() >= 50


def test_each_sample_is_a_group_on_request():
    samples = families.simplex(3, 4, 20, 16)[0]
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
