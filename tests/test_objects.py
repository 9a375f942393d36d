"""Objects: their number, their hints, and their ids across tiles."""

import io

import numpy as np
import PIL.Image
import pytest
import things
import zarr
from scipy import ndimage
from skimage import data
from skimage.morphology import skeletonize
from skimage.segmentation import expand_labels
from things import balls, object_f1, photographed

import popout as po
from popout.methods.objects.clear_objects import clear_objects
from popout.scenes import tiling

SCENES = things.generated(7)
SHAPE = (128, 160)
CENTRES = np.array([(y, x) for y in (24, 64, 104) for x in (24, 60, 96, 136)])
DISCS = balls(SHAPE, CENTRES, 10.0)


def random():
    return np.random.default_rng(0)


def dots(shape, *marked):
    """Marks from (label, y, x)."""
    marks = np.zeros(shape, int)
    for label, y, x in marked:
        marks[y - 1 : y + 2, x - 1 : x + 2] = label
    return po.Marks(marks)


def found(image, *biases, **options):
    return po.objects(po.Image(image), *biases, **options).labels


@pytest.mark.parametrize("name", SCENES)
def test_generated_scenes(name):
    image, truth = SCENES[name]
    assert object_f1(truth, po.objects(po.Image(image, None)).labels) > 0.93


@pytest.mark.parametrize("verb", [po.objects, po.figure])
def test_the_coins_are_counted(verb):
    assert verb(po.Image(data.coins())).labels.max() == 24


@pytest.mark.parametrize("verb", [po.objects, po.figure])
@pytest.mark.parametrize("noise", [0.1, 1.0])
def test_one_ball_in_a_noisy_volume(verb, noise):
    truth = balls((48, 48, 48), [(22, 25, 24)], 11.0)
    labels = verb(po.Image(photographed(random(), truth, noise=noise), None)).labels
    assert labels.max() == 1 and object_f1(truth, labels) == 1


def test_a_regular_array_of_dots():
    y, x = np.indices((1000, 1000)) % 10
    assert found(np.hypot(y - 4.5, x - 4.5) < 2.6).max() == 10_000


@pytest.mark.parametrize("image", [random().normal(size=(200, 200)), np.zeros((50, 50))])
def test_noise_holds_no_objects(image):
    result = po.objects(po.Image(image))
    assert not result.labels.any() and "nothing stands out" in result.report.notes
    assert len(result.table()) == 0


def test_nuclei_on_a_slide_are_told_from_its_gaps_and_its_fibres():
    shape, generator = (200, 200), random()
    truth = balls(shape, things.scattered(generator, shape, np.full(30, 8.0), 1.1), 8.0)
    field = ndimage.gaussian_filter(generator.normal(size=shape), 5)
    eosin = np.clip(0.8 + 0.6 * field / field.std(), 0, None)[..., None] * (0.07, 0.99, 0.11)
    nuclei = ndimage.gaussian_filter((truth > 0) * 1.0, 0.8)[..., None] * (0.65, 0.7, 0.29)
    image = np.exp(-eosin - 1.5 * nuclei) + generator.normal(0, 0.01, (*shape, 3))
    assert object_f1(truth, found(np.clip(image, 0, 1))) > 0.95


@pytest.mark.parametrize("change", [np.fliplr, np.transpose, lambda a: a[1:, 1:]])
def test_a_small_change_keeps_the_objects(change):
    image = SCENES["Touching"][0]
    assert object_f1(change(found(image)), found(change(image))) > 0.97


def test_an_enlarged_image_and_a_hot_pixel_keep_the_objects():
    image, truth = SCENES["Touching"]
    assert (
        object_f1(np.kron(truth, np.ones((6, 6), int)), found(ndimage.zoom(image, 6, order=1)))
        > 0.93
    )
    hot = image.copy()
    hot[0, 0] = 1000
    assert object_f1(found(image), found(hot)) > 0.99


def test_thick_slices_are_allowed_for():
    spacing, centres = np.array([3.0, 1, 1]), [(20, 20, 20), (20, 20, 37), (42, 40, 30)]
    truth = balls((20, 60, 60), centres, 9.0, spacing)
    scene = po.Image(photographed(random(), truth, blur=0.5), None, spacing)
    assert object_f1(truth, po.objects(scene).labels) == 1


