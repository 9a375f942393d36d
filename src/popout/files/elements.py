"""Which of a scene's elements the rows of a table of hints mean."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.table import Table
from popout.scenes.scene import Scene

_POSITIONS = ("index", "row")
_KEYS = ("node", "id", "name", *_POSITIONS)
_ID = re.compile(r"(?i:u?id|.*[ _.-]id)|.*[a-z](ID|Id)")
# What tells the two ends of a pair apart in id1, id2 or name_a, name_b.
END = re.compile(r"[ _.-]?[12]$|[ _.-][abijAB]$")


def pixels(table: Table, columns: list[int], scene: Scene) -> Array:
    """Flat indices from coordinates, whose columns are given in array order."""
    places = np.round([table.numbers(column) for column in columns])
    for row in np.flatnonzero(((places.T < 0) | (scene.shape <= places.T)).any(axis=1))[:1]:
        raise InputError(
            f"the point {places[::-1, row].tolist()} is outside the image of "
            f"{' x '.join(map(str, scene.shape[::-1]))}"
        )
    return np.ravel_multi_index(places.astype(int), scene.shape)


def key_column(table: Table, columns: list[int], scene: Scene) -> int | None:
    """The one of `columns` that names elements, or None where the rows go by their order."""
    for column in columns:
        names = _shared(table, column, scene)
        if names and len(set(names)) == len(names) and (_places(table, column, names) >= 0).all():
            return column
    for column in (k for name in _KEYS if (k := table.find(name)) is not None and k in columns):
        names = _shared(table, column, scene)
        if not names or len(set(names)) == len(names):
            return column
    in_order = len(table.cells) == np.prod(scene.shape) and scene.names is None
    if in_order and len(columns) == 1:
        in_order = _shared(table, columns[0], scene) == table.cells[columns[0]].tolist()
    return None if in_order or not columns else columns[0]


def elements(table: Table, columns: list[int], scene: Scene, typed: bool = False) -> Array:
    """By a column that the scene's own table shares, by name, or by index from 0.

    Numbers that were `typed` on the command line have no header, so they are indices.
    """
    names = _shared(table, columns[0], scene) or scene.names
    if names is not None and len(set(map(str, names))) < len(names):
        raise InputError(f"the column {table.names[columns[0]]!r} does not tell the elements apart")
    if names is None and not all(map(table.is_numeric, columns)):
        names = _best_text_column(table, columns[0], scene)
    found = np.column_stack(
        [
            _indices(table, column, scene) if names is None else _places(table, column, names)
            for column in columns
        ]
    )
    if names is None and not typed:
        _refuse_ids(table, columns, found, scene)
    for row, end in np.argwhere(found < 0)[:1]:
        place = "" if typed else f"line {table.cells.index[row]}: "
        counted = f"; indices run from 0 to {np.prod(scene.shape) - 1}" if names is None else ""
        raise InputError(
            f"{place}there is no element {table.cells[columns[end]].iloc[row]!r} in the "
            f"scene{counted}"
        )
    return found


def _own(scene: Scene) -> Table | None:
    return None if scene.source is None else scene.source.table


def _shared(table: Table, column: int, scene: Scene) -> list[str] | None:
    """The column of the same name in the table that the scene came from."""
    own, name = _own(scene), table.names[column]
    if own is None or not (table.has_header and own.has_header):
        return None
    shared = own.find(name, END.sub("", name))
    return None if shared is None else own.cells[shared].tolist()


def _plain(name: str) -> str:
    """Without what saving changes: composed accents, a protecting quote, 7.0 for 7."""
    return re.sub(r"^'|(?<=\d)\.0+$", "", unicodedata.normalize("NFC", name))


def _places(table: Table, column: int, names: Iterable[object]) -> Array:
    """Each cell's place among `names`, or -1."""
    exact = {str(name): k for k, name in enumerate(names)}
    cells = table.cells[column].tolist()
    if all(cell in exact for cell in cells):
        return np.array([exact[cell] for cell in cells])
    loose = {_plain(name): k for name, k in exact.items()}
    return np.array([exact.get(cell, loose.get(_plain(cell), -1)) for cell in cells])


def _indices(table: Table, column: int, scene: Scene) -> Array:
    values = table.numbers(column)
    return (
        np.where((values % 1 == 0) & (values < np.prod(scene.shape)), values, -1)
        .clip(-1)
        .astype(int)
    )


def _best_text_column(table: Table, column: int, scene: Scene) -> list[str] | None:
    """Of the scene's columns that tell its rows apart, the one that knows most of these names."""
    own = _own(scene)
    if own is None:
        return None
    texts = [own.cells[k] for k in range(len(own.names)) if not own.is_numeric(k)]
    unique = [text.tolist() for text in texts if text.is_unique]
    return max(unique, key=lambda names: (_places(table, column, names) >= 0).sum(), default=None)


def _refuse_ids(table: Table, columns: list[int], indices: Array, scene: Scene) -> None:
    """Ids that count from 1 also pass for indices, each one row off."""
    own = _own(scene)
    if own is None or END.sub("", table.names[columns[0]]).casefold() in _POSITIONS:
        return
    for k, name in enumerate(own.names):
        if _ID.fullmatch(name):
            as_ids = np.column_stack([_places(table, column, own.cells[k]) for column in columns])
            if (as_ids >= 0).all() and (as_ids != indices).any():
                ids, rows = (
                    ",".join(f"{stem}{end}" for end in ("12" if len(columns) == 2 else [""]))
                    for stem in (name, "index")
                )
                raise InputError(
                    f"are its numbers from the column {name!r}, or row indices from 0? Say so "
                    f"with the header {ids} or {rows}"
                )
