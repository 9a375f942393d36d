"""Thin, bent and branched things are found whole, and compact ones are not taken for them."""

import like_shapes
import limbed_shapes
import numpy as np
import pytest
import zarr
from scipy import ndimage
from things import object_f1

import popout as po
from popout.methods.objects.limbs import has_limbs
from popout.scenes import tiling

TOOLS, TOUCHING = "All but letters, in a photo", "Screws in a photo, some touching"


def found(image, *biases, **options):
    return po.objects(po.Image(image), *biases, **options).labels


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        *((name, 1) for name in [*limbed_shapes.FAMILIES][:9]),
        (TOOLS, 2),
        (TOUCHING, 2),
        (TOUCHING, 14),
        ("A few keys among coins", 1),
        ("A few keys among coins", 7),
        ("Screws and coins, some touching", 6),
        ("Screws and coins, some touching", 8),
    ],
)
def test_each_is_one_object(name, seed):
    image, truth = limbed_shapes.drawn(name, seed)
    assert object_f1(truth, found(image)) == 1


def test_those_that_touch_are_parted_unless_asked():
    image, truth = limbed_shapes.drawn(TOUCHING, 2)
    clumps = ndimage.label(truth > 0)[1]
    assert found(image, split=False).max() <= clumps < truth.max() == found(image).max()


def test_marks_that_agree_change_nothing_and_a_ground_mark_drops_one():
    image, truth = limbed_shapes.drawn("Screws", 101)
    marks = np.zeros_like(truth)
    for id in range(1, 6):
        marks.flat[ndimage.distance_transform_edt(truth == id).argmax()] = 1
    assert object_f1(truth, found(image, po.Marks(marks))) == 1
    marks[(truth == 5) & (marks > 0)] = 2
    assert object_f1(truth * (truth != 5), found(image, po.Marks(marks))) == 1


def test_limbs_thinner_than_the_blocks_of_a_large_photo():
    random = np.random.default_rng(103)
    one = limbed_shapes.strewn(random, limbed_shapes.worm)
    truth = np.kron(np.arange(36).reshape(6, 6) * one.max(), one > 0) + np.tile(one, (6, 6))
    assert object_f1(truth, found(limbed_shapes.photographed(random, truth)[0])) > 0.95


def test_pixels_may_be_tall():
    image, truth = limbed_shapes.drawn("Hooks", 104)
    assert object_f1(truth[::2], po.objects(po.Image(image[::2], spacing=(2, 1))).labels) == 1


def test_one_across_a_chunk_s_border_has_one_id(tmp_path, monkeypatch):
    image, truth = limbed_shapes.drawn("Worms", 1)
    monkeypatch.setattr(tiling, "_SIDE", {2: 64, 3: 32})
    zarr.save_array(tmp_path / "in.zarr", image)
    stored = po.in_chunks("objects", tmp_path / "in.zarr", tmp_path / "out.zarr", channel_axis=None)
    assert stored.labels.nchunks >= 8 and object_f1(truth, stored.labels[:]) == 1


def test_a_chain_of_beads_has_no_limbs_and_a_bent_rod_has():
    y, x = np.indices((90, 90))
    bend = 15 + 15j + 12 * np.array([0, 1, 2, 3, 3 + 1j, 3 + 2j, 3 + 3j])
    beads = (np.abs((x + 1j * y)[..., None] - bend) < 7).any(axis=-1)
    rod = ndimage.binary_closing(beads, iterations=5)
    assert has_limbs(rod, np.ones(2)) and not has_limbs(beads, np.ones(2))


@pytest.mark.parametrize("seed", [1006, 1012])
def test_a_capsule_s_shaded_rim_is_no_tail(seed):
    image, truth = like_shapes.drawn("Lit capsules, white on light grey", seed)
    assert object_f1(truth, found(image)) == 1


def test_nuclei_in_branched_clumps_of_cells_are_the_objects():
    random, truth = np.random.default_rng(0), np.zeros((420, 420), int)
    y, x = np.indices(truth.shape)
    cells = np.zeros(truth.shape, bool)
    for arm, corner in enumerate((45 + 45j, 255 + 45j, 45 + 255j, 255 + 255j), 2):
        for place in corner + 30 * np.r_[0:5, 1j * np.arange(1, arm)]:
            cells |= (distances := np.abs(x + 1j * y - place)) < 26
            truth[distances < 6] = truth.max() + 1
    image = ndimage.gaussian_filter(0.9 - 0.25 * cells - 0.45 * (truth > 0), 1)
    assert object_f1(truth, found(random.normal(image, 0.01))) == 1