def test_split_and_min_size():
    truth = balls(SHAPE, np.r_[CENTRES, [(24, 41), (84, 78)]], np.r_[[10] * 12, 9, 1.2])
    image = photographed(random(), truth, noise=0.01, blur=0.5)
    assert (found(image).max(), found(image, split=False).max()) == (13, 11)
    assert (found(image, min_size=2).max(), found(image, min_size=400).max()) == (14, 0)


def test_marks_that_agree_change_nothing_and_select_nothing():
    image = photographed(random(), DISCS)
    marks = dots(SHAPE, (1, 24, 24), (1, 64, 60), (1, 104, 96), (2, 44, 42))
    assert (found(image, marks) == found(image)).all() and found(image).max() == 12


def test_a_ground_mark_drops_one_object_and_a_figure_mark_adds_the_faint():
    image = photographed(random(), DISCS, np.r_[0.015, 0.015, [1] * 10], noise=0.0005)
    assert object_f1(DISCS * (DISCS > 2), found(image)) == 1
    assert object_f1(DISCS, found(image, dots(SHAPE, (1, 24, 24)))) == 1
    labels = found(image, dots(SHAPE, (2, 64, 60), (1, 64, 96)))
    assert object_f1(DISCS * (DISCS > 2) * (DISCS != 6), labels) == 1


def two_colours():
    colours = np.array([(0, 0, 0), *[(0.9, 0.1, 0.1), (0.1, 0.9, 0.1)] * 6])
    return np.clip(colours[DISCS] + random().normal(0.05, 0.02, (*SHAPE, 3)), 0, 1)


@pytest.mark.parametrize("hint", [dots(SHAPE, (1, 24, 24), (2, 24, 60)), po.ColourModel("red")])
def test_hints_say_which_kind_is_meant(hint):
    assert found(two_colours()).max() == 12
    assert object_f1(DISCS * (DISCS % 2), found(two_colours(), hint)) == 1


def test_marks_choose_the_cells_over_their_nuclei():
    cells, nuclei = balls(SHAPE, CENTRES, 16.0), balls(SHAPE, CENTRES + 3, 4.0)
    image = photographed(random(), cells, 0.3, 0.01) + photographed(random(), nuclei, 1, 0.01)
    assert object_f1(nuclei, found(image)) == 1
    assert object_f1(cells, found(image, dots(SHAPE, (1, 16, 18), (1, 56, 54)))) == 1


def test_a_cannot_link_parts_and_a_must_link_joins():
    truth = balls(SHAPE, np.r_[CENTRES, [(24, 29)]], 10.0)
    image = photographed(random(), truth)
    assert found(image).max() == 12
    parted = found(image, po.CannotLink([[(24, 20), (24, 33)]]))
    assert parted.max() == 13 and np.bincount(parted.ravel()).min() > 150
    joined = found(image, po.MustLink([[(64, 24), (104, 136)]]))
    assert joined.max() == 11 and len(np.unique(joined[(truth == 5) | (truth == 12)])) <= 2
    assert np.median(joined[truth == 5]) == np.median(joined[truth == 12])


def test_a_link_to_a_missed_object_finds_it():
    image = photographed(random(), DISCS, np.r_[0.015, [1] * 11], noise=0.0005)
    assert not found(image)[DISCS == 1].any()
    labels = found(image, po.MustLink([[(24, 24), (24, 60)]]))
    assert np.median(labels[DISCS == 1]) == labels[24, 60] > 0


def test_a_box_and_a_mask_say_where_to_look():
    image, left = photographed(random(), DISCS), np.indices(SHAPE)[1] < 78
    assert object_f1(DISCS * left, found(image, po.Box(0, 0, 78, 128))) == 1
    assert object_f1(DISCS * left, po.objects(po.Image(image, mask=left)).labels) == 1


def test_what_objects_cannot_use_is_refused():
    with pytest.raises(po.InputError, match="needs an image"):
        po.objects(po.Points(CENTRES))
    with pytest.raises(po.InputError, match="Attention"):
        found(DISCS, po.Attention(DISCS))


