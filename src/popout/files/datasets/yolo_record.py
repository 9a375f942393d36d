"""Which picture each of a YOLO data set's label files is of, so that no other is replaced."""

import hashlib
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from popout.errors import InputError
from popout.files.reading import reading

Sources = Mapping[str, Path | None]  # Each picture's file by its name, unless it is an array.


class Record:
    def __init__(self, folder: Path) -> None:
        self.path, self._folder = folder / ".popout-labels.json", folder.resolve()
        self._entries: dict[str, dict[str, str]] = {}
        if self.path.exists():
            with reading(self.path):
                self._entries = {
                    name: {key: str(entry[key]) for key in ("picture", "picture_sha256", "sha256")}
                    for name, entry in json.loads(self.path.read_bytes()).items()
                }

    def check(self, file: Path, source: Path | None) -> None:
        """Refuse a label file that was edited, or whose picture had another path and content."""
        if not file.exists():
            return
        entry = self._entries.get(file.name.casefold())
        if entry is None or entry["sha256"] != _digest(file):
            raise InputError(
                f"{file} was written or changed outside popout; move it, or write to another folder"
            )
        is_moved = entry["picture"] != self._place(source)
        if is_moved and not (entry["picture_sha256"] == _digest(source) != ""):
            raise InputError(
                f"{file} holds the labels of another picture than {source or 'this one'}; rename "
                "the picture, or write to another folder"
            )

    def add(self, file: Path, text: str, source: Path | None) -> None:
        self._entries[file.name.casefold()] = {
            "picture": self._place(source),
            "picture_sha256": _digest(source),
            "sha256": hashlib.sha256(text.encode()).hexdigest(),
        }

    def text(self) -> str:
        return json.dumps(self._entries, indent=1)

    def stale(self, failed: Collection[Path]) -> list[Path]:
        """The label files whose pictures have failed or are gone."""
        places = set(map(self._place, failed))
        names = {
            name
            for name, entry in self._entries.items()
            if entry["picture"] in places or not (self._folder / entry["picture"]).exists()
        }
        files = sorted(self.path.with_name("labels").glob("*.txt"))
        return [file for file in files if file.name.casefold() in names]

    def _place(self, source: Path | None) -> str:
        if source is None:
            return ""
        own = source.resolve()
        # On Windows, no path leads from one drive to another.
        is_near = own.drive == self._folder.drive
        return Path(os.path.relpath(own, self._folder) if is_near else own).as_posix()


def _digest(path: Path | None) -> str:
    if path is None or not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
