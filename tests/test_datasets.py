"""COCO, YOLO and GeoJSON, as other libraries read them."""

import json
from pathlib import Path

import numpy as np
import PIL.Image
import pycocotools.mask
import pytest
import yaml
from discs import COLOURS, X, Y, by_class, scene, write_pictures, written
from matplotlib.path import Path as Outline
from pycocotools.coco import COCO
from skimage.measure import points_in_poly

import popout as po
from popout.bias.stroke import Stroke
from popout.files.hints.painting import Painting
from popout.verbs.saving import save_dataset

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
CENTRES = np.column_stack([X.ravel(), Y.ravel()]) + 0.5
# Holes within holes, many parts, corners that touch, whole columns and a lone pixel.
AWKWARD = np.int32(np.random.default_rng(0).random(X.shape) < X / 50)
AWKWARD[4:25, 4:25] = 2 * (np.maximum(abs(X - 14), abs(Y - 14))[4:25, 4:25] % 4 < 2)
AWKWARD[47, 0] = 3


@pytest.fixture
def folder(cli):
    write_pictures()


@pytest.mark.parametrize("run_lengths", [False, True])
def test_coco_reads_back_exactly(tmp_path, run_lengths):
    coco = COCO(path := written(AWKWARD, tmp_path / "set.json", run_lengths))
    assert len(coco.anns) == 3
    for entry in coco.anns.values():
        mask = np.asfortranarray(entry["label"] == AWKWARD)
        np.testing.assert_array_equal(coco.annToMask(entry), mask)
        theirs = pycocotools.mask.encode(mask)
        assert entry["bbox"] == pycocotools.mask.toBbox(theirs).tolist()
        assert entry["area"] == mask.sum()
        assert not run_lengths or entry["segmentation"]["counts"] == theirs["counts"].decode()
    np.testing.assert_array_equal(po.read_marks(path, po.Image(X)).labels, 2 - (AWKWARD > 0))


def test_detr_s_processor_takes_the_polygons(tmp_path):
    transformers = pytest.importorskip("transformers")
    entries = json.loads(written(AWKWARD, tmp_path / "set.json").read_text())["annotations"]
    kind = getattr(transformers, "DetrImageProcessorPil", None) or transformers.DetrImageProcessor
    batch = kind(do_resize=False, do_pad=False)(
        PIL.Image.fromarray(COLOURS[scene(0)]),
        annotations={"image_id": 1, "annotations": entries},
        return_segmentation_masks=True,
    )
    np.testing.assert_array_equal(batch["labels"][0]["masks"], [id == AWKWARD for id in (1, 2, 3)])


def test_yolo_has_one_polygon_for_each_instance(tmp_path):
    path = written(AWKWARD, tmp_path / "data.yaml")
    assert yaml.safe_load(path.read_text())["names"] == {0: "thing"}
    rows = [row.split() for row in (tmp_path / "labels/a.txt").read_text().splitlines()]
    assert [row[0] for row in rows] == ["0"] * 3
    for label, row in enumerate(rows, 1):
        ring = np.array(row[1:], float).reshape(-1, 2)
        assert ring.min() >= 0 and ring.max() <= 1
        # Off the centres, which may lie on a cut.
        inside = points_in_poly(CENTRES + np.array([0.013, 0.007]), ring * (64, 48))
        np.testing.assert_array_equal(inside, AWKWARD.ravel() == label)


def test_geojson_keeps_holes_and_parts(tmp_path):
    features = json.loads(written(AWKWARD, tmp_path / "a.geojson").read_text())["features"]
    assert [each["geometry"]["type"] for each in features] == ["MultiPolygon"] * 2 + ["Polygon"]
    for label, feature in enumerate(features, 1):
        parts = feature["geometry"]["coordinates"]
        found = np.zeros(X.size, int)
        for part in parts if label < 3 else [parts]:
            for place, ring in enumerate(part):
                x, y = np.transpose(ring)
                assert ring[0] == ring[-1] and (x[:-1] @ y[1:] > x[1:] @ y[:-1]) == (place == 0)
                found += Outline(ring).contains_points(CENTRES) * (-1 if place else 1)
        np.testing.assert_array_equal(found, AWKWARD.ravel() == label)
        assert feature["properties"]["classification"]["name"] == "thing"


