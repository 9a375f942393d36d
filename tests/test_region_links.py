"""Links on the regions of an image, against planted truth."""

import numpy as np
import pytest
from answers import agreement

import popout as po
from popout.methods.groups.hierarchy import Hierarchy


def picture(truth, greys):
    return po.Image(np.random.default_rng(0).normal(np.array(greys)[truth], 0.03))


def horizon():
    """A dark sky over snow, and on the skyline a patch that is hardly lighter than the sky."""
    truth = np.zeros((120, 180), int)
    truth[60:], truth[40:60, 100:130] = 1, 2
    return truth, picture(truth, (0.15, 0.9, 0.22))


def test_leaves_meet_at_the_merge_that_first_puts_them_in_one_region():
    random, hosts, merges = np.random.default_rng(0), list(range(30)), []
    while len(hosts) > 1:
        drop = hosts.pop(random.integers(len(hosts)))
        merges.append((random.choice(hosts), drop))
    hierarchy = Hierarchy(np.array(merges), np.arange(29.0))
    cuts = np.array([hierarchy.regions(count) for count in range(30, 0, -1)])
    for leaf in range(30):
        assert (hierarchy.meetings(leaf) == (cuts == cuts[:, [leaf]]).argmax(axis=0) - 1).all()


@pytest.mark.parametrize("k", [None, 2])
def test_must_links_move_a_patch_and_do_not_merge_sky_and_snow(k):
    truth, scene = horizon()
    assert agreement(po.groups(scene, k=k).labels, truth == 1) > 0.99
    links = [[(45 + 3 * each, 105 + 6 * each), (100, 20 + 40 * each)] for each in range(4)]
    assert agreement(po.groups(scene, po.MustLink(links), k=k).labels, truth > 0) > 0.98


def test_a_cannot_link_makes_the_patch_a_region_and_leaves_the_rest():
    truth, scene = horizon()
    found = po.groups(scene, po.CannotLink([[(50, 115), (15, 30)]])).labels
    assert found.max() == 3 and agreement(found, truth) > 0.99


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("far", [0.2, 0.5])
def test_a_must_link_joins_two_plain_regions_whole(k, far):
    truth = np.repeat([0, 1, 2, 3], 45) + np.zeros((100, 1), int)
    scene = picture(truth, (0.2, 0.95, far, 0.75))
    found = po.groups(scene, po.MustLink([[(50, 20), (50, 110)]]), k=k).labels
    assert found.max() == 3 and agreement(found, np.where(truth == 2, 0, truth)) > 0.99


def test_a_link_leaves_a_marked_region_its_class():
    truth, scene = horizon()
    marks = np.zeros(truth.shape, int)
    marks[10, 10:30] = 7
    found = po.groups(scene, po.Marks(marks), po.CannotLink([[(50, 115), (15, 30)]])).labels
    assert agreement(found, truth) > 0.99 and (found[truth == 0] == 7).mean() > 0.99


def test_links_that_nothing_in_the_picture_bears_out_are_exceptions():
    truth = np.repeat([0, 1, 2], 60) + np.zeros((100, 1), int)
    inner = np.random.default_rng(0).integers(10, 50, (6, 2, 2))
    found = po.groups(picture(truth, (0.2, 0.9, 0.5)), po.CannotLink(inner)).labels
    assert found.max() == 3 and agreement(found, truth) > 0.99
    assert np.not_equal(*found[inner[..., 0], inner[..., 1]].T).all()


def test_a_cannot_link_is_refused_for_one_group():
    with pytest.raises(po.InputError, match="needs two groups"):
        po.groups(horizon()[1], po.CannotLink([(0, 5000)]), k=1)
