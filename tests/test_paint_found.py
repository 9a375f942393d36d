"""Edits on what the page found: its things and objects."""

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from easels import DISCS, LEFT, RIGHT, Tab, save_photo, saved, serving
from scipy import ndimage

import popout as po
from popout import examples


def test_each_thing_has_its_own_box_or_clicks(photo, tmp_path):
    def matches(truth):
        return (tab.labels(tmp_path) == truth).mean() > 0.99

    with serving(photo) as url:
        tab = Tab(url)
        tab.draw((10, 20), (70, 80), tool="box")
        tab.draw((90, 20), (150, 80), tool="box")
        tab.draw((92, 22), (148, 78), tool="box")
        assert matches(DISCS) and len(tab.shown["shapes"]) == 2
        tab.edit("remove_shape", tool="box", point=RIGHT, axis=0)
        assert matches(DISCS == 1)
        tab.edit("start_thing")
        tab.draw(RIGHT)
        assert matches(DISCS)
        tab.edit_found("classify", 1, label=tab.edit("add_class", name="ball")["label"])
        assert [row["name"] for row in tab.shown["key"]] == ["1 · ball", "2 · figure"]
        tab.edit("merge", elements=[tab.element(*LEFT), tab.element(*RIGHT)])
        assert matches(DISCS > 0)
        tab.edit("undo")
        serial = tab.shown["serial"]
        tab.edit("remove", id=1, serial=serial)
        assert "nothing was done" in tab.edit("remove", id=1, serial=serial)["notice"]
        assert matches(DISCS == 2)
        tab.edit("split", elements=[tab.element(106, 50), tab.element(134, 50)])
        labels = tab.labels(tmp_path)
    assert (labels[50, 102], labels[50, 138]) == (1, 2) and examples.iou(labels, DISCS == 2) > 0.9
    with pytest.raises(po.InputError, match="replay"):
        saved(photo).biases(po.read(photo))


def test_a_figure_stroke_that_leaves_the_box_brings_its_part(tmp_path):
    y, x = np.indices(DISCS.shape)
    truth = (DISCS == 1) | ((abs(y - 50) < 9) & (x > 40) & (x < 104))
    with serving(save_photo(tmp_path / "pan.png", truth * 1)) as url:
        tab = Tab(url)
        tab.draw((10, 20), (70, 80), tool="box")
        tab.draw((60, 50), (96, 50))
        assert examples.iou(tab.labels(tmp_path), truth) > 0.97


def test_objects_are_picked_merged_split_and_removed(tmp_path):
    image, truth = examples.slide(0, 14)
    PIL.Image.fromarray(image).save(path := tmp_path / "slide.png")
    with serving(path) as url:
        tab = Tab(url)
        tab.edit("find", verb="objects")
        first = tab.labels(tmp_path).ravel()
        count, members = first.max(), [np.flatnonzero(first == id).tolist() for id in range(5)]
        middles = [each[len(each) // 2 + 3] for each in members]
        assert abs(count - truth.max()) <= 1
        tab.edit("merge", elements=middles[1:3])
        tab.edit_found("remove", int(tab.labels(tmp_path).flat[middles[3]]))
        ends = [members[4][len(members[4]) * tenth // 10] for tenth in (1, 9)]
        tab.edit("split", elements=ends)
        labels = tab.labels(tmp_path).ravel()
        assert labels[middles[1]] == labels[middles[2]] and not labels[members[3]].any()
        assert len({0, *labels[ends]}) == 3 and labels.max() == count - 1
        picked = tab.edit("pick", element=middles[1])["painting"]["picked"]
        tab.edit_found("classify", picked, label=tab.edit("add_class", name="odd")["label"])
        y, x = divmod(middles[1], truth.shape[1])
        tab.draw((x, y), (x, y + 20), label=3)
        assert tab.labels(tmp_path)[y + 19, x] == picked
        assert "odd" in set(pd.read_csv(tab.export("table", tmp_path))["name"])


def test_each_of_many_packed_things_has_its_own_stroke(tmp_path):
    """They are one clump that covers over half of the picture, with shadows in its gaps."""
    y, x = np.indices((150, 200))
    centres = [
        (28 + 36 * c + 18 * (r % 2), 28 + 31 * r) for r in range(4) for c in range(5 - r % 2)
    ]
    distances = np.array([np.hypot(x - cx, y - cy) for cx, cy in centres])
    truth = (distances.argmin(axis=0) + 1) * (distances.min(axis=0) < 18)
    grey = 235 - 150 * ndimage.gaussian_filter(1.0 * (truth > 0), 1.1)
    noise = np.random.default_rng(0).normal(0, 2, (*truth.shape, 3))
    image = (grey[..., None] * (1, 0.95, 0.85) + noise).astype(np.uint8)
    PIL.Image.fromarray(image).save(path := tmp_path / "coins.png")
    with serving(path) as url:
        tab = Tab(url)
        assert tab.shown["verb"] == "objects"
        tab.edit("find", verb="figure")
        for cx, cy in (centres[each] for each in (0, 6, 11)):
            tab.edit("start_thing")
            tab.draw((cx - 3, cy), (cx + 3, cy))
        labels = tab.labels(tmp_path)
    assert min(examples.iou(labels == id, truth == k) for id, k in enumerate((1, 7, 12), 1)) > 0.8


def test_things_in_a_clump_on_a_patterned_ground_take_none_of_the_others():
    y, x = np.indices((110, 150))
    centres = [(30, 36), (60, 40), (90, 36), (120, 40), (46, 67), (104, 67)]
    distances = np.array([np.hypot(x - cx, y - cy) for cx, cy in centres])
    truth = (distances.argmin(axis=0) + 1) * (distances.min(axis=0) < 16.5)
    pattern = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 220, truth.shape), 2)
    image = np.where(truth[..., None], (120, 90, 40), pattern[..., None] + (120, 160, 200))
    scene = po.Image(image.clip(0, 255).astype(np.uint8))
    first, third = (po.Stroke("mark", [centres[k]], 3, thing=k + 1) for k in (0, 2))

    def found(*strokes):
        result = po.replay(scene, po.Painting(scene.shape, strokes))
        assert result.report.prior == "centre"
        return result.labels

    labels = found(first, third)
    assert min(examples.iou(labels == 1, truth == 1), examples.iou(labels == 2, truth == 3)) > 0.85
    assert examples.iou(found(first), truth == 1) > 0.85
    box = po.Stroke("box", [(5, 10), (145, 92)], thing=1)
    assert examples.iou(found(first, box), truth) > 0.85
