"""A figure mark in a missed object adds that object, and harms nothing else."""

import numpy as np
import pytest
from scipy import ndimage
from things import balls, object_f1, photographed

import popout as po

SHAPE = (160, 200)
CENTRES = np.array([(y, x) for y in (30, 80, 130) for x in (25, 75, 125, 175)])


def dab(shape, *places):
    return po.Marks(1 * (balls(shape, np.array(places), 1.5) > 0))


def found(image, *biases):
    return po.objects(po.Image(image, None), *biases).labels


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def dim_beside_bright(shape, centres, dim, radius, brightness=0.15):
    truth = balls(shape, np.r_[centres, dim], radius)
    levels = np.r_[[1] * len(centres), [brightness] * len(dim)]
    return photographed(np.random.default_rng(0), truth, levels, 0.01, 1.2), truth


@pytest.mark.parametrize("offset", [(0, 0), (3, 2), (-2, -3)])
def test_a_dim_object_that_touches_a_bright_one_gets_an_id_of_its_own(offset):
    image, truth = dim_beside_bright(SHAPE, CENTRES, [(80, 92)], 10.0)
    before, place = found(image), (80 + offset[0], 93 + offset[1])
    after = found(image, dab(SHAPE, place))
    assert (before.max(), after.max()) == (12, 13)
    assert iou(after == after[place], truth == 13) > 0.75
    assert ((after > 0) & (after != after[place]) == (before > 0)).all()


def test_the_same_in_a_volume():
    shape = (40, 80, 80)
    centres = np.array([(z, y, x) for z in (10, 29) for y in (14, 40, 66) for x in (14, 60)])
    image, truth = dim_beside_bright(shape, centres, [(10, 40, 25)], 6.0)
    assert found(image).max() == 12
    assert object_f1(truth, found(image, dab(shape, (10, 40, 26)))) == 1


def test_a_mark_on_bare_ground_beside_an_object_leaves_that_object_alone():
    image, _ = dim_beside_bright(SHAPE, CENTRES, np.zeros((0, 2)), 10.0)
    before, after = found(image), found(image, dab(SHAPE, (80, 89)))
    assert after.max() == 13
    assert ((after == after[80, 75]) == (before == before[80, 75])).all()


def test_a_long_stroke_through_missed_objects_finds_each():
    truth = balls(SHAPE, np.r_[CENTRES[:4], CENTRES[8:], [(80, 80), (80, 100), (80, 120)]], 10.0)
    image = photographed(np.random.default_rng(0), truth, np.r_[[1] * 8, [0.015] * 3], 0.0005)
    marks = np.zeros(SHAPE, int)
    marks[80, 78:123] = 1
    assert found(image).max() == 8
    assert object_f1(truth, found(image, po.Marks(marks))) == 1


def test_a_marked_speck_does_not_bring_in_the_dust():
    dust = np.array([(y, x) for y in (55, 105) for x in range(20, 200, 20)])
    image = photographed(np.random.default_rng(0), balls(SHAPE, CENTRES, 10.0), 1, 0.01)
    image += photographed(np.random.default_rng(1), balls(SHAPE, dust, 2.0), 0.35, 0)
    assert found(image).max() == 12
    assert found(image, dab(SHAPE, dust[0])).max() == 13


def test_a_mark_on_what_is_no_brighter_than_the_ground_does_not_ask_for_bright_things():
    image = np.full((*SHAPE, 3), 0.5)
    image[balls(SHAPE, CENTRES, 9.0) > 0] = image[:55, :52] = 0.25
    image[spots := balls(SHAPE, CENTRES[4:7] + 25, 8.0) > 0] = 0.7
    image[balls(SHAPE, CENTRES[:1], 8.0) > 0] = 0.9, 0.3, 0.3
    image = ndimage.gaussian_filter(image, (0.8, 0.8, 0))
    scene = po.Image(image + np.random.default_rng(0).normal(0, 0.01, image.shape))
    assert not po.objects(scene).labels[spots].any()
    assert not po.objects(scene, dab(SHAPE, CENTRES[0])).labels[spots].any()


WIDE, MIDDLE = (200, 260), (100, 130)
ROWS = np.array([(y, x) for y in (18, 182) for x in range(20, 260, 36)])


def between_rows(places, radius=10.0, brightness=0.02, noise=0.002):
    """Fourteen bright objects, and more in the room between them."""
    truth = balls(WIDE, np.r_[ROWS, places], np.r_[[10.0] * 14, [radius] * len(places)])
    levels = np.r_[[1] * 14, np.broadcast_to(brightness, len(places))]
    return photographed(np.random.default_rng(0), truth, levels, noise), truth


def brush(radius, *places):
    return po.Marks(1 * (balls(WIDE, np.array(places), radius) > 0))


def line(start, stop):
    return brush(1.0, *((100, x) for x in range(start, stop)))


def test_two_dabs_in_one_object_do_not_choose_another_kind():
    image, truth = between_rows([MIDDLE])
    assert object_f1(truth, found(image, dab(WIDE, (100, 124), (100, 136)))) == 1


@pytest.mark.parametrize("marks", [dab(WIDE, MIDDLE, (100, 148)), line(128, 152)])
def test_missed_objects_that_touch_are_parted(marks):
    image, truth = between_rows([MIDDLE, (100, 148)])
    assert found(image).max() == 14
    assert object_f1(truth, found(image, marks)) == 1


def test_without_split_a_marked_object_joins_what_it_touches():
    image, _ = dim_beside_bright(SHAPE, CENTRES, [(80, 92)], 10.0)
    labels = po.objects(po.Image(image), dab(SHAPE, (80, 93)), split=False).labels
    assert labels.max() == 12 and labels[80, 75] == labels[80, 97]


@pytest.mark.parametrize(
    ("radius", "marks"),
    [
        (45, dab(WIDE, (100, 150))),
        (60, dab(WIDE, MIDDLE)),
        (40, line(100, 160)),
        (30, brush(15, MIDDLE)),
    ],
)
def test_a_missed_object_may_be_far_larger_than_its_kind(radius, marks):
    image, truth = between_rows([MIDDLE], radius)
    labels = found(image, marks)
    assert labels.max() == 15 and iou(labels == labels[MIDDLE], truth == 15) > 0.95


def test_a_brush_that_grazes_a_neighbour_still_adds_an_object():
    image, truth = between_rows([MIDDLE, (100, 149)], brightness=[0.02, 1])
    assert found(image).max() == 15
    assert object_f1(truth, found(image, brush(6.01, (100, 135)))) == 1


def test_a_dab_on_noise_adds_only_itself():
    image, _ = between_rows([MIDDLE], brightness=0, noise=0.02)
    labels = found(image, marks := dab(WIDE, MIDDLE))
    assert ((labels == labels[MIDDLE]) == marks.labels).all()


def test_a_dab_finds_a_faint_object_that_is_darker_than_the_ground():
    image, truth = between_rows([MIDDLE], brightness=-0.03)
    assert object_f1(truth, found(image, dab(WIDE, MIDDLE))) == 1


def test_a_dab_agrees_with_a_speck_that_min_size_keeps():
    image, _ = between_rows([MIDDLE], 1.5, 0.3)
    image += photographed(np.random.default_rng(1), balls(WIDE, np.array([MIDDLE]), 9.0), 0.1, 0)
    before, after = (
        po.objects(po.Image(image), *hints, min_size=3).labels
        for hints in ([], [dab(WIDE, MIDDLE)])
    )
    assert before[MIDDLE] and (before == after).all()
