"""The page in Firefox, driven by its Marionette protocol: Playwright needs a build of its own."""

import contextlib
import json
import shutil
import socket
import subprocess
import time

import pytest
from easels import CORNER, LEFT, RIGHT, save_photo, serving

import popout as po

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
# Once the page is at rest: each place on the screen, and the brightest channel shown below it.
# Scripts from outside cannot import the page's, so this one knows how a photo is fitted.
LOOK = """const [places, done] = arguments;
    const canvas = document.getElementById('stage');
    const look = ([x, y]) => {
        const { left, top, width, height } = canvas.getBoundingClientRect();
        const zoom = Math.min((width - 44) / 160, (height - 44) / 100);
        [x, y] = [width / 2 + zoom * (x - 80), height / 2 + zoom * (y - 50)].map(Math.round);
        const { data } = canvas.getContext('2d').getImageData(x, y + 15 * zoom, 1, 1);
        return [[left + x, top + y].map(Math.round), Math.max(data[0], data[1], data[2])];
    };
    const isBusy = () => document.body.dataset.busy !== 'false';
    const wait = () => setTimeout(() => (isBusy() ? wait() : done(places.map(look))), 50);
    wait();"""
SETTINGS = 'user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);'


@pytest.fixture
def firefox(tmp_path):
    """A function that gives Firefox a WebDriver command."""
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(SETTINGS)
    arguments = [PROGRAM, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with contextlib.ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.DEVNULL))
        stack.callback(process.terminate)
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
        while not (port.exists() and port.read_text()):
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.1)
        line = stack.enter_context(socket.create_connection(("127.0.0.1", int(port.read_text()))))
        replies = stack.enter_context(line.makefile("rb"))

        def reply():
            length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
            return json.loads(replies.read(int(length)))

        def command(name, **parameters):
            message = json.dumps([0, 1, f"WebDriver:{name}", parameters])
            line.sendall(f"{len(message)}:{message}".encode())
            _, _, error, result = reply()
            assert error is None
            return result.get("value", result) if result else None

        reply()
        command("NewSession", timeouts={"script": 120_000})
        yield command


@pytest.mark.skipif(not PROGRAM, reason="Firefox is not installed")
def test_painting_in_firefox(firefox, tmp_path):
    def look(*places):
        return firefox("ExecuteAsyncScript", script=LOOK, args=[places])

    def drag(*places, button=0):
        first, *rest = ({"type": "pointerMove", "x": x, "y": y} for (x, y), _ in look(*places))
        down, up = ({"type": kind, "button": button} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, *rest, up]}
        firefox("PerformActions", actions=[mouse])

    def press(key):
        keys = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        firefox("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])

    def lit():
        return [brightest > 180 for _, brightest in look(LEFT, RIGHT)]

    with serving(photo := save_photo(tmp_path / "a.png")) as url:
        firefox("Navigate", url=url)
        drag((115, 50), (125, 50))
        drag(CORNER, (30, 6), button=2)
        assert lit() == [False, True]
        press("x")
        drag((10, 20), (70, 80))
        assert lit() == [True, True]
    strokes = po.Painting.load(f"{photo}.popout.json").strokes
    assert [(each.tool, each.label) for each in strokes] == [("mark", 1), ("mark", 2), ("box", 1)]