@pytest.mark.parametrize("name", ["Touching", "Radii from 4 to 36", "Touching, in a volume"])
def test_an_object_across_a_chunk_s_border_has_one_id_and_one_row(name, tmp_path, monkeypatch):
    image = SCENES[name][0]
    whole = po.objects(po.Image(image, None))
    monkeypatch.setattr(tiling, "_SIDE", {2: 64, 3: 32})
    zarr.save_array(tmp_path / "in.zarr", image)
    stored = po.in_chunks("objects", tmp_path / "in.zarr", tmp_path / "out.zarr", channel_axis=None)
    # Each chunk measures its own noise, which may tip one neck that is in doubt.
    assert stored.labels.nchunks >= 8 and object_f1(whole.labels, stored.labels[:]) > 0.98
    table = stored.table()
    assert table.label.tolist() == list(range(1, stored.labels[:].max() + 1))
    assert table.pixels.tolist() == np.bincount(stored.labels[:].ravel())[1:].tolist()
    in_memory = po.Grouping(whole.scene, stored.labels[:], whole.confidence, whole.report).table()
    assert np.allclose(table.select_dtypes("number"), in_memory.select_dtypes("number"))


def test_clear_objects_are_level_sets_with_their_true_measures():
    heights = ndimage.gaussian_filter(
        (balls((40, 60), [(20, 15), (20, 42)], [5.0, 8.0]) > 0) * 1.0, 1
    )
    heights += random().normal(0, 1e-3, heights.shape)
    clear = clear_objects(heights, np.ones(2), np.zeros(heights.shape))
    for row in np.argsort(-clear.steepness)[:2]:
        parts = ndimage.label(heights >= clear.level[row] - 1e-6)[0]
        sizes = np.bincount(parts.ravel())
        own = parts == np.abs(sizes - np.pi * clear.radius[row] ** 2).argmin()
        assert own.sum() == pytest.approx(np.pi * clear.radius[row] ** 2, abs=1)
        falls = np.r_[tuple(np.abs(np.diff(heights, axis=a))[np.diff(own, axis=a)] for a in (0, 1))]
        assert clear.steepness[row] == pytest.approx(falls.mean(), 0.02)
    assert sorted(clear.radius[clear.steepness > 0.1]) == pytest.approx([5, 8], abs=0.7)


def blurred_noise():
    return ndimage.gaussian_filter(random().normal(size=(200, 200)), 1.5)


@pytest.mark.parametrize("image", [random().poisson(0.3, (200, 200)), blurred_noise()])
def test_an_empty_field_of_photons_or_of_blurred_noise_holds_no_objects(image):
    assert not found(image).any()


def test_bright_debris_does_not_set_the_kind():
    image = photographed(random(), DISCS)
    image[40:46, 40:46] = 40
    assert object_f1(DISCS, found(image)) > 0.95


def test_a_lone_pair_is_split_at_its_neck_or_by_a_ground_stroke():
    necked, fused = (balls(SHAPE, [(64, 60), (64, 60 + gap)], 20.0) for gap in (36, 12))
    assert object_f1(necked, found(photographed(random(), necked))) == 1
    image, stroke = photographed(random(), fused), po.Marks(2 * (np.indices(SHAPE)[1] == 66))
    assert found(image).max() == 1 and object_f1(fused, found(image, stroke)) == 1


def test_a_uniform_preference_changes_nothing_and_a_negative_one_rules_out():
    image, left = photographed(random(), DISCS), np.indices(SHAPE)[1] < 78
    assert (found(image, po.Preference(np.full(SHAPE, 0.3))) == found(image)).all()
    assert object_f1(DISCS * left, found(image, po.Preference(2.0 * left - 1))) == 1


def test_marks_choose_the_spots_within_the_cells():
    places = np.concatenate([CENTRES + step for step in ((-7, 0), (5, 6))])
    cells, spots = balls(SHAPE, CENTRES, 16.0), balls(SHAPE, places, 2.2)
    image = photographed(random(), cells, 1, 0.01) + photographed(random(), spots, 0.6, 0.01)
    assert object_f1(cells, found(image)) == 1
    marks = np.zeros(SHAPE, int)
    marks[tuple(places[:3].T)] = 1
    assert object_f1(spots, found(image, po.Marks(marks))) == 1


def test_a_mask_makes_no_objects_of_the_noise_within_it():
    kept = balls(SHAPE, [(64, 80)], 55.0) > 0
    image = 2 - photographed(random(), DISCS)
    assert object_f1(DISCS * kept, po.objects(po.Image(image, mask=kept)).labels) > 0.8


def test_strokes_along_rods_and_between_split_objects_do_no_harm():
    image, truth = SCENES["Long rods"]
    assert object_f1(truth, found(image, po.Marks(skeletonize(truth > 0) * 1))) == 1
    pair = balls(SHAPE, [(64, 60), (64, 96)], 20.0)
    stroke = po.Marks(2 * (np.indices(SHAPE)[1] == 78))
    assert object_f1(pair, found(photographed(random(), pair), stroke)) == 1


