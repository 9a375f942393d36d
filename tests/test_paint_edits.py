"""Strokes, classes and undo on the page, without a browser and from several tabs."""

import numpy as np
import pandas as pd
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
    save_blobs,
    saved,
    serving,
)

import popout as po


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


def test_a_new_class_rewrites_no_other_file_and_still_reaches_them_all(folder, tmp_path, cli):
    hints = folder / "a.png.popout.json"
    with serving(folder) as url:
        a, b = Tab(url, "a.png"), Tab(url, "b.png")
        a.draw(LEFT)
        before = hints.read_bytes()
        b.edit("add_class", name="dgo")
        b.edit("rename_class", label=3, name="dog")
        table = a.export("table", tmp_path)
        assert a.classes()[3] == "dog" and hints.read_bytes() == before
    assert cli("replay", folder / "a.png", "--table", "again.csv")[0] == 0
    assert pd.read_csv("again.csv").equals(pd.read_csv(table)) and "figure" in table.read_text()
    with serving(folder / "a.png") as url:
        assert Tab(url).edit("add_class", name="cat")["label"] == 4
