"""The page's server where the world fails it: downloads, a read-only folder and a full disk."""

import contextlib
import errno
import http.server
import json
import os
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from browser import painting
from easels import CORNER, LEFT, RIGHT, Refused, Tab, save_photo, saved, serving

import popout as po


class Hub(http.server.BaseHTTPRequestHandler):
    """It refuses; or it sends any model's settings, 12 MB of its weights, and then nothing."""

    refuses, closing = True, threading.Event()

    def do_GET(self):
        is_settings = self.path.endswith("/config.json")
        if Hub.refuses or not (is_settings or self.path.endswith("/model.safetensors")):
            return self.send_error(403 if Hub.refuses else 404)
        content = json.dumps({"model_type": "sam2"}).encode() if is_settings else bytes(12_000_000)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content) if is_settings else 156_000_000))
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{len(content)}"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)
            is_settings or Hub.closing.wait()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        Hub.closing.set()
        server.shutdown()


def test_a_download_that_fails_or_stalls_holds_nothing_up(hub, tmp_path):
    photo = save_photo(tmp_path / "a.png")
    own = {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path / "cache"), "HF_HUB_DISABLE_XET": "1"}
    usual = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    with painting(photo, env=usual | own | {"HF_HUB_DOWNLOAD_TIMEOUT": "300"}) as server:
        tab = Tab(server.url)
        tab.edit("go_by", guide="sam2")
        assert tab.shown["error"].startswith(
            "The object model could not be loaded. Choose it again"
        )
        Hub.refuses, deadline = False, time.monotonic() + 60
        tab.edit("go_by", guide="sam2")
        while not re.match(
            r"Downloading the object model: 1\d of 156 MB", step := tab.glance()["step"]
        ):
            assert time.monotonic() < deadline, step
            time.sleep(0.1)
        tab.edit("go_by", guide="colour")
        tab.draw(LEFT)
        assert Tab(server.url).shown["summary"].startswith("1 thing, covering 11.")
        tab.edit("go_by", guide="sam2")
        with ThreadPoolExecutor() as pool:
            export = pool.submit(Tab(server.url).labels, tmp_path)
            while "downloading" not in tab.glance()["task"]:
                assert time.monotonic() < deadline + 60
            server.send_signal(signal.SIGINT)
            assert "That was stopped" in str(export.exception(20))
        assert server.wait(20) == 0


def test_a_read_only_folder_is_refused_or_waited_out(tmp_path, cli, monkeypatch):
    (folder := tmp_path / "in").mkdir()
    photo = save_photo(folder / "a.png")
    # Root may write anywhere, so the folder's mode is read as it would be for anyone else.
    access = os.access
    monkeypatch.setattr(
        os,
        "access",
        lambda path, mode, **rest: (
            access(path, mode, **rest) and (mode != os.W_OK or bool(os.stat(path).st_mode & 0o200))
        ),
    )
    folder.chmod(0o555)
    status, _, err = cli("paint", folder, "--no-browser")
    assert status == 2 and "read-only; --hints says where" in err
    with serving(folder, hints=(elsewhere := tmp_path / "hints")) as url:
        tab = Tab(url)
        tab.draw(LEFT)
        elsewhere.chmod(0o555)
        with pytest.raises(Refused, match=r"503.*read-only"):
            tab.draw(RIGHT)
        assert tab.labels(tmp_path).any()
        elsewhere.chmod(0o755)
        tab.draw(RIGHT)
    assert len(po.Painting.load(elsewhere / "a.png.popout.json").strokes) == 2
    assert list(folder.iterdir()) == [photo]


@contextlib.contextmanager
def disk_full_at(size):
    """The system refuses to let any file of this process grow past `size`."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_leaves_the_hints_whole_and_the_stroke_waiting(tmp_path):
    photo, hints = save_photo(tmp_path / "a.png"), tmp_path / "a.png.popout.json"
    with serving(photo) as url:
        tab = Tab(url)
        tab.draw(LEFT)
        before, stroke = hints.read_bytes(), {"tool": "mark", "points": [CORNER], "label": 2}
        assert tab.shown
        with disk_full_at(len(before)), pytest.raises(Refused, match=r"503.*cannot be written"):
            tab.edit("draw", "waiting", stroke=stroke)
        assert hints.read_bytes() == before and sorted(tmp_path.iterdir()) == [photo, hints]
        assert len(tab.shown["strokes"]) == 1
        tab.edit("draw", "waiting", stroke=stroke)
    assert len(po.Painting.load(hints).strokes) == 2


@pytest.mark.parametrize("trouble", ["full", "b.png", "folder"])
def test_a_renaming_that_fails_part_way_changes_no_file(folder, monkeypatch, trouble):
    move = Path.replace

    def refuse(draft, target):
        """As for a file that is locked, or another user's."""
        if target.name == f"{trouble}.popout.json":
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))
        return move(draft, target)

    def contents():
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    with serving(folder) as url:
        a, b, c = (Tab(url, f"{name}.png") for name in "abc")
        label = a.edit("add_class", name="dgo")["label"]
        for tab in (a, c, *[b] * 5):
            tab.draw(LEFT, label=label)
        before = contents()
        with contextlib.ExitStack() as stack:
            stack.enter_context(monkeypatch.context()).setattr(Path, "replace", refuse)
            if trouble == "full":
                stack.enter_context(disk_full_at(len(before["b.png.popout.json"]) - 1))
            with pytest.raises(Refused, match=r"503.*cannot be written"):
                a.edit("rename_class", "waiting", label=label, name="dog")
        assert b.classes() == {1: "figure", 2: "ground", 3: "dgo"} and contents() == before
        a.edit("rename_class", "waiting", label=label, name="dog")
    assert {saved(folder / f"{name}.png").classes[2:] for name in "abc"} == {("dog",)}
