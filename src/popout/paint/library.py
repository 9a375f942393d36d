"""The inputs that the server offers, of which the latest few stay open."""

import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from popout.engine.control import watching
from popout.errors import InputError
from popout.paint import views, words
from popout.paint.document import Document
from popout.paint.paintings import NotNow, Paintings, stamp_of
from popout.paint.seen_ids import SeenIds
from popout.scenes.scene import Scene

_KEPT_OPEN = 2
_IN_USE = 3.0  # Seconds since a tab last asked, within which an input is not closed.
_SURVEY = 0.1  # Seconds for which one request tries inputs.
_LARGEST_TRIED = 50_000_000  # Bytes. Larger inputs are read only when they are asked for.


class Library:
    """An input's key comes from its whole path, so a tab that outlives its server cannot reach
    another input by it. `replay_all` is the command line's `replay` of the folder, and gives
    each input's row of the summary."""

    def __init__(
        self,
        source: Path,
        paintings: Paintings,
        read: Callable[[Path], Scene],
        replay_all: Callable[[list[str], str | None, bool], dict[Path, Any]],
    ) -> None:
        self.source, self.paintings = source, paintings
        self.read, self.replay_all = read, replay_all
        folders = {parent: parent.resolve() for parent in {path.parent for path in paintings.files}}
        self.paths = {_key(folders[path.parent] / path.name): path for path in paintings.files}
        self.task = ""  # How an export or a lesson is getting on.
        self.is_stopping = False
        self.changes = 0  # To the listing.
        self.seen_ids = SeenIds(paintings.shared_file.parent, paintings.is_folder)
        self._faults: dict[Path, str] = {}
        self._untried = deque(paintings.files if paintings.is_folder else ())
        self._thumbnails: dict[tuple[Path, tuple[int, ...]], bytes] = {}
        self._documents: dict[Path, Document] = {}
        self._opening = {path: threading.Lock() for path in paintings.files}

    def __getitem__(self, key: str) -> Document:
        """With the painting as it is on disk now."""
        path = self._path(key)
        with self._opening[path], self._noting_faults(path):
            document, stamp = self._documents.get(path), stamp_of(path)
            if document is None or (stamp and stamp != document.stamp):
                # Sizing up a new scene takes a while, so it is done before the lock is taken.
                self.paintings.of(path, scene := self.read(path))
                self._close(path)
                document = self._documents[path] = Document(path, stamp, scene)
            with self.paintings.lock:
                document.follow(self.paintings.of(path, document.scene))
            document.asked_at = time.monotonic()
        for old in sorted(self._documents.copy().values(), key=lambda d: d.asked_at)[:-_KEPT_OPEN]:
            if old.asked_at < time.monotonic() - _IN_USE:
                self._close(old.path)
        return document

    def listing(self) -> list[dict[str, Any]]:
        done = {path for path, own in self.paintings.as_saved().items() if own.is_done}
        statuses = dict.fromkeys(done, "done") | dict.fromkeys(self._faults.copy(), "broken")
        return [
            {
                "key": key,
                "name": path.name,
                "status": statuses.get(path, "untouched"),
                "fault": words.sentence(fault) if (fault := self._faults.get(path)) else "",
            }
            for key, path in self.paths.items()
        ]

    def thumbnail(self, key: str) -> bytes:
        path = self._path(key)
        if (version := (path, stamp_of(path))) not in self._thumbnails:
            self._thumbnails[version] = views.thumbnail(self._tried(path))
        return self._thumbnails[version]

    def survey(self) -> int:
        """Reads a few more inputs to find the broken ones, and says how many are left."""
        deadline = time.monotonic() + _SURVEY
        while self._untried and time.monotonic() < deadline:
            # Another tab's request may have taken the last.
            with suppress(NotNow, IndexError):
                path = self._untried.popleft()
                is_small = path.is_file() and path.stat().st_size <= _LARGEST_TRIED
                if is_small and (path, stamp_of(path)) not in self._thumbnails:
                    self._tried(path)
        return len(self._untried)

    @contextmanager
    def working(self, doing: str) -> Iterator[None]:
        """Lets the page follow a long task, and stop it."""

        def watch(step: str) -> bool:
            self.task = words.task(doing, step) or self.task
            return self.is_stopping

        self.task, self.is_stopping = f"{doing}…", False
        try:
            with watching(watch):
                yield
        finally:
            self.task = ""

    def _path(self, key: str) -> Path:
        if key not in self.paths:
            raise NotNow("the popout that runs here now has other files")
        return self.paths[key]

    def _tried(self, path: Path) -> Scene:
        with self._noting_faults(path):
            self.paintings.saved(path, scene := self.read(path))
        return scene

    def _close(self, path: Path) -> None:
        if document := self._documents.pop(path, None):
            document.close()

    @contextmanager
    def _noting_faults(self, path: Path) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.changes += path not in self._faults
            self._faults[path] = str(error).replace(str(path), path.name)
            raise NotNow(self._faults[path]) from None
        self.changes += self._faults.pop(path, None) is not None


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