def test_a_dish_s_rim_is_no_colony():
    radii = np.hypot(*(np.indices((256, 256)) - 128.0))
    truth = balls(radii.shape, 52 + things.scattered(random(), (152, 152), np.full(22, 5.0)), 5.0)
    dish = (radii < 120) * 1.2 + 1.3 * (np.abs(radii - 120) < 2)
    image = photographed(random(), truth) + ndimage.gaussian_filter(dish, 1)
    assert object_f1(truth, found(image)) == 1


def test_sweets_of_all_colours_are_not_unmixed_as_stains():
    colours = np.array([(1, 1, 1), *[(1, 0, 0), (0, 0.9, 0.2), (0, 0.3, 1), (0.1, 0, 0)] * 3])
    image = np.clip(colours[DISCS] + random().normal(0, 0.01, (*SHAPE, 3)), 0, 1)
    assert object_f1(DISCS, found(image)) == 1


def test_a_lone_cell_is_found_and_not_the_grain_of_its_ground():
    labels = found(data.cell())
    assert labels.max() == 1 and labels[375, 428] == 1


def test_nuclei_that_dab_stains_are_counted_with_the_blue_ones():
    stains = np.array(
        [(0.08, 0.08, 0.04), *[(0.45, 0.5, 0.2), (0.4, 0.45, 0.2), (0.4, 0.8, 1)] * 4]
    )
    image = np.exp(-ndimage.gaussian_filter(stains[DISCS], (0.8, 0.8, 0)))
    assert object_f1(DISCS, found(image + random().normal(0, 0.01, image.shape))) == 1


def test_what_is_found_beside_dab_is_stained_blue():
    image = data.immunohistochemistry()
    labels, blueness = found(image), image[..., 2] / image[..., 0]
    around, ids = expand_labels(labels, 3) - labels, np.arange(labels.max()) + 1
    assert np.median(np.bincount(labels.ravel())) > 50
    assert (ndimage.mean(blueness, labels, ids) > ndimage.mean(blueness, around, ids)).mean() > 0.85


@pytest.mark.parametrize("turned", [1, -1])
def test_bright_and_dark_objects_are_measured_alike(turned):
    image = 0.5 + 0.4 * turned * (2 * photographed(random(), DISCS, noise=0.01, blur=1.5) - 1.4)
    assert (found(image) > 0).sum() == pytest.approx((DISCS > 0).sum(), 0.07)


def test_a_mark_on_a_dark_object_adds_the_dark_to_the_bright():
    image = photographed(random(), DISCS, np.r_[-0.8, -0.8, [1] * 10])
    assert object_f1(DISCS * (DISCS > 2), found(image)) == 1
    assert object_f1(DISCS, found(image, dots(SHAPE, (1, 24, 24)))) == 1


def test_red_cells_with_pale_centres_are_parted_and_not_unmixed():
    centres = things.scattered(random(), (256, 256), np.full(30, 16.0), 0.95)
    truth = balls((256, 256), centres, 16.0)
    ring = ndimage.gaussian_filter((truth > 0) - 0.9 * (balls(truth.shape, centres, 7.0) > 0), 1)
    picture, saved = (235, 225, 220) - ring[..., None] * (30, 105, 90), io.BytesIO()
    PIL.Image.fromarray(picture.astype(np.uint8)).save(saved, "JPEG", quality=60)
    assert object_f1(truth, found(np.array(PIL.Image.open(saved)))) > 0.95


def test_speckles_take_no_bites_out_of_their_nuclei():
    truth = balls(SHAPE, CENTRES, 16.0)
    speckles = balls(SHAPE, CENTRES + 8, 2.5)
    image = photographed(random(), truth, 1, 0.02) + photographed(random(), speckles, 3, 0)
    assert ((found(image) > 0) & (truth > 0)).sum() > 0.9 * (truth > 0).sum()


def test_a_ground_mark_among_many_colours_drops_only_its_own_object():
    colours = np.array([(0, 0, 0), *[(1, 0.1, 0.1), (0.1, 1, 0.1), (0.1, 0.1, 1)] * 4])
    image = np.clip(colours[DISCS] + random().normal(0.05, 0.02, (*SHAPE, 3)), 0, 1)
    assert object_f1(DISCS * (DISCS != 2), found(image, dots(SHAPE, (1, 24, 24), (2, 24, 60)))) == 1
