"""Models: what they learn, what they allow for, how hints correct them, and their files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import things
import zarr
from counting import striped
from scipy import ndimage
from test_measures import run
from things import balls, object_f1

import popout as po
from popout.scenes import tiling
from popout.scenes.filters import _curvatures

SHAPE = (128, 160)


def iou(found, truth):
    return (found & truth).sum() / (found | truth).sum()


def textured(seed, count=8):
    """Rough discs on a smooth ground of the same mean."""
    random = np.random.default_rng(seed)
    truth = balls(SHAPE, things.scattered(random, SHAPE, np.full(count, 13.0)), 13.0)
    return 100 + random.normal(size=SHAPE) * np.where(truth, 25, 5), truth


def tissues(seed):
    """Three levels in a noisy volume, under uneven gain."""
    random = np.random.default_rng(seed)
    field, gain = (ndimage.gaussian_filter(random.normal(size=(36, 48, 48)), s) for s in (4, 20))
    truth = np.digitize(field / field.std(), [-0.5, 0.5]) + 1
    return truth * (1 + 0.04 * gain / np.abs(gain).max()) + random.normal(
        0, 0.4, truth.shape
    ), truth


@pytest.fixture(scope="module")
def model():
    image, truth = textured(0)
    return po.learn(po.Image(image), po.Marks(striped(truth > 0)))


def test_texture_is_learnt_for_every_verb(model):
    image, truth = textured(1)
    assert iou(po.groups(po.Image(image), model).labels == 1, truth > 0) > 0.82
    assert iou(po.groups(po.Image(image), model, method="pinned").labels == 1, truth > 0) > 0.82
    assert object_f1(truth, po.objects(po.Image(image), model).labels) == 1
    assert object_f1(truth, po.figure(po.Image(image), model).labels) == 1
    assert object_f1(truth, po.objects(po.Image(image)).labels) < 0.5


def test_thin_ridges_are_told_from_spots_as_dark():
    (first, marked), (other, truth) = things.vessels(10), things.vessels(11)
    model = po.learn(po.Image(first), po.Marks(striped(marked)))
    assert iou(po.groups(po.Image(other), model).labels == 1, truth) > 0.65


def test_three_classes_in_a_volume_keep_their_ids():
    (first, marked), (other, truth) = tissues(0), tissues(1)
    marks = np.zeros(first.shape, int)
    marks[18] = 10 * marked[18]
    model = po.learn(po.Image(first, None), po.Marks(marks))
    assert (po.groups(po.Image(other * 300 + 50, None), model).labels == 10 * truth).mean() > 0.9


def test_the_graph_cleans_the_answer(model, monkeypatch):
    from popout.evidence.teaching.taught import Taught

    def specks():
        labels = po.groups(po.Image(things.vessels(0)[0]), own).labels
        return np.count_nonzero(np.bincount(ndimage.label(labels == 1)[0].ravel()) < 5)

    image, truth = things.vessels(1)
    own = po.learn(po.Image(image), po.Marks(striped(truth)))
    cleaned = specks()
    monkeypatch.setattr(Taught, "strength", 1e4)
    assert cleaned < 0.7 * specks()


@pytest.mark.parametrize(("gain", "offset"), [(0.2, 0), (200, 5000)])
def test_another_exposure_is_allowed_for(model, gain, offset):
    image, truth = textured(2)
    assert iou(po.groups(po.Image(gain * image + offset), model).labels == 1, truth > 0) > 0.82


def test_slices_with_other_shares_of_each_tissue_keep_their_classes():
    def brain(seed, radius, white):
        random, (y, x) = np.random.default_rng(seed), np.indices(SHAPE)
        field = ndimage.gaussian_filter(random.normal(size=SHAPE), radius / 12)
        levels = np.interp(field / field.std() + white, [-1.5, -1, 0.3, 0.7], [0.3, 0.6, 0.75, 0.9])
        levels *= np.hypot(y - 64, x - 80) < radius
        return po.Image(levels + random.normal(0, 0.01, SHAPE)), np.digitize(
            levels, [0.5, 0.82]
        ) + 1

    scene, truth = brain(0, 60, 0.5)
    model = po.learn(scene, po.Marks(truth * (np.indices(SHAPE)[0] % 16 == 0)))
    scene, truth = brain(1, 30, -0.3)
    labels = po.groups(scene, model).labels
    assert min(iou(labels == tissue, truth == tissue) for tissue in (2, 3)) > 0.75


def test_an_empty_image_stays_empty(model):
    empty = po.Image(np.random.default_rng(0).normal(100, 5, SHAPE))
    assert set(np.unique(po.groups(empty, model).labels)) == {2}
    assert not po.objects(empty, model).labels.any()


def test_another_pixel_size_is_allowed_for():
    first, marked = things.vessels(10, 384)
    model = po.learn(po.Image(first, spacing=(2, 2)), po.Marks(striped(marked)))
    image, truth = (np.kron(each, np.ones((3, 3), each.dtype)) for each in things.vessels(11, 128))
    told, untold = (
        iou(po.groups(po.Image(image, spacing=spacing), model).labels == 1, truth)
        for spacing in ((2 / 3, 2 / 3), None)
    )
    assert told > max(0.6, untold + 0.15)


def test_a_picture_s_model_reads_a_volume_by_slices(model):
    images, truths = np.transpose([textured(1), textured(1), textured(1)], (1, 0, 2, 3))
    assert iou(po.groups(po.Image(images, None), model).labels == 1, truths > 0) > 0.82


def test_an_image_that_does_not_suit_is_refused(model):
    with pytest.raises(po.InputError, match="1 channel, but this image has RGB"):
        po.groups(po.Image(np.ones((20, 20, 3))), model)
    with pytest.raises(po.InputError, match="needs an image"):
        po.groups(po.Points(np.eye(5)), model)
    with pytest.raises(po.InputError, match="leave out k"):
        po.groups(po.Image(textured(0)[0]), model, k=3)
    with pytest.raises(po.InputError, match="two classes"):
        po.learn(po.Image(textured(0)[0]), po.Marks(np.eye(*SHAPE)))


@pytest.mark.parametrize("kind", ["marks", "preference", "must-link", "cannot-link"])
def test_other_hints_correct_a_model_nearby(model, kind):
    image, truth = textured(1)
    centre, other = (tuple(map(int, ndimage.center_of_mass(truth == k))) for k in (1, 2))
    dot, depths = balls(SHAPE, [centre], 2.0), ndimage.distance_transform_edt(np.pad(truth == 0, 1))
    ground = tuple(np.argwhere(depths == depths.max())[0] - 1)
    hint = {
        "marks": po.Marks(2 * dot),
        "preference": po.Preference(-1.0 * balls(SHAPE, [centre], 15.0)),
        "must-link": po.MustLink([[centre, ground]]),
        "cannot-link": po.CannotLink([[centre, other]]),
    }[kind]
    before, after = (po.groups(po.Image(image), model, *each).labels for each in ([], [hint]))
    ends = [centre, other, ground]
    (changed,) = [end for end in ends if before[end] != after[end]]
    assert (before != after).sum() > 150
    assert np.hypot(*(np.argwhere(before != after) - changed).T).mean() < 20
    assert (po.groups(po.Image(image), model, po.Marks(dot)).labels == before).all()


def test_several_images_with_names(tmp_path):
    (one, first), (other, second), (image, truth) = textured(0), textured(1, 3), textured(2)
    rough = np.where(striped(first > 0) == 1, "rough", "")
    ground = np.where(striped(second > 0) == 2, "ground", "")
    model = po.learn([(po.Image(one), po.Marks(rough)), (po.Image(other), po.Marks(ground))])
    model.save(tmp_path / "model.json")
    loaded = po.Model.load(tmp_path / "model.json")
    result = po.groups(po.Image(image), loaded)
    assert (
        loaded.classes == {1: "ground", 2: "rough"}
        and iou(result.names == "rough", truth > 0) > 0.8
    )
    assert (result.labels == po.groups(po.Image(image), model).labels).all()
    assert object_f1(truth, po.objects(po.Image(image), loaded).labels) == 1


def test_features_from_elsewhere_are_learnt():
    def scene(seed):
        truth = textured(seed)[1] > 0
        noise = np.random.default_rng(seed).normal(size=(32, 40, 20))
        features = noise + 6 * np.where(truth[2::4, 2::4, None], np.eye(20)[0], np.eye(20)[1])
        return po.Image(np.ones(SHAPE), features=features), truth

    (first, marked), (other, truth) = scene(0), scene(1)
    model = po.learn(first, po.Marks(striped(marked)))
    assert iou(po.groups(other, model).labels == 1, truth) > 0.8
    with pytest.raises(po.InputError, match="features"):
        po.groups(po.Image(np.ones(SHAPE)), model)


def test_a_model_of_version_1_opens():
    model = po.Model.load(Path(__file__).with_name("model-version-1.json"))
    image, truth = textured(1)
    assert model.classes == {1: "rough", 2: "ground"}
    assert iou(po.groups(po.Image(image), model).labels == 1, truth > 0) > 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "upgrade"), ({"format": "x"}, "not one of"), ({"ids": [1]}, "damaged")],
)
def test_a_bad_file_is_refused(model, tmp_path, change, message):
    model.save(path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(po.InputError, match=message):
        po.Model.load(path)


@pytest.mark.parametrize("verb", ["groups", "objects", "figure"])
def test_a_model_in_chunks_agrees_with_memory(model, verb, tmp_path, monkeypatch):
    image = textured(1)[0]
    whole = getattr(po, verb)(po.Image(image), model).labels
    monkeypatch.setattr(tiling, "_SIDE", {2: 48, 3: 32})
    zarr.save_array(tmp_path / "in.zarr", image)
    model.save(tmp_path / "model.json")
    outputs = "-o", tmp_path / "out.zarr", "--table", tmp_path / "out.csv"
    assert run(verb, tmp_path / "in.zarr", "--model", tmp_path / "model.json", *outputs) == 0
    stored = zarr.open_array(tmp_path / "out.zarr")
    assert stored.nchunks > 4 and object_f1(whole, stored[:]) == 1
    assert ((stored[:] == 1) == (whole == 1)).mean() > 0.995 or verb == "figure"
    assert len(pd.read_csv(tmp_path / "out.csv")) == whole.max()


def test_from_painted_hints_to_a_table_of_counts(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for seed, count in enumerate((8, 3, 6)):
        picture = textured(seed, count)[0].clip(0, 255).astype(np.uint8)
        PIL.Image.fromarray(picture).save(folder / f"{seed}.png")
    assert run("learn", folder, "-o", tmp_path / "model.json") == 2
    marks = striped(textured(0)[1] > 0)
    strokes = [
        po.Stroke("mark", [[x, y]], 0.5, int(marks[y, x])) for y, x in np.argwhere(marks).tolist()
    ]
    po.Painting(SHAPE, tuple(strokes), classes=("rough", "ground")).save(
        folder / "0.png.popout.json"
    )
    assert run("learn", folder, "-o", tmp_path / "model.json") == 0
    assert po.Model.load(tmp_path / "model.json").classes == {1: "rough", 2: "ground"}
    given = "--model", tmp_path / "model.json", "--hints", folder, "--table", tmp_path / "all.csv"
    assert run("objects", folder, *given) == 0
    assert pd.read_csv(tmp_path / "all.csv").groupby("file").size().tolist() == [8, 3, 6]


@pytest.mark.parametrize("ndim", [2, 3])
def test_curvatures_are_the_hessian_s_eigenvalues(ndim):
    slopes = np.gradient(np.random.default_rng(0).normal(size=(6,) * ndim))
    inner = (slice(1, -1),) * ndim
    hessians = np.moveaxis([np.gradient(slope) for slope in slopes], (0, 1), (-2, -1))[inner]
    found = np.stack(_curvatures(slopes, np.ones(ndim), inner), -1)
    assert np.allclose(np.sort(found), np.linalg.eigvalsh(hessians, "U"))


def plain(seed, level=0.0):
    random = np.random.default_rng(seed)
    truth = balls(SHAPE, things.scattered(random, SHAPE, np.full(10, 10.0)), 10.0)
    return things.photographed(random, truth, noise=0.08) + level, truth


def test_dabs_teach_true_borders_and_withstand_debris_and_an_empty_field():
    (first, marked), (image, truth) = plain(0), plain(1)
    marks = (ndimage.distance_transform_edt(marked) > 6) * 1
    marks[0] = 2
    model = po.learn(po.Image(first), po.Marks(marks))
    assert iou(po.objects(po.Image(image), model).labels > 0, truth > 0) > 0.85
    image[:8, :8] = 8
    assert object_f1(truth, po.objects(po.Image(image), model).labels) > 0.9
    empty = np.random.default_rng(0).normal(0.4, 0.08, SHAPE)
    assert not po.objects(po.Image(empty), model).labels.any()


def test_objects_of_several_classes_are_named_and_corrected_by_the_model_s_ids(tmp_path):
    truth = plain(0)[1]
    classes = np.where(truth, 1 + truth % 2, 0)
    colours = np.array([(0.1, 0.1, 0.1), (0.8, 0.2, 0.1), (0.1, 0.7, 0.2)])[classes]
    scene = po.Image(colours + np.random.default_rng(0).normal(0, 0.02, colours.shape))
    marks = np.zeros(SHAPE, object)
    marks[::6] = np.array(["background", "dead", "live"], object)[classes][::6]
    model = po.learn(scene, po.Marks(marks))
    result = po.objects(scene, model, po.Marks(2 * (truth == 2)))
    assert result.table()["name"].value_counts().to_dict() == {"dead": 5, "live": 5}
    assert set(result.names[ndimage.binary_erosion(classes == 2)]) == {"live"}
    result.save(tmp_path / "cells.json")
    saved = json.loads((tmp_path / "cells.json").read_text())
    assert {each["name"] for each in saved["categories"]} == {"dead", "live"}


def test_a_data_set_takes_the_name_of_a_model_s_figure(tmp_path):
    image, truth = plain(0)
    marks = np.where(striped(truth > 0), np.where(truth, "nucleus", "ground"), "")
    po.learn(po.Image(image), po.Marks(marks)).save(tmp_path / "model.json")
    np.save(tmp_path / "cells.npy", image)
    given = "--as", "image", "--model", tmp_path / "model.json", "-o", tmp_path / "cells.json"
    assert run("objects", tmp_path / "cells.npy", *given) == 0
    saved = json.loads((tmp_path / "cells.json").read_text())
    assert len(saved["annotations"]) == 10 and saved["categories"][0]["name"] == "nucleus"


def test_another_gain_is_allowed_for_where_the_brightest_class_is_scarce():
    def tissues(seed, shares, top=1.0):
        random = np.random.default_rng(seed)
        field = ndimage.gaussian_filter(random.normal(size=(128, 128)), 6)
        classes = np.digitize(field, np.quantile(field, shares))
        image = ndimage.gaussian_filter(np.array([0.05, 0.8, top])[classes], 1)
        return image + random.normal(0, 0.02, field.shape), classes + 1

    image, truth = tissues(0, [0.35, 0.7])
    model = po.learn(po.Image(image), po.Marks(truth * (np.indices(truth.shape)[0] % 12 == 5)))
    other, answer = tissues(1, [0.2, 0.9], 0.9)
    assert (po.groups(po.Image(1.6 * other), model).labels == answer).mean() > 0.9


@pytest.mark.parametrize("colour", [(0.8, 0.72, 0.82), (1, 1, 1)])
def test_a_mark_outlines_an_object_that_the_model_does_not_see(colour):
    truth = balls(SHAPE, [(y, x) for y in (20, 60, 100) for x in (24, 60, 96, 136)], 10.0)
    colours = np.array([(0.9, 0.8, 0.85), *[(0.3, 0.25, 0.6)] * 12])
    noise = np.random.default_rng(0).normal(0, 0.02, (*SHAPE, 3))
    model = po.learn(po.Image((colours[truth] + noise).clip(0, 1)), po.Marks(striped(truth)))
    colours[6], marks = colour, np.zeros(SHAPE, int)
    marks[59:62, 59:62] = 1
    found = po.objects(po.Image((colours[truth] + noise).clip(0, 1)), model, po.Marks(marks)).labels
    assert iou(found == found[60, 60], truth == 6) > 0.85 and found.max() == 12
