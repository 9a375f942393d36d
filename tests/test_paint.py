"""The page, in real Chromium against a real server."""

import json
import os
import re
import threading
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from browser import Easel, chromium
from easels import CORNER, DISCS, HOSTILE, LEFT, RIGHT, pixels, save_blobs, save_photo, serving
from playwright.sync_api import expect
from test_object_model import PHOTO, TRUTH, StandIn

import popout as po
from popout.engine.control import checkpoint
from popout.evidence.object_model import segmented
from popout.examples import iou
from popout.paint import networks
from popout.paint.document import Document

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    """Opens tabs, whose scripts must not fail or ask anything of another server."""
    opened = []

    def open_tab(url, width=920, **device):
        # Without a GPU, most of a test's time goes into drawing the window.
        opened.append((url, Easel(browser, url, width, 480, **device)))
        return opened[-1][1]

    yield open_tab
    for url, easel in opened:
        easel.page.close()
        assert not easel.crashes
        assert all(each.removeprefix("blob:").startswith(url) for each in easel.requests)


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "in").mkdir()
    return save_photo(tmp_path / "in" / "a.png")


def is_lit(easel, centre):
    """The ground is dimmed. The place is off the strokes."""
    return easel.colour_at((centre[0], centre[1] + 15)).max() > 180


def stroke_across(easel, centre, **options):
    easel.drag((centre[0] - 5, centre[1]), (centre[0] + 5, centre[1]), **options)


def strokes_of(path):
    return [(each.tool, each.label) for each in po.Painting.load(f"{path}.popout.json").strokes]


def intercept(easel, pattern, handlers):
    """By the last part of a request's path, for as long as that is among the `handlers`. A route
    that is set or removed just before a request may miss it."""

    def handle(route):
        name = urlsplit(route.request.url).path.rpartition("/")[2]
        handlers.get(name, lambda route: route.continue_())(route)

    easel.page.route(pattern, handle)


def test_paint_undo_reload_export_and_replay(tab, photo, tmp_path, cli):
    with serving(photo) as url:
        easel = tab(url)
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
        labels, cutout = (easel.export(what, tmp_path) for what in ("labels", "cutout"))
    assert (pixels(labels) == (DISCS > 0)).mean() > 0.995
    assert np.array_equal(pixels(cutout)[..., 3] > 127, pixels(labels) > 0)
    assert cli("figure", photo, "--hints", f"{photo}.popout.json", "-o", "again.png")[0] == 0
    assert np.array_equal(pixels("again.png"), pixels(labels))


def test_every_tool_and_view_on_a_photo(tab, photo):
    with serving(photo) as url:
        easel, held = tab(url), []
        # Well ahead of its use: a request that slips past a new route is never reported.
        easel.page.route("**/view/vector2*", lambda route: held.append(route))
        easel.press("x")
        easel.drag((90, 20), (150, 80))
        assert is_lit(easel, RIGHT) and not is_lit(easel, LEFT)
        easel.drag((93, 23), (100, 23), button="right")
        assert strokes_of(photo) == [("box", 1), ("mark", 2)]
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
        assert not is_lit(easel, LEFT)

        shown = {tuple(easel.colour_at((40, 65)))}
        for key in ("transparent", "unsure", "one side"):
            easel.press("v")
            expect(easel.page.locator("#key")).to_contain_text(key)
            shown.add(tuple(easel.colour_at((40, 65))))
        assert len(shown) == 4
        # A view that takes long shows neither the old picture nor a silent page.
        easel.page.keyboard.press("v")
        expect(easel.page.locator("#view")).to_have_value("vector2")
        expect(easel.page.locator("#status")).to_have_text("Working out the patterns…")
        assert np.abs(easel.colour_at((40, 65)) - (220, 70, 60)).max() < 20
        easel.page.select_option("#view", "result")
        for route in held:
            route.fulfill(status=400, json={})

        before = easel.on_screen([LEFT, RIGHT])
        easel.page.mouse.move(*before[0])
        easel.page.mouse.wheel(0, -400)
        stage = easel.page.evaluate_handle("async () => (await import('/stage.js')).stage")
        easel.page.wait_for_function("(stage) => stage.isMoved", arg=stage)
        after = easel.on_screen([LEFT, RIGHT])
        assert np.allclose(after[0], before[0], atol=2) and after[1, 0] > before[1, 0] + 100
        easel.drag(LEFT, (50, 50), button="middle", wait=False)
        assert easel.on_screen([LEFT])[0, 0] > after[0, 0] + 50


