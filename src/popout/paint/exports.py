"""The files that the page hands out, for one input or for its whole folder."""

import io
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from popout.bias.marks import is_ground
from popout.errors import InputError
from popout.files.suffixes import stem_of
from popout.files.tables.sheets import write_rows
from popout.paint.document import Document
from popout.paint.library import Library
from popout.paint.paintings import NotNow
from popout.paint.teaching import learnt
from popout.verbs.painted.groups import foreseen_ids
from popout.verbs.saving import Style, writers

# What each export writes, and its suffix.
_FOR_ONE = {"cutout": ("cutout", ".png"), "coco": ("labels", ".json"), "table": ("table", ".csv")}
_FOR_ALL = {"labels": "labels.zip", "coco": "coco.json", "table": "table.csv"}
_FIND_GROUPS = ("hierarchy", "separation", "communities")  # Also those that nobody painted.
_MOST_TOLD = 3  # Of the files that were left out.


class Export(NamedTuple):
    name: str
    content: bytes
    notice: str = ""
    has_names: bool = False  # Whether the names come in a file of their own.


def of_one(library: Library, document: Document, what: str) -> Export:
    stem, scene = stem_of(document.path), document.scene
    if what == "model":
        return Export(
            f"{stem_of(library.source.resolve())}-model.json", learnt(library, document)[0]
        )
    if what not in ("labels", "names", *_FOR_ONE):
        raise InputError("there is no such export")
    with suppress(NotNow):  # A result can be taken away even if the hints cannot be written.
        library.paintings.settle()
    result = document.settled().result
    has_ground = any(map(is_ground, result.class_names.values()))
    if what == "cutout" and document.painting.verb == "groups" and not has_ground:
        raise InputError("a cut-out leaves out the ground, so paint some ground first")
    volume = ".nii.gz" if scene.source and scene.source.affine is not None else ".tif"
    own = {1: ".csv", 2: ".png", 3: volume}[len(scene.shape)]
    kind, suffix = _FOR_ONE.get(what, ("labels", ".csv" if what == "names" else own))
    suffix = own if what == "cutout" else suffix
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"export{suffix}")
        if what == "names":
            write_rows(("label", "name"), sorted(result.class_names.items()), file)
        else:
            writers(result, kind, file, Style())[file](file)
        has_names = what == "labels" and suffix != ".csv" and bool(result.class_names)
        return Export(f"{stem}-{what}{suffix}", file.read_bytes(), has_names=has_names)


def of_all(library: Library, what: str, only_done: bool) -> Export:
    """By the command line's own code, so that the two cannot differ."""
    if what not in _FOR_ALL or not library.paintings.is_folder:
        raise InputError("there is no such export")
    library.paintings.settle()
    with tempfile.TemporaryDirectory() as scratch:
        labels, coco, table = (Path(scratch, name) for name in ("labels", "coco.json", "table.csv"))
        outputs = [f"{labels}/", *[str(coco)] * (what == "coco")]
        table_file = None if what == "coco" else str(table)
        rows = library.replay_all(outputs, table_file, only_done)
        notice = _outcome(library, rows)
        _note_ids(library, rows)
        name = f"{library.source.resolve().name}-{_FOR_ALL[what]}"
        if what != "labels":
            return Export(name, Path(scratch, _FOR_ALL[what]).read_bytes(), notice)
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(Path(scratch).rglob("[!.]*")):
                archive.write(file, file.relative_to(scratch))
        return Export(name, content.getvalue(), notice)


def _note_ids(library: Library, rows: dict[Path, Any]) -> None:
    """An export has the groups of files that were never shown too. Their number tells their ids."""
    shared, seen = library.paintings.shared(), {}
    saved = {path.name: own for path, own in library.paintings.painted().items()}
    for path, row in rows.items():
        if row.get("method") in _FIND_GROUPS:
            painting = saved.get(path.name) or replace(shared, shape=row["shape"], verb="groups")
            seen[path.name] = foreseen_ids(replace(painting, k=row["groups"] or None))
    library.seen_ids.note(seen)


def _outcome(library: Library, rows: dict[Path, Any]) -> str:
    written = {path.name for path, row in rows.items() if row["status"] == "done"}
    failed = [_cause(path, rows[path]["message"]) for path in rows if path.name not in written]
    if not written:
        raise InputError(f"no file could be exported: {failed[0]}")
    untouched = [e for e in library.listing() if e["status"] != "done" and e["name"] in written]
    notice = f"Exported {len(written):,} of {len(library.paths):,} files."
    if untouched:
        notice += f" {len(untouched):,} of them untouched, with popout's own guess."
    if failed:
        more = [f"and {len(failed) - _MOST_TOLD:,} more"] * (len(failed) > _MOST_TOLD)
        notice += f" Left out: {'; '.join([*failed[:_MOST_TOLD], *more])}."
    return notice


def _cause(path: Path, message: str) -> str:
    is_named = str(path) in message
    return message.replace(str(path), path.name) if is_named else f"{path.name}: {message}"
