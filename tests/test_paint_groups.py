"""Groups on the page: picking, merging and splitting them, and the strokes that follow."""

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from easels import CORNER, DISCS, LEFT, RIGHT, Tab, pixels, save_blobs, saved, serving
from PIL import ImageColor
from sklearn.metrics import adjusted_rand_score

import popout as po
from popout.verbs.painted.replay import painted_marks

# Five stripes, widest first. The last two are the most alike, and the first has a faint step.
WIDTHS = (44, 34, 28, 22, 16)
STRIPES = np.repeat(np.arange(5), WIDTHS) * np.ones((72, 1), int)
MIDDLES = [(int(x), 36) for x in np.cumsum(WIDTHS) - np.divide(WIDTHS, 2)]
STEP = 24


@pytest.fixture
def striped(tmp_path):
    """A tab with the stripes as its groups."""
    tints = np.array([(200, 60, 60), (60, 160, 70), (60, 70, 210), (220, 200, 70), (180, 160, 60)])
    values = tints[STRIPES] + np.random.default_rng(0).normal(0, 2, (*STRIPES.shape, 3))
    values[:STEP, : WIDTHS[0]] += 14
    PIL.Image.fromarray(values.astype(np.uint8)).save(tmp_path / "stripes.png")
    with serving(tmp_path / "stripes.png") as url:
        tab = Tab(url)
        tab.edit("find", verb="groups")
        tab.edit("count", k=5)
        yield tab


def shows(tab, folder, ids):
    return (tab.labels(folder) == np.take(ids, STRIPES)).mean() > 0.98


def merge(tab, *stripes):
    tab.edit("merge", elements=[tab.element(*MIDDLES[each]) for each in stripes])


def paint(tab, stripe, label):
    x, _ = MIDDLES[stripe]
    tab.draw((x, 8), (x, 64), label=label)


def test_picking_keeps_a_photo_s_ids_and_colours(striped, tmp_path):
    def colours():
        return {row["id"]: row["colour"] for row in striped.shown["key"]}

    before, key = striped.labels(tmp_path), colours()
    for id in np.roll(list(key), -1).tolist():
        assert striped.edit("pick", id=id)["label"] == id and colours() == key
        assert np.array_equal(striped.labels(tmp_path), before)
    assert list(striped.classes().values())[:2] == ["figure", "ground"]


def test_a_pick_changes_no_id_or_colour_in_a_folder(folder):
    def key(tab):
        return {row["id"]: row["colour"] for row in tab.shown["key"]}

    with serving(folder) as url:
        a, b, c = (Tab(url, f"{name}.png") for name in "abc")
        a.draw(LEFT)
        for tab in (b, c):
            tab.edit("find", verb="groups")
            tab.edit("count", k=3)
        before = key(b)
        for id in before:
            assert b.edit("pick", id=id)["label"] == id == c.edit("pick", id=id)["label"]
        assert key(b) == before and a.classes()[1] == "figure"
        assert a.shown["classes"][1]["colour"] not in before.values()


def test_a_stroke_that_takes_a_whole_group_renumbers_no_other(striped, tmp_path):
    paint(striped, 1, 1)
    assert shows(striped, tmp_path, (3, 1, 5, 6, 7))
    striped.draw((92, 8), (92, 64), label=1, radius=14)
    assert shows(striped, tmp_path, (3, 1, 1, 6, 7))
    striped.draw((60, 36), (92, 36), tool="erase", radius=60)
    striped.edit("count", k=5)
    assert shows(striped, tmp_path, (3, 4, 5, 6, 7))


def test_strokes_after_a_merge_agree_with_it(striped, tmp_path, cli):
    merge(striped, 0, 2)
    merge(striped, 1, 0)
    assert shows(striped, tmp_path, (3, 3, 3, 6, 7))
    for stripe in (2, 1):
        paint(striped, stripe, 3)
        assert shows(striped, tmp_path, (3, 3, 3, 6, 7))
    striped.draw((100, 10), (111, 10), label=3)
    labels = striped.labels(tmp_path)
    assert labels[10, 110] == 3 and (labels == np.take((3, 3, 3, 6, 7), STRIPES))[36:].mean() > 0.98
    assert cli("replay", tmp_path / "stripes.png", "-o", "again.png")[0] == 0
    assert np.array_equal(pixels("again.png"), labels)
    for _ in range(3):
        striped.edit("undo")
    striped.edit("split", elements=[striped.element(*MIDDLES[each]) for each in (0, 1)])
    assert shows(striped, tmp_path, (3, 4, 5, 6, 7))


def test_a_merged_class_gives_its_paint_to_the_other_and_can_paint_again(striped, tmp_path):
    for id in (4, 5):
        striped.edit("pick", id=id)
    striped.edit("rename_class", label=5, name="oak")
    merge(striped, 1, 2)
    assert shows(striped, tmp_path, (3, 5, 5, 6, 7))
    assert [stroke["label"] for stroke in striped.shown["strokes"]] == [5, 5]
    path = tmp_path / "stripes.png"
    assert painted_marks(saved(path), po.read(path)).marked_ids() == {5}
    paint(striped, 4, 4)
    assert shows(striped, tmp_path, (3, 5, 5, 6, 4))