def test_the_smallest_tell_the_size_where_most_touch():
    truth = np.zeros((260, 420), int)
    for id, (row, column) in enumerate(np.ndindex(2, 4), 1):
        y, x = 25 + 120 * row, 20 + 100 * column
        truth[y : y + 6, x : x + 70] = id
        if id > 3:
            truth[y + 6 : y + 76, x + 6 * id : x + 6 * id + 6] = id + 8
    assert object_f1(truth, found(ndimage.gaussian_filter((truth > 0) * 0.7, 0.7))) == 1


def test_larger_things_of_the_same_shape_are_no_clumps():
    small = limbed_shapes.drawn("Chromosomes", 1)[1]
    large = np.kron(small * (small < 4), np.ones((2, 2), int))
    truth = np.r_[np.c_[small, 0 * small], np.where(large, large + small.max(), 0)]
    assert object_f1(truth, found(ndimage.gaussian_filter((truth > 0) * 0.7, 0.7))) == 1


@pytest.mark.parametrize("seed", [0, 2, 12])
def test_heaps_of_grains_are_still_cut(seed):
    image, truth = limbed_shapes.drawn("Grains of rice in heaps", seed)
    assert object_f1(truth, found(image)) > 0.85


def test_a_small_box_on_a_large_picture_gives_its_one_thing():
    image, truth = (np.kron(each, np.ones((3, 3), int)) for each in limbed_shapes.drawn("Hooks", 1))
    rows, columns = ndimage.find_objects(truth)[0]
    box = po.Box(columns.start - 4, rows.start - 4, columns.stop + 4, rows.stop + 4)
    assert object_f1(truth * (truth == 1), found(ndimage.gaussian_filter(image, 1), box)) == 1


def test_heaps_of_three_are_not_taken_for_the_objects():
    random, truth = np.random.default_rng(0), np.zeros((300, 400), int)
    y, x = np.indices(truth.shape)
    for row, column in np.ndindex(3, 4):
        place, way = 30 + 95 * column + (50 + 100 * row) * 1j, 0
        for bend in random.uniform(-1.4, 1.4, 3):
            turned = (x + 1j * y - place) / (way := np.exp(1j * bend))
            truth[np.hypot(turned.real / 15 - 1, turned.imag / 5.5) < 1] = truth.max() + 1
            place += 24 * way
    assert object_f1(truth, found(ndimage.gaussian_filter((truth > 0) * 0.7, 1))) > 0.9


def test_blurred_chains_of_small_beads_are_no_worms():
    random, truth = np.random.default_rng(0), np.zeros((200, 360), int)
    y, x = np.indices(truth.shape)
    for row, column in np.ndindex(2, 3):
        ways = np.exp(1j * random.normal(0, 0.25, 10).cumsum())
        for place in 15 + 115 * column + (50 + 100 * row) * 1j + 8.3 * ways.cumsum():
            truth[np.abs(x + 1j * y - place) < 4.6] = truth.max() + 1
    image = random.normal(0.85 - 0.5 * ndimage.gaussian_filter((truth > 0) * 1.0, 1), 0.01)
    assert object_f1(truth, found(image)) > 0.95


def test_long_screws_are_not_two_short_ones():
    truth = np.zeros((200, 420), int)
    for id in range(1, 9):
        x, length = 45 * id, 50 if id > 3 else 110
        truth[30:36, x - 10 : x + 10] = truth[30 : 30 + length, x - 3 : x + 3] = id
        truth[30 + length // 2 :, x - 7 : x + 7][:5] = id
    assert object_f1(truth, found(ndimage.gaussian_filter((truth > 0) * 0.7, 0.7))) == 1


def test_a_ground_dab_on_a_pale_inside_drops_its_object():
    truth = np.kron(limbed_shapes.drawn("Open rings", 1)[1], np.ones((3, 3), int))
    depths = ndimage.distance_transform_edt(truth > 0)
    image = ndimage.gaussian_filter(np.select([depths > 3, depths > 0], [0.67, 0.3], 0.8), 0.7)
    marks = 2 * (depths * (truth == 1) == depths[truth == 1].max())
    assert object_f1(truth * (truth != 1), found(image, po.Marks(marks))) == 1


def test_hairs_among_grains_are_left_out():
    truth, (y, x) = np.zeros((300, 400), int), np.indices((300, 400))
    for id, (row, column) in enumerate(np.ndindex(3, 5), 1):
        turned = (x - 50 - 75 * column + 1j * (y - 40 - 100 * row)) * np.exp(1j * id)
        truth[np.hypot(turned.real / 24, turned.imag / 7.5) < 1] = id
    hairs = (np.abs(y % 100 - 88 - 6 * np.sin(x / 25)) < 1) & (np.abs(x - 200) < 120)
    assert object_f1(truth, found(ndimage.gaussian_filter(0.7 * (hairs | (truth > 0)), 0.6))) == 1


def test_two_channels_may_cancel():
    image, truth = limbed_shapes.drawn("Screws", 1)
    assert object_f1(truth, po.objects(po.Image(np.dstack([image, 1 - image]), -1)).labels) == 1
