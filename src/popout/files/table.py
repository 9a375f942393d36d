"""Tables as people save them: text cells under a header, and numbers in either convention."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.table_layout import MISSING, SAMPLE, below_titles, is_number, usual_names
from popout.scenes.columns import GAPS

TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".edges", ".edgelist")
_TOTALS = {"total", "totals", "sum", "grand total", "average"}


def _grouped(mark: str, decimal: str) -> str:
    """A number whose thousands are set off by `mark`."""
    return rf"[-+]?[1-9]\d{{0,2}}(?:{re.escape(mark)}\d{{3}})+(?:{re.escape(decimal)}\d*)?"


def _refuse_thousands_points(columns: list[pd.Series]) -> None:
    """Where semicolons separate cells, 1.482 beside 644 is likely to be over a thousand."""
    dotted = [text[text.str.contains(".", regex=False)] for text in columns]
    if all(text.str.fullmatch(_grouped(".", ",")).all() for text in dotted):
        for some, every in zip(dotted, columns, strict=True):
            if 0 < len(some) < (every != "").sum():
                raise InputError(
                    f"line {some.index[0]} holds {some.iloc[0]!r}: is the point a decimal mark? "
                    "Say so with --decimal . or --decimal ,"
                )


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` holds stripped text, indexed by line number. Without a header, names are 1, 2, ..."""

    names: list[str]
    cells: pd.DataFrame
    has_header: bool
    decimal: str | None = None
    separator: str = ","

    @classmethod
    def of_row(cls, cells: list[str]) -> "Table":
        return cls(
            [str(k + 1) for k in range(len(cells))],
            pd.DataFrame([[cell.strip() for cell in cells]], [1]),
            False,
        )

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

    def pick(self, name: str | int) -> int:
        """A column by name, or by number from 1."""
        text = str(name).strip()
        found = self.find(text)
        if found is None and not (text.isdigit() and 1 <= int(text) <= len(self.names)):
            raise InputError(
                f"there is no column {text!r}; the columns are {', '.join(self.names[:20])}"
            )
        return int(text) - 1 if found is None else found

    def is_numeric(self, column: int) -> bool:
        """Whether most filled cells begin like numbers; `numbers` then names any that are not."""
        filled = [
            cell
            for cell in self.cells[column].iloc[:: 1 + len(self.cells) // SAMPLE]
            if cell.casefold() not in MISSING
        ]
        return 2 * sum(is_number(cell.strip("$€£%() ")) for cell in filled) > len(filled)

    def gaps(self, column: int) -> Array:
        """Where a cell is empty, or says that its value is missing."""
        return self.cells[column].str.casefold().isin(GAPS).to_numpy()

    def numbers(self, column: int, gap: float | None = None) -> Array:
        """Gaps are refused, unless a value is given for them."""
        text = self.cells[column]
        if gap is not None and (gaps := self.gaps(column)).any():
            filled = replace(self, cells=self.cells[[column]].copy(), decimal=self._decimal)
            filled.cells.loc[gaps, column] = "0"
            return np.where(gaps, gap, filled.numbers(column))
        values = pd.to_numeric(text, errors="coerce") if self._decimal == "." else None
        if values is None or values.isna().any():
            mark = "," if self._decimal == "." else "."
            text = text.str.replace("\u2212", "-").str.replace(
                r"(?<=\d)['\s\u00a0\u202f](?=\d{3})", "", regex=True
            )
            text = text.mask(
                text.str.fullmatch(_grouped(mark, self._decimal)), text.str.replace(mark, "")
            )
            text = text.mask(text.str.contains(mark, regex=False), "").str.replace(",", ".")
            values = pd.to_numeric(text, errors="coerce")
        result = values.to_numpy(float)
        for row in np.flatnonzero(~np.isfinite(result))[:1]:
            cell = self.cells[column].iloc[row]
            problem = f"holds {cell!r}, which is not a finite number" if cell else "is empty"
            raise InputError(
                f"line {self.cells.index[row]}, column {self.names[column]!r} {problem}; fix or "
                "remove that row"
            )
        return result

    def written(self, column: int) -> list[str]:
        """The cells with a point for the decimal mark, like the results that go beside them."""
        text = self.cells[column]
        if self.is_numeric(column) and self._decimal == ",":
            plain = text.str.fullmatch(rf"{_grouped('.', ',')}|[-+]?\d*,\d+([eE][-+]?\d+)?")
            text = text.mask(plain, text.str.replace(".", "").str.replace(",", "."))
        return list(text)

    @cached_property
    def _decimal(self) -> str:
        """Told by the numbers that only one convention can explain."""
        if self.decimal is not None:
            return self.decimal
        numeric = [self.cells[column] for column in self.cells if self.is_numeric(column)]
        commas = [text[text.str.contains(",", regex=False)] for text in numeric]
        if not any(map(len, commas)):
            if self.separator == ";":
                _refuse_thousands_points(numeric)
            return "."
        if any((~text.str.fullmatch(_grouped(",", "."))).any() for text in commas):
            return ","
        if any(
            (text.str.contains(".", regex=False) & ~text.str.fullmatch(_grouped(".", ","))).any()
            for text in numeric
        ):
            return "."
        text = next(text for text in commas if len(text))
        raise InputError(
            f"line {text.index[0]} holds {text.iloc[0]!r}: is the comma a decimal mark? Say so "
            "with --decimal , or --decimal ."
        )


def read_table(path: Path, sheet: int | None = None, decimal: str | None = None) -> Table:
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark is '.' or ',', not {decimal!r}")
    rows, separator = (
        (_sheet_rows(path, sheet), "") if path.suffix.lower() == ".xlsx" else _text_rows(path)
    )
    width = max(map(len, rows.values()), default=0)
    padded = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows.values()]
    cells = pd.DataFrame(padded, list(rows), dtype=object)
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any()]
    if cells.empty:
        raise InputError("the table is empty")
    cells, has_header = below_titles(cells)
    cells = cells.loc[:, (cells != "").any()]
    cells = cells.set_axis(range(cells.shape[1]), axis=1)
    names = list(cells.iloc[0]) if has_header else [str(k + 1) for k in cells.columns]
    if has_header:
        cells = cells.iloc[1:]
        cells = cells[(cells != names).any(axis=1)]  # Pasted exports repeat their header.
        names[0] = names[0].lstrip("#% ") or names[0]
    if cells.empty:
        raise InputError("the table has a header but no rows")
    if not names[-1] and (beyond := cells.iloc[:, -1] != "").any():
        raise InputError(
            f"line {beyond.idxmax()} has more cells than the header; is a separator not quoted?"
        )
    if _TOTALS & {cell.casefold().rstrip(":") for cell in cells.iloc[-1]}:
        raise InputError(f"line {cells.index[-1]} looks like a row of totals; remove it")
    return Table(names, cells, has_header, decimal, separator)


