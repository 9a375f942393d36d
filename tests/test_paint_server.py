"""What the page asks of its server, without a browser: edits, things, groups, folders, exports."""

import io
import json
import socket
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import nibabel
import numpy as np
import pandas as pd
import PIL.Image
import pytest
from easels import CORNER, DISCS, LEFT, RIGHT, Refused, Tab, pixels, save_blobs, save_photo, serving
from PIL import ImageColor
from pycocotools import mask as coco
from sklearn.metrics import adjusted_rand_score

import popout as po
from popout import examples
from popout.engine.control import checkpoint
from popout.paint import words


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for seed, name in enumerate("abc"):
        save_photo(tmp_path / "in" / f"{name}.png", np.roll(DISCS, 3 * seed, axis=0), seed)
    return tmp_path / "in"


@pytest.fixture
def photo(folder):
    return folder / "a.png"


def saved(path):
    return po.Painting.load(f"{path}.popout.json")


def instances(path):
    document = json.loads(path.read_text())
    names = {each["id"]: each["name"] for each in document["categories"]}
    return [(each["image_id"], names[each["category_id"]]) for each in document["annotations"]]


def test_a_stale_tab_reaches_its_own_photo_or_waits(folder):
    with serving(folder) as url:
        stale = Tab(url, "b.png")
    port = urlsplit(url).port
    with serving(folder / "c.png", port), pytest.raises(Refused, match="503"):
        stale.edit("draw", stroke={"tool": "mark", "points": [LEFT]})
    (folder / "a.png").unlink()
    with serving(folder, port):
        stale.draw(LEFT)
    assert [path.name for path in folder.glob("*.json")] == ["b.png.popout.json"]


def test_two_tabs_lose_no_stroke_and_no_class(photo):
    with serving(photo) as url:
        one, other = Tab(url), Tab(url)
        one.draw(LEFT)
        other.draw(RIGHT, label=other.edit("add_class", name="dog")["label"])
        one.edit("undo")
        one.draw(CORNER, label=one.edit("add_class", name="cat")["label"])
        assert one.shown["strokes"] == other.shown["strokes"]
        kept = [(saved(photo).classes[s.label - 1], s.points[0]) for s in saved(photo).strokes]
        assert kept == [("dog", RIGHT), ("cat", CORNER)]
        other.edit("undo")
        other.edit("redo")
        assert {stroke.points[0] for stroke in saved(photo).strokes} == {RIGHT, CORNER}
        for _ in range(4):
            one.edit("undo")
        assert not saved(photo).strokes and one.classes() == {1: "figure", 2: "ground"}


def test_an_edit_that_is_sent_again_is_made_once_also_by_the_next_server(photo):
    with serving(photo) as url:
        tab = Tab(url)
        for place in (LEFT, RIGHT, CORNER):
            tab.draw(place)
        tab.edit("undo", "again")
        tab.edit("undo", "again")
    with serving(photo) as url:
        Tab(url).edit("undo", "again")
    assert len(saved(photo).strokes) == 2


def test_classes_are_renamed_recoloured_removed_and_shared(folder, tmp_path):
    with serving(folder) as url:
        a, b = Tab(url, "a.png"), Tab(url, "b.png")
        a.edit("add_class", name="oops")
        a.edit("undo")
        assert a.edit("add_class", name=" dgo ")["label"] == 3
        b.draw(RIGHT, label=3)
        assert "is in use" in a.edit("undo")["notice"]
        a.edit("rename_class", label=3, name="=dog")
        a.edit("recolour_class", label=3, colour="#123456")
        assert (
            b.shown["key"][0]["colour"] == "#123456" and saved(folder / "b.png").names[3] == "=dog"
        )
        for action, given in [
            ("rename_class", {"label": 1, "name": "=dog"}),
            ("recolour_class", {"label": 1, "colour": "red; x"}),
            ("remove_class", {"label": 2}),
            ("add_class", {"name": " "}),
        ]:
            with pytest.raises(Refused, match="400"):
                a.edit(action, **given)
        a.edit("remove_class", label=3)
        assert not b.shown["strokes"] and Tab(url, "c.png").classes() == {1: "figure", 2: "ground"}
        a.edit("undo")
        assert instances(b.export("coco", tmp_path)) == [(1, "=dog")]
        assert pd.read_csv(b.export("table", tmp_path))["name"].tolist() == ["'=dog"]
        b.export("labels", tmp_path)
        assert b.said["has_names"]
        assert b.export("names", tmp_path).read_text() == "label,name\n1,'=dog\n"


