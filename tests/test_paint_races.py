"""The page where the hand is quicker than the server, or replies overtake each other."""

import threading

import pytest
from browser import Easel, chromium
from easels import LEFT, RIGHT, Tab, saved, serving
from playwright.sync_api import expect

from popout.paint.document import Document

# The reply to the next request whose path ends so comes only once `release` is called.
HOLD = """(end) => {
    const usual = fetch;
    const released = new Promise((done) => (window.release = done));
    window.isHeld = false;
    window.fetch = async (address, options) => {
        if (!address.split('?')[0].endsWith(end)) return usual(address, options);
        window.fetch = usual;
        const response = await usual(address, options);
        window.isHeld = true;
        await released;
        return response;
    };
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def easel(browser, folder):
    with serving(folder) as url:
        yield (easel := Easel(browser, url, 920, 480))
        easel.page.close()
    assert not easel.crashes


def add_class_slowly(easel, name):
    easel.page.evaluate(HOLD, "/add_class")
    easel.page.fill("#new-class input", name)
    easel.page.keyboard.press("Enter")


def release(easel):
    easel.page.evaluate("release()")
    easel.settle()


def test_paint_that_follows_a_new_class_at_once_has_that_class(easel, photo):
    add_class_slowly(easel, "dog")
    easel.drag(LEFT, wait=False)
    easel.drag((6, 6), button="right", wait=False)
    easel.page.mouse.move(*easel.on_screen([RIGHT])[0])
    easel.page.mouse.down()
    release(easel)
    easel.page.mouse.up()
    easel.settle()
    assert [stroke.label for stroke in saved(photo).strokes] == [3, 2, 3]


def test_a_late_reply_leaves_the_class_and_tool_that_were_chosen_since(easel, photo):
    add_class_slowly(easel, "dog")
    easel.page.keyboard.type("gs")
    release(easel)
    easel.drag(LEFT)
    add_class_slowly(easel, "cat")
    easel.page.keyboard.press("x")
    release(easel)
    easel.drag((90, 20), (150, 80))
    assert [(each.tool, each.label) for each in saved(photo).strokes] == [("prefer", 2), ("box", 4)]


def test_a_late_reply_leaves_a_name_that_is_being_typed(easel, photo):
    easel.page.click("[aria-label='Rename figure']")
    easel.page.keyboard.type("ca")
    Tab(easel.page.url.partition("#")[0]).edit("add_class", name="dog")
    expect(easel.page.locator("#picked-class option")).to_have_count(2, timeout=60_000)
    easel.page.keyboard.type("t")
    easel.press("Enter")
    assert saved(photo).classes == ("cat", "ground", "dog")


def test_a_late_listing_does_not_replace_a_newer_one(easel):
    easel.page.evaluate(HOLD, "/inputs")
    easel.page.evaluate("async () => void (window.late = (await import('/session.js')).list())")
    easel.page.wait_for_function("() => isHeld")
    easel.drag(LEFT, wait=False)
    expect(easel.page.locator("#progress")).to_have_text("1 of 3 done", timeout=60_000)
    easel.page.evaluate("release(), late")
    assert easel.page.inner_text("#progress") == "1 of 3 done"


def test_a_view_waits_for_the_first_answer_of_a_new_server(photo, monkeypatch):
    answer, settled, is_awaited = Document._answer, Document.settled, threading.Event()
    monkeypatch.setattr(Document, "_answer", lambda *own: is_awaited.wait() and answer(*own))
    monkeypatch.setattr(Document, "settled", lambda *own: is_awaited.set() or settled(*own))
    with serving(photo) as url:
        tab = Tab(url)
        try:
            assert tab.ask(f"{tab.path}/view/confidence").startswith(b"\x89PNG")
        finally:
            is_awaited.set()
