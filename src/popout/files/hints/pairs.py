"""Must-links and cannot-links, from a file or written out."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.hints import elements
from popout.files.read import read_array
from popout.files.reading import reading
from popout.files.suffixes import ARRAYS, TABLES, suffix_of
from popout.scenes.scene import Scene

if TYPE_CHECKING:
    from popout.files.tables.table import Table


# Names of a column that could say which kind of link each row is.
_KIND = re.compile(r".*(type|kind|sign|link|weight|value|label|same|relation|constraint)", re.I)


def read_pairs(given: str, scene: Scene, decimal: str | None = None) -> Array:
    """Flat indices, (m, 2), from a file or from one pair written out.

    A pair is two names or indices from 0, or for an image x1,y1,x2,y2 (with z after y in a volume).
    """
    path = Path(given)
    if suffix_of(path) not in TABLES + ARRAYS and "," in given:
        from popout.files.tables.table import Table

        return _pairs(Table.of_row(given.split(",")), scene, typed=True)
    with reading(path):
        return (
            read_array(path)
            if suffix_of(path) in ARRAYS
            else _pairs(elements.hint_table(path, scene, decimal), scene)
        )


def _pairs(table: Table, scene: Scene, typed: bool = False) -> Array:
    table = table if typed else _with_header(table, scene)
    width, ndim = len(table.names), len(scene.shape)
    named = [table.find(f"{axis}{end}") for end in (1, 2) for axis in "xyz"[:ndim]]
    if width == 2 or (ndim == 1 and table.has_header):
        return elements.elements(table, _ends(table), scene, typed)
    if width != 2 * ndim and None in named:
        wanted = {1: "two elements", 2: "x1,y1,x2,y2", 3: "x1,y1,z1,x2,y2,z2"}[ndim]
        raise InputError(f"a link is {wanted}, but {width} values were given")
    columns = (
        list(range(width)) if None in named else [column for column in named if column is not None]
    )
    return np.column_stack(
        [elements.pixels(table, columns[end : end + ndim][::-1], scene) for end in (0, ndim)]
    )


def _twins(names: list[str]) -> list[int]:
    """The columns that are named like id1 and id2."""
    stems = [elements.END.sub("", name) for name in names]
    return [k for k, stem in enumerate(stems) if stem != names[k] and stems.count(stem) == 2]


def _with_header(table: Table, scene: Scene) -> Table:
    """Over names, only the scene can tell a header like node1,node2 from a pair."""
    first, own = table.cells.iloc[0].tolist(), scene.source and scene.source.table
    twins = _twins(first)
    if table.has_header or len(table.cells) < 2 or len(twins) != 2 or table.is_numeric(twins[0]):
        return table
    known = own.cells.to_numpy().ravel() if own else scene.names or ()
    if {first[k] for k in twins}.intersection(known):
        return table
    return table.headed()


def _ends(table: Table) -> list[int]:
    if len(table.names) == 2:
        return [0, 1]
    for names in (("first", "second"), ("source", "target"), ("from", "to")):
        if len(ends := [k for k in map(table.find, names) if k is not None]) == 2:
            break
    else:
        ends = _twins(table.names)
    if len(ends) != 2:
        raise InputError("a link is two elements; name their columns first and second")
    # A column of signs or kinds may mix must-links with cannot-links.
    for k, name in enumerate(table.names):
        if _KIND.fullmatch(name) and table.cells[k].nunique() > 1:
            raise InputError(
                f"the column {name!r} varies, but a file holds one kind of link; split the file "
                "or remove the column"
            )
    return ends