def test_a_folder_with_named_classes_and_a_bad_file_in_a_narrow_window(tab, photo, tmp_path):
    first = photo.rename(photo.with_name(f"{HOSTILE}.png"))
    save_photo(photo.with_name("b.png"))
    photo.with_name("z.png").write_text("not a picture")
    with serving(photo.parent) as url:
        page = (easel := tab(url, width=640)).page
        stroke_across(easel, LEFT)
        page.fill("#new-class input", "dgo")
        easel.press("Enter")
        stroke_across(easel, RIGHT)
        page.click("[aria-label='Rename dgo']")
        page.keyboard.type(HOSTILE)
        easel.press("Enter")
        page.locator("#classes [type=color]").last.fill("#00ffff")
        easel.settle()
        assert np.abs(easel.colour_at(RIGHT) - (0, 255, 255)).max() < 40
        expect(page.locator("#key button span")).to_have_text(["1 · figure", f"2 · {HOSTILE}"])
        expect(page.locator("#progress")).to_have_text("1 of 3 done 1 broken")
        assert page.inner_text("#name").startswith(first.name) and not page.locator("img").count()
        for control in page.locator("button:visible, select:visible, input:visible").all():
            box = control.bounding_box()
            assert 0 <= box["x"] <= 640 - box["width"]

        easel.press("d")
        expect(page.locator("#name")).to_have_text("b.png (2 of 3)")
        expect(page.locator("#classes .row span").last).to_have_text(HOSTILE)
        easel.press("ArrowRight")
        expect(page.locator("#error")).to_contain_text("z.png cannot be read")
        easel.click("#files button >> nth=0")
        expect(page.locator("#error")).to_be_hidden()
        listed = json.loads(easel.export("coco", tmp_path, "export-all").read_text())
        expect(page.locator("#notice")).to_contain_text("Exported 2 of 3 files")
    assert {each["name"] for each in listed["categories"]} == {"figure", HOSTILE}


def test_a_large_folder_has_few_tiles_and_finds_files_by_name(tab, photo):
    for k in range(1002):
        os.link(photo, photo.with_name(f"b{k}.png"))
    photo.with_name("b3x.png").write_text("not a picture")
    with serving(photo.parent) as url:
        page, tiles = (easel := tab(url)).page, "#files button"
        expect(page.locator("#progress")).to_have_text("0 of 1,004 done 1 broken")
        page.keyboard.type("/B1000\n")
        expect(page.locator("#name")).to_have_text("b1000.png (1,003 of 1,004)")
        expect(page.locator(f"{tiles}[aria-current=true]")).to_be_in_viewport()
        assert page.locator(tiles).count() < 40
        easel.settle()
        easel.press("d")
        expect(page.locator(f"{tiles}[aria-current=true]")).to_have_text("b1001.png")
        for status, name in (("broken", "b3x.png"), ("done", "b1000.png")):
            page.fill("#find", status)
            expect(page.locator(tiles)).to_have_text([name])


def test_two_tabs_show_one_painting_and_lost_requests_count_once(tab, photo):
    with serving(photo) as url:
        one, other = tab(url, width=640), tab(url, width=640)
        troubles = {"undo": lambda route: (route.fetch(), route.abort())}
        intercept(one, "**/edit/*", troubles)
        stroke_across(one, LEFT)
        stroke_across(other, RIGHT)
        stroke_across(one, CORNER, button="right")
        one.page.keyboard.press("Control+z")
        expect(one.page.locator("#waiting")).to_be_visible()
        troubles.clear()
        expect(one.page.locator("#saved")).to_have_text("Saved")
        assert len(strokes_of(photo)) == 2
        one.press("Control+z")
        expect(other.page.locator("#status")).to_have_text(one.page.inner_text("#status"))
        for easel in (one, other):
            easel.settle()
            assert is_lit(easel, RIGHT) and not is_lit(easel, LEFT)

        # As from a server that is stopping.
        troubles["draw"] = lambda route: route.fulfill(status=500, body="Error")
        stroke_across(one, LEFT)
        one.page.on("dialog", lambda leaving: leaving.accept())
        one.page.reload()
        troubles.clear()
        expect(one.page.locator("#saved")).to_have_text("Saved")
        assert len(strokes_of(photo)) == 2


def test_keys_after_a_slider_on_a_button_and_during_a_drag(tab, photo):
    save_photo(photo.with_name("b.png"))
    for name in ("0", *(f"c{k}" for k in range(20))):
        photo.with_name(f"{name}.png").write_text("not a picture")
    with serving(photo.parent) as url:
        page = (easel := tab(url)).page
        # It opens past the broken first file, and finds those that are out of view.
        expect(page.locator("#progress")).to_contain_text("21 broken")
        # As on a busy machine, where keys overtake timers.
        page.evaluate("{ const set = setTimeout; setTimeout = (f, ms = 0) => set(f, ms + 500); } 0")
        page.click("#size")
        size = page.input_value("#size")
        easel.press("ArrowRight")
        assert page.inner_text("#name").startswith("b.png") and page.input_value("#size") == size
        page.focus("#previous")
        easel.press("Space")
        start, end = easel.on_screen([LEFT, (50, 50)])
        page.mouse.move(*start)
        page.mouse.down()
        page.keyboard.press("ArrowRight")
        page.mouse.move(*end)
        page.mouse.up()
        easel.settle()
    assert [path.name for path in photo.parent.glob("*.json")] == ["a.png.popout.json"]


