"""The page, in real Chromium against a real server."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from browser import Easel, chromium, painting
from playwright.sync_api import expect
from pycocotools import mask as coco

import popout as po

LEFT, RIGHT, CORNER = (40, 50), (120, 50), (6, 6)
HOSTILE = "<img src=x onerror=alert(1)>"


def two_discs():
    y, x = np.indices((100, 160))
    truth = (np.hypot(x - 40, y - 50) < 24) + 2 * (np.hypot(x - 120, y - 50) < 24)
    noise = np.random.default_rng(0).normal(0, 4, (100, 160, 3))
    return (np.array([(90, 120, 90), (220, 70, 60), (70, 90, 230)])[truth] + noise).astype(
        np.uint8
    ), truth


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def photo(tmp_path):
    PIL.Image.fromarray(two_discs()[0]).save(path := tmp_path / "discs.png")
    return path


def pixels(path):
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


def is_lit(easel, centre):
    """The ground is dimmed. The place is off the strokes."""
    return easel.colour_at((centre[0], centre[1] + 15)).max() > 180


def stroke_across(easel, centre, **options):
    easel.drag((centre[0] - 5, centre[1]), (centre[0] + 5, centre[1]), **options)


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_paint_undo_reload_export_and_replay(browser, photo, tmp_path, cli):
    truth = two_discs()[1]
    with painting(photo) as server:
        easel = Easel(browser, server.url)
        stroke_across(easel, LEFT)
        stroke_across(easel, RIGHT, button="right")
        assert is_lit(easel, LEFT) and not is_lit(easel, RIGHT)
        stroke_across(easel, RIGHT)
        assert is_lit(easel, RIGHT)
        easel.press("Control+z")
        assert not is_lit(easel, RIGHT)
        easel.page.reload()
        easel.settle()
        assert is_lit(easel, LEFT) and not is_lit(easel, RIGHT)
        easel.press("Control+Shift+z")
        assert is_lit(easel, RIGHT)
        easel.press("g")
        stroke_across(easel, CORNER)
        labels, cutout, masks = (
            easel.export(what, tmp_path) for what in ("labels", "cutout", "coco")
        )
    assert not easel.crashes and all(url.startswith(server.url) for url in easel.requests)
    assert (pixels(labels) == (truth > 0)).mean() > 0.995
    assert np.array_equal(pixels(cutout)[..., 3] > 127, pixels(labels) > 0)
    polygons = json.loads(masks.read_text())["annotations"][0]["segmentation"]
    filled = coco.decode(coco.merge(coco.frPyObjects(polygons, *truth.shape)))
    assert np.array_equal(filled, pixels(labels))
    assert cli("figure", photo, "--hints", f"{photo}.popout.json", "-o", "again.png")[0] == 0
    assert np.array_equal(pixels("again.png"), pixels(labels))


def test_every_tool_and_view_on_a_photo(browser, photo, tmp_path, cli):
    with painting(photo) as server:
        easel = Easel(browser, server.url)
        easel.press("x")
        easel.drag((90, 20), (150, 80))
        assert is_lit(easel, RIGHT) and not is_lit(easel, LEFT)
        easel.drag(RIGHT)
        easel.press("a")
        easel.drag(LEFT, (60, 50))
        assert is_lit(easel, LEFT) and not is_lit(easel, RIGHT)
        easel.drag(LEFT)
        easel.press("s")
        stroke_across(easel, RIGHT)
        stroke_across(easel, LEFT, button="right")
        assert is_lit(easel, RIGHT) and not is_lit(easel, LEFT)
        easel.press("b")
        stroke_across(easel, LEFT)
        assert is_lit(easel, LEFT)
        easel.press("e")
        stroke_across(easel, LEFT)
        assert [
            type(bias) for bias in po.Painting.load(f"{photo}.popout.json").biases(po.read(photo))
        ] == [po.Preference]

        shown = set()
        for view in ("confidence", "vector1", "mask"):
            with easel.page.expect_response(f"**/view/{view}*"):
                easel.page.select_option("#view", view)
            easel.page.wait_for_timeout(300)
            shown.add(tuple(easel.colour_at((40, 65))))
        assert len(shown) == 3

        before = easel.on_screen([LEFT, RIGHT])
        easel.page.mouse.move(*before[0])
        easel.page.mouse.wheel(0, -400)
        easel.page.wait_for_timeout(300)
        after = easel.on_screen([LEFT, RIGHT])
        assert np.allclose(after[0], before[0], atol=2) and after[1, 0] > before[1, 0] + 100
        easel.drag(LEFT, (50, 50), button="middle")
        assert easel.on_screen([LEFT])[0, 0] > after[0, 0] + 50
        labels = easel.export("labels", tmp_path)
    assert not easel.crashes
    assert cli("figure", photo, "--hints", tmp_path, "-o", "again.png")[0] == 0
    assert np.array_equal(pixels("again.png"), pixels(labels))


def test_a_folder_with_named_classes_and_a_bad_file(browser, photo, tmp_path, cli):
    photo.rename(first := tmp_path / f"{HOSTILE}.png")
    (tmp_path / "z.png").write_text("not a picture")
    with painting(tmp_path) as server:
        easel = Easel(browser, server.url)
        stroke_across(easel, LEFT)
        stroke_across(easel, CORNER, button="right")
        easel.page.fill("#new-class input", HOSTILE)
        easel.press("Enter")
        expect(easel.page.locator("#classes [aria-pressed=true] span")).to_have_text(HOSTILE)
        stroke_across(easel, RIGHT)
        assert easel.page.inner_text("#file option:checked") == first.name
        assert not easel.page.locator("img").count()
        easel.press("ArrowRight")
        expect(easel.page.locator("#error")).to_contain_text("z.png cannot be read")
        easel.press("ArrowLeft")
        expect(easel.page.locator("#error")).to_be_hidden()
        labels = pixels(easel.export("labels", tmp_path))
    assert (labels == np.array([2, 1, 3])[two_discs()[1]]).mean() > 0.995
    assert cli("groups", first, "--hints", tmp_path, "-o", "again.png")[0] == 0
    assert np.array_equal(pixels("again.png"), labels)


def test_dinov2_is_chosen_on_the_page_and_replayed(browser, photo, tmp_path, cli):
    with painting(photo) as server:
        easel = Easel(browser, server.url)
        easel.page.select_option("#features", "dinov2")
        stroke_across(easel, LEFT)
        labels = pixels(easel.export("labels", tmp_path))
    saved, scene = po.Painting.load(f"{photo}.popout.json"), po.read(photo, features="dinov2")
    assert saved.features == "dinov2"
    assert np.array_equal(labels, po.figure(scene, *saved.biases(scene)).labels)
    assert cli("figure", photo, "--hints", tmp_path, "--device", "torch:cpu", "-o", "a.png")[0] == 0
    assert (pixels("a.png") == labels).mean() > 0.999


def test_a_volume_slice_by_slice(browser, tmp_path):
    z, y, x = np.indices((20, 40, 40))
    ball = (z - 10) ** 2 + (y - 20) ** 2 + (x - 20) ** 2 < 64
    tifffile.imwrite(
        path := tmp_path / "ball.tif",
        (500 + 300 * ball + np.random.default_rng(0).normal(0, 20, ball.shape)).astype(np.uint16),
    )
    with painting(path) as server:
        easel = Easel(browser, server.url)
        easel.drag((18, 20), (22, 20))
        easel.press(*["ArrowUp"] * 9)
        easel.drag((5, 5), (30, 5), button="right")
        dim = easel.colour_at((20, 20))
        with easel.page.expect_response("**/backdrop*high=0.3"):
            easel.page.fill("#high", "0.3")
        easel.page.wait_for_timeout(300)
        assert easel.colour_at((20, 20)).sum() > dim.sum()
        labels = tifffile.imread(easel.export("labels", tmp_path))
    assert [stroke.slice for stroke in po.Painting.load(f"{path}.popout.json").strokes] == [10, 19]
    assert (labels == ball).mean() > 0.995


def test_links_on_points_and_a_contradiction_in_words(browser, tmp_path):
    centres = np.array([(0, 0), (10, 0), (0, 10)])
    points = np.repeat(centres, 40, axis=0) + np.random.default_rng(0).normal(0, 0.6, (120, 2))
    pd.DataFrame(points, columns=["x", "y"]).to_csv(path := tmp_path / "blobs.csv", index=False)
    with painting(path) as server:
        easel = Easel(browser, server.url)
        easel.page.select_option("#verb", "groups")
        easel.page.fill("#k", "2")
        easel.page.press("#k", "Tab")
        easel.page.click("[data-tool=must-link]")
        easel.drag(points[40], points[80])
        easel.press("c")
        easel.drag(points[40], points[80])
        expect(easel.page.locator("#error")).to_contain_text("Contradictory hints")
        easel.press("Control+z")
        labels = pd.read_csv(easel.export("labels", tmp_path))["label"]
    assert labels.tolist() == [2] * 40 + [1] * 80


def test_a_killed_server_loses_no_stroke(browser, photo):
    with painting(photo) as server:
        easel = Easel(browser, server.url)
        stroke_across(easel, LEFT)
    stroke_across(easel, RIGHT, button="right", wait=False)
    expect(easel.page.locator("#error")).to_contain_text("not answering")
    with painting(photo, "--port", urlsplit(server.url).port):
        easel.settle()
        assert is_lit(easel, LEFT) and not is_lit(easel, RIGHT)
    assert [stroke.label for stroke in po.Painting.load(f"{photo}.popout.json").strokes] == [1, 2]


def test_a_large_photo_answers_coarsely_first_and_quick_strokes_supersede(browser, tmp_path):
    PIL.Image.fromarray(two_discs()[0]).resize((1600, 1000)).save(path := tmp_path / "large.jpg")
    with painting(path) as server:
        easel = Easel(browser, server.url)
        for x, button in ((400, "right"), (1200, "left"), (60, "right")):
            easel.drag((x - 30, 500), (x + 30, 500), button=button, wait=False)
        easel.settle()
        assert [url.split("=")[1] for url in easel.requests if "/solve" in url][-2:] == [
            "true",
            "false",
        ]
        assert is_lit(easel, (1200, 600)) and not is_lit(easel, (400, 600))


def test_only_its_own_page_is_served(photo):
    photo.with_name("secret.txt").write_text("secret")
    with painting(photo) as server:
        address = urlsplit(server.url)
        assert server.url == f"http://127.0.0.1:{address.port}/"

        def status(path, body=None, **headers):
            connection = http.client.HTTPConnection(address.netloc)
            connection.request(
                "POST" if body else "GET",
                path,
                body,
                headers | {"Content-Type": "application/json"},
            )
            code = connection.getresponse().status
            connection.close()
            return code

        change = json.dumps({"history": "undo"})
        assert status("/inputs") == status("/inputs/0/edit", change, Origin=server.url[:-1]) == 200
        assert status("/inputs", Host=f"example.com:{address.port}") == 403
        for origin in ("http://example.com", "null", "http://127.0.0.1:1"):
            assert status("/inputs/0/edit", change, Origin=origin) == 403
        for path in (
            "/secret.txt",
            "/../server.py",
            f"/{photo}",
            "/docs",
            "/inputs/1",
            "/inputs/-1",
        ):
            assert status(path) in (400, 404)
        assert status("/inputs/0/edit", json.dumps({"stroke": {"tool": "mark"}})) == 400


def test_bad_input_is_refused_before_serving(cli, photo):
    np.save("graph.npy", 1 - np.eye(5))
    po.Painting((3, 3)).save("other.json")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["missing.png"], "no such file"),
            (["graph.npy"], "only pictures, volumes and 2-D points"),
            ([photo, "--hints", "other.json"], "painted on shape"),
            ([photo, "--port", taken.getsockname()[1]], "cannot be used"),
        ]:
            status, out, err = cli("paint", "--no-browser", *arguments)
            assert (status, out) == (2, "") and cause in err


def test_version_1_hints_open_whole(tmp_path):
    (path := tmp_path / "hints.json").write_text(
        """{"format": "popout-hints", "version": 1, "shape": [9, 12], "classes": ["cat", "sofa"],
        "verb": "groups", "k": 3, "features": "colour",
        "strokes": [{"tool": "mark", "points": [[2, 4], [8, 4]], "radius": 1.2, "label": 2,
                     "slice": 0, "elements": []}],
        "undone": [{"tool": "erase", "points": [[8, 4]], "radius": 1.5}]}"""
    )
    saved, scene = po.Painting.load(path), po.Image(np.zeros((9, 12)))
    assert (saved.classes, saved.verb, saved.k) == (("cat", "sofa"), "groups", 3)
    y, x = np.indices(scene.shape)
    line = np.hypot(x - np.clip(x, 2, 8), y - 4) <= 1.2
    assert np.array_equal(saved.biases(scene)[0].labels, 2 * line)
    assert np.array_equal(
        saved.redo().biases(scene)[0].labels, 2 * (line & (np.hypot(x - 8, y - 4) > 1.5))
    )
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(po.InputError, match="version 2"):
        po.Painting.load(path)
