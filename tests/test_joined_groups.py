"""Links and marks that put a scene's own groups together, and those that only look like it."""

import families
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


@pytest.mark.parametrize("kind", ["points", "graph"])
def test_a_set_with_a_member_of_each_group_joins_them(kind):
    scene, groups = twelve_groups(kind, 21)
    members = np.unique(groups, return_index=True)[1]
    hint = po.MustLink(sets=[members[start::3] for start in range(3)])
    assert agreement(po.groups(scene, hint).labels, groups % 3) > 0.98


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


@pytest.mark.parametrize(("link", "count"), [("must", 30), ("cannot", 10)])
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