def test_a_tab_outlives_its_server(tab, photo, monkeypatch):
    other = save_photo(photo.with_name("b.png"))
    monkeypatch.setattr("sys.argv", ["popout", "paint", "--no-browser", str(photo)])
    with serving(photo) as url:
        page = (easel := tab(url)).page
        stroke_across(easel, LEFT)
    port = urlsplit(url).port
    stroke_across(easel, RIGHT, button="right", wait=False)
    expect(page.locator("#waiting")).to_contain_text("not answering")
    command = page.inner_text("#waiting code")
    assert re.fullmatch(rf"cd .* && popout paint --no-browser {photo} --port {port}", command)
    with serving(other, port):
        expect(page.locator("#waiting")).to_contain_text("runs without a.png")
        stroke_across(easel, (6, 94), button="right")
        expect(page.locator("#waiting")).to_contain_text("2 changes to a.png")
    with serving(photo, port):
        expect(page.locator("#waiting")).to_be_hidden()
        page.select_option("#view", "confidence")
        easel.settle()
        assert page.is_hidden("#error") and not np.array_equal(easel.colour_at((40, 65)), 0)
        easel.press("Shift+v", "Shift+v")
        assert is_lit(easel, LEFT) and not is_lit(easel, RIGHT)
    assert strokes_of(photo) == [("mark", 1), ("mark", 2), ("mark", 2)]
    assert not other.with_name("b.png.popout.json").exists()


def test_fingers_and_a_pen(tab, photo):
    with serving(photo) as url:
        easel = tab(url, has_touch=True)
        device = easel.page.context.new_cdp_session(easel.page)

        def touch(kind, *places):
            points = [{"x": x, "y": y, "id": k} for k, (x, y) in enumerate(places)]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        def pen(kind, place, button):
            event = {"type": kind, "x": place[0], "y": place[1], "button": button, "clickCount": 1}
            device.send("Input.dispatchMouseEvent", event | {"pointerType": "pen"})

        left, right, corner = easel.on_screen([LEFT, RIGHT, CORNER])
        touch("touchStart", left)
        touch("touchMove", left + 20)
        touch("touchEnd")
        touch("touchStart", corner)
        touch("touchCancel")
        pen("mousePressed", right, "right")
        touch("touchStart", corner)  # The hand that holds the pen.
        touch("touchEnd")
        pen("mouseMoved", right + 20, "right")
        pen("mouseReleased", right + 20, "right")
        easel.settle()
        assert is_lit(easel, LEFT) and not is_lit(easel, RIGHT)
        apart = np.array([60, 0])
        touch("touchStart", left)
        touch("touchStart", left, right)
        touch("touchMove", left - apart, right + apart)
        touch("touchEnd")
        easel.settle()
        assert np.allclose(easel.on_screen([LEFT, RIGHT]), [left - apart, right + apart], atol=2)
    assert strokes_of(photo) == [("mark", 1), ("mark", 2)]


def test_clicks_with_the_object_model_give_instances(tab, tmp_path, monkeypatch, cli):
    monkeypatch.setattr(segmented, "Segmenter", StandIn)
    monkeypatch.setattr(StandIn, "made", 0)
    monkeypatch.setattr(networks, "wait_for", lambda painting: None)
    PIL.Image.fromarray(PHOTO).save(path := tmp_path / "things.png")
    with serving(path) as url:
        easel = tab(url)
        easel.click("[data-guide=sam2]")
        expect(easel.page.locator("[data-guide][aria-pressed=true]")).to_contain_text("Object")
        expect(easel.page.locator("#status")).to_contain_text("click on the thing")
        easel.drag((40, 40))
        for place in ((96, 40), (155, 36)):
            easel.press("n")
            easel.drag(place)
        easel.page.dblclick("#remove", delay=200)
        easel.settle()
        assert len(strokes_of(path)) == 2
        easel.press("Control+z")
        labels = pixels(easel.export("labels", tmp_path))
    assert StandIn.made == 1 and min(iou(labels == id, id == TRUTH) for id in (1, 2, 3)) > 0.93
    assert cli("replay", path, "-o", "again.png")[0] == 0
    assert np.array_equal(pixels("again.png"), labels)


