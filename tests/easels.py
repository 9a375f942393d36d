"""Scenes to paint on, a server within the tests' own process, and a tab without a browser."""

import asyncio
import contextlib
import http.client
import json
import threading
import uuid
from functools import partial
from urllib.parse import unquote, urlencode, urlsplit

import numpy as np
import pandas as pd
import PIL.Image

import popout as po
from popout.cli.options import Options
from popout.cli.paint import make_server

LEFT, RIGHT, CORNER = (40, 50), (120, 50), (6, 6)
CENTRES = np.array([(0, 0), (10, 0), (20, 0), (0, 10), (10, 10), (20, 10), (10, 20)])
HOSTILE = "<img src=x onerror=alert(1)>"

_Y, _X = np.indices((100, 160))
DISCS = (np.hypot(_X - 40, _Y - 50) < 24) + 2 * (np.hypot(_X - 120, _Y - 50) < 24)


def save_photo(path, truth=DISCS, seed=0):
    noise = np.random.default_rng(seed).normal(0, 4, (*truth.shape, 3))
    tints = np.array([(90, 120, 90), (220, 70, 60), (70, 90, 230)])
    PIL.Image.fromarray((tints[truth] + noise).astype(np.uint8)).save(path)
    return path


def save_blobs(path):
    """Seven groups, largest first. Returns the points and their groups."""
    truth = np.repeat(np.arange(1, 8), np.arange(44, 30, -2))
    points = CENTRES[truth - 1] + np.random.default_rng(0).normal(0, 0.7, (len(truth), 2))
    pd.DataFrame(points.round(4), columns=["x", "y"]).to_csv(path, index=False)
    return points, truth


def pixels(path):
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


def saved(path):
    return po.Painting.load(f"{path}.popout.json")


def instances(path):
    document = json.loads(path.read_text())
    names = {each["id"]: each["name"] for each in document["categories"]}
    return [(each["image_id"], names[each["category_id"]]) for each in document["annotations"]]


@contextlib.contextmanager
def serving(source, port=0, **options):
    """The address of a server that is much quicker to start than a process."""
    server, listener = make_server(source, port, Options(**options))
    # Its own loop looks for the end ten times a second, and it lingers after closing its port.
    server.main_loop = partial(asyncio.to_thread, (ended := threading.Event()).wait)
    (thread := threading.Thread(target=server.run, args=([listener],))).start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
    finally:
        server.force_exit = True
        ended.set()
        while listener.fileno() >= 0 and thread.is_alive():
            thread.join(0.002)


class Refused(Exception):
    """With the status and the message."""


class Tab:
    """Makes the requests that the page makes."""

    def __init__(self, url, name=None):
        self.url, self.id = url, uuid.uuid4().hex
        self.open(name)

    def ask(self, path, body=None, headers=(), **query):
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.url).netloc)) as server:
            method, headers = "GET" if body is None else "POST", dict(headers)
            headers["Content-Type"] = "application/json"
            text = None if body is None else json.dumps(body)
            server.request(method, f"{path}?{urlencode(query, True)}", text, headers)
            self.last = server.getresponse()
            content = self.last.read()
        if self.last.status != 200:
            raise Refused(self.last.status, json.loads(content).get("error"))
        is_json = self.last.headers["Content-Type"] == "application/json"
        return json.loads(content) if is_json else content

    def files(self):
        return {file["name"]: file for file in self.ask("/inputs")["files"]}

    def open(self, name=None):
        files = self.files()
        self.path = f"/inputs/{files[name or next(iter(files))]['key']}"
        self.scene = self.ask(self.path)
        return self

    def glance(self):
        return self.ask(f"{self.path}/state", tab=self.id)

    @property
    def shown(self):
        """Once the solve is over."""
        state = self.glance()
        while state["step"]:
            self.ask(f"{self.path}/state", seen=state["revision"])
            state = self.glance()
        return state["painting"]

    def edit(self, action, edit_id=None, **given):
        query = {"id": edit_id or uuid.uuid4().hex, "tab": self.id}
        return self.ask(f"{self.path}/edit/{action}", given, version=self.scene["version"], **query)

    def draw(self, *points, tool="mark", **fields):
        assert self.shown
        return self.edit("draw", stroke={"tool": tool, "points": points, "radius": 2} | fields)

    def edit_found(self, action, id, **given):
        return self.edit(action, id=id, serial=self.shown["serial"], **given)

    def element(self, x, y):
        return y * self.scene["shape"][1] + x

    def export(self, what, folder, of_all=False, **query):
        content = self.ask(f"{'' if of_all else self.path}/export/{what}", {}, **query)
        self.said = json.loads(unquote(self.last.headers["Popout-Export"]))
        (path := folder / self.said["name"]).write_bytes(content)
        return path

    def labels(self, folder):
        path = self.export("labels", folder)
        return pd.read_csv(path)["label"].to_numpy() if path.suffix == ".csv" else pixels(path)

    def classes(self):
        return {each["label"]: each["name"] for each in self.shown["classes"]}
