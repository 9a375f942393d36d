"""The saved hints: both versions, as literal files."""

import numpy as np
import pandas as pd
import pytest
from easels import DISCS, Tab, pixels, save_blobs, save_photo, serving

import popout as po

VERSION_1 = """{"format": "popout-hints", "version": 1, "shape": [9, 12],
    "classes": ["cat", "sofa"], "verb": "groups", "k": 3, "features": "colour",
    "strokes": [{"tool": "mark", "points": [[2, 4], [8, 4]], "radius": 1.2, "label": 2,
                 "slice": 0, "elements": []}],
    "undone": [{"tool": "erase", "points": [[8, 4]], "radius": 1.5}]}"""

# As the first page wrote it: every stroke has the class that was chosen, and a box was replaced.
VERSION_1_PHOTO = """{"format": "popout-hints", "version": 1, "shape": [100, 160], "strokes": [
    {"tool": "box", "points": [[10, 20], [70, 80]], "radius": 3, "label": 1, "slice": 0},
    {"tool": "box", "points": [[90, 20], [150, 80]], "radius": 3, "label": 3, "slice": 0},
    {"tool": "mark", "points": [[120, 50]], "radius": 2.5, "label": 1, "slice": 0, "elements": []},
    {"tool": "box", "points": [[-30, 5], [-9, 50]], "radius": 3, "label": 2, "slice": 0}],
    "undone": [], "classes": ["figure", "ground", "ball"], "verb": "figure", "k": null,
    "features": "colour"}"""

VERSION_2 = """{"format": "popout-hints", "version": 2, "shape": [100, 160], "strokes": [
    {"tool": "box", "points": [[10, 20], [70, 80]], "radius": 1.0, "label": 1, "slice": 0,
     "elements": [], "axis": 0, "thing": 1, "parent": 0, "keys": []},
    {"tool": "mark", "points": [[120, 50]], "radius": 2.0, "label": 3, "thing": 2},
    {"tool": "mark", "points": [[5, 5]], "radius": 2.0, "label": 4, "thing": 3}],
    "undone": [{"at": null, "strokes": [], "settings": {"verb": "groups"}, "classes": {}}],
    "classes": ["cat", "ground", "dog", "dust"], "verb": "figure", "k": null, "features": "colour",
    "object_model": null, "model": null, "accepted": false, "colours": ["", "", "#123456", ""],
    "removed": [4], "edits": ["a1"], "history": [
    {"at": 2, "strokes": [], "settings": {}, "classes": {}},
    {"at": null, "strokes": [], "settings": {}, "classes": {"4": ["dust", "", false]}}]}"""


def loaded(text, path):
    path.write_text(text)
    painting = po.Painting.load(path)
    painting.save(again := path.with_name("again.json"))
    assert po.Painting.load(again) == painting and '"version": 2' in again.read_text()
    return painting


def test_version_1_opens_whole(tmp_path):
    saved, scene = loaded(VERSION_1, tmp_path / "hints.json"), po.Image(np.zeros((9, 12)))
    assert (saved.classes, saved.verb, saved.k) == (("cat", "sofa"), "groups", 3)
    y, x = np.indices(scene.shape)
    line = np.hypot(x - np.clip(x, 2, 8), y - 4) <= 1.2
    assert np.array_equal(saved.biases(scene)[0].labels, 2 * line)
    erased = 2 * (line & (np.hypot(x - 8, y - 4) > 1.5))
    assert np.array_equal(saved.redo().biases(scene)[0].labels, erased)
    assert saved.redo().undo() == saved and not saved.undo().strokes


def test_the_page_goes_on_from_version_1(tmp_path, cli):
    photo = save_photo(tmp_path / "a.png")
    loaded(VERSION_1_PHOTO, tmp_path / "a.png.popout.json")
    with serving(photo) as url:
        tab = Tab(url)
        assert tab.shown["error"] is None
        tab.edit("undo")
        labels = tab.labels(tmp_path)
        assert (labels == (DISCS == 2)).mean() > 0.99 and len(tab.shown["shapes"]) == 1
        tab.draw((6, 6), label=2)
        for _ in range(3):
            tab.edit("undo")
        assert (tab.labels(tmp_path) == (DISCS == 1)).mean() > 0.99
        for _ in range(3):
            tab.edit("redo")
    assert cli("figure", photo, "--hints", tmp_path, "-o", "again.png")[0] == 0
    assert np.array_equal(pixels("again.png"), labels)


def test_version_1_links_follow_their_rows_once_opened(tmp_path):
    save_blobs(path := tmp_path / "rows.csv")
    text = """{"format": "popout-hints", "version": 1, "shape": [266], "verb": "groups",
        "strokes": [{"tool": "must-link", "points": [], "elements": [0, 50]}]}"""
    loaded(text, tmp_path / "rows.csv.popout.json")
    with serving(path) as url:
        assert Tab(url).shown["links"][0]["elements"] == [0, 50]
    pd.read_csv(path)[::-1].to_csv(path, index=False)
    with serving(path) as url:
        assert Tab(url).shown["links"][0]["elements"] == [265, 215]


def test_version_2_opens_whole_and_a_later_one_is_refused(tmp_path):
    saved = loaded(VERSION_2, path := tmp_path / "hints.json")
    found = po.replay(po.read(save_photo(tmp_path / "a.png")), saved)
    assert (found.labels == DISCS).mean() > 0.99 and found.class_names == {1: "cat", 2: "dog"}
    assert saved.redo().verb == "groups" and saved.undo().names[4] == "dust"
    assert len(saved.undo().undo().strokes) == 2 and saved.undo().undo().redo().redo() == saved
    for old, new, cause in [
        ('"version": 2', '"version": 3', "version 3"),
        ('"model": null', '"model": "../other.json"', "a file beside it"),
    ]:
        path.write_text(VERSION_2.replace(old, new))
        with pytest.raises(po.InputError, match=cause):
            po.Painting.load(path)
