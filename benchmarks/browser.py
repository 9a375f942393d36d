"""`popout paint` in headless Chromium, for its tests and its benchmark."""

import contextlib
import shutil
import subprocess
import sys

import numpy as np
from playwright.sync_api import sync_playwright

PATIENCE = 240_000  # Milliseconds: a first run compiles.
# Left on, these draw an address bar and start a spare process for each page that is opened.
_UNUSED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI,"
    "SpareRendererForSitePerProcess"
)
_LEAN = [
    *("--disable-gpu", "--disable-software-rasterizer", "--disable-quic"),
    f"--disable-features={_UNUSED}",
]


@contextlib.contextmanager
def chromium():
    """The one on PATH, or else Playwright's own."""
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_LEAN)
        yield browser
        browser.close()


@contextlib.contextmanager
def painting(*arguments, **process):
    """A running server, whose `url` is the line that it printed."""
    command = [sys.executable, "-m", "popout", "paint", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **process) as server:
        try:
            server.url = server.stdout.readline().strip()
            yield server
        finally:
            server.kill()


class Easel:
    """One page, used as a person would. Places are (x, y) in the scene."""

    def __init__(self, browser, url, width=1200, height=780, **device):
        self.page = browser.new_page(viewport={"width": width, "height": height}, **device)
        self.page.set_default_timeout(PATIENCE)
        self.crashes, self.requests = [], []
        self.page.on("pageerror", lambda error: self.crashes.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.settle()

    def settle(self):
        self.page.wait_for_function("() => document.body.dataset.busy === 'false'")

    def on_screen(self, places):
        script = "async (places) => places.map((await import('/stage.js')).stage.toScreen)"
        corner = self.page.locator("#stage").bounding_box()
        return np.add(
            self.page.evaluate(script, np.array(places, float).tolist()), [corner["x"], corner["y"]]
        )

    def drag(self, *places, button="left", wait=True):
        first, *rest = self.on_screen(places)
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        for place in rest:
            self.page.mouse.move(*place, steps=2)
        self.page.mouse.up(button=button)
        if wait:
            self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def click(self, selector):
        self.page.click(selector)
        self.settle()

    def colour_at(self, place):
        """What the canvas shows there."""
        script = """async (place) => {
            const { stage } = await import('/stage.js');
            await stage.draw();
            const context = stage.canvas.getContext('2d');
            return [...context.getImageData(...stage.toScreen(place), 1, 1).data];
        }"""
        return np.array(self.page.evaluate(script, list(place))[:3])

    def export(self, what, folder, of="export"):
        """`of` is "export-all" for the whole folder."""
        self.page.click("#export")
        with self.page.expect_download() as download:
            self.page.click(f"[data-{of}={what}]")
        download.value.save_as(path := folder / download.value.suggested_filename)
        self.settle()
        return path
