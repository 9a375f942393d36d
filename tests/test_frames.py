"""Photos of nothing, in noise, under a vignette, or within a margin."""

import empty_frames
import numpy as np
import pytest
import skimage.data
from drawings import as_jpeg

import popout as po
from popout.examples import iou

PHOTO = skimage.data.coffee()[::2, ::2]


def mask(image, *hints):
    return po.figure(po.Image(image), *hints).labels > 0


@pytest.mark.parametrize("name", empty_frames.EMPTY)
def test_a_photo_of_nothing_has_no_figure(name):
    assert not any(mask(empty_frames.drawn(name, seed)[0]).any() for seed in range(4))


@pytest.mark.parametrize("name", empty_frames.EMPTY)
def test_a_photo_of_nothing_seldom_has_objects(name):
    images = (empty_frames.drawn(name, seed)[0] for seed in range(4))
    assert sum(po.objects(po.Image(each)).labels.any() for each in images) <= 1


def test_things_as_faint_as_a_jpeg_s_bands_are_still_counted():
    y, x = np.indices((300, 390))
    image = 150 - 4 * (np.hypot(y % 30 - 15, x % 30 - 15) < 8)
    image = as_jpeg(np.uint8(np.random.default_rng(0).normal(image + 0.5, 1.6)), 50)
    assert abs(po.objects(po.Image(image)).labels.max() - 130) < 5


@pytest.mark.parametrize("name", list(empty_frames.FAINT)[1:-1])
def test_a_faint_subject_is_found(name):
    for image, truth in (empty_frames.drawn(name, seed) for seed in range(3)):
        assert iou(mask(image), truth) > 0.85


@pytest.mark.parametrize("tones", [(0, 1), (0, 255), (100, 103), [(255, 250, 245), (60, 90, 160)]])
def test_an_enlarged_sprite_is_no_trace_of_compression(tones):
    truth = np.kron(np.hypot(*np.indices((24, 24)) - 12) < 6, np.ones((8, 8), int))
    assert iou(mask(np.uint8(tones)[truth]), truth) > 0.95


def test_heavy_noise_leaves_a_photo_s_subject():
    noisy = np.random.default_rng(0).normal(PHOTO / 4 + 90, 25).clip(0, 255).astype(np.uint8)
    assert iou(mask(noisy), mask(PHOTO)) > 0.7


@pytest.mark.parametrize(
    ("widths", "tone"),
    [([(20, 20), (20, 20)], 250), ([(15, 55), (15, 15)], 240), ([(0, 0), (150, 150)], 0)],
    ids=["border", "instant print", "bars"],
)
@pytest.mark.parametrize("is_jpeg", [False, True])
def test_a_margin_is_no_part_of_the_photo(widths, tone, is_jpeg):
    image = np.pad(PHOTO, [*widths, (0, 0)], constant_values=tone)
    assert iou(mask(as_jpeg(image, 85) if is_jpeg else image), np.pad(mask(PHOTO), widths)) > 0.85


def test_a_lens_s_field_is_the_frame():
    y, x = np.indices((240, 320))
    truth, image = np.hypot(y - 125, x - 150) < 45, skimage.data.grass()[:240, :320, None] / 800
    image = np.where(truth[..., None], (0.8, 0.5, 0.5), np.add(image, (0.6, 0.25, 0.2)))
    assert iou(mask(image * (np.hypot(y - 120, x - 160) < 140)[..., None]), truth) > 0.9


@pytest.mark.parametrize("thing", ["cover", "plain sheet", "ball"])
def test_a_thing_on_a_white_or_black_ground_is_not_taken_for_a_photo_in_a_margin(thing):
    y, x = np.indices(PHOTO.shape[:2])
    truth = np.hypot(y - 100, x - 150) < 85
    if thing != "ball":
        truth = (abs(y - 100) < 85) & (abs(x - 150) < (60 if thing == "cover" else 135))
    inner = (60, 90, 160) if thing == "plain sheet" else PHOTO // 2 + 60
    assert iou(mask(np.where(truth[..., None], inner, 255 * (thing != "ball"))), truth) > 0.95


@pytest.mark.parametrize("side", [24, 45])
def test_a_small_picture_of_noise_has_no_figure(side):
    images = np.random.default_rng(0).normal(size=(8, side, side))
    assert not any(mask(image).any() for image in images)


