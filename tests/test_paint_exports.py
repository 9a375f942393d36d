"""The page's exports and teaching, without a browser."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from easels import (
    CORNER,
    DISCS,
    LEFT,
    RIGHT,
    Refused,
    Tab,
    instances,
    pixels,
    serving,
)
from pycocotools import mask as coco
from scipy.ndimage import gaussian_filter

import popout as po
from popout import examples
from popout.engine.control import checkpoint
from popout.paint import words


@pytest.mark.filterwarnings("ignore:__array__ implementation")
@pytest.mark.parametrize("verb", ["figure", "groups"])
def test_the_ground_is_left_out_of_exports_with_a_third_class(photo, tmp_path, cli, verb):
    with serving(photo) as url:
        tab = Tab(url)
        tab.edit("find", verb=verb)
        tab.draw(LEFT)
        tab.draw(RIGHT, label=tab.edit("add_class", name="ball")["label"])
        if verb == "groups":
            with pytest.raises(Refused, match="paint some ground first"):
                tab.export("cutout", tmp_path)
        tab.draw(CORNER, (150, 6), label=2)
        cutout, listed = pixels(tab.export("cutout", tmp_path)), tab.export("coco", tmp_path)
        assert np.array_equal(pixels(io.BytesIO(tab.ask(f"{tab.path}/view/cutout"))), cutout)
    assert examples.iou(cutout[..., 3] > 127, DISCS) > 0.98
    assert instances(listed) == [(1, "figure"), (1, "ball")]
    polygons = json.loads(listed.read_text())["annotations"][1]["segmentation"]
    assert (
        examples.iou(coco.decode(coco.merge(coco.frPyObjects(polygons, 100, 160))), DISCS == 2)
        > 0.98
    )
    assert cli("replay", photo, "-o", "again.json", "--cutout", "again.png")[0] == 0
    assert Path("again.json").read_text() == listed.read_text()
    assert np.array_equal(pixels("again.png"), cutout)


def test_a_half_painted_folder_is_exported_as_the_command_line_does_it(folder, tmp_path, cli):
    (folder / "z.png").write_text("not a picture")
    with serving(folder, hints=(hints := tmp_path / "new" / "strokes")) as url:
        a, b = Tab(url, "a.png"), Tab(url, "b.png")
        a.edit("rename_class", label=1, name="ball")
        a.draw(RIGHT)
        b.edit("find", verb="groups")
        b.draw(LEFT)
        b.draw(CORNER, (150, 6), label=2)
        while a.ask("/survey", {})["left"]:
            pass
        statuses = [file["status"] for file in a.files().values()]
        assert statuses == ["done", "done", "untouched", "broken"]
        with pytest.raises(Refused, match="png cannot be read"):
            Tab(url, "z.png")
        shown = {name: Tab(url, f"{name}.png").labels(tmp_path) for name in "abc"}
        with zipfile.ZipFile(a.export("labels", tmp_path, of_all=True)) as archive:
            archive.extractall(tmp_path / "page")
        assert "3 of 4" in a.said["notice"] and "Left out: z.png" in a.said["notice"]
        listed = a.export("coco", tmp_path, of_all=True, only_done=True)
        table = a.export("table", tmp_path, of_all=True)
    assert instances(listed) == [(1, "ball"), (2, "ball")]
    status, _, err = cli("replay", folder, "--hints", hints, "-o", "line/", "--table", "all.csv")
    assert status == 2 and "1 of 4 inputs failed" in err
    for name, labels in shown.items():
        assert np.array_equal(pixels(f"page/labels/{name}.png"), labels)
        assert np.array_equal(pixels(f"line/{name}.png"), labels)
    assert table.read_text() == Path("all.csv").read_text() == Path("page/table.csv").read_text()
    (folder / "z.png").unlink()
    assert cli("groups", folder, "--hints", hints, "-o", "groups/")[0] == 0
    assert np.array_equal(pixels("groups/b.png"), shown["b"])
    _, out, _ = cli("figure", folder / "b.png", "--hints", hints)
    assert "painted for groups" in out
    assert "holds no painted hints" in cli("figure", folder, "--hints", "groups", "-o", "x/")[2]


def test_a_folder_s_exports_name_every_class_and_every_cause(folder, tmp_path):
    (folder / "z.png").write_text("not a picture")
    np.save(folder / "stack.npy", np.random.default_rng(0).normal(size=(8, 9, 10)))
    with serving(folder) as url:
        a, b = Tab(url, "a.png"), Tab(url, "b.png")
        with pytest.raises(Refused, match="No file is done yet"):
            a.export("table", tmp_path, of_all=True, only_done=True)
        a.draw(LEFT)
        b.draw(LEFT, label=b.edit("add_class", name="ball")["label"])
        table = a.export("table", tmp_path, of_all=True, only_done=True)
        a.export("coco", tmp_path, of_all=True)
    assert pd.read_csv(table)["name"].tolist() == ["figure", "ball"]
    assert "Left out: stack.npy: a data set is made of 2-D images; z.png cannot" in a.said["notice"]


def test_what_was_taught_proposes_the_next_file_and_a_done_one_keeps_its_result(
    folder, tmp_path, cli
):
    with serving(folder) as url:
        a, b = Tab(url, "a.png"), Tab(url, "b.png")
        a.draw((110, 50), (130, 50))
        b.edit("recolour_class", label=1, colour="#ff0000")  # It has hints now, but is not done.
        with pytest.raises(Refused, match="some of the ground too"):
            a.ask(f"{a.path}/teach", {})
        a.draw(CORNER, (80, 6), LEFT, label=2)
        assert a.ask(f"{a.path}/teach", {})["notice"] == "Learnt from 1 painted file."
        proposed, model = b.labels(tmp_path), a.export("model", tmp_path)
        assert "proposed" in b.shown["summary"]
        assert examples.iou(proposed, np.roll(DISCS, 3, axis=0) == 2) > 0.95
        b.edit("accept")
        a.edit("undo")
        a.draw(CORNER, (150, 6), label=2)
        a.draw((30, 50), (50, 50))
        a.ask(f"{a.path}/teach", {})
        assert np.array_equal(b.labels(tmp_path), proposed)
        last = Tab(url, "c.png").labels(tmp_path)
        assert examples.iou(last, np.roll(DISCS, 6, axis=0)) > 0.95
    assert cli("replay", folder, "-o", "out/")[0] == 0
    assert np.array_equal(pixels("out/b.png"), proposed) and np.array_equal(
        pixels("out/c.png"), last
    )
    assert cli("figure", folder / "b.png", "--model", model, "-o", "b.png")[0] == 0
    assert np.array_equal(pixels("b.png"), proposed)


@pytest.mark.parametrize("has_ground", [True, False])
def test_dabs_in_a_few_objects_teach_their_outlines(tmp_path, cli, has_ground):
    y, x = np.indices((150, 200))
    centres = [(30, 70), (62, 76), (110, 66), (165, 72), (45, 118), (100, 112), (132, 122)]
    truth = np.min([np.hypot(x - cx, y - cy) for cx, cy in centres], axis=0) < 11
    (folder := tmp_path / "wells").mkdir()
    for seed, (name, cells) in enumerate((("a", truth), ("b", truth[::-1]))):
        photons = np.random.default_rng(seed).poisson(25 + 90 * gaussian_filter(1.0 * cells, 1.2))
        PIL.Image.fromarray(photons.astype(np.uint8)).save(folder / f"{name}.png")
    with serving(folder) as url:
        a = Tab(url, "a.png")
        for cx, cy in centres[1:4]:
            a.draw((cx, cy - 4), (cx, cy - 9), radius=3)
        if has_ground:
            a.draw((40, 12), (160, 12), label=2)
        a.ask(f"{a.path}/teach", {})
        b = Tab(url, "b.png")
        labels = b.labels(tmp_path)
        assert "proposed" in b.shown["summary"]
    assert labels.max() == len(centres) and examples.iou(labels, truth[::-1]) > 0.84
    assert cli("learn", folder, "-o", "model.json")[0] == 0
    assert cli("objects", folder / "b.png", "--model", "model.json", "-o", "b.png")[0] == 0
    assert np.array_equal(pixels("b.png"), labels)


def test_a_lesson_spares_other_kinds_of_image_and_removed_classes(folder, tmp_path):
    PIL.Image.fromarray(pixels(folder / "c.png")[..., 2]).save(folder / "grey.png")
    with serving(folder) as url:
        a, b, grey = (Tab(url, f"{name}.png") for name in ("a", "b", "grey"))
        a.edit("find", verb="objects")
        a.draw((30, 50), (50, 50))
        a.draw((110, 50), (130, 50), label=a.edit("add_class", name="ball")["label"])
        a.draw(CORNER, (150, 6), label=2)
        a.ask(f"{a.path}/teach", {})
        assert "proposed" in b.shown["summary"] and b.labels(tmp_path).max() == 2
        a.edit("remove_class", label=3)
        assert instances(b.export("coco", tmp_path)) == [(1, "object")]
        assert "a first guess" in grey.shown["summary"] and "not used" in grey.shown["summary"]
        grey.draw(RIGHT)
        grey.draw(CORNER, (150, 6), label=2)
        assert grey.labels(tmp_path)[50, 120]
        assert grey.ask(f"{grey.path}/teach", {})["notice"] == "Learnt from 1 painted file."


def test_a_long_task_tells_its_steps_in_plain_words_and_can_be_stopped(
    folder, tmp_path, monkeypatch
):
    def stopping(*_, **__):
        seen.append(tab.glance()["task"])
        tab.ask("/stop", {})
        checkpoint("linear solve: step 5")

    seen = []
    monkeypatch.setattr(po, "learn", stopping)
    with serving(folder) as url:
        tab = Tab(url)
        tab.draw(LEFT)
        tab.draw(CORNER, label=2)
        with pytest.raises(Refused, match="That was stopped"):
            tab.export("model", tmp_path)
    assert seen == ["Exporting: 0 of 1 files…"]
    assert words.step("linear solve: step 5, error 1e-03") == "Working…"
    assert words.step("borders: tile 2 of 24") == "Refining the edges, part 2 of 24…"
