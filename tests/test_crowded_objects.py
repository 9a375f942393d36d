"""Things that cross, lie under hairs, or stand in rows."""

import io

import crowded_shapes
import limbed_shapes
import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import skimage.data
import zarr
from scipy import ndimage
from scipy.spatial import KDTree
from things import object_f1

import popout as po
from popout.scenes import tiling

SPOTS = [(0, 0), (150, 30), (280, 90), (60, 150), (200, 200)]
LONE = [[(30 + 40 * k, 20), (60 + 40 * k, 115)] for k in range(4)]


def found(image, *biases, **options):
    return po.objects(po.Image(image), *biases, **options).labels


def drawn(lines, discs=(), width=5, size=(400, 300)):
    """Lines and discs are given by x and y."""
    pen = PIL.ImageDraw.Draw(page := PIL.Image.new("L", size))
    for id, line in enumerate(lines, 1):
        pen.line(line, id, width, "curve")
    for id, centre in enumerate(discs, len(lines) + 1):
        pen.circle(centre, 11, id)
    truth = np.array(page).astype(int)
    image = ndimage.gaussian_filter(0.2 + 0.6 * (truth > 0), 0.7)
    return np.random.default_rng(0).normal(image, 0.01), truth


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ("Fibres, some touching", 5),
        ("Fibres that cross", 2),
        ("Sticks that cross, in a photo", 5),
        ("Worms that cross", 9),
        ("Roots, which branch", 1),
        ("Nuts among screws", 5),
        ("Nuts and washers, some touching", 6),
        ("Mixed parts in a row", 8),
        ("Mixed parts in a row", 6),
        ("Rice under hairs", 1),
        ("Coins under hairs", 3),
        ("Cells on a counting grid", 0),
        ("Coins beside a panel's letter", 1),
        ("Worms beside a panel's letter", 1),
    ],
)
def test_each_is_one_object(name, seed):
    image, truth = crowded_shapes.drawn(name, seed)
    assert object_f1(truth, found(image)) == 1


@pytest.mark.parametrize("seed", [2, 5, 215])
def test_colonies_of_rods_are_neither_objects_nor_hairs(seed):
    image, truth = crowded_shapes.drawn("Rods in colonies", seed)
    assert object_f1(truth, found(image)) > 0.8


def test_fibres_that_all_cross_and_run_off_the_frame():
    lines = [[(0, 30 + 60 * k), (400, 280 - 45 * k)] for k in (0, 1, 4)]
    lines += [[(40 + 100 * k, 0), (90 + 85 * k, 300)] for k in range(4)]
    image, truth = drawn(lines)
    assert object_f1(truth, found(image)) == 1
    assert found(image, split=False).max() == 1


def test_no_stick_is_split_along_its_length():
    random = np.random.default_rng(777)
    pen = PIL.ImageDraw.Draw(page := PIL.Image.new("RGB", (1400, 1000), (228, 222, 205)))
    for _ in range(16):
        middle, turn = random.uniform([200, 200], [1200, 800]), random.uniform(0, 3.14)
        half = 170 * np.array([np.cos(turn), np.sin(turn)])
        pen.line([*(middle - half), *(middle + half)], (150, 95, 45), 13)
    page.resize((700, 500), PIL.Image.LANCZOS).save(saved := io.BytesIO(), "JPEG", quality=85)
    assert found(np.array(PIL.Image.open(saved))).max() == 16


def test_fibres_on_tall_pixels():
    image, truth = crowded_shapes.drawn("Fibres that cross", 1)
    assert object_f1(truth[::2], po.objects(po.Image(image[::2], spacing=(2, 1))).labels) == 1


def test_a_crossing_on_a_chunk_s_border(tmp_path, monkeypatch):
    image, truth = drawn([*LONE, [(210, 170), (300, 215)], [(235, 240), (270, 150)]])
    monkeypatch.setattr(tiling, "_SIDE", {2: 64, 3: 32})
    zarr.save_array(tmp_path / "in.zarr", image)
    stored = po.in_chunks("objects", tmp_path / "in.zarr", tmp_path / "out.zarr", channel_axis=None)
    assert stored.labels.nchunks >= 8 and object_f1(truth, stored.labels[:]) == 1


def test_a_must_link_turns_a_crossing_into_two_that_graze():
    grazing = [[(150, 200 + 15 * side), (200, 200), (250, 200 + 15 * side)] for side in (-1, 1)]
    image, _ = drawn(LONE + grazing)
    ends = [188, 188, 212, 212], [160, 240, 160, 240]
    a, b, c, d = found(image)[ends]
    assert a == d != b == c
    a, b, c, d = (labels := found(image, po.MustLink([[(188, 160), (188, 240)]])))[ends]
    assert a == b != c == d and labels.max() == 6


def test_a_must_link_to_a_tip_moves_it_and_one_between_middles_joins():
    image, _ = drawn([*LONE, [(150, 200), (250, 200)], [(235, 200), (235, 295)]])
    before = found(image)
    assert before.max() == 6 and before[200, 235] == before[200, 160] != before[263, 235]
    after = found(image, po.MustLink([[(263, 235), (200, 235)]]))
    assert after.max() == 6 and after[200, 235] == after[263, 235] != after[200, 160]
    assert found(image, po.MustLink([[(263, 235), (200, 190)]])).max() == 5