@pytest.mark.parametrize("texture", ["grass", "gravel"])
def test_a_texture_in_a_vignette_has_no_figure_until_things_lie_on_it(texture):
    y, x = np.indices((512, 512)) / 256 - 1
    image = (getattr(skimage.data, texture)() * 0.3 + 100) * (1 - 0.15 * (x**2 + y**2))
    assert not mask(image).any()
    balls = (np.hypot(x, y) < 0.07) | (np.hypot(x - 0.4, y - 0.3) < 0.07)
    assert iou(mask(np.where(balls, 230, image)), balls) > 0.9


@pytest.mark.parametrize("vignette", [0, 0.4])
def test_a_few_birds_in_the_sky_are_the_figures(vignette):
    y, x = np.indices((300, 400))
    birds = np.min([np.hypot(y - a, x - b) for a, b in ((90, 330), (240, 200), (235, 260))], 0) < 5
    light = np.exp(-vignette * ((x - 200) ** 2 + (y - 150) ** 2) / 150**2)
    image = np.where(birds[..., None], 25, light[..., None] * (140, 180, 230))
    assert iou(mask(as_jpeg(np.random.default_rng(0).normal(image, 2), 85)), birds) > 0.8


def test_a_pale_tint_in_a_jpeg_is_no_banding():
    truth = np.hypot(*np.indices((240, 320)) - 130) < 60
    image = np.where(truth[..., None], (235, 225, 225), 235)
    assert iou(mask(as_jpeg(np.random.default_rng(0).normal(image, 1), 90)), truth) > 0.85


@pytest.mark.parametrize("is_round", [False, True])
def test_a_tightly_cropped_card_or_plate_comes_with_what_is_on_it(is_round):
    y, x = np.indices((260, 260)) - 130
    truth = np.hypot(y, x) < 112 if is_round else np.maximum(abs(y), abs(x)) < 115
    image = np.where(truth[..., None], (150, 190, 215), 255)
    image[100:180, 80:190] = PHOTO[40:120, 90:200]
    assert iou(mask(as_jpeg(image, 90)), truth) > 0.95


@pytest.mark.parametrize("ground", [0, 255])
@pytest.mark.parametrize("design", ["gradient", "stripes", "title band"])
def test_a_designed_thing_with_even_padding_comes_whole(design, ground):
    face = np.linspace((20, 90, 200), (20, 170, 160), 200)[:, None].repeat(300, axis=1)
    if design == "gradient":
        face[70:110, 40:90] = (230, 200, 90)
    elif design == "stripes":
        face[:67], face[134:] = (250, 180, 20), (190, 40, 45)
    else:
        face[:], face[:40] = PHOTO // 2 + 60, (30, 60, 160)
    image = np.pad(face, [(20, 20), (20, 20), (0, 0)], constant_values=ground)
    assert iou(mask(as_jpeg(image, 90)), np.pad(np.ones((200, 300)), 20)) > 0.95


def test_a_patterned_ball_that_spans_the_frame_is_no_lens_s_field():
    y, x = np.indices((240, 320))
    truth, sectors = np.hypot(y - 120, x - 160) < 120, np.arctan2(y - 120, x - 160) // 1.05 % 3
    colours = np.array([(220, 40, 40), (235, 235, 235), (40, 80, 220)])[sectors.astype(int)]
    assert iou(mask(colours * truth[..., None]), truth) > 0.95


def test_a_broad_stain_is_no_light():
    y, x = np.indices((300, 400))
    depth = np.exp(-((y - 150) ** 2 + (x - 200) ** 2) / 2 / 80**2)
    image = np.add((230, 170, 140), depth[..., None] * (-130, -140, -60))
    assert iou(mask(np.uint8(np.random.default_rng(0).normal(image, 2))), depth > 0.3) > 0.6


@pytest.mark.parametrize("half_width", [28, 36, 44])
def test_a_pale_label_stays_on_its_bottle(half_width):
    y, x = np.indices((420, 420))
    truth = (abs(x - 210) < half_width) & (abs(y - 230) < 70)
    truth |= (abs(x - 210) < 12) & (abs(y - 140) < 25)
    backdrop = (245 - 0.19 * y)[..., None] * np.ones(3)
    is_label = (abs(y - 240) < 30)[..., None]
    image = np.where(truth[..., None], np.where(is_label, (212, 208, 196), (170, 35, 35)), backdrop)
    image = as_jpeg(np.uint8(np.random.default_rng(0).normal(image, 1.5)), 85)
    assert iou(mask(image), truth) > 0.9
