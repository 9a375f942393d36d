"""COCO, YOLO and GeoJSON, as other libraries read them; and COCO and labelme as hints."""

import json
from pathlib import Path

import numpy as np
import PIL.Image
import pycocotools.mask
import pytest
import tifffile
import yaml
from matplotlib.path import Path as Outline
from pycocotools.coco import COCO
from skimage.measure import points_in_poly

import popout as po
from popout.bias.stroke import Stroke
from popout.files.annotated_hints import read_boxes
from popout.files.datasets import dataset_writers
from popout.files.instances import Meaning, annotated
from popout.files.outputs import write_all
from popout.files.painting import Painting
from popout.verbs.saving import save_dataset

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
Y, X = np.mgrid[:48, :64]
CENTRES = np.column_stack([X.ravel(), Y.ravel()]) + 0.5
# Holes within holes, many parts, corners that touch, whole columns and a lone pixel.
AWKWARD = np.int32(np.random.default_rng(0).random(X.shape) < X / 50)
AWKWARD[4:25, 4:25] = 2 * (np.maximum(abs(X - 14), abs(Y - 14))[4:25, 4:25] % 4 < 2)
AWKWARD[47, 0] = 3
COLOURS = np.uint8([(30, 30, 30), (230, 40, 40), (40, 90, 240)])


def written(labels, path, run_lengths=False):
    pictures = {"a.png": annotated(labels, Meaning("thing"))}
    write_all(dataset_writers(pictures, path, run_lengths), [])
    return path


def scene(shift):
    """Two red discs and a blue one."""
    discs = [np.hypot(X - x - shift, Y - y) < 7 for x, y in ((12, 12), (44, 14), (28, 34))]
    return 1 * (discs[0] | discs[1]) + 2 * discs[2]


@pytest.fixture
def folder(cli):
    Path("images").mkdir()
    for shift, name in enumerate("abc"):
        PIL.Image.fromarray(COLOURS[scene(shift)]).save(f"images/{name}.png")


def by_class(path, name):
    coco = COCO(path)
    (image,) = (id for id, each in coco.imgs.items() if each["file_name"] == name)
    masks = {}
    for entry in coco.imgToAnns[image]:
        masks.setdefault(coco.cats[entry["category_id"]]["name"], []).append(coco.annToMask(entry))
    return masks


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


RED = ("red", "rectangle", [[2, 2], [24, 23]])
BLUE = ("blue", "rectangle", [[18, 24], [40, 45]])
PATCH = ("red", "polygon", [[10, 10], [14, 10], [14, 14], [10, 14]])


def categories(path):
    return {each["name"]: id for id, each in COCO(path).cats.items()}


def counts(path, name="a.png"):
    return {kind: len(masks) for kind, masks in by_class(path, name).items()}


def source_coco(**ids):
    """Of images/a.png, and of images/b.png with nothing in it."""
    picture = annotated(scene(0), Meaning("", {1: "red", 2: "blue"}, True, ids))
    pictures = {"a.png": picture, "b.png": picture | {"instances": []}}
    write_all(dataset_writers(pictures, Path("source.json")), [])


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


def test_cut_outs_of_floats_and_of_twelve_bits_look_like_their_pictures(cli):
    photo, is_red = COLOURS[scene(0)], (scene(0) == 1) & (X < 24)
    tifffile.imwrite("float.tif", np.float32(photo / 255), photometric="rgb")
    PIL.Image.fromarray(np.uint16(photo[..., 0]) * 16).save("deep.png")
    for name, wanted in (("float.tif", COLOURS[1]), ("deep.png", COLOURS[1, 0])):
        assert cli("figure", name, "--box", "2,2,24,23", "--cutout", "cut.png")[0] == 0
        with PIL.Image.open("cut.png") as cut:
            assert (np.asarray(cut)[is_red, :3] == wanted).all()