def test_a_merge_leaves_the_number_of_groups_to_the_scene_if_none_is_given(striped, tmp_path):
    merge(striped, 0, 2)
    striped.edit("count", k=None)
    labels = striped.labels(tmp_path)
    assert labels[STEP // 2, 20] == labels[36, 92] != labels[36, 60]
    assert len(np.unique(labels)) == 5  # The faint step is a border too.


def test_a_split_follows_an_edge_and_the_soft_brush(striped, tmp_path):
    before = striped.labels(tmp_path)
    striped.edit("split", elements=[striped.element(20, 30), striped.element(20, 4)])
    wanted = np.where((STRIPES == 0) & (np.arange(72) < STEP)[:, None], 8, before)
    labels = striped.labels(tmp_path)
    assert (labels == wanted).mean() > 0.99 and np.array_equal(labels[:, 48:], before[:, 48:])
    for _ in range(3):
        striped.draw((4, 60), (38, 60), tool="prefer", label=8, radius=10)
    assert striped.labels(tmp_path)[60, 20] == 8


def test_a_link_enters_the_solve_of_a_split(tmp_path):
    points, truth = save_blobs(path := tmp_path / "blobs.csv")
    order = np.argsort(points[truth == 1, 0]).tolist()
    with serving(path) as url:
        tab = Tab(url)
        tab.edit("split", elements=[order[0], order[-1]])
        assert len(set(tab.labels(tmp_path)[[order[0], order[-3]]])) == 2
        tab.edit("link", tool="must-link", elements=[order[0], order[-3]])
        labels = tab.labels(tmp_path)
    assert labels[order[0]] == labels[order[-3]] != labels[order[-1]]


def test_a_merge_that_names_no_classes_joins_what_its_ends_lie_in(tmp_path):
    _, truth = save_blobs(path := tmp_path / "blobs.csv")
    painting = po.Painting(
        truth.shape, (po.Stroke("merge", elements=[0, 100]),), verb="groups", k=6
    )
    assert np.array_equal(po.replay(po.read(path), painting).labels, np.where(truth == 3, 1, truth))


@pytest.mark.parametrize("is_picture", [False, True])
def test_the_seam_of_a_merge_is_sure_and_a_border_is_not(is_picture):
    random = np.random.default_rng(0)
    if is_picture:
        x = np.linspace(-2, 10, 120) * np.ones((40, 1))
        scene = po.Image(np.tanh(2 * x - 4) + np.tanh(2 * x - 12) + random.normal(0, 0.1, x.shape))
    else:
        points = random.normal(0, 1, (600, 2)) + np.repeat([(0, 0), (4, 0), (8, 0)], 200, axis=0)
        scene, x = po.Points(points), points[:, 0]
    cores = [np.flatnonzero(abs(x - centre) < 0.2) for centre in (0, 4, 8)]
    marks = [po.Stroke("mark", elements=core, label=id) for id, core in enumerate(cores, 1)]
    apart = po.Painting(scene.shape, tuple(marks), verb="groups")
    merged = apart.add(po.Stroke("merge", elements=[cores[0][0], cores[1][0]], label=1, parent=2))
    before, after = (po.replay(scene, each).confidence for each in (apart, merged))
    seam, border = abs(x - 2) < 0.7, abs(x - 6) < 0.7
    assert before[seam].min() < 0.5 and after[seam].min() == 1
    assert after[border].min() < 0.5 and np.allclose(after[border], before[border], atol=1e-3)


def test_a_lesson_proposes_no_class_that_was_removed_or_merged_away(folder, tmp_path):
    discs = np.roll(DISCS, 3, axis=0)
    with serving(folder) as url:
        a, b = Tab(url, "a.png"), Tab(url, "b.png")
        a.edit("find", verb="groups")
        a.draw((30, 50), (50, 50))
        a.draw((110, 50), (130, 50), label=(ball := a.edit("add_class", name="ball")["label"]))
        a.draw(CORNER, (150, 6), label=2)
        a.ask(f"{a.path}/teach", {})
        a.edit("remove_class", label=ball)
        labels = b.labels(tmp_path)
        assert set(labels.flat) == {1, 2} and (labels == 2 - discs)[discs < 2].mean() > 0.99
        assert [row["name"] for row in b.shown["key"]] == ["figure", "ground"]
        a.edit("undo")
        b.edit("merge", elements=[b.element(*LEFT), b.element(*RIGHT)])
        assert (b.labels(tmp_path) == np.where(discs, 1, 2)).mean() > 0.99
        b.draw((80, 90), label=ball)
        assert b.labels(tmp_path)[[90, 50], [80, 120]].tolist() == [ball, 1]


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
        tab.draw(elements=members[4], label=5)
        truth[members[4]] = 5
        tab.edit("merge", elements=[members[3][0], members[6][0]])
        truth[members[6]] = 3
        assert np.array_equal(tab.labels(tmp_path), truth)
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