def test_a_folder_is_one_data_set_also_when_it_resumes(cli, folder):
    command = [
        "figure",
        "images",
        "-o",
        "masks/",
        "-o",
        "all.json",
        "-o",
        "data.yaml",
        "--prior",
        "none",
        "--names",
        "disc",
    ]
    Path("images/b.png").rename("b.png")
    Path("images/b.png").write_text("damaged")
    assert cli(*command)[0] == 2 and len(COCO("all.json").imgs) == 2
    Path("b.png").replace("images/b.png")
    status, said, _ = cli(*command)
    assert status == 0 and "2 of 3 inputs are done" in said and len(COCO("all.json").anns) == 9
    for shift, name in enumerate("abc"):
        found = by_class("all.json", f"{name}.png")["disc"]
        np.testing.assert_array_equal(sum(found), scene(shift) > 0)
        assert len(Path(f"labels/{name}.txt").read_text().splitlines()) == 3
    assert cli(*command[:-1], "dot")[0] == 0 and list(by_class("all.json", "a.png")) == ["dot"]
    assert yaml.safe_load(Path("data.yaml").read_text())["names"] == {0: "disc", 1: "dot"}
    assert Path("labels/a.txt").read_text().startswith("1 ")


def test_painted_and_taught_classes_have_an_instance_for_each_part(cli, folder):
    places = ((1, 8, 12, 8), (1, 40, 14, 8), (2, 2, 24, 60), (3, 24, 34, 8))
    strokes = tuple(
        Stroke("mark", ((x, y), (x + n, y)), radius=2, label=id) for id, x, y, n in places
    )
    painting = Painting(X.shape, strokes, classes=("red", "ground", "blue"), verb="groups")
    painting.save("images/a.png.popout.json")
    assert cli("groups", "images/a.png", "--hints", "images", "-o", "a.json")[0] == 0
    assert cli("learn", "images", "-o", "model.json")[0] == 0
    assert cli("groups", "images", "--model", "model.json", "-o", "all.json")[0] == 0
    model = po.Model.load("model.json")
    save_dataset((po.groups(po.read(f"images/{n}.png"), model) for n in "abc"), "python.json")
    assert Path("python.json").read_text() == Path("all.json").read_text()
    for masks, shift in ((by_class("a.json", "a.png"), 0), (by_class("all.json", "c.png"), 2)):
        assert {name: len(each) for name, each in masks.items()} == {"red": 2, "blue": 1}
        assert (sum(masks["red"]) + 2 * sum(masks["blue"]) != scene(shift)).mean() < 0.01


def test_numbered_marks_are_classes_too(tmp_path):
    marks = (scene(0) + 4) * (Y % 4 == 0)
    image = po.Image(COLOURS[scene(0)])
    for hint in (po.Marks(marks), po.learn(image, po.Marks(marks))):
        po.groups(image, hint).save(tmp_path / "a.json")
        found = {name: len(each) for name, each in by_class(tmp_path / "a.json", "image").items()}
        assert found == {"class 4": 1, "class 5": 2, "class 6": 1}


def test_yolo_replaces_only_its_own_labels_of_the_same_picture(cli, folder):
    assert cli("figure", "images", "-o", "set/data.yaml")[0] == 0
    Path("images").rename("set/images")
    assert cli("figure", "set/images", "-o", "set/data.yaml", "--names", "disc")[0] == 0
    for name in "abh":
        Path(name).mkdir()
        PIL.Image.fromarray(COLOURS[scene(5)]).save(f"{name}/{name}.png")
    for name in "bh":
        Path(f"set/labels/{name}.txt").write_text("0 .1 .1 .2 .2 .1 .2")
    before = {path: path.read_bytes() for path in Path("set").rglob("*.*")}
    for given, complaint in (
        ("a", "another picture"),
        ("a/a.png", "another picture"),
        ("h", "outside popout"),
        ("set/images", "outside popout"),
    ):
        status, _, errors = cli("figure", given, "-o", "set/data.yaml")
        assert status == 2 and complaint in errors
    with pytest.raises(po.InputError, match="another picture"):
        save_dataset([po.figure(po.read("a/a.png"))], "set/data.yaml")
    assert before == {path: path.read_bytes() for path in Path("set").rglob("*.*")}


def test_stale_yolo_labels_are_noted(cli, folder):
    assert "gone" not in cli("figure", "images", "-o", "set/data.yaml")[1]
    Path("images/a.png").write_text("damaged")
    Path("images/c.png").unlink()
    assert "keeps a.txt, c.txt, whose" in cli("figure", "images", "-o", "set/data.yaml")[1]


@pytest.mark.parametrize("place", ["new/set", "images"])
def test_a_data_set_alone_resumes_and_has_a_summary(cli, folder, place):
    assert cli("figure", "images", "-o", f"{place}/all.json")[0] == 0
    first = Path(place, "all.json").read_text()
    status, said, _ = cli("figure", "images", "-o", f"{place}/all.json")
    assert status == 0 and "3 of 3 inputs are done" in said
    assert Path(place, "all.json").read_text() == first
    assert Path(place, "summary.csv").read_text().count(",done,") == 3