def test_undo_and_redo_leave_alone_what_others_did_to_the_classes(folder):
    with serving(folder) as url:
        a, b, beside = Tab(url, "a.png"), Tab(url, "b.png"), Tab(url, "b.png")
        a.edit("add_class", name="oops")
        a.edit("undo")
        b.edit("add_class", name="dgo")
        beside.draw(RIGHT, label=3)
        assert "is in use" in b.edit("undo")["notice"] and len(beside.shown["strokes"]) == 1
        a.edit("redo")
        assert b.classes()[3] == "dgo"
        a.edit("recolour_class", label=3, colour="#123456")
        b.edit("rename_class", label=3, name="dog")
        a.edit("undo")
        assert b.classes()[3] == "dog" and b.shown["key"][0]["colour"] != "#123456"
        a.edit("add_class", name="dgo")
        assert "another tab's step" in Tab(url, "b.png").edit("undo")["notice"]
        assert list(a.classes().values())[2:] == ["dgo (3)", "dgo"]
        assert "still the ground" in a.edit("rename_class", label=2, name="cat")["notice"]


def test_a_folder_s_older_paintings_share_their_classes_by_name(folder, tmp_path, cli):
    for name, kind in (("a", "cat"), ("b", "dog")):
        strokes = (po.Stroke("mark", [RIGHT], 3, 3), po.Stroke("mark", [CORNER], 3, 2))
        painting = po.Painting(
            DISCS.shape, strokes, classes=("figure", "ground", kind), verb="groups"
        )
        painting.save(folder / f"{name}.png.popout.json")
    with serving(folder) as url:
        tab = Tab(url, "b.png")
        assert tab.classes() == {1: "figure", 2: "ground", 3: "cat", 4: "dog"}
        labels = tab.labels(tmp_path)
    assert labels[50, 120] == 4 and cli("replay", folder / "b.png", "-o", "b.png")[0] == 0
    assert np.array_equal(pixels("b.png"), labels)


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


def test_what_misses_the_picture_is_ignored_in_words(photo):
    with serving(photo) as url:
        tab = Tab(url)
        for tool, points in [
            ("box", [(10, 20), (90, 20)]),
            ("box", [(-40, 20), (-5, 80)]),
            ("mark", [(-20, 50)]),
            ("attend", [(400, 50)]),
        ]:
            assert "left out" in tab.draw(*points, tool=tool)["notice"]
        assert not tab.shown["can_undo"]
        tab.edit("find", verb="groups")
        tab.draw(LEFT)
        tab.draw(RIGHT, tool="prefer", label=tab.edit("add_class", name="ball")["label"])
        assert "“ball” has only soft strokes" in tab.shown["error"]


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


