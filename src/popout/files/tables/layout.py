"""Where a table's header and data lie among its titles, units and damaged rows."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.columns import GAPS, UNITS, is_quantity

if TYPE_CHECKING:
    import pandas as pd

MISSING = GAPS | {"inf", "-inf"}
SAMPLE = 200
ASK_HEADER = "could be the header or a row; say which with --header or --no-header"
# Not a date or an address such as 15.01.2024 or 10.0.0.1.
_NUMBER = re.compile(r"(?!.*\.\d\d?\.)[-+\u2212]?(\d[\d.,'\s]*|[.,]\d+)([eE][-+]?\d+)?")
_KNOWN_HEADERS = "source|target|from|to|src|dst|node|name|label|first|second"
_USUAL_NAME = re.compile(
    rf"(?i)[#% ]*({_KNOWN_HEADERS}|(from|to)nodeid|id|weight|angle|preference|[xyz][12]?)"
    r"(\s*[(\[].*[)\]])?"
)
_END_NAMES = re.compile(r"(\D{2,}?)[ _.-]?[1aA],\1[ _.-]?[2bB]")
_UNIT = re.compile(rf"|[-\u2013]|[(\[]\D.*[)\]]|{UNITS}")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def holds_numbers(cells: Array | pd.Series) -> bool:
    """Whether most filled cells are numbers, also with a unit or with the minus at the end."""
    filled = [cell for cell in cells if cell.casefold() not in MISSING]
    return 2 * sum(is_number(c.removesuffix("-")) or is_quantity(c) for c in filled) > len(filled)


def usual_names(row: list[str] | Array) -> int:
    """How many cells are names that columns often have."""
    return sum(bool(_USUAL_NAME.fullmatch(cell)) for cell in row)


def below_titles(cells: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The header, if there is one, and the data; and whether there is one.

    Under the header only a line of units is skipped, so a damaged row is reported and not lost.
    """
    top, lines = cells.iloc[:SAMPLE].to_numpy(), cells.index
    filled, numbers = top != "", np.vectorize(is_number, otypes=[bool])(top)
    widths, half = filled.sum(axis=1), len(top) // 2
    follows = np.diff(lines, prepend=-9) == 1  # Whether no blank line lies above a row.
    # The lower half shows what rows of data are like. `whole` is the first row that is as full.
    usual = np.median(widths[half:])
    numeric = 2 * numbers[half:].sum(axis=0) > filled[half:].sum(axis=0)
    counts = numbers[:, numeric].sum(axis=1)
    whole = int(np.argmax((counts >= np.median(counts[half:])) & (widths >= usual)))
    # Without numbers, a title or the header itself passes for the first whole row.
    known = list(map(usual_names, top[: whole if counts[whole] else whole + 3]))
    wide = [row for row in range(len(known)) if widths[row] >= max(usual - 1, min(usual, 2))]
    heads = [k for k in wide if (_are_names(top[k][numeric]) if k < whole else known[k] > 1)]
    heads = [k for k in heads if not (k - 1 in heads and all(map(_UNIT.fullmatch, top[k])))]
    if not heads:
        while follows[whole] and (counts[whole - 1] or whole - 1 in wide):
            whole -= 1
        return cells.iloc[whole:], _is_header(list(top[whole]), top[whole + 1 :].T)
    # Width counts before a single usual name, which may be part of a title like "Source,census".
    head = max(heads, key=lambda row: (known[row] > 1, widths[row], known[row], row))
    if not known[head] and follows[head] and head - 1 in heads and widths[head - 1] == widths[head]:
        either = f"line {lines[head - 1]} or line {lines[head]} could be the header"
        raise InputError(f"{either}; remove a title, or put numbers in line {lines[head]}")
    has_units = head + 1 < whole and all(map(_UNIT.fullmatch, top[head + 1]))
    return cells.iloc[np.r_[head, head + 1 + has_units : len(cells)]], True


def _is_word(cell: str) -> bool:
    """Neither a number nor what programs write in place of one."""
    return not (is_number(cell) or cell.casefold() in MISSING or re.fullmatch(r"#.*[!?]", cell))


def _are_names(cells: Array) -> bool:
    """Whether what stands over the columns of numbers is mostly words."""
    words = sum(map(_is_word, cells))
    return words > sum(map(is_number, cells)) or usual_names(cells) > 0 or not len(cells)


def _is_header(first: list[str], below: Array) -> bool:
    if not below.size:
        return not any(map(is_number, first))
    words = [_is_word(cell) and not is_quantity(cell) for cell in first]
    ends = _END_NAMES.fullmatch(",".join(first[:2]))
    # pandas and R give the column of row names no name, and pandas names the others 0, 1, ...
    is_counted = first[1:] == list(map(str, range(len(first) - 1)))
    return bool(
        any(map(holds_numbers, below[words]))
        or first[0].casefold() in ("id", "name", "node")  # Over columns named by year or dose.
        or sum(bool(re.fullmatch(_KNOWN_HEADERS, cell.casefold())) for cell in first) > 1
        or (ends and not any(cell.startswith(ends[1]) for cell in below[:2].ravel()))
        or (first[0] == "" and (all(words[1:]) or is_counted or set(below[0]) <= set(first)))
        or (first == ["0"] and all(re.search("[.,e]", cell) for cell in below[0]))
    )


def numbers_are_names(cells: pd.DataFrame) -> bool:
    """Whether the numbers of the first row name the columns, as years or 0, 1, ... do."""
    from pandas import to_numeric

    top = cells.iloc[:SAMPLE].loc[:, cells.iloc[0].map(is_number)].replace(",", ".", regex=True)
    values = top.apply(to_numeric, errors="coerce").to_numpy(float)
    first, below, steps, written = values[0], values[1:], np.diff(values), list(top.iloc[0])
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    years = ((abs(values - 1950) <= 150) & (values % 1 == 0)).all(axis=1)
    years &= ((abs(steps) >= 1) & (abs(steps) <= 10)).all(axis=1)
    is_counted = len(first) > 1 and written == list(map(str, range(len(first))))
    # Names are far from the values below, or alone in being whole.
    is_odd = (first < 2 * low - high) | (first > 2 * high - low)
    is_odd |= np.array([*map(str.isdecimal, written)], bool) & ((below % 1 > 0).mean(axis=0) > 0.5)
    is_even = len(set(steps[0])) == 1 and cells.shape[1] > 2 and (len(first) > 2 or steps[0] == 1)
    if years[0] and not years[1:].any() and (is_even or is_odd.all()):
        return True
    # 0,1 is surely a header only if it would be a very unlikely point: outside the wide range of
    # the others, or whole among fractions; and not the start of a sorted column.
    is_rare = np.log10(high - low + 1).sum() > 4 and ((first < low) | (first > high)).any()
    is_rare |= (below % 1 > 0).any(axis=0).all()
    if is_counted and is_rare and not (np.diff(values[:8, 0]) > 0).all():
        return True
    is_series = abs(np.sign(steps[0]).sum()) == len(first) - 1 > 0 and len(below) > 5
    may_be_years = years[0] and (years[1:].mean() < 0.2 or (steps[0] == 1).sum() > 1)
    if is_counted or may_be_years or (is_series and is_odd.all()):
        raise InputError(f"line {cells.index[0]} {ASK_HEADER}")
    return False
