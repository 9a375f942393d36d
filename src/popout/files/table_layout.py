"""Where a table's header and data lie among its titles, units and damaged rows."""

import re

import numpy as np
import pandas as pd

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.columns import GAPS

MISSING = GAPS | {"inf", "-inf"}
SAMPLE = 200
_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,'\s]*|[.,]\d+)([eE][-+]?\d+)?")
_KNOWN_HEADERS = {"source", "target", "from", "to", "node", "name", "label", "first", "second"}
_USUAL_NAME = re.compile(
    rf"[#% ]*({'|'.join(sorted(_KNOWN_HEADERS))}|id|weight|angle|preference|[xyz][12]?)"
    r"(\s*[(\[].*[)\]])?",
    re.IGNORECASE,
)
_END_NAMES = re.compile(r"(\D{2,}?)[ _.-]?[1aA],\1[ _.-]?[2bB]")
_UNIT = re.compile(
    r"|[-\u2013%°]|°[CF]|[(\[]\D.*[)\]]|px|pixels?|deg(rees)?|rad(ians)?|units?|a\.u\.|min|h|"
    r"([nuµμmck]?(m|g|s|l|L|V|Hz)[23²³]?/?)+|in|ft|lb|USD|EUR|[$€£]"
)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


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
    usual = np.median(widths[half:])
    numeric = 2 * numbers[half:].sum(axis=0) > filled[half:].sum(axis=0)
    counts = numbers[:, numeric].sum(axis=1)
    whole = int(np.argmax((counts >= np.median(counts[half:])) & (widths >= usual)))
    # Without numbers, a title or the header itself passes for the first whole row.
    above = range(whole if counts[whole] else min(whole + 3, len(top)))
    wide = [row for row in above if widths[row] >= max(usual - 1, min(usual, 2))]
    named = [row for row in wide if usual_names(top[row]) > (row >= whole)]
    worded = [row for row in wide if row < whole and _could_be_names(top[row][numeric])]
    if named := [row for row in named if row in worded or row >= whole]:
        head = max(named, key=lambda row: (widths[row], usual_names(top[row]), row))
        # A wider header further down shows that this was a note like "Source: census".
        wider = [row for row in worded if row > head and widths[row] > widths[head]]
        worded = wider if wider and usual_names(top[head]) < 2 else [head]
    if not worded:
        while (
            whole
            and (counts[whole - 1] or whole - 1 in wide)
            and lines[whole] - lines[whole - 1] == 1
        ):
            whole -= 1
        return cells.iloc[whole:], _is_header(cells.iloc[whole:])
    head = worded[-1]
    if head - 1 in worded and lines[head] - lines[head - 1] == 1:
        if _are_units(top[head]):
            head -= 1
        elif widths[head - 1] >= widths[head]:
            raise InputError(
                f"line {lines[head - 1]} or line {lines[head]} could be the header; remove a "
                f"title, or put numbers in line {lines[head]}"
            )
    has_units = head + 1 < whole and _are_units(top[head + 1])
    return cells.iloc[np.r_[head, head + 1 + has_units : len(cells)]], True


def _is_word(cell: str) -> bool:
    """Neither a number nor what programs write in place of one."""
    return not (is_number(cell) or cell.casefold() in MISSING or re.fullmatch(r"#.*[!?]", cell))


def _could_be_names(cells: Array) -> bool:
    """Whether what stands over the columns of numbers is mostly words."""
    words = sum(map(_is_word, cells))
    return words > sum(map(is_number, cells)) or usual_names(cells) > 0 or not len(cells)


def _are_units(row: Array) -> bool:
    return all(_UNIT.fullmatch(cell) for cell in row)


def _is_header(cells: pd.DataFrame) -> bool:
    first = list(cells.iloc[0])
    if len(cells) == 1:
        return not any(map(is_number, first))
    below = cells.iloc[1:SAMPLE].to_numpy().T
    numeric = [2 * sum(map(is_number, column)) > len(column) for column in below]
    if any(under and _is_word(cell) for cell, under in zip(first, numeric, strict=True)):
        return True
    if first[0].casefold() in ("id", "name", "node"):  # Over columns named by year or dose.
        return True
    if first[0] == "" and numeric == [True] + [False] * (len(first) - 1) and all(first[1:]):
        return True  # pandas' index has no name.
    ends = _END_NAMES.fullmatch(",".join(first[:2]))
    if ends and not any(cell.startswith(ends[1]) for cell in below[:2].ravel()):
        return True
    # pandas names columns 0, 1, ... unless told otherwise.
    counted = [cell for cell in first if cell] == [
        str(k) for k in range(len(first) - (first[0] == ""))
    ]
    fractional = all(any("." in cell for cell in column) for column in below[int(first[0] == "") :])
    return (counted and fractional) or sum(cell.casefold() in _KNOWN_HEADERS for cell in first) >= 2
