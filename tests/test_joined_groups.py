"""Links and marks that put a scene's own groups together, and those that only look like it."""

import families
import networkx as nx
import numpy as np
import pytest
from answers import agreement
from classes import marks_in_groups
from linked_scenes import blocks, with_strays
from links import corrective_links, joining_links

import popout as po


def twelve_groups(kind, seed, gap=9):
    if kind == "points":
        points, groups = families.grid(4, 50, gap, seed)
        return po.Points(points[groups < 12]), groups[groups < 12]
    edges, groups = blocks([50] * 12, 14, 2, np.random.default_rng(seed))
    return po.Graph(edges), groups


@pytest.mark.parametrize("is_told", [False, True])
@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("kind", ["points", "graph"])
def test_one_link_for_each_join_is_enough(kind, count, is_told):
    scene, groups = twelve_groups(kind, 20)
    hint, meant = joining_links(groups + 1, np.arange(12) % count, 20)
    assert agreement(po.groups(scene, hint, k=count if is_told else None).labels, meant) > 0.98


@pytest.mark.parametrize("each", [1, 3, 10])
@pytest.mark.parametrize(("count", "chained"), [(4, 3), (8, 5), (9, 8)])
def test_a_chain_of_links_joins_most_groups(count, chained, each):
    points, groups = families.grid(3, 60, 12, 26)
    pairs = [(60 * g + i, 60 * g + 90 + i) for g in range(chained - 1) for i in range(each)]
    labels = po.groups(po.Points(points[: 60 * count]), po.MustLink(pairs)).labels
    assert agreement(labels, np.maximum(groups[: 60 * count], chained - 1)) == 1


@pytest.mark.parametrize("k", [None, 2])
def test_a_link_does_not_leave_a_crumb_as_the_only_other_group(k):
    edges, groups = blocks([300, 300, 20], 40, 1, np.random.default_rng(27))
    strays = [(0, 300), (1, 301), (302, 2)]
    labels = po.groups(po.Graph(edges), po.MustLink(strays), k=k).labels
    assert agreement(labels[:600], groups[:600]) > 0.95


@pytest.mark.parametrize("count", [3, 5])
def test_groups_that_links_empty_are_gone(count):
    scene = po.Graph(nx.connected_caveman_graph(count, 4))
    assert po.groups(scene, po.MustLink(sets=[range(4 * count)])).labels.max() == 1
    club = np.array([name == "Officer" for _, name in nx.karate_club_graph().nodes("club")])
    labels = po.groups(po.Graph(nx.karate_club_graph()), po.MustLink(sets=[club, ~club])).labels
    assert labels.max() == 2 and agreement(labels, club) == 1


@pytest.mark.parametrize("count", [5, 15])
def test_links_on_strays_carve_no_clear_group_when_k_is_told(count):
    points, groups = families.grid(2, 80, 12, 28)
    pairs = np.random.default_rng(28).permutation(320).reshape(-1, 2)
    pairs = pairs[np.ptp(groups[pairs], axis=1) > 0][:count]
    labels = po.groups(po.Points(points), po.MustLink(pairs), k=4).labels
    assert agreement(*(np.delete(each, pairs.ravel()) for each in (labels, groups))) == 1


@pytest.mark.parametrize("kind", ["points", "graph"])
def test_a_set_with_a_member_of_each_group_joins_them(kind):
    scene, groups = twelve_groups(kind, 21)
    members = np.unique(groups, return_index=True)[1]
    hint = po.MustLink(sets=[members[start::3] for start in range(3)])
    assert agreement(po.groups(scene, hint).labels, groups % 3) > 0.98


def test_a_link_means_the_same_however_often_it_is_given():
    scene, groups = twelve_groups("points", 29)
    labels = po.groups(scene, po.MustLink([(0, 50), (50, 0)] * 10)).labels
    assert agreement(labels, np.maximum(groups, 1)) > 0.98


def test_a_cannot_link_keeps_two_groups_from_being_joined_whole():
    scene, groups = twelve_groups("graph", 22)
    first, second = (np.flatnonzero(groups == each) for each in (0, 1))
    apart = po.CannotLink(np.column_stack([first[1:9], second[1:9]]))
    labels = po.groups(scene, po.MustLink([(first[0], second[0])]), apart).labels
    assert labels[first[0]] == labels[second[0]] and agreement(labels, groups) > 0.98


@pytest.mark.parametrize("each", [1, 3])
@pytest.mark.parametrize("kind", ["points", "graph"])
def test_marks_name_each_group_of_a_class_whole(kind, each):
    scene, groups = twelve_groups(kind, 23, gap=6)
    marks, truth = marks_in_groups(groups, each, 2, 23)
    assert (po.groups(scene, po.Marks(marks)).labels == truth).mean() > 0.98


@pytest.mark.parametrize(("link", "count"), [("must", 30), ("cannot", 10), ("cannot", 30)])
@pytest.mark.parametrize("kind", ["points", "graph"])
def test_many_links_on_strays_neither_merge_nor_shatter_the_groups(kind, link, count):
    scene, groups = twelve_groups(kind, 24)
    truth, found = with_strays(groups, 0.06, np.random.default_rng(24)), po.groups(scene).labels
    labels = po.groups(scene, corrective_links(truth, found, count, link, 24)).labels
    assert agreement(labels, truth) > agreement(found, truth) - 0.03


def test_a_class_of_outliers_does_not_flood_a_marked_ring():
    random = np.random.default_rng(25)
    ring = random.uniform(1.5, 2, 360) * np.exp(2j * np.pi * random.random(360))
    disc = random.uniform(0, 0.25, 390) ** 0.5 * np.exp(2j * np.pi * random.random(390))
    corners = np.add.outer(3 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]), [0, 0.05, 0.05j])
    places, marks = np.r_[ring, disc, corners.ravel()], np.zeros(762, int)
    marks[:3], marks[360:363], marks[750:753], marks[753:] = 1, 1, 1, 2
    labels = po.groups(po.Points(np.c_[places.real, places.imag]), po.Marks(marks)).labels
    assert (labels[:750] == 1).mean() > 0.99
