"""Links on points and graphs change what they speak of, whole, and nothing else."""

import families
import numpy as np
import pytest
from answers import agreement
from linked_scenes import blocks, scenes, with_outliers, with_waverers
from links import corrective_links

import popout as po


def linked(scene, hint, k=None):
    labels = po.groups(scene, hint, k=k).labels
    assert ((np.ptp(labels[hint.pairs], axis=1) == 0) == isinstance(hint, po.MustLink)).all()
    return labels


def change_by_ten_must_links(scene, truth, k=None):
    found = po.groups(scene, k=k).labels
    labels = linked(scene, corrective_links(truth, found, 10, "must", 0), k)
    return agreement(labels, truth) - agreement(found, truth)


@pytest.mark.parametrize("k", [None, 9])
@pytest.mark.parametrize("seed", range(10, 13))
def test_must_links_on_outliers_merge_no_blobs(seed, k):
    points, truth = with_outliers(*families.grid(3, 50, 7, seed), np.random.default_rng(seed))
    assert change_by_ten_must_links(po.Points(points), truth, k) > 0


@pytest.mark.parametrize("is_told", [False, True])
@pytest.mark.parametrize("seed", range(10, 12))
def test_must_links_on_torn_nodes_merge_no_communities(seed, is_told):
    edges, truth = with_waverers(*families.lfr(0.2, seed, 600), np.random.default_rng(seed))
    k = truth.max() + 1 if is_told else None
    assert change_by_ten_must_links(po.Graph(edges), truth, k) > 0


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("kind", ["points", "graph"])
def test_must_links_join_the_parts_of_each_group_whole(kind, count):
    if kind == "points":
        points, parts = families.grid(3, 50, 9)
        scene = po.Points(points)
    else:
        edges, parts = blocks([50] * 9, 14, 2, np.random.default_rng(0))
        scene = po.Graph(edges)
    pairs = [(first + end, first + end + 50) for first in (0, 100, 200) for end in range(count)]
    truth = np.where(parts < 6, parts // 2, parts)
    assert agreement(linked(scene, po.MustLink(pairs)), truth) > 0.99


@pytest.mark.parametrize("seed", [2, 4, 6])
def test_one_cannot_link_leaves_two_parts_of_one_community(seed):
    truth = np.repeat(np.arange(4), 60)
    chances = np.where(truth[:, None] == truth, 0.3, 0.01)
    upper = np.triu(np.random.default_rng(seed).random(chances.shape) < chances, 1)
    labels = linked(po.Graph((upper + upper.T) * 1.0), po.CannotLink([(0, 1)]))
    assert len(set(labels[:60])) == 2
    assert agreement(labels[60:], truth[60:]) == 1


@pytest.mark.parametrize(("seed", "index", "count"), [(0, 0, 3), (2, 1, 10)])
def test_cannot_links_merge_no_communities(seed, index, count):
    _, scene, truth = [each for each in scenes(seed) if each[0] == "fringe"][index]
    found = po.groups(scene).labels
    labels = linked(scene, corrective_links(truth, found, count, "cannot", seed))
    mains = [np.bincount(labels[found == each]).argmax() for each in np.unique(found)]
    assert len(set(mains)) == len(mains)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_each_of_a_few_cannot_links_divides_its_own_group(count):
    centres = np.array([(20 * x, 2.6 * y) for x in range(3) for y in range(2)])
    points = np.repeat(centres, 100, axis=0) + np.random.default_rng(51).normal(size=(600, 2))
    pairs = np.linalg.norm(points - centres[:, None], axis=2).argmin(axis=1).reshape(3, 2)
    sizes = np.bincount(linked(po.Points(points), po.CannotLink(pairs[:count])))[1:]
    assert len(sizes) == 3 + count and sizes.min() > 20
