"""The subject of a photo with no hint, however much of the frame it fills."""

import numpy as np
import pytest
import skimage.data
from scipy import ndimage

import popout as po
from popout.examples import iou
from popout.verbs.plans import _subject


def mottled(random, shape, colour, width):
    noise = ndimage.gaussian_filter(random.normal(size=(*shape, 3)), (width, width, 0))
    return np.array(colour) + 0.06 * noise / noise.std()


@pytest.mark.parametrize("radius", [35, 70, 100, 115])
@pytest.mark.parametrize("seed", range(2))
def test_a_subject_is_whole_at_any_distance(radius, seed):
    random, (y, x) = np.random.default_rng(seed), np.indices((180, 240))
    truth = np.hypot(x - 115, y - 95) < radius
    subject = mottled(random, truth.shape, (0.65, 0.45, 0.3), 3)
    subject *= 1 + 0.25 * np.sin(x * 9 / radius)[..., None]
    image = np.where(truth[..., None], subject, mottled(random, truth.shape, (0.35, 0.5, 0.4), 6))
    assert iou(po.figure(po.Image(image.clip(0, 1))).labels, truth) > 0.95


def test_a_portrait_has_its_head():
    labels = po.figure(po.Image(skimage.data.astronaut())).labels
    assert labels[[110, 350], [225, 150]].all() and not labels[:200, 330:].any()


@pytest.mark.parametrize("field", ["round", "letterbox"])
def test_a_plain_field_is_no_subject_beside_the_thing_in_it(field):
    y, x = np.indices((270, 360))
    distances = np.hypot(y - 135, x - 180)
    lit = distances < 150 if field == "round" else abs(y - 135) < 90
    image = np.random.default_rng(0).normal(np.where(distances < 30, 90, 200 * lit + 10), 2)
    assert iou(po.figure(po.Image(image)).labels, distances < 30) > 0.95


def test_a_few_things_at_the_frame_of_a_bare_ground_are_the_figures():
    y, x = np.indices((120, 140))
    truth = (np.hypot(y - 10, x - 20) < 35) | (np.hypot(y - 100, x - 130) < 30)
    assert (
        iou(po.figure(po.Image(np.random.default_rng(0).normal(truth, 0.02))).labels, truth) > 0.95
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_subject_in_the_ground_s_own_tones_is_found_by_its_texture(seed):
    random, (y, x) = np.random.default_rng(seed), np.indices((240, 320))
    truth = np.hypot((x - 160) / 90, (y - 120) / 60) < 1
    fine, coarse = (mottled(random, truth.shape, (0.5,) * 3, width)[..., 0] for width in (0.5, 9))
    assert iou(po.figure(po.Image(np.where(truth, fine, coarse))).labels, truth) > 0.85


def test_lights_behind_a_dark_subject_are_no_crowd_of_objects():
    random, (y, x) = np.random.default_rng(0), np.indices((200, 240))
    truth = np.hypot((x - 120) / 75, (y - 150) / 125) < 1
    lights = np.hypot((x + 12) % 66 - 33, (y + 10) % 70 - 35) < 31
    image = np.where((lights & ~truth)[..., None], (0.95, 0.8, 0.2), (0.15, 0.05, 0.05))
    image[truth] = 0.05, 0.08, 0.15
    found = po.figure(po.Image(random.normal(image, 0.01).clip(0, 1)))
    assert found.report.prior == "centre" and iou(found.labels, truth) > 0.8


def test_an_object_model_s_colour_vote_leaves_the_scene_s_own_subject_alone():
    photo = skimage.data.astronaut()
    _subject((scene := po.Image(photo)).coarse)
    np.testing.assert_array_equal(po.figure(scene).labels, po.figure(po.Image(photo)).labels)