def test_found_groups_are_brushes_and_keep_their_colours(tmp_path, cli):
    points, truth = save_blobs(path := tmp_path / "blobs.csv")
    members = [np.flatnonzero(truth == id).tolist() for id in range(8)]

    def colours():
        assert tab.shown
        return np.frombuffer(tab.ask(f"{tab.path}/view/result"), np.uint8).reshape(-1, 4)

    with serving(path) as url:
        tab = Tab(url)
        key, before = tab.shown["key"], colours()
        rgb = np.array([ImageColor.getrgb(row["colour"]) for row in key])
        assert (
            len(key) == 7 and np.sort(np.linalg.norm(rgb - rgb[:, None], axis=2))[:, 1].min() > 70
        )
        assert [tab.edit("pick", id=id)["label"] for id in (5, 2)] == [5, 2]
        assert np.array_equal(tab.labels(tmp_path), truth)
        tab.draw(elements=members[7], label=5)
        truth[members[7]] = 5
        tab.edit("merge", elements=[members[3][0], members[6][0]])
        truth[members[6]] = 3
        assert adjusted_rand_score(tab.labels(tmp_path), truth) == 1
        assert np.array_equal(colours(), before[[members[id][0] for id in truth]])

        tab.edit(
            "split", elements=[int(end(points[truth == 1, 0])) for end in (np.argmin, np.argmax)]
        )
        tab.edit("rename_class", label=5, name="oak")
        labels = tab.labels(tmp_path)
        assert adjusted_rand_score(labels[truth > 1], truth[truth > 1]) == 1
        assert len(set(labels[truth == 1]) - set(labels[truth > 1])) == 2
        assert set(labels[truth == 5]) == {"oak"} and tab.shown["k"] == 6
        assert np.array_equal(
            colours()[truth > 1], before[[members[id][0] for id in truth[truth > 1]]]
        )
    assert cli("replay", path, "-o", "again.csv")[0] == 0
    assert np.array_equal(pd.read_csv("again.csv")["label"], labels)


@pytest.mark.parametrize("kind", ["points", "categories", "network"])
def test_hints_follow_their_rows_when_a_file_is_sorted(tmp_path, kind):
    save_blobs(path := tmp_path / "rows.csv")
    rows = pd.read_csv(path)
    if kind == "categories":
        rows = rows.rename(columns={"x": "a", "y": "b"}).assign(side=np.where(rows.x > 5, "e", "w"))
    if kind == "network":
        pairs = [
            (f"n{k}", f"n{k // 10 * 10 + (k + step) % 10}") for k in range(60) for step in (1, 2, 3)
        ]
        rows = pd.DataFrame(pairs, columns=["source", "target"])
    rows.to_csv(path, index=False)

    def described(elements):
        scene = po.read(path)
        return [scene.names[e] if scene.names else scene.coordinates[e, 0] for e in elements]

    with serving(path) as url:
        tab = Tab(url)
        tab.edit("link", tool="must-link", elements=[3, 55])
        tab.draw(elements=[20])
        before = described([3, 55, 20])
        rows[::-1].to_csv(path, index=False)
        with pytest.raises(Refused, match="has changed"):
            tab.edit("link", tool="must-link", elements=[1, 2])
        shown = tab.open().shown
        ends = shown["links"][0]["elements"]
        assert described(ends + shown["dabs"][0]["elements"]) == before and ends != [3, 55]
        assert len(set(tab.labels(tmp_path)[ends])) == 1


def test_a_scan_has_three_planes_to_scale_and_automatic_contrast(tmp_path, cli):
    x, y, z = np.indices((40, 48, 16))
    ball = (x - 14) ** 2 + (y - 28) ** 2 + (3 * (z - 9)) ** 2 < 121
    values = 500 + 300 * ball + np.random.default_rng(0).normal(0, 20, ball.shape)
    values[2:5, 2:4, 9] = 65535
    scan = nibabel.Nifti1Image(values.astype(np.uint16), np.diag([-1, 1, 3, 1]))
    nibabel.save(scan, path := tmp_path / "scan.nii.gz")
    with serving(path) as url:
        tab = Tab(url)
        planes = {each["name"]: (each["across"], each["down"]) for each in tab.scene["planes"]}
        assert next(iter(planes)) == "Axial" and tab.shown["verb"] == "figure"
        assert planes["Axial"] == ([0, -1], [-1, 0])
        assert planes["Coronal"] == ([0, -1], pytest.approx([-1 / 3, 0]))
        shown = pixels(io.BytesIO(tab.ask(f"{tab.path}/backdrop", axis=2, slice=9)))
        assert np.median(shown[ball[..., 9]]) > 180 > 80 > np.median(shown)
        tab.draw((28, 12), (28, 16), axis=2, slice=9)
        tab.draw((2, 30), (13, 30), axis=1, slice=28, label=2, radius=0.5)
        tab.draw((12, 0), (44, 28), tool="box", axis=2, slice=9)
        labels = nibabel.load(tab.export("labels", tmp_path)).get_fdata()
    marks = saved(path).biases(po.read(path))[0].labels
    assert marks[14, 28, 9] == 1 and marks[30, 28, 8] == marks[20, 46, 0] == 2
    assert examples.iou(labels, ball) > 0.9


