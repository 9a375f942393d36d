"""What picking a group and adding a class leave as it was."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from easels import DISCS, Tab, save_blobs, save_photo, serving
from sklearn.datasets import load_wine

import popout as po
from popout.files.hints.painting_file import file_to_replay, painting_to_replay


def replayed(path):
    scene, file = po.read(path), file_to_replay(path, None)
    painting = painting_to_replay(file) if file else po.Painting((), verb="auto")
    return po.replay(scene, replace(painting, shape=scene.shape, verb="groups")).labels


def labels_of(tab, path):
    """As `replay` gives them, which the page's key has to count alike."""
    sizes = {row["id"]: row["size"] for row in tab.shown["key"]}
    labels = replayed(path)
    assert sizes == dict(zip(*np.unique(labels, return_counts=True), strict=True))
    return labels


def pick_all(tab, path):
    before = labels_of(tab, path)
    for id in np.roll(np.unique(before), 1).tolist():
        assert tab.edit("pick", id=id)["label"] == id
        assert np.array_equal(labels_of(tab, path), before)


@pytest.fixture
def tables(tmp_path):
    """Tabs on two tables of seven groups, with the second's path and groups."""
    (folder := tmp_path / "in").mkdir()
    for name in "ab":
        _, truth = save_blobs(path := folder / f"{name}.csv")
    with serving(folder) as url:
        yield Tab(url, "a.csv"), Tab(url, "b.csv"), path, truth


@pytest.mark.parametrize("start", ["automatic", "counted", "painted", "recounted"])
def test_a_pick_moves_no_wine(tmp_path, cli, start):
    load_wine(as_frame=True).data.to_csv(path := tmp_path / "wine.csv", index=False)
    with serving(path) as url:
        tab = Tab(url)
        if start == "recounted":
            tab.edit("pick", id=3)
        if start.endswith("counted"):
            tab.edit("count", k=3 + 2 * (start == "recounted"))
        if start == "painted":
            tab.draw(elements=[0, 1, 2], label=tab.edit("add_class", name="barolo")["label"])
        pick_all(tab, path)
        shown = tab.labels(tmp_path)
    assert cli("replay", path, "-o", "again.csv")[0] == 0
    assert np.array_equal(pd.read_csv("again.csv")["label"], shown)


def test_picked_groups_are_not_all_the_groups_after_further_hints(tables):
    _, tab, path, truth = tables
    for id in (5, 2):
        tab.edit("pick", id=id)
    tab.edit("link", tool="must-link", elements=[0, 1])
    assert np.array_equal(labels_of(tab, path), truth)
    for id in (5, 2):
        tab.draw(elements=np.flatnonzero(truth == id)[:3].tolist(), label=id)
    assert np.array_equal(labels_of(tab, path), truth)


def test_a_pick_keeps_the_id_of_a_class_that_another_table_uses(tables):
    other, tab, path, _ = tables
    tab.edit("count", k=7)
    other.edit("find", verb="figure")
    other.draw(elements=[0], label=1)
    other.draw(elements=[100], label=2)
    other.draw(elements=[200], label=(oak := other.edit("add_class", name="oak")["label"]))
    other.edit("remove_class", label=oak)
    pick_all(tab, path)
    assert list(other.classes().values())[:2] == ["figure", "ground"]


def test_a_pick_brings_back_no_paint_of_a_removed_class(tables):
    _, tab, path, _ = tables
    tab.edit("pick", id=5)
    tab.draw(elements=[0], label=5)
    tab.edit("remove_class", label=5)
    pick_all(tab, path)


def test_a_class_that_comes_or_goes_shifts_no_group_that_was_seen(tables):
    other, tab, path, _ = tables
    tab.edit("count", k=9)
    before = labels_of(tab, path)
    assert len(other.shown["key"]) == 7
    for adding, name in ((other, "oak"), (tab, "ash")):
        label = adding.edit("add_class", name=name)["label"]
        assert np.array_equal(labels_of(tab, path), before)
    tab.edit("count", k=12)
    before = labels_of(tab, path)
    for action, given in (("remove_class", {"label": label}), ("add_class", {"name": "ash"})):
        tab.edit(action, **given)
        assert np.array_equal(labels_of(tab, path), before)


@pytest.mark.parametrize("work", ["count", "pick", "merge"])
def test_a_class_shifts_no_group_of_a_file_that_was_done_before_a_restart(tmp_path, work):
    (folder := tmp_path / "in").mkdir()
    for name in "ab":
        _, truth = save_blobs(path := folder / f"{name}.csv")
    ends = [int(np.argmax(truth == id)) for id in (4, 6)]
    with serving(folder) as url:
        tab = Tab(url, "b.csv")
        assert len(tab.shown["key"]) == 7
        tab.edit(work, **{"count": {"k": 7}, "pick": {"id": 7}, "merge": {"elements": ends}}[work])
    (folder / ".popout-ids.json").write_text("[")  # The saved hints alone have to tell.
    with serving(folder) as url:
        other = Tab(url, "a.csv")
        assert [other.edit("add_class", name=name)["label"] for name in ("oak", "ash")] == [8, 9]
        labels = labels_of(Tab(url, "b.csv"), path)
    assert np.array_equal(labels, np.where((truth == 6) & (work == "merge"), 4, truth))


@pytest.mark.parametrize("work", ["look", "accept", "export"])
@pytest.mark.parametrize("suffix", [".csv", ".png"])
def test_a_class_shifts_no_id_that_was_seen_or_exported_before_a_restart(tmp_path, work, suffix):
    (folder := tmp_path / "in").mkdir()
    few, many = folder / f"a{suffix}", folder / f"b{suffix}"
    if suffix == ".csv":
        points, truth = save_blobs(many)
        pd.DataFrame(points[truth < 3], columns=["x", "y"]).to_csv(few, index=False)
    else:
        save_photo(few, DISCS % 2), save_photo(many)
    with serving(folder) as url:
        (tab := Tab(url, few.name)).edit("find", verb="groups")
        if work == "export":
            tab.export("table", tmp_path, of_all=True)
        else:
            assert tab.open(many.name).shown["key"]
        if work == "accept":
            tab.edit("accept")
    before = replayed(many)
    with serving(folder) as url:
        assert Tab(url, few.name).edit("add_class", name="oak")["label"] == before.max() + 1
    assert np.array_equal(replayed(many), before)


def test_a_class_that_a_tab_sends_to_a_new_server_shifts_none_of_its_groups(tmp_path):
    _, truth = save_blobs(path := tmp_path / "a.csv")
    with serving(path) as url:
        (tab := Tab(url)).edit("add_class", name="oak")
        assert np.array_equal(labels_of(tab, path), truth)
    assert not (tmp_path / ".popout-ids.json").exists()


def test_a_stroke_that_agrees_with_a_table_s_groups_moves_nothing(tmp_path):
    load_wine(as_frame=True).data.to_csv(path := tmp_path / "wine.csv", index=False)
    with serving(path) as url:
        before = labels_of(tab := Tab(url), path)
        tab.edit("pick", id=3)
        tab.draw(elements=np.flatnonzero(before == 3)[:5].tolist(), label=3)
        assert tab.shown["k"] == 3 and np.array_equal(labels_of(tab, path), before)