def _text_rows(path: Path) -> tuple[dict[int, list[str]], str]:
    """The cells by line number, and what separates them."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8") from None
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8")
    sample = [
        line
        for line in text[:200_000].splitlines()[:SAMPLE]
        if line.strip() and line[0] not in "#%"
    ]
    separator = _separator(sample)
    reader = csv.reader(
        io.StringIO(text.expandtabs(1) if separator == " " else text),
        delimiter=separator,
        skipinitialspace=True,
    )
    rows = {}
    for row in filter(None, reader):
        rows[reader.line_num] = row
    return _without_comments(rows, separator), separator


def _without_comments(rows: dict[int, list[str]], separator: str) -> dict[int, list[str]]:
    """A line that starts with # is a comment, unless it is the header or laid out like a row."""
    plain = [line for line, row in rows.items() if row[0][:1] not in ("#", "%")]
    widths = Counter(len(rows[line]) for line in (plain[1:] or list(rows))[-SAMPLE:])
    width = max(widths, key=widths.__getitem__, default=0)
    for line in sorted(rows.keys() - set(plain)):
        row = rows[line]
        if separator == " " and row[0] in ("#", "%"):
            row = rows[line] = row[1:]
            keep = line + 1 in plain[:1] and usual_names(row[:1]) > 0
        elif row[0][1:2] == " ":
            keep = line + 1 in plain[:1] and (
                usual_names(row) > 1 or any(is_number(cell.strip()) for cell in rows[line + 1])
            )
        else:  # Hashtags and "#12" are names, and "#N/A" is a damaged number.
            keep = separator != " " or usual_names(row[:1]) > 0 or line > min(plain[:1], default=0)
        if len(row) != width or not keep:
            del rows[line]
    return rows


def _separator(lines: list[str]) -> str:
    """The one that splits most lines. Commas yield to others, as they may be decimal marks."""
    for separator in "\t;|, ":
        split = csv.reader(
            (line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True
        )
        widths = [len(row) for row in split]
        if 2 * sum(width > 1 for width in widths) > len(widths):
            below = widths[len(widths) // 2 :]
            # One column of decimal commas under a one-word header is not two columns.
            if (
                separator == ","
                and widths[0] == 1
                and max(below) == 2
                and all(map(is_number, lines[1:]))
            ):
                return ";"
            return separator
    return ","


def _sheet_rows(path: Path, sheet: int | None) -> dict[int, list[str]]:
    sheets = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False)
    filled = [name for name, frame in sheets.items() if not frame.empty] or list(sheets)
    if (sheet is None and len(filled) > 1) or (sheet is not None and not 1 <= sheet <= len(sheets)):
        raise InputError(
            f"it has the sheets {', '.join(map(repr, sheets))}; pick one by number with --page"
        )
    frame = sheets[filled[0] if sheet is None else list(sheets)[sheet - 1]]
    return dict(enumerate(frame.to_numpy().tolist(), 1))