def test_features_that_are_asked_for_override_saved_hints(photo, tmp_path, cli):
    po.Painting(DISCS.shape).add(po.Stroke("mark", [LEFT], 3)).save(f"{photo}.popout.json")
    with serving(photo, features="dinov2") as url:
        tab = Tab(url)
        labels, scene = tab.labels(tmp_path), po.read(photo, features="dinov2")
        assert tab.shown["guide"] == saved(photo).features == "dinov2"
        assert np.array_equal(labels, po.figure(scene, *saved(photo).biases(scene)).labels)
        arguments = ("--hints", photo.parent, "--device", "torch:cpu", "-o", "a.png")
        assert cli("figure", photo, *arguments)[0] == 0
        assert tab.edit("go_by", guide="colour")["painting"]["guide"] == "colour"
    assert (pixels("a.png") == labels).mean() > 0.999


def test_the_page_opens_on_what_suits_the_scene(tmp_path):
    save_photo(tmp_path / "photo.png")
    PIL.Image.fromarray(examples.slide(0, 45).data).save(tmp_path / "slide.png")
    np.save(tmp_path / "many.npy", np.random.default_rng(0).normal(size=(60, 6)))
    with serving(tmp_path) as url:
        tabs = {name: Tab(url, name) for name in ("photo.png", "slide.png", "many.npy")}
        assert [tab.shown["verb"] for tab in tabs.values()] == ["figure", "objects", "groups"]
        many = tabs["many.npy"]
        assert not many.scene["axes"] and len(many.scene["columns"]) == 6
        assert np.isfinite(np.frombuffer(many.ask(f"{many.path}/places"))).sum() == 120
        assert all(tab.ask(f"{tab.path}/thumbnail").startswith(b"\x89PNG") for tab in tabs.values())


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


def test_only_its_own_page_is_served(photo):
    photo.with_name("secret.txt").write_text("secret")
    with serving(photo) as url:
        tab, port = Tab(url), urlsplit(url).port
        undo = f"{tab.path}/edit/undo"
        assert tab.ask(undo, {}, {"Origin": url[:-1]}, id="1")["painting"]
        with pytest.raises(Refused, match="403"):
            tab.ask("/inputs", None, {"Host": f"example.com:{port}"})
        for origin in ("http://example.com", "null", "http://127.0.0.1:1"):
            with pytest.raises(Refused, match="403"):
                tab.ask(undo, {}, {"Origin": origin}, id="2")
        for path in ("/secret.txt", "/../server.py", f"/{photo}", "/docs", "/inputs/0"):
            with pytest.raises(Refused, match=r"404|503"):
                tab.ask(path)
        for action, given in [
            ("draw", {"stroke": {"tool": "mark"}}),
            ("draw", {"stroke": {"tool": "mark", "elements": [10**9]}}),
            ("draw", {"stroke": {"tool": "mark", "points": [LEFT], "slice": 4}}),
            ("pick", {"element": -1}),
            ("count", {"k": 0}),
            ("go_by", {"guide": "../model"}),
            ("fly", {}),
        ]:
            with pytest.raises(Refused, match="400"):
                tab.edit(action, **given)
    assert not list(photo.parent.glob("*.json"))


def test_bad_input_is_refused_before_serving(cli, photo):
    po.Painting((3, 3)).save("other.json")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["missing.png"], "no such file"),
            ([photo, "--hints", "other.json"], "painted on shape"),
            ([photo.parent, "--hints", "other.json"], "needs a folder"),
            ([photo, "--features", "vit"], "colour or dinov2"),
            ([photo, "--port", taken.getsockname()[1]], "cannot be used"),
        ]:
            status, out, err = cli("paint", "--no-browser", *arguments)
            assert (status, out) == (2, "") and cause in err
