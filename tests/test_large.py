"""Scenes past the sizes that are solved in one piece."""

import numpy as np
import PIL.Image
import pytest
from planted import ball_volume, spider
from scipy import ndimage
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import popout as po
from popout import examples
from popout.examples import iou


@pytest.mark.parametrize(
    ("shape", "width"), [((320, 480), 1), ((1500, 2200), 1), ((1500, 2200), 3), ((3000, 4000), 2)]
)
def test_thin_legs_survive_across_tiles(shape, width):
    image, marks, truth = spider(shape, width)
    labels = po.figure(po.Image(image), po.Marks(marks)).labels
    assert labels[truth == 2].mean() > 0.97 and iou(labels, truth) > 0.995


def test_a_mark_on_a_lone_wire_finds_the_whole_wire():
    image, marks, truth = spider((1500, 2200), 2)
    image[truth == 1], marks[marks == 1] = image[0, 0], 0
    wire = ndimage.label(truth == 2, np.ones((3, 3)))[0] == 1
    marks.flat[np.flatnonzero(wire)[300:306]] = 1
    assert iou(po.figure(po.Image(image), po.Marks(marks)).labels, wire) > 0.9


def test_a_noisy_volume_and_a_thread_in_it():
    volume, marks, truth = ball_volume((90, 110, 130), noise=0.1)
    volume[45, 44, 86:] += 1
    labels = po.figure(po.Image(volume, None), po.Marks(marks)).labels
    assert iou(labels, truth) > 0.99 and labels[45, 44, 86:].all()


@pytest.fixture(scope="module")
def discs():
    small = examples.discs(0, ((30, 30, 16, 1.0), (80, 40, 14, 0.5)), (72, 108))
    image = np.asarray(PIL.Image.fromarray(small.data.astype(np.float32)).resize((1080, 720)))
    return image, np.kron(small.truth, np.ones((10, 10), int))


def test_hard_hints_hold_on_pixels_that_share_a_block(discs):
    image, truth = discs
    marks, mask = np.zeros(truth.shape, int), np.ones(truth.shape, bool)
    marks[300, 290:310], marks[20, 20:200], marks[300, 311], mask[:, -91:] = 1, 2, 2, False
    links = po.CannotLink([[(100, 600), (100, 601)]]), po.MustLink([[(300, 300), (701, 11)]])
    labels = po.figure(po.Image(image, mask=mask), po.Marks(marks), *links).labels
    assert np.array_equal(labels[marks > 0], marks[marks > 0] == 1)
    assert labels[100, 600] != labels[100, 601] and labels[701, 11] and not labels[~mask].any()
    assert iou(labels, truth == 1) > 0.93


def test_soft_hints_a_box_and_regions_reach_the_blocks(discs):
    image, truth = discs
    scene = po.Image(image)
    for bias in (po.Box(620, 220, 980, 580), po.Attention.spot(scene, 800, 400, 100)):
        assert iou(po.figure(scene, bias).labels, truth == 2) > 0.9
    regions = po.groups(scene, k=3, min_size=500)
    assert adjusted_rand_score(truth.ravel(), regions.labels.ravel()) > 0.93
    assert regions.cut(k=12).labels.max() == 12


def test_a_class_that_shares_its_only_block_keeps_its_id(discs):
    marks = np.zeros(discs[1].shape, int)
    marks[20, 20:200], marks[300, 300], marks[301, 301] = 4, 7, 9
    labels = po.groups(po.Image(discs[0]), po.Marks(marks)).labels
    assert np.unique(labels).tolist() == [4, 7, 9] and np.array_equal(
        labels[marks > 0], marks[marks > 0]
    )


def test_many_points_are_parted_at_the_valleys():
    centres = np.array([(0, 0), (5, 0), (0, 5)])
    points = make_blobs(60_000, centers=centres, random_state=0)[0]
    points[1] = points[0]
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    scene = po.Points(points)
    found = po.groups(scene, k=3)
    assert adjusted_rand_score(nearest, found.labels) > 0.99
    assert po.groups(scene).labels.max() == 3
    edges = scene.affinity().tocoo()
    assert np.median(np.linalg.norm(points[edges.row] - points[edges.col], axis=1)) < 0.05


def test_many_points_are_parted_at_a_neck_that_ncut_ignores():
    random = np.random.default_rng(0)
    parts = [
        random.random((n, 2)) * size + at
        for n, size, at in [
            (60_000, (60, 1), (0, 0)),
            (1000, (1, 1), (60.3, 0)),
            (90, (0.3, 0.3), (60, 0.3)),
        ]
    ]
    labels = po.groups(po.Points(np.concatenate(parts)), k=2).labels
    assert adjusted_rand_score(np.arange(61_000) < 60_000, labels[:61_000]) > 0.95


def test_heaps_of_copies_are_groups():
    blobs = make_blobs(51_000, centers=[(0, 0), (7, 0), (0, 7)], random_state=0)[0]
    labels = po.groups(po.Points(np.r_[blobs, np.tile([30, 30], (5000, 1))])).labels
    assert labels.max() == 4 and np.array_equal(labels == 4, np.arange(56_000) >= 51_000)
    assert po.groups(po.Points(np.repeat(np.eye(3), 100, axis=0))).labels.max() == 3


def test_channels_that_repeat_each_other_add_no_structure():
    image, truth = examples.discs()
    stack = np.float32(image[..., None] * [1, 3, 7, 50, 0.1])
    assert iou(po.groups(po.Image(stack, -1), k=2).labels == 2, truth) > 0.9
