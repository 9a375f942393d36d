"""COCO and labelme files as marks and boxes."""

import json
from pathlib import Path

import numpy as np
import pytest
from discs import by_class, scene, write_pictures, written
from pycocotools.coco import COCO

import popout as po
from popout.files.datasets.formats import dataset_writers
from popout.files.datasets.instances import Meaning, annotated
from popout.files.hints.annotated import read_boxes
from popout.files.outputs import write_all
from popout.verbs.saving import save_dataset

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
RED = ("red", "rectangle", [[2, 2], [24, 23]])
BLUE = ("blue", "rectangle", [[18, 24], [40, 45]])
PATCH = ("red", "polygon", [[10, 10], [14, 10], [14, 14], [10, 14]])


@pytest.fixture
def folder(cli):
    write_pictures()


def labelme(name, *shapes):
    listed = [{"label": label, "shape_type": kind, "points": at} for label, kind, at in shapes]
    document = {"shapes": listed, "imagePath": f"{name}.png", "imageHeight": 48, "imageWidth": 64}
    Path(f"images/{name}.json").write_text(json.dumps(document))


def test_labelme_s_boxes_become_named_masks_which_read_back(cli, folder):
    red, blue = (
        ("red", "rectangle", [[24, 23], [2, 2]]),
        ("blue", "rectangle", [[18, 24], [40, 45]]),
    )
    for name, shapes in zip("abc", ([red, blue], [blue], [blue, red]), strict=True):
        labelme(name, *shapes)
    assert cli("figure", "images", "--box", "images", "-o", "all.json")[0] == 0
    for shift, name in enumerate("abc"):
        np.testing.assert_array_equal(
            by_class("all.json", f"{name}.png")["blue"], [scene(shift) == 2]
        )
    photo = po.read("images/c.png")
    marks = po.read_marks("all.json", photo, "groups")
    assert (
        marks.names[marks.labels[34, 30]] == "blue" and marks.names[marks.labels[12, 14]] == "red"
    )
    assert read_boxes("all.json", photo)[0].corners.tolist() == [24, 28, 37, 41]
    assert cli("figure", "images", "--marks", "all.json", "-o", "again/")[0] == 0
    assert po.read_marks("again/b.png", photo).labels[scene(1) == 2].all()


def test_labelme_s_shapes_are_marks_and_teach(cli, folder):
    ground = ("background", "linestrip", [[2, 44], [12, 26], [60, 26]])
    square = ("red", "polygon", [[10, 10], [14, 10], [14, 14], [10, 14]])
    labelme("a", square, ground, ("blue", "circle", [[28, 34], [31, 34]]))
    labelme("b", ("red", "point", [[45, 14]]), ground)
    marks = po.read_marks("images/a.json", po.read("images/a.png"))
    assert (marks.labels[:20] == 1).sum() == marks.labels[10:14, 10:14].sum() == 16
    assert marks.labels[34, 28] == 1 and marks.labels[26, 50] == 2
    assert cli("learn", "images", "--marks", "images", "-o", "model.json")[0] == 0
    command = "groups images --model model.json --marks images -o all.json"
    assert cli(*command.split())[0] == 0
    for name in ("b.png", "c.png"):
        assert {k: len(v) for k, v in by_class("all.json", name).items()} == {"red": 2, "blue": 1}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("images/b.png --marks a.json", "does not list b.png"),
        ("images/a.png --box a.json -o a.json", "is an input"),
        ("images --marks a.json -o a.json", "is an input"),
        ("images/a.png --marks images/a.json", "--box"),
        ("images/a.png --marks other.json", "neither COCO nor labelme"),
        ("images -o theirs/data.yaml", "another data set"),
        ("images -o all.geojson", "{name}"),
        ("images -o all.json --names a,b", "give one name"),
        ("images/a.png -o a.png --run-lengths", "COCO output"),
    ],
)
def test_mistakes_are_refused_and_nothing_is_lost(cli, folder, options, complaint):
    written(scene(0), Path("a.json"))
    labelme("a", ("red", "rectangle", [[2, 2], [24, 23]]))
    Path("theirs/labels").mkdir(parents=True)
    for name in ("other.json", "theirs/labels/a.txt"):
        Path(name).write_text("[]")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    status, _, errors = cli("figure", *options.split())
    assert status == 2 and complaint in errors
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


def categories(path):
    return {each["name"]: id for id, each in COCO(path).cats.items()}


def counts(path, name="a.png"):
    return {kind: len(masks) for kind, masks in by_class(path, name).items()}


def source_coco(**ids):
    """Of images/a.png, and of images/b.png with nothing in it."""
    picture = annotated(scene(0), Meaning("", {1: "red", 2: "blue"}, True, ids))
    pictures = {"a.png": picture, "b.png": picture | {"instances": []}}
    write_all(dataset_writers(pictures, Path("source.json")), [])