def test_a_must_link_to_the_head_of_a_whole_screw_joins():
    screws = [((30 + 50 * k, 20), 1j) for k in range(5)] + [((200, 200), -1), ((207, 190), 1)]
    strokes = [
        [(z.real, z.imag) for z in complex(*head) + way * np.array(ends)]
        for head, way in screws
        for ends in ((0, 70), (-11j, 11j))
    ]
    image, _ = drawn(strokes, width=7)
    assert found(image).max() == 7
    joined = found(image, po.MustLink([[(200, 150), (190, 207)]]))
    assert joined.max() == 6 and joined[200, 150] == joined[190, 260]


def test_a_short_branch_stays_with_its_fibre():
    image, _ = drawn([*LONE, [(150, 200), (250, 200)], [(200, 200), (220, 250)]])
    labels = found(image)
    assert labels.max() == 5 and labels[245, 218] == labels[200, 160]


def test_tails_are_no_hairs():
    heads = [(40, 30 + 45 * k) for k in range(6)]
    image, _ = drawn([[head, (200, head[1] + 10)] for head in heads], heads, width=3)
    labels = found(image)
    assert labels.max() == 6 and all(labels[y, x] == labels[y + 5, 120] > 0 for x, y in heads)


def test_stars_are_no_crossings():
    arms = [
        [(x, y), (x + 40 * np.cos(turn + x), y + 40 * np.sin(turn + x))]
        for x, y in ((70, 70), (200, 90), (320, 70), (120, 220), (270, 220))
        for turn in (0, 1.1, 2.2, 3.2, 4.1, 5.3)
    ]
    assert found(drawn(arms)[0]).max() == 5


def test_bright_crossings_are_no_things_among_hairs():
    lines = [[(30 + 70 * k, 40 + 9 * k), (70 + 70 * k, 240)] for k in range(5)]
    lines += [[(20 + 130 * k, 100 + 40 * k), (135 + 130 * k, 80 + 50 * k)] for k in range(3)]
    summed = sum(drawn([line])[1] for line in lines)
    image = np.random.default_rng(0).normal(ndimage.gaussian_filter(0.1 + 0.4 * summed, 0.8), 0.01)
    assert object_f1(drawn(lines)[1], found(image)) == 1


@pytest.mark.parametrize("roots", [1, 3])
def test_side_branches_of_one_length_are_no_fibres(roots):
    lines = [[(60 + 130 * k, 30), (70 + 130 * k, 270)] for k in range(roots)]
    lines += [
        [(x := 61 + 130 * k + 1.2 * j, y := 55 + 28 * j), (x + 45 * (-1) ** j, y + 25)]
        for k in range(roots)
        for j in range(7)
    ]
    assert found(drawn(lines, width=4)[0]).max() == roots


def test_thin_sticks_among_thick_ones_are_no_hairs():
    thick = drawn([*LONE, [(250, 60), (350, 70)]], width=9)[1]
    thin = drawn([[(300, 20), (305, 125)], [(60, 200), (160, 230)]], width=2)[1]
    image = ndimage.gaussian_filter(0.2 + 0.6 * (thick + thin > 0), 0.7)
    assert found(np.random.default_rng(0).normal(image, 0.01))[thin == 2].all()


def test_membranes_with_gaps_enclose_the_objects():
    random = np.random.default_rng(0)
    centres = 50 * (np.argwhere(np.ones((8, 8))) + random.uniform(0.2, 0.8, (64, 2)))
    gaps, nearest = KDTree(centres).query(np.moveaxis(np.indices((400, 400)), 0, -1), 2)
    is_wall = np.diff(gaps)[..., 0] < 3.5
    broken = is_wall & ~ndimage.maximum_filter(random.random(is_wall.shape) < 0.001, 6)
    image = random.normal(ndimage.gaussian_filter(0.8 - 0.6 * broken, 0.8), 0.01)
    assert object_f1((nearest[..., 0] + 1) * ~is_wall, found(image)) > 0.9


def test_mortar_is_no_fibre():
    labels = found(image := skimage.data.brick())
    assert labels.max() > 70 and image[labels > 0].mean() < image[labels == 0].mean()


def test_the_rim_of_a_dish_is_no_fibre():
    colonies = [(120 + 55 * (k % 4), 90 + 60 * (k // 4)) for k in range(8)]
    rim = [(200 + 185 * np.cos(turn), 150 + 185 * np.sin(turn)) for turn in np.linspace(0, 6.3, 99)]
    image, truth = drawn([rim], colonies, width=7)
    assert object_f1(truth * (truth > 1), found(image)) == 1


def test_a_thing_in_a_corner_is_no_letter_among_others_as_white():
    truth = limbed_shapes.drawn("Hooks", 1)[1]
    rows, columns = np.nonzero(truth == 1)
    truth[truth == 1] = 0
    truth[rows - rows.min() + 5, columns - columns.min() + 5] = 1
    assert object_f1(truth, found(((truth > 0) * 255).astype(np.uint8))) == 1


def test_nor_is_a_black_heap_of_grains():
    image, truth = limbed_shapes.drawn("Grains of rice in heaps", 219)
    assert object_f1(truth, found(image)) == 1


def test_nor_is_one_of_their_size_in_glare():
    image, truth = drawn([[(12 + x, 12 + y), (20 + x, 40 + y), (40 + x, 48 + y)] for x, y in SPOTS])
    assert object_f1(truth, found(np.where(truth == 1, 1, image * 0.7))) == 1
