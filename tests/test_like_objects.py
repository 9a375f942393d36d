"""Like things get like treatment: clumps are cut at their notches, and wholes stay whole."""

import io

import like_shapes
import numpy as np
import PIL.Image
import pytest
from scipy import ndimage
from skimage import data
from things import balls, object_f1, photographed

import popout as po
from popout.methods.objects.notches import between_notches, notches_of

SHAPE = (150, 200)
CENTRES = np.array([(y, x) for y in (25, 75, 125) for x in (25, 75, 125, 175)])


def found(image):
    return po.objects(po.Image(image)).labels


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ("Peanuts", 0),
        ("Peanuts", 10),
        ("Peanuts, some end to end", 2),
        ("Peanuts, some end to end", 1003),
        ("Peanuts 6 to 14 pixels wide", 1005),
        ("Peanuts 6 to 14 pixels wide", 1009),
        ("Peanuts 6 to 14 pixels wide", 1027),
        ("Pairs of discs 6 to 10 pixels wide", 1000),
        ("Pairs of discs 6 to 10 pixels wide", 1002),
        ("Bold letters", 3),
        ("Bold letters", 7),
        ("Chains of 3 to 6 discs", 5),
        ("Chains of 3 to 6 discs", 9),
        ("Tetrads of radius 4 to 7", 0),
        ("Tetrads of radius 4 to 7", 3),
        ("Tetrads of radius 4 to 7", 10),
        ("Capsules with shadows and highlights", 4),
        ("Capsules with shadows and highlights", 24),
        ("Capsules with shadows and highlights", 48),
        ("Lit capsules, white on light grey", 0),
        ("Lit capsules, white on light grey", 7),
        ("Lit capsules, white on light grey", 207),
        ("Notched rectangles", 1),
        ("Notched rectangles", 201),
        ("Capsules, some side by side", 6),
        ("Capsules, all side by side", 1),
        ("Lit capsules, some side by side", 7),
        ("Capsules among beads that touch", 0),
        ("Capsules among beads that touch", 1),
        ("Capsules among beads that touch", 4),
        ("Capsules 6 pixels wide, all side by side", 1),
        ("Capsules 6 pixels wide, all side by side", 2),
        ("Lit capsules 5 pixels wide, white on light grey", 0),
    ],
)
def test_each_of_many_like_things_is_found(name, seed):
    image, truth = like_shapes.drawn(name, seed)
    assert object_f1(truth, found(image)) == 1


@pytest.mark.parametrize(
    ("name", "seed"), [("Capsules, some side by side", 3), ("Capsules, all side by side", 11)]
)
def test_capsules_are_parted_on_tall_pixels(name, seed):
    image, truth = (each[::2] for each in like_shapes.drawn(name, seed))
    assert object_f1(truth, po.objects(po.Image(image, spacing=(2, 1))).labels) == 1


def test_the_steps_of_tall_pixels_are_no_necks():
    turned = like_shapes.places(np.random.default_rng(0), 6.5, 3.5)
    truth = like_shapes.planted(np.hypot(np.maximum(abs(z.real) - 2.3, 0), z.imag) for z in turned)
    image = ndimage.gaussian_filter(0.2 + 0.6 * (truth > 0), 0.6)[::2]
    assert po.objects(po.Image(image, spacing=(2, 1))).labels.max() == 12


def test_a_faint_smear_is_no_pale_end():
    truth = balls(SHAPE, CENTRES, 11.0)
    smear = 0.17 * ndimage.gaussian_filter(np.roll(truth > 0, (7, 7), (0, 1)) * 1.0, 2)
    image = 0.8 - np.where(truth, 1, smear)[..., None] * np.array([0, 0.7, 0.7])
    labels = found(np.random.default_rng(0).normal(image, 0.01).clip(0, 1))
    assert po.examples.iou(labels > 0, truth > 0) > 0.9


@pytest.mark.parametrize(("name", "seed"), [("Crosses", 0), ("Crosses", 8), ("Stars", 4)])
def test_the_notches_between_arms_are_no_seams(name, seed):
    image, truth = like_shapes.drawn(name, seed)
    assert object_f1(truth, found(image)) == 1


@pytest.mark.parametrize("seed", [0, 1, 1016, 1022])
def test_blurred_pairs_are_not_taken_for_peanuts(seed):
    image, truth = like_shapes.drawn("Blurred pairs of discs", seed)
    assert object_f1(truth, found(image)) == 1


