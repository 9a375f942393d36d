"""The cells of a text file or a workbook, by line number."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import mode

import ftfy
import pandas as pd

from popout.errors import InputError
from popout.files.tables.layout import SAMPLE, is_number, usual_names

Rows = dict[int, list[str]]
WEIGHTS = ("weight", "weights", "w", "affinity", "similarity", "sign", "value")
# What NetworkX writes after an edge's ends: {} or {'weight': 2.5, ...}.
_ATTRIBUTES = re.compile(r"(?m)\{(?=['}]).*\}$")


def read_text(path: Path) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding is a guess."""
    text, encoding = ftfy.guess_bytes(path.read_bytes())
    note = f"text taken as {encoding.removeprefix('sloppy-')}; if letters are wrong, save as UTF-8"
    return text.replace("\ufeff", ""), () if encoding.startswith("utf") else (note,)


def text_rows(text: str) -> tuple[Rows, str]:
    """The rows, and what separates their cells."""
    if "\0" in (text := re.sub(r"\r\n?", "\n", text)):
        raise InputError("it holds NUL bytes, so it is not text; save it as CSV")
    text, names = _with_weights(text) if _ATTRIBUTES.search(text.partition("\n")[0]) else (text, [])
    lines = re.findall(r"(?m)^(?![#%]\s|```) *([^\S\n]*\S.*)", text[:200_000])[:SAMPLE]
    separator = _separator([line for line in lines if line[0] not in "#%"] or lines)
    text = re.sub(r"(?m) +$", "", text.expandtabs(1)) if separator == " " else text
    split = {line: row for line, row in _split(text, separator) if row and row[0][:3] != "```"}
    rows = _without_comments(split, separator)
    if names:
        return {0: names} | rows, separator
    # R's write.table starts each row with its number or name, and the header with neither.
    header, *body = rows.values() or [[]]
    labels = {row[0] for row in body if len(row) == len(header) + 1 and row[-1]}
    are_labels = separator in "\t " and all(map(str.isdecimal, filter(is_number, labels)))
    if len(labels) == len(body) > 0 and (are_labels or text.startswith('"')):
        header.insert(0, "")
    return rows, separator


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its last line."""
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, done = parse(lines := io.StringIO(text).readlines()), 0
    try:
        for row in reader:
            # A cell may span lines, but so does a stray quote, which would swallow the rows below.
            if reader.line_num > done + 1:
                next(parse(lines[done : reader.line_num], strict=True))
            yield (done := reader.line_num), row
    except csv.Error:
        if reader.line_num == done + 1:
            raise
        raise InputError(
            f'line {done + 1} opens a quote that is not closed; remove the ", or close it'
        ) from None


def _with_weights(text: str) -> tuple[str, list[str]]:
    """NetworkX's edges with their weights in place of their attributes, and a header for them."""
    keys = set(map(str.casefold, re.findall(r"'(\w+)': ", text)))
    key = next((name for name in WEIGHTS if name in keys), "")
    value = re.compile(rf"(?i)'{key}': (?:np\.\w+\()?([^,)}}]+)")
    text = _ATTRIBUTES.sub(lambda found: [*value.findall(found[0]), "1" if key else ""][0], text)
    return text, ["source", "target", key][: 2 + bool(key)]


def _separator(lines: list[str]) -> str:
    """The first that splits most lines. Commas yield to others, as they may be decimal marks."""
    rows = {mark: [*csv.reader(lines, delimiter=mark, skipinitialspace=True)] for mark in "\t;|, "}
    splits = {mark: [len(row) > 1 for row in rows[mark]] for mark in rows}
    mark = next((mark for mark in rows if 2 * sum(splits[mark]) > len(splits[mark])), ",")
    widths = list(map(len, rows[","]))
    if mark == " " or 2 * sum(splits[","]) <= len(widths):
        return mark
    if mark == ",":
        # One column of decimal commas under a one-word header is not two columns.
        return ";" if (widths[0], max(widths)) == (1, 2) and all(map(is_number, lines[1:])) else ","
    # The other mark is only text if commas alone split the header, or else set more numbers apart.
    first = splits[mark].index(True)
    commas, others = (sum(map(is_number, chain(*rows[each]))) for each in (",", mark))
    is_even = set(widths[max(first - 1, 0) : first + 1]) == {mode(widths)}
    return "," if is_even and commas + (first > 0) > others else mark


def _without_comments(rows: Rows, separator: str) -> Rows:
    """A line that starts with # is a comment, unless it is the header or laid out like a row."""
    marked = [line for line, row in rows.items() if row[0].startswith(("#", "%"))]
    # Hashtags and "#12" are names, and "#N/A" is a damaged number.
    notes = {line for line in marked if re.match(r"[#%]+ ", separator.join(rows[line]))}
    others = sorted(rows.keys() - notes) or [0]
    width = mode([len(rows.get(line, ())) for line in others[: -SAMPLE - 1 : -1]])
    for line in marked:
        row, is_note = rows[line], line in notes
        if separator == " " and " " not in row[0]:
            row = rows[line] = row[is_note:]
            is_header = usual_names(row[:1]) > 0
            # At the top, "#made by hand" is no edge, since it ends in no weight.
            is_note = is_note or (line == others[0] and width > 2 and not is_number(row[-1]))
        else:
            is_header = usual_names(row) > 1 or any(map(is_number, rows.get(line + 1, [])))
            # "% fat" and "# of rooms" name rows, but "# 1.5" is a row that was commented out.
            is_row = any(map(is_number, row[1:])) or (row[0][0] == "%" and line > others[0])
            is_note = is_note and not (is_row and not is_number(row[0].lstrip("#% ")))
        if len(row) != width or (is_note and not (is_header and others[0] in (line, line + 1))):
            del rows[line]
    return rows


def sheet_rows(path: Path, sheet: int | None) -> Rows:
    sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    filled = [name for name, frame in sheets.items() if not frame.empty] or list(sheets)
    if (sheet is None and len(filled) > 1) or (sheet is not None and not 1 <= sheet <= len(sheets)):
        raise InputError(f"it has the sheets {list(sheets)}; pick one by number with --page")
    frame = sheets[filled[0] if sheet is None else list(sheets)[sheet - 1]]
    return dict(enumerate(frame.fillna("#ERROR!").to_numpy().tolist(), 1))
