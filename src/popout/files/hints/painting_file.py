"""The versioned file that keeps a painting, and where an input's one lies."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from popout.bias.stroke import BRUSHES, Stroke
from popout.errors import InputError
from popout.files.hints.painting import SETTINGS, Change, Class, Painting
from popout.files.hints.together import write_together
from popout.files.reading import reading
from popout.problem import FIGURE

_FORMAT, _VERSION = "popout-hints", 2
_SHARED = "folder.popout.json"


def hints_file(source: Path, given: Path | None = None) -> Path:
    """Beside the input, unless a file or a folder is given."""
    if given is not None and not given.is_dir():
        return given
    return (given or source.parent) / f"{source.name}.popout.json"


def shared_file(source: Path, given: Path | None = None) -> Path:
    """A painting of no shape and no strokes, with what a folder's untouched files start from."""
    return hints_file(source, given).with_name(_SHARED)


def file_to_replay(source: Path, given: Path | None) -> Path | None:
    """The input's own painting, or else its folder's. A file that is named has to be there."""
    own = hints_file(source, given)
    files = (own, shared_file(source, given))
    return own if own == given else next((file for file in files if file.exists()), None)


def painting_to_replay(file: Path) -> Painting:
    """A new class is saved in the folder's file alone, so that adding one rewrites no others."""
    painting = read_painting(file)
    with suppress(InputError):  # A painting does without its folder's file.
        if (shared := file.with_name(_SHARED)).exists():
            return painting.with_later_classes(read_painting(shared))
    return painting


def write_paintings(paintings: Mapping[Path, Painting]) -> None:
    """All or none, and on the disk when it returns."""
    write_together({path: _encoded(painting) for path, painting in paintings.items()})


def _encoded(painting: Painting) -> bytes:
    fields = {name: value for name, value in vars(painting).items() if name != "folder"}
    return json.dumps({"format": _FORMAT, "version": _VERSION} | fields, default=vars).encode()


def read_painting(path: Path) -> Painting:
    with reading(path):
        saved = json.loads(path.read_bytes())
        if not isinstance(saved, dict) or saved.pop("format", None) != _FORMAT:
            raise InputError("it is not a file of popout's hints")
        if (version := saved.pop("version")) not in range(1, _VERSION + 1):
            raise InputError(
                f"its hints are of version {version}, and this popout reads up to {_VERSION}; "
                "upgrade it"
            )
        for name in ("strokes", "undone", "history"):
            steps = saved.get(name, ())
            saved[name] = list(map(_step, map(_from_version_1, steps) if version == 1 else steps))
        fields = {name: tuple(v) if isinstance(v, list) else v for name, v in saved.items()}
        return Painting(**dict[str, Any](fields), folder=path.parent)


def _from_version_1(stroke: dict[str, Any]) -> dict[str, Any]:
    """Only a brush had a class, though every stroke kept the one that was chosen."""
    return stroke if stroke["tool"] in BRUSHES else stroke | {"label": FIGURE}


def _step(saved: dict[str, Any]) -> Stroke | Change:
    if "tool" in saved:
        return Stroke(**saved)
    return Change(
        saved["at"],
        tuple(Stroke(**stroke) for stroke in saved["strokes"]),
        {name: value for name, value in saved["settings"].items() if name in SETTINGS},
        {int(id): Class(*entry) for id, entry in saved["classes"].items()},
    )
