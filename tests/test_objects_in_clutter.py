"""Objects among lettering, shadows and glare, and objects that are not round."""

import io

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pytest
import things
from scipy import ndimage
from things import balls, object_f1, photographed, scattered

import popout as po

SHAPE = (256, 256)


def random():
    return np.random.default_rng(0)


def found(image):
    return po.objects(po.Image(image)).labels


def written(text, place, size):
    page = PIL.Image.new("L", SHAPE)
    PIL.ImageDraw.Draw(page).text(place, text, 255, PIL.ImageFont.load_default(size))
    return np.array(page) > 100


def discs(count, radius, within=(190, 256)):
    return balls(SHAPE, scattered(random(), within, np.full(count, float(radius)), 1.5), radius)


@pytest.mark.parametrize("has_bar", [True, False])
def test_lettering_is_not_counted(has_bar):
    truth = discs(20, 10)
    image = photographed(random(), truth)
    image[written("50 um" if has_bar else "Day 25", (160, 212), 20)] = 4
    image[238:244, 150:230] += 4 * has_bar
    assert object_f1(truth, found(image)) == 1


def test_a_lone_glaring_ragged_object_is_counted():
    truth = discs(20, 10)
    truth[212:236, 125:131] = truth[221:227, 116:140] = 21
    image = photographed(random(), truth, np.r_[np.ones(20), 3])
    assert object_f1(truth, found(image)) == 1


def test_the_gaps_between_dark_letters_are_not_bright_objects():
    truth = discs(30, 6)
    image = photographed(random(), truth, noise=0.01) - written("LB amp 10-8", (50, 210), 24)
    assert object_f1(truth, found(image)) == 1