def test_a_volume_in_two_planes(tab, tmp_path):
    z, y, x = np.indices((20, 40, 50))
    ball = (2 * (z - 10)) ** 2 + (y - 20) ** 2 + (x - 30) ** 2 < 100
    values = 500 + 300 * ball + np.random.default_rng(0).normal(0, 20, ball.shape)
    tifffile.imwrite(path := tmp_path / "ball.tif", values.astype(np.uint16))
    with serving(path, spacing="2,1,1") as url:
        easel = tab(url)
        easel.click("[data-verb=figure]")
        easel.drag((28, 20), (32, 20))
        easel.page.select_option("#plane", "2")
        easel.settle()
        assert (
            easel.page.inner_text("#slice-number") == "30" and easel.colour_at((20, 8)).min() > 150
        )
        origin, corner = easel.on_screen([(0, 0), (2, 1)])
        assert np.ptp(corner - origin) == pytest.approx(0, abs=1e-6)
        easel.press(*["ArrowUp"] * 15)
        easel.drag((5, 3), (30, 3), button="right")
        dim = easel.colour_at((20, 12))
        easel.page.fill("#high", "0.2")
        easel.settle()
        assert easel.colour_at((20, 12)).sum() > dim.sum()
        labels = tifffile.imread(easel.export("labels", tmp_path))
        easel.press("t")
        assert easel.page.is_checked("#use-lesson")
    strokes = po.Painting.load(f"{path}.popout.json").strokes
    assert [(stroke.axis, stroke.slice) for stroke in strokes] == [(0, 10), (2, 45)]
    assert (labels == ball).mean() > 0.995


def test_a_table_has_axes_brushes_and_links_that_can_be_erased(tab, tmp_path):
    points, truth = save_blobs(path := tmp_path / "people.csv")
    points = points * (2, 4000) + (25, 30_000)
    pd.DataFrame(points, columns=["age", "income"]).to_csv(path, index=False)
    first, second, third = (points[truth == id][0] for id in (1, 2, 5))
    with serving(path) as url:
        page = (easel := tab(url)).page
        assert np.ptp(easel.on_screen(points), axis=0).min() > 280
        expect(page.locator("#across option:checked")).to_have_text("age")
        expect(page.get_by_text("Right-drag paints the ground")).to_be_hidden()
        easel.drag(third)
        easel.drag(first)
        expect(page.locator("#key [aria-pressed=true]")).to_contain_text("group 5")
        assert strokes_of(path)[-1] == ("mark", 5) and easel.colour_at(first)[1] > 150
        easel.press("Control+z", "Control+z", "m")
        easel.drag(first, second)
        easel.press("c")
        easel.drag(first, second)
        expect(page.locator("#error")).to_contain_text("cannot all hold for the ringed")
        height = np.ptp(easel.on_screen([(0, 0), (0, 1)])[:, 1])
        ring = easel.colour_at((first[0], first[1] + 13 / height))
        assert ring[0] > 200 > 100 > ring[1]
        easel.press("e")
        easel.drag((first + second) / 2)
        expect(page.locator("#error")).to_be_hidden()
        assert strokes_of(path) == []
        easel.press("j")
        easel.drag(first, second)
        labels = pd.read_csv(easel.export("labels", tmp_path))["label"]
    assert np.array_equal(labels, np.where(truth == 2, 1, truth))


def test_a_large_photo_answers_coarsely_first_and_quick_strokes_supersede(tab, photo, monkeypatch):
    answer, may_finish = Document._answer, threading.Event()

    def held_answer(document, scene, painting):
        """Or a slow page would ask for the coarse answer only once it is replaced."""
        while painting.strokes and scene is document.scene and not may_finish.wait(0.02):
            checkpoint("")
        return answer(document, scene, painting)

    monkeypatch.setattr(Document, "_answer", held_answer)
    with PIL.Image.open(photo) as small:
        small.resize((1280, 800)).save(path := photo.with_name("large.jpg"))
    with serving(path) as url:
        easel = tab(url)
        easel.page.evaluate(
            """async () => {
            const { stage } = await import('/stage.js');
            const show = stage.show.bind(stage);
            window.widths = [];
            stage.show = (layer) => (widths.push(layer.width), show(layer));
        }"""
        )
        for x, button in ((320, "right"), (960, "left"), (60, "right")):
            easel.drag((x - 30, 400), (x + 30, 400), button=button, wait=False)
        try:
            expect(easel.page.locator("#saved")).to_have_text("Saved")
            easel.page.wait_for_function("() => widths.at(-1) === 640")
        finally:
            may_finish.set()
        easel.settle()
        assert easel.page.evaluate("widths")[-1] == 1280
        assert is_lit(easel, (960, 480)) and not is_lit(easel, (320, 480))