@pytest.mark.parametrize("steps", [(1.0, 1.0), (2.0, 1.0)])
def test_notches_lie_where_two_circles_cross(steps):
    steps = np.array(steps)
    truth = balls((int(60 / steps[0]), 80), [(30, 28), (30, 52)], 15.0, steps)
    notches = notches_of(truth > 0, steps).sharper_than(0.8)
    order = notches.places.imag.argsort()
    assert notches.places[order] == pytest.approx([40 + 21j, 40 + 39j], abs=1.5)
    assert notches.ways[order] == pytest.approx([1j, -1j], abs=0.2)
    pieces = between_notches(truth > 0, notches, np.ones(truth.shape), steps)
    assert (pieces == truth).mean() > 0.99


def test_a_pale_patch_on_the_rim_takes_no_bite():
    truth = balls(SHAPE, CENTRES, 16.0)
    pale = (balls(SHAPE, CENTRES[::3] + 9, 9.0) > 0) & (truth > 0)
    image = photographed(np.random.default_rng(0), truth, noise=0.01)
    labels = found(image - 0.54 * ndimage.gaussian_filter(pale * 1.0, 0.8))
    assert object_f1(truth, labels) == 1 and (labels[pale] > 0).mean() > 0.8


@pytest.mark.parametrize("flipped", [np.fliplr, np.flipud])
def test_the_coins_have_no_bites(flipped):
    saved = io.BytesIO()
    PIL.Image.fromarray(flipped(data.coins())).save(saved, "JPEG", quality=75)
    table = po.objects(po.Image(np.array(PIL.Image.open(saved)))).table()
    assert len(table) == 24 and table.solidity.min() > 0.963


@pytest.mark.parametrize("flip", [1, -1])
def test_pairs_of_capsules_among_as_many_single_ones_are_parted(flip):
    random, (y, x), shown = np.random.default_rng(0), np.indices((300, 300)), False
    for place in range(16):
        offsets = (x - 37 - 75 * (place % 4)) + 1j * (y - 37 - 75 * (place // 4))
        turned = offsets * np.exp(1j * random.uniform(0, np.pi))
        for side in ([0], [-7.5, 7.5])[place % 2]:
            shown |= np.hypot(np.maximum(abs(turned.real) - 16, 0), turned.imag - side) < 8
    image = random.normal(ndimage.gaussian_filter(0.15 + 0.6 * shown, 0.8), 0.02)
    assert found(image[::flip]).max() == 24


@pytest.mark.parametrize("shape", [(1, 1), (30, 1)])
def test_an_image_that_is_one_pixel_wide_has_no_objects_if_it_is_plain(shape):
    assert not found(np.full(shape, 0.5)).any()


@pytest.mark.parametrize("kind", ["eggs", "squares"])
def test_pairs_that_narrow_where_they_touch_are_no_notched_bars(kind):
    random, (y, x) = np.random.default_rng(0), np.indices((270, 360))
    shown = np.zeros(x.shape, bool)
    for place in range(12):
        offsets = (x - 45 - 90 * (place % 4)) + 1j * (y - 45 - 90 * (place // 4))
        offsets *= np.exp(1j * random.uniform(0, np.pi) * (kind == "eggs"))
        for along, across in ((side.real, side.imag) for side in (offsets, -offsets)):
            if kind == "eggs":
                along = np.clip((along - 17) / 18, -1, 1)
                shown |= np.hypot(along, across / (12 + 2 * along)) < 1
            else:
                shown |= (abs(along - 13) <= 13) & (abs(across - 5) < 13)
    image = random.normal(ndimage.gaussian_filter(0.15 + 0.6 * shown, 0.7), 0.01)
    assert found(image).max() == 24


def small_things(shapes, seed):
    """Each of 3 x 4 places holds the next of the `shapes`, which give their objects' distances."""
    turned = like_shapes.places(random := np.random.default_rng(seed), 4 * 3.5, 2.6)
    truth = like_shapes.planted(d for k, z in enumerate(turned) for d in shapes[k % len(shapes)](z))
    image = ndimage.gaussian_filter(0.2 + 0.6 * (truth > 0), 2.3)[2::4, 2::4]
    return image + random.normal(0, 0.01, image.shape), truth[2::4, 2::4]


def tetrad(z):
    return [abs(z - 1.3 * 1j**k) for k in range(4)]


def capsule(z):
    return [np.hypot(np.maximum(abs(z.real) - 1.4, 0), z.imag)]


@pytest.mark.parametrize("copies", [1, 3, 12])
def test_tetrads_among_capsules_are_cut_in_a_picture_of_any_size(copies):
    image, truth = small_things([tetrad, capsule], 0)
    assert found(np.tile(image, (copies, copies))).max() == copies**2 * truth.max()


def test_a_small_smooth_waist_does_not_halve_the_radius():
    def peanut(z):
        return [np.hypot(z.real / 1.9, z.imag / np.sqrt(0.35 + 0.75 * z.real**2))]

    for seed in range(4):
        note = po.objects(po.Image(small_things([peanut], seed)[0])).report.notes[0]
        assert float(note.split()[-2]) > 4.5
