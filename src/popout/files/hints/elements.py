"""Which of a scene's elements the rows of a table of hints mean."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.scene import Scene

if TYPE_CHECKING:
    from popout.files.tables.table import Table

_POSITIONS = ("index", "row")
_KEYS = ("node", "id", "name", *_POSITIONS)
_ID = re.compile(r"(?i:u?id|.*[ _.-]id)|.*[a-z](ID|Id)")
# What tells the two ends of a pair apart in id1, id2 or name_a, name_b.
END = re.compile(r"[ _.-]?[12]$|[ _.-][abijAB]$")


def hint_table(path: Path, scene: Scene, decimal: str | None) -> Table:
    """Without a `decimal` mark, it takes any that was given for the scene's own table."""
    from popout.files.tables.table import read_table

    own = _own(scene)
    return read_table(path, decimal=decimal or (own.decimal if own else None))


def pixels(table: Table, columns: list[int], scene: Scene) -> Array:
    """Flat indices from coordinates, whose columns are given in array order."""
    places = np.round([table.numbers(column) for column in columns])
    for row in np.flatnonzero(((places.T < 0) | (scene.shape <= places.T)).any(axis=1))[:1]:
        size = " x ".join(map(str, scene.shape[::-1]))
        raise InputError(f"the point {places[::-1, row].tolist()} is outside the image of {size}")
    return np.ravel_multi_index(places.astype(int), scene.shape)


def key_column(table: Table, columns: list[int], scene: Scene) -> int | None:
    """The one of `columns` that names elements, or None where the rows go by their order."""
    for column in columns:
        names = _shared(table, column, scene)
        if names and _are_distinct(names, scene) and (_places(table, column, names) >= 0).all():
            return column
    for column in (k for name in _KEYS if (k := table.find(name)) is not None and k in columns):
        if not (names := _shared(table, column, scene)) or _are_distinct(names, scene):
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
    if names is not None and not _are_distinct(names, scene):
        raise InputError(f"the column {table.names[columns[0]]!r} does not tell the elements apart")
    if names is None and (own := _own(scene)) and not all(map(table.is_numeric, columns)):
        # Of the scene's columns of text, the one that knows most of these names.
        texts = [list(text) for k, text in own.cells.items() if not own.is_numeric(k)]
        keys = [text for text in texts if _are_distinct(text, scene)]
        names = max(keys, key=lambda key: sum(_places(table, columns[0], key) >= 0), default=None)
    if names is not None:
        found = np.column_stack([_places(table, column, names) for column in columns])
    else:
        found = np.column_stack([table.numbers(column) for column in columns]).clip(-1)
        found = np.where((found % 1 == 0) & (found < np.prod(scene.shape)), found, -1).astype(int)
        if not typed:
            _refuse_ids(table, columns, found, scene)
    for row, end in np.argwhere(found < 0)[:1]:
        place = "" if typed else f"line {table.cells.index[row]}: "
        counted = f"; indices run from 0 to {np.prod(scene.shape) - 1}" if names is None else ""
        name = table.cells[columns[end]].iloc[row]
        raise InputError(f"{place}there is no element {name!r} in the scene{counted}")
    return found


def _own(scene: Scene) -> Table | None:
    return None if scene.source is None else scene.source.table


def _are_distinct(names: Sequence[object], scene: Scene) -> bool:
    """The empty rows of the scene's table count as one."""
    empty = own.cells.index.isin(own.empty_rows).sum() if (own := _own(scene)) else 0
    return len(set(map(str, names))) >= len(names) - max(empty - 1, 0)


def _shared(table: Table, column: int, scene: Scene) -> list[str] | None:
    """The column of the same name in the table that the scene came from."""
    own, name = _own(scene), table.names[column]
    if own is None or not (table.has_header and own.has_header):
        return None
    shared = own.find(name, END.sub("", name))
    return None if shared is None else own.cells[shared].tolist()


def plain_name(name: str) -> str:
    """Without what saving changes: composed accents, a protecting quote, 7.0 or 7e+00 for 7."""
    name = f"{float(name):.17g}" if re.fullmatch(r"\d(\.\d+)?[eE]\+\d\d", name) else name
    return re.sub(r"^'|(?<=\d)\.0+$", "", unicodedata.normalize("NFC", name))


def _places(table: Table, column: int, names: Sequence[object]) -> Array:
    """Each cell's place among `names`, or -1."""
    exact = {str(name): k for k, name in enumerate(names)}
    cells = table.cells[column].tolist()
    if all(cell in exact for cell in cells):
        return np.array([exact[cell] for cell in cells])
    loose = {plain_name(name): k for name, k in exact.items()}
    return np.array([exact.get(cell, loose.get(plain_name(cell), -1)) for cell in cells])


def _refuse_ids(table: Table, columns: list[int], indices: Array, scene: Scene) -> None:
    """Ids that count from 1 also pass for indices, each one row off."""
    own = _own(scene)
    if own is None or END.sub("", table.names[columns[0]]).casefold() in _POSITIONS:
        return
    for k, name in ((k, name) for k, name in enumerate(own.names) if _ID.fullmatch(name)):
        as_ids = np.column_stack([_places(table, column, own.cells[k]) for column in columns])
        if (as_ids >= 0).all() and (as_ids != indices).any():
            headers = f"{name}1,{name}2 or index1,index2" if columns[1:] else f"{name} or index"
            either = f"are its numbers from the column {name!r}, or row indices from 0?"
            raise InputError(f"{either} Say so with the header {headers}")
