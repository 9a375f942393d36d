"""Tables as people save them: text cells under a header, and numbers in either convention."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.tables.layout import SAMPLE, below_titles, holds_numbers, is_number
from popout.files.tables.rows import read_text, sheet_rows, text_rows
from popout.scenes.columns import GAPS, is_quantity

Picked = Sequence[str | int] | None  # The columns that the user named.
SPACED_NAMES = "has too many cells; if names hold spaces, save it with commas or tabs between cells"
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|average):?")
# Beside one of these, a column `no` or `row` is a vote, a gas or a place, and no row number.
_PARTNERS = ("yes", "no2", "nox", "col", "column")
_NOT_MEASURED = re.compile(
    r"(?i:|#|u?id|idx|index|key|name|unnamed.*|.*[ _.-]id|id[ _.-].*|phone|"
    r"zip|(zip|post|postal)[ _.-]?code|.*time_?stamp.*|date(time)?|"
    r"(input_)*(label|confidence)|truth|class|cluster|group|target)|.*[a-z](ID|Id)"
)


def _with_point(text: pd.Series, decimal: str) -> pd.Series:
    """Numbers as Python writes them, and NaN for cells that are none under this decimal mark."""
    gap = rf"[{'.' if decimal == ',' else ','}'\s]"
    number = rf"[-+\u2212]?([1-9]\d{{0,2}}({gap}\d{{3}})+|\d*)([{decimal}]\d*)?([eE][-+]?\d+)?"
    plain = text.str.replace(gap, "", regex=True).str.translate(str.maketrans(",\u2212", ".-"))
    return plain.where(text.str.fullmatch(number) & text.str.contains(r"\d"))


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` holds stripped text, indexed by line number. Without a header, names are 1, 2, ..."""

    names: list[str]
    cells: pd.DataFrame
    has_header: bool
    decimal: str | None = None
    separator: str = ","
    empty_rows: tuple[int, ...] = ()  # The lines of bare separators.
    notes: tuple[str, ...] = ()

    @classmethod
    def of_row(cls, cells: list[str]) -> "Table":
        names = [str(k + 1) for k in range(len(cells))]
        return cls(names, pd.DataFrame([[cell.strip() for cell in cells]], [1]), False)

    def headed(self) -> "Table":
        """With its first row as the header, and without repeats of it, as pasted exports have."""
        names, cells = list(self.cells.iloc[0]), self.cells.iloc[1:]
        if re.search(r"[^\d.,]", "".join(names)):  # A row may well equal the header 0,1.
            cells = cells[(cells != names).any(axis=1)]
        if cells.empty:
            raise InputError("the table has a header but no rows")
        names[0] = names[0].lstrip("#% ") or names[0]
        return replace(self, names=names, cells=cells, has_header=True)

    def find(self, *names: str) -> int | None:
        """The column with the first of `names` that there is, in any case and with any unit."""
        keys = [re.sub(r"\s*[(\[].*[)\]]$", "", name).casefold() for name in self.names]
        for name in names:
            if self.names.count(name) == 1:
                return self.names.index(name)
            if keys.count(name.casefold()) > 1:
                raise InputError(f"two columns are named {name!r}; pick columns by number")
            if name.casefold() in keys:
                return keys.index(name.casefold())
        return None

    def find_all(self, *layouts: str) -> list[int]:
        """The columns of the first layout, such as "x,y", whose names are all there."""
        found: Any = ([self.find(name) for name in layout.split(",")] for layout in layouts)
        return next((columns for columns in found if None not in columns), [])

    def pick(self, name: str | int) -> int:
        """A column by name, or by number from 1."""
        found = self.find(text := str(name).strip())
        if found is None and not (text.isdigit() and 1 <= int(text) <= len(self.names)):
            listed = ", ".join(self.names[:20])
            raise InputError(f"there is no column {text!r}; the columns are {listed}")
        return int(text) - 1 if found is None else found

    def is_numeric(self, column: int) -> bool:
        """Whether most filled cells are like numbers; `numbers` then names any that are not."""
        return holds_numbers(self.cells[column].iloc[:: 1 + len(self.cells) // SAMPLE])

    def measures(self) -> list[int]:
        """The numeric columns that are no id, label or result."""
        return [k for k in range(len(self.names)) if self.is_numeric(k) and not self._is_label(k)]

    def _is_label(self, column: int) -> bool:
        name, cells = self.names[column], self.cells[column]
        if re.fullmatch(r"(?i)(no|nr)\.?|row", name) and self.find(*_PARTNERS) is None:
            values = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").dropna()
            return (values % 1 == 0).all() and (values.is_unique or values.is_monotonic_increasing)
        is_tag = re.search("(?i)time.?point|address|street", name) and any(map(is_quantity, cells))
        return bool(is_tag or _NOT_MEASURED.fullmatch(name))

    def gaps(self, column: int) -> Array:
        """Where a cell is empty, or says that its value is missing."""
        return self.cells[column].str.casefold().isin(GAPS).to_numpy()

    def numbers(self, column: int, gap: float | None = None) -> Array:
        """Gaps are refused, unless a value is given for them."""
        text = self.cells[column]
        values = pd.to_numeric(text, errors="coerce")
        gaps = gap is not None and values.hasnans and self.gaps(column)
        if self._decimal == "," or not (values.notna() | gaps).all():
            values = pd.to_numeric(_with_point(text, self._decimal), errors="coerce")
        for line, cell in text[~(np.isfinite(values) | gaps)].iloc[:1].items():
            problem = f"holds {cell!r}, which is not a plain number" if cell else "is empty"
            cure = "fix that cell" + ", or leave the column out with --columns" * is_quantity(cell)
            raise InputError(f"line {line}, column {self.names[column]!r} {problem}; {cure}")
        return values.to_numpy(float, na_value=gap or 0)

    def written(self, column: int) -> list[str]:
        """The cells with a point for the decimal mark, like the results that go beside them."""
        text = self.cells[column]
        has_commas = self.is_numeric(column) and self._decimal == ","
        return list(_with_point(text, ",").where(pd.notna, text) if has_commas else text)

    @cached_property
    def _decimal(self) -> str:
        """The mark that explains more of the numbers, so that one damaged cell blames no other."""
        if self.decimal is not None:
            return self.decimal
        numeric = [self.cells[column] for column in self.cells if self.is_numeric(column)]
        if self.separator != ";" and not any("," in "".join(text) for text in numeric):
            return "."
        points, commas = (sum(_with_point(text, mark).count() for text in numeric) for mark in ".,")
        for text in numeric if points == commas else ():
            either = text[text.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")]
            # Where semicolons separate cells, 1.482 beside 644 is likely to be over a thousand.
            is_mixed = self.separator == ";" and 0 < len(either) < (text != "").sum()
            if is_mixed or "," in "".join(either):
                cell = f"line {either.index[0]} holds {either.iloc[0]!r}"
                raise InputError(f"{cell}: is that a decimal mark? Name it with --decimal")
        return "," if commas > points else "."


def read_table(
    path: Path, sheet: int | None = None, decimal: str | None = None, header: bool | None = None
) -> Table:
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark is '.' or ',', not {decimal!r}")
    is_book = path.suffix.lower() == ".xlsx"
    text, notes = ("", ()) if is_book else read_text(path)
    rows, separator = (sheet_rows(path, sheet), "") if is_book else text_rows(text)
    stripped = [[cell.strip() for cell in row] for row in rows.values()]
    cells = pd.DataFrame(stripped, list(rows), dtype=object).where(pd.notna, "")
    filled = (cells != "").any(axis=1)
    if not filled.any():
        raise InputError("the table is empty")
    cells, has_header = below_titles(cells.loc[filled, (cells != "").any()])
    cells = cells.loc[:, (cells != "").any()]
    cells.columns = range(width := cells.shape[1])
    between = filled.loc[cells.index[0] : cells.index[-1]]
    empty = tuple(line for line in between.index[~between] if len(rows[line]) >= width)
    numbered = [str(k + 1) for k in range(width)]
    table = Table(numbered, cells, False, decimal, separator, empty, notes)
    table = table.headed() if (has_header if header is None else header) else table
    if not table.names[-1]:
        line = (table.cells[width - 1] != "").idxmax()
        unquoted = "has more cells than the header; is a separator not quoted?"
        raise InputError(f"line {line} {SPACED_NAMES if separator == ' ' else unquoted}")
    # The word is data if it is higher in its column too, or is one of an edge's two names.
    words = (last := cells.iloc[-1])[~last.map(is_number) & (last != "")]
    lone = [word for k, word in words.items() if (cells[k] == word).sum() == 1]
    if any(map(_TOTAL.fullmatch, lone)) and (len(words) == 1 or width > 3):
        raise InputError(f"line {last.name} looks like totals; remove it, or move it up if not")
    return table
