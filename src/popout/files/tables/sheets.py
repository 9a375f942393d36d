"""Results as a table: the input's own rows, or its nodes, with further columns."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.tables.layout import is_number
from popout.scenes.columns import GAPS
from popout.scenes.edgels import Edgels
from popout.scenes.scene import Scene

SHEETS = (".csv", ".tsv", ".xlsx")
_SHEET_ROWS = 1_048_576
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d{1,2})?")
_DATE = re.compile(r"(19|20)\d\d-\d\d-\d\d \d\d:\d\d:\d\d")  # As a workbook's dates are read.


def write_sheet(scene: Scene, results: dict[str, Array], path: Path) -> None:
    names, columns = _input_columns(scene)
    for place, name in enumerate(names):
        while name.casefold() in results or (name != names[place] and name in names):
            name = f"input_{name}"
        names[place] = name
    columns += [values.ravel().tolist() for values in results.values()]
    _write_columns([*names, *results], columns, path)


def write_table(table: Any, path: Path) -> None:
    """A DataFrame, with numbers to ten digits and gaps left empty."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return "" if value != value else f"{value:.10g}"
        return value

    columns = [list(map(cell, column.tolist())) for _, column in table.items()]
    _write_columns(list(table.columns), columns, path)


def _write_columns(header: list[str], columns: list[list[Any]], path: Path) -> None:
    if path.suffix.lower() == ".xlsx":
        return _write_workbook(header, columns, path)
    write_rows(header, zip(*columns, strict=True), path)


def write_rows(header: Sequence[str], rows: Iterable[Sequence[Any]], path: Path) -> None:
    """As CSV or TSV."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _input_columns(scene: Scene) -> tuple[list[str], list[list[Any]]]:
    if scene.source is not None and (table := scene.source.table) is not None:
        names = list(table.names) if table.has_header else [f"column{name}" for name in table.names]
        return names, [table.written(column) for column in range(len(names))]
    if isinstance(scene, Edgels):
        return ["x", "y", "angle"], [*scene.coordinates.T.tolist(), scene.angles.tolist()]
    if scene.names is None and isinstance(points := getattr(scene, "coordinates", 0), np.ndarray):
        count = points.shape[1]
        names = list("xyz"[:count]) if count <= 3 else [f"x{k + 1}" for k in range(count)]
        return names, points.T.tolist()
    if (ndim := len(scene.shape)) == 1:
        nodes = scene.names or range(scene.shape[0])
        return ["node"], [[name if isinstance(name, int) else str(name) for name in nodes]]
    return list("xyz"[:ndim]), np.indices(scene.shape).reshape(ndim, -1)[::-1].tolist()


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula, behind the quote that keeps it text."""
    is_risky = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) and not is_number(cell)
    return f"'{cell}" if is_risky else cell


def _typed(column: list[Any]) -> Sequence[Any]:
    """Numbers or dates if the whole column survives as such: 12 beside 007 or A1 stays text."""
    texts = list(map(str, column))
    filled = {text for text in texts if text.casefold() not in GAPS}
    if all(map(_PLAIN_NUMBER.fullmatch, filled)):
        return [float(text) if text in filled else text for text in texts]
    if all(map(_DATE.fullmatch, filled)):
        is_days = all(text.endswith("00:00:00") for text in filled)
        with suppress(ValueError):  # No such day.
            times = {text: datetime.fromisoformat(text) for text in filled}
            dates = {text: time.date() if is_days else time for text, time in times.items()}
            return [dates.get(text, text) for text in texts]
    return texts


def _write_workbook(header: list[str], columns: list[list[Any]], path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(columns[0]) >= _SHEET_ROWS:
        raise InputError(f"a spreadsheet holds {_SHEET_ROWS:,} rows at most; write a .csv")
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet("groups")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"
        return text

    try:
        sheet.append(list(map(cell, header)))
        for row in zip(*map(_typed, columns), strict=True):
            sheet.append(list(map(cell, row)))
        book.save(content := io.BytesIO())
    finally:
        # What a failed write leaves open would print a traceback when it is collected.
        with suppress(Exception):
            sheet.close()
    path.write_bytes(content.getvalue())