def test_letters_are_not_cut_at_their_necks():
    truth = sum(
        (k + 1) * written(letter, (12 + 48 * (k % 5), 8 + 60 * (k // 5)), 40)
        for k, letter in enumerate("EHKMNSWXZ35" + "GFVY2")
    )
    labels = found(photographed(random(), truth, noise=0.02))
    assert labels.max() == 16
    assert all(len(np.setdiff1d(labels[truth == k], 0)) == 1 for k in range(1, 17))


def seeds_with_shadows(colours):
    truth = discs(20, 10, (245, 245))
    shade = 1 - 0.45 * ndimage.gaussian_filter(np.roll(truth > 0, (6, 7), (0, 1)) * 1.0, 2.5)
    colours = np.array([(0.9, 0.9, 0.87), *colours])
    image = colours[truth] * np.where(truth > 0, 1, shade)[..., None]
    image = ndimage.gaussian_filter(image, (0.8, 0.8, 0)) + random().normal(0, 0.01, image.shape)
    return (255 * image.clip(0, 1)).astype(np.uint8), truth


def test_a_shadow_is_no_part_of_a_coloured_object():
    image, truth = seeds_with_shadows([(0.68, 0.5, 0.27)] * 20)
    assert po.examples.iou(found(image) > 0, truth > 0) > 0.9


def test_a_grey_object_is_not_taken_for_a_shadow():
    image, _ = seeds_with_shadows([(0.68, 0.5, 0.27)] * 19 + [(0.4, 0.4, 0.39)])
    assert found(image).max() == 20


def test_a_sliver_on_the_frame_is_an_object():
    truth = balls(SHAPE, [(60, 150), (190, 170), (128, -62)], np.array([42.0, 46, 80]))
    assert object_f1(truth, found(photographed(random(), truth))) == 1


def test_a_dim_object_is_found_right_beside_a_glaring_one():
    truth = discs(14, 12, (170, 256))
    truth = np.maximum(
        truth, (pair := balls(SHAPE, [(220, 100), (220, 127)], 12)) + 14 * (pair > 0)
    )
    image = photographed(random(), truth, np.r_[np.ones(14), 5, 0.7], blur=2)
    assert po.examples.iou((labels := found(image)) == labels[220, 127], pair == 2) > 0.75


def test_a_few_glaring_objects_do_not_hide_many_dim_ones():
    radii = np.r_[np.full(4, 8.0), np.full(26, 12.0)]
    truth = balls(SHAPE, scattered(random(), SHAPE, radii, 1.35), radii)
    image = photographed(random(), truth, np.r_[np.full(4, 6), np.ones(26)], 0.1, 2)
    image *= 1 + ndimage.gaussian_filter(random().normal(0, 1.2, SHAPE), 1.5)
    assert object_f1(truth, found(image)) > 0.95


def test_the_ground_between_chains_of_beads_is_not_the_objects():
    x = np.arange(22, 240, 13.5)
    centres = np.concatenate([np.c_[y + 5 * np.sin(x / 25 + y), x] for y in range(30, 240, 40)])
    truth = balls(SHAPE, centres, 8.0)
    assert object_f1(truth, found(photographed(random(), truth, noise=0.02))) == 1


def test_rods_among_round_objects_are_counted():
    truth = discs(20, 8)
    for k in range(5):
        truth[205:241, 30 + 45 * k : 36 + 45 * k] = 21 + k
    assert object_f1(truth, found(photographed(random(), truth))) == 1


@pytest.mark.parametrize("ground", [(0.45, 0.45, 0.45), (0.08, 0.08, 0.08), (0.1, 0.3, 0.7)])
def test_red_and_white_capsules_are_whole(ground):
    tones, truth = things.generated(7)["Capsules in two tones"]
    colours = np.array([ground, (0.8, 0.1, 0.1), (0.95, 0.95, 0.95)])
    image = colours[(truth > 0) * (1 + (tones > 0.75))]
    image = ndimage.gaussian_filter(image, (0.8, 0.8, 0)) + random().normal(0, 0.01, image.shape)
    assert object_f1(truth, found(image.clip(0, 1))) == 1


def test_the_ripples_of_a_jpeg_are_not_reported_as_left_out():
    truth, saved = discs(20, 10, (245, 245)), io.BytesIO()
    image = random().normal(np.array([(225, 220, 210), (90, 60, 30)])[np.sign(truth)], 7)
    PIL.Image.fromarray(image.astype(np.uint8)).save(saved, "jpeg", quality=75)
    result = po.objects(po.Image(np.asarray(PIL.Image.open(saved))))
    assert result.labels.max() == 20 and "left out" not in str(result.report)


def test_a_crowd_in_thick_slices_is_not_one_ragged_object():
    random, places = np.random.default_rng(0), np.ogrid[0:40:6, :88, :88]
    cells = []
    for _ in range(300):
        centre, radius = random.uniform(9.6, [30.4, 78.4, 78.4]), 8 * random.uniform(0.8, 1.15)
        if all(np.linalg.norm(centre - at) > 0.85 * (radius + own) for at, own in cells):
            cells.append((centre, radius))
    shown = np.any(
        [sum((x - c) ** 2 for x, c in zip(places, at, strict=True)) < r**2 for at, r in cells], 0
    )
    volume = random.normal(ndimage.gaussian_filter(20 + 150.0 * shown, (0.25, 1, 1)), 6)
    found = po.objects(po.Image(volume, spacing=(6, 1, 1), channel_axis=None)).labels
    assert abs(int(found.max()) - len(cells)) <= 6


def test_a_caption_in_the_objects_own_ink_is_left_out_unless_marked():
    truth, (y, x) = np.zeros((300, 400), int), np.indices((300, 400))
    for id, (row, column) in enumerate(np.ndindex(3, 4), 1):
        truth[np.hypot(y - 90 - 75 * row, x - 60 - 90 * column) < 11] = id
    page, font = PIL.Image.new("L", (400, 300)), PIL.ImageFont.load_default(17)
    PIL.ImageDraw.Draw(page).text((10, 8), "Sample 48 beads on day 6", 255, font, stroke_width=0.4)
    ink = np.array(page) / 255
    image = ndimage.gaussian_filter(0.9 - 0.7 * np.maximum(ink, truth > 0), 0.5)
    assert object_f1(truth, po.objects(po.Image(image)).labels) == 1
    marks = (ink == 1) & (x < 18)
    assert po.objects(po.Image(image), po.Marks(marks * 1)).labels[marks].all()