def test_labelme_is_refused_for_another_picture(cli, folder):
    labelme("a", RED)
    status, _, errors = cli("figure", "images/b.png", "--box", "images/a.json")
    assert status == 2 and "for the picture a.png, not b.png" in errors
    Path("images/a.json").rename("images/b.json")
    assert cli("figure", "images/b.png", "--box", "images/b.json")[0] == 0


@pytest.mark.parametrize("shapes", [(RED, BLUE), (BLUE, RED)])
def test_boxes_classes_go_by_name_also_in_python(cli, folder, shapes):
    labelme("a", *shapes)
    assert cli("figure", "images/a.png", "--box", "images", "-o", "cli.json")[0] == 0
    assert categories("cli.json") == {"blue": 1, "red": 2}
    photo = po.read("images/a.png")
    result = po.figure(photo, *read_boxes("images/a.json", photo))
    result.save("one.json")
    save_dataset([result.cut(level=result.level)], "many.json")
    assert len({Path(f"{name}.json").read_text() for name in ("cli", "one", "many")}) == 1


@pytest.mark.parametrize("command", ["figure --box", "groups --marks"])
def test_coco_s_ids_and_things_are_kept(cli, folder, command):
    source_coco(red=0, unused=5, blue=17)
    assert cli(*command.split(), "source.json", "images/a.png", "-o", "out.json")[0] == 0
    assert categories("out.json") == {"red": 0, "unused": 5, "blue": 17}
    masks = by_class("out.json", "a.png")
    assert counts("out.json") == {"red": 2, "blue": 1}
    np.testing.assert_array_equal(sum(masks["red"]) + 2 * sum(masks["blue"]), scene(0))


def test_coco_s_ground_needs_no_name_and_teaches(cli, folder):
    source_coco(red=1, blue=2)
    marked = ("images/a.png", "--marks", "source.json")
    assert cli("groups", *marked, "--names", "x,y", "-o", "out.json")[0] == 0
    assert counts("out.json") == {"x": 2, "y": 1}
    assert cli("learn", *marked, "-o", "model.json")[0] == 0
    command = "groups images --model model.json --marks source.json -o all.json"
    assert cli(*command.split())[0] == 0
    assert counts("all.json") == counts("all.json", "c.png") == {"red": 2, "blue": 1}


def test_what_marks_cannot_keep_is_noted(cli, folder):
    source_coco(red=1, blue=2)
    said = cli("figure", "images/a.png", "--marks", "source.json")[1]
    assert "2 classes are all one figure" in said and "--box" in said
    labelme("a", PATCH, BLUE)
    said = cli("figure", "images/a.png", "--marks", "images", "-o", "out.json")[1]
    assert "those of blue are left out" in said and counts("out.json") == {"red": 1}
    assert "no shape is named ground" in cli("groups", "images/a.png", "--marks", "images")[1]
    labelme("a", PATCH, BLUE, ("ground", "line", [[2, 46], [60, 46]]))
    assert "blue are left out" in cli("learn", "images", "--marks", "images", "-o", "m.json")[1]


def test_a_box_without_a_figure_is_noted(cli, folder):
    labelme("a", RED, ("toy", *RED[1:]), BLUE)
    said = cli("figure", "images/a.png", "--box", "images")[1]
    assert said.count("has no figure") == 1 and "of toy has no figure" in said


def test_labelme_s_groups_are_one_thing_and_ignored_shapes_none(cli, folder):
    labelme("a", RED, ("red", "rectangle", [[34, 4], [54, 23]]), ("__ignore__", *BLUE[1:]))
    document = json.loads(Path("images/a.json").read_text())
    document["shapes"] = [each | {"group_id": 0} for each in document["shapes"]]
    Path("images/a.json").write_text(json.dumps(document))
    assert cli("figure", "images/a.png", "--box", "images", "-o", "out.json")[0] == 0
    assert categories("out.json") == {"red": 1}
    np.testing.assert_array_equal(by_class("out.json", "a.png")["red"], [scene(0) == 1])


@pytest.mark.parametrize("verb", ["figure", "objects"])
@pytest.mark.parametrize("boxes", ["images", "source.json"])
def test_a_picture_without_annotations_is_a_negative_example(cli, folder, verb, boxes):
    source_coco(red=1, blue=2)
    labelme("a", RED, BLUE)
    labelme("b")
    assert cli(verb, "images/a.png", "images/b.png", "--box", boxes, "-o", "out.json")[0] == 0
    assert counts("out.json") and counts("out.json", "b.png") == {}
    assert set(categories("out.json")) == ({"red", "blue"} if verb == "figure" else {"object"})


@pytest.mark.parametrize(
    ("kind", "points", "lack"),
    [
        ("polygon", [], "no points"),
        ("circle", [[5, 5]], "too few points"),
        ("mask", [[5, 5], [9, 9]], "no data"),
        ("rectangle", [[5, 2], [5, 20]], "no width"),
    ],
)
def test_a_bad_shape_is_named(cli, folder, kind, points, lack):
    labelme("a", RED, ("cat", kind, points))
    status, _, errors = cli("figure", "images/a.png", "--box", "images")
    assert status == 2 and f"shape 2, the {kind} 'cat', has {lack}" in errors
