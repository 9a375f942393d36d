"""The paintings of all the inputs, on disk. Those of a folder share their classes, by name."""

import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from popout.bias.row_keys import keyed
from popout.bias.stroke import Stroke
from popout.errors import InputError
from popout.files.hints.painting import Class, Painting
from popout.files.hints.painting_file import hints_file, shared_file, write_paintings
from popout.paint.palettes import following, is_part, join, labels_in, renumbered
from popout.scenes.scene import Scene
from popout.verbs.painted.first_painting import first_painting

_BLANK = Painting((), verb="auto")
_CARRIED_ON = ("verb", "features", "object_model")


class NotNow(Exception):
    """A change cannot be saved yet, so the page keeps it and tries again."""


def stamp_of(path: Path) -> tuple[int, ...]:
    """What changes when the file does; empty if it is missing."""
    with suppress(OSError):
        return (status := path.stat()).st_mtime_ns, status.st_size, status.st_ino
    return ()


class Paintings:
    """Files are read again once they change, so another server's strokes are built on."""

    def __init__(
        self, sources: list[Path], given: Path | None, is_folder: bool, features: str | None
    ) -> None:
        self.files = {source: hints_file(source, given) for source in sources}
        self.shared_file, self.is_folder = shared_file(sources[0], given), is_folder
        self.lock = threading.RLock()
        self._features = features
        self._saved = set[Path]()  # The files that this server has written.
        self._read: dict[Path, tuple[tuple[int, ...], Painting]] = {}
        self._palette: dict[int, Class] = {}
        self._gathered_at: tuple[int, ...] | None = None

    def of(self, source: Path, scene: Scene) -> Painting:
        return self.saved(source, scene) or first_painting(scene, self.shared())

    def saved(self, source: Path, scene: Scene) -> Painting | None:
        with self.lock:
            if (stored := self._current(file := self.files[source])) is None:
                return None
            if stored.shape != scene.shape:
                raise InputError(
                    f"{file.name} was painted on shape {stored.shape}, not {scene.shape}; "
                    "move it away to start afresh"
                )
            if (painting := _with_keys(stored, scene)) != stored:
                with suppress(NotNow):
                    self._write({file: painting})
            return painting

    def shared(self) -> Painting:
        """What an untouched input starts from."""
        with self.lock:
            blank = replace(_BLANK, folder=self.shared_file.parent)
            return self._current(self.shared_file) or self._adjusted(self.shared_file, blank)

    def painted(self) -> dict[Path, Painting]:
        """By input. Damaged files are left alone, and reported when their input is opened."""
        with self.lock:
            return {
                source: self._adjusted(self.files[source], own)
                for source, own in self.as_saved().items()
            }

    def as_saved(self) -> dict[Path, Painting]:
        """Like `painted`, but quick for thousands, since they do not get the folder's classes."""
        found = {}
        with self.lock:
            for source, file in self.files.items():
                with suppress(InputError):
                    if painting := self._stored(file):
                        found[source] = painting
        return found

    def used(self, but: Path) -> set[int]:
        """The classes that any other input's strokes have, or could have again."""
        with self.lock:
            palette = self.shared().palette
            return {
                label
                for source, own in self.as_saved().items()
                if source != but
                for label in labels_in(
                    own if is_part(own, palette) else self._adjusted(self.files[source], own)
                )
            }

    def save(self, source: Path, before: Painting, after: Painting) -> None:
        """The other files follow its classes, and untouched ones its settings."""
        shared = {
            n: getattr(after, n) for n in _CARRIED_ON if getattr(after, n) != getattr(before, n)
        }
        files = {self.files[source]: after}
        if self.is_folder and after.palette != before.palette:
            # One that only lacks the new classes gets them when it is read.
            for each, own in self.as_saved().items():
                if (file := self.files[each]) not in files and not is_part(own, after.palette):
                    files[file] = following(self._adjusted(file, own), after.palette)
        if self.is_folder and (shared or after.palette != before.palette):
            files[self.shared_file] = replace(self.shared(), **shared).with_palette(after.palette)
        self._write(files)

    def propose(self, model: str | None, **settings: Any) -> None:
        """Gives the model to every image that is not done, and the settings to untouched ones."""
        with self.lock:
            files = {
                self.files[source]: replace(own, model=model)
                for source, own in self.painted().items()
                if not own.is_done and len(own.shape) > 1
            }
            self._write(files | {self.shared_file: replace(self.shared(), model=model, **settings)})

    def settle(self) -> None:
        """Saves what was only adjusted in memory, so that the command line reads the same."""
        with self.lock:
            shown = {self.files[source]: own for source, own in self.painted().items()}
            shown |= {self.shared_file: self.shared()} if self.is_folder else {}
            shared = self.shared()
            self._write(
                {
                    file: own
                    for file, own in shown.items()
                    if own != (stored := self._stored(file) or _BLANK)
                    and (file == self.shared_file or own != stored.with_later_classes(shared))
                }
            )

    def _write(self, files: dict[Path, Painting]) -> None:
        try:
            write_paintings(files)
        except (OSError, InputError) as error:
            raise NotNow(str(error)) from None
        self._saved |= set(files)
        self._read |= {file: (stamp_of(file), own) for file, own in files.items()}

    def _stored(self, file: Path) -> Painting | None:
        if not (stamp := stamp_of(file)):
            return None
        if file not in self._read or self._read[file][0] != stamp:
            self._read[file] = stamp, Painting.load(file)
        return self._read[file][1]

    def _current(self, file: Path) -> Painting | None:
        return (stored := self._stored(file)) and self._adjusted(file, stored)

    def _adjusted(self, file: Path, painting: Painting) -> Painting:
        """With the folder's classes, and the features that the command asked for."""
        if self._features and file not in self._saved and len(painting.shape) in (0, 2):
            painting = replace(painting, features=self._features, object_model=None)
        if not self.is_folder:
            with suppress(InputError):
                painting = painting.with_later_classes(self._stored(self.shared_file) or painting)
            return painting
        if self._gathered_at != (stamp := stamp_of(self.shared_file)):
            self._gathered_at, self._palette = stamp, {}
            for each in (self.shared_file, *self.files.values()):
                with suppress(InputError):
                    if (stored := self._stored(each)) and not is_part(stored, self._palette):
                        join(self._palette, stored)
        if is_part(painting, self._palette):
            is_whole = len(painting.classes) == len(self._palette)
            return painting if is_whole else painting.with_palette(self._palette)
        return renumbered(painting, join(self._palette, painting)).with_palette(self._palette)


def _with_keys(painting: Painting, scene: Scene) -> Painting:
    """Version 1 knew rows only by their numbers, which hold until the file is sorted."""
    strokes = tuple(keyed(each, scene) for each in painting.strokes)
    undone = (keyed(each, scene) if isinstance(each, Stroke) else each for each in painting.undone)
    return replace(painting, strokes=strokes, undone=tuple(undone))
