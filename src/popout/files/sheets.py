"""Results as a table: the input's own rows, or its nodes, with further columns."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.rasters import suffix_of
from popout.files.table_layout import is_number
from popout.scenes.edgels import Edgels
from popout.scenes.points import Points
from popout.scenes.scene import Scene

SHEETS = (".csv", ".tsv", ".xlsx")
_SHEET_ROWS = 1_048_576
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+([eE][-+]?\d{1,2})?)?")


def write_sheet(scene: Scene, results: dict[str, Array], path: Path) -> None:
    names, columns = _input_columns(scene)
    for place, name in enumerate(names):
        while names[place].casefold() in results or (
            names[place] != name and names.count(names[place]) > 1
        ):
            names[place] = f"input_{names[place]}"
    rows = zip(*columns, *(values.ravel().tolist() for values in results.values()), strict=True)
    if suffix_of(path) == ".xlsx":
        if len(columns[0]) >= _SHEET_ROWS:
            raise InputError(f"a spreadsheet holds {_SHEET_ROWS:,} rows at most; write a .csv")
        return _write_workbook([[*names, *results], *rows], path)
    write_rows([*names, *results], rows, path)


def write_rows(header: Sequence[str], rows: Iterable[Sequence[Any]], path: Path) -> None:
    """As CSV or TSV."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(
            file, delimiter="\t" if suffix_of(path) == ".tsv" else ",", lineterminator="\n"
        )
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _input_columns(scene: Scene) -> tuple[list[str], list[list[Any]]]:
    if scene.source is not None and (table := scene.source.table) is not None:
        names = list(table.names) if table.has_header else [f"column{name}" for name in table.names]
        return names, [table.written(column) for column in range(len(names))]
    if isinstance(scene, Edgels):
        return ["x", "y", "angle"], [*scene.coordinates.T.tolist(), scene.angles.tolist()]
    if (
        isinstance(scene, Points)
        and scene.names is None
        and isinstance(scene.coordinates, np.ndarray)
    ):
        count = scene.coordinates.shape[1]
        return list("xyz"[:count]) if count <= 3 else [
            f"x{k + 1}" for k in range(count)
        ], scene.coordinates.T.tolist()
    if len(scene.shape) == 1:
        return ["node"], [
            [
                name if isinstance(name, int) else str(name)
                for name in scene.names or range(scene.shape[0])
            ]
        ]
    return list("xyz"[: len(scene.shape)]), np.indices(scene.shape).reshape(len(scene.shape), -1)[
        ::-1
    ].tolist()


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula, behind the quote that keeps it text."""
    risky = (
        isinstance(cell, str)
        and cell[:1] in ("=", "+", "-", "@", "\t", "\r")
        and not is_number(cell)
    )
    return f"'{cell}" if risky else cell


def _write_workbook(rows: list[Any], path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("groups")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # Only plain numbers that a spreadsheet keeps whole: ids like 007 stay text.
        if _PLAIN_NUMBER.fullmatch(value):
            return float(value)
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        return text

    for row in rows:
        sheet.append(list(map(cell, row)))
    book.save(path)
