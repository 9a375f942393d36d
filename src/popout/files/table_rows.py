"""The cells of a text file or a workbook, by line number."""

import csv
import io
import re
from pathlib import Path
from statistics import mode

import ftfy
import pandas as pd

from popout.errors import InputError
from popout.files.table_layout import SAMPLE, is_number, usual_names

Rows = dict[int, list[str]]
# What NetworkX writes after an edge's ends: {} or {'weight': 2.5, ...}.
_ATTRIBUTES = re.compile(r"(?m)\{(?=['}])(?:.*'weight': (?:np\.\w+\()?([^,)}]+))?.*\}$")


def read_text(path: Path) -> str:
    return ftfy.guess_bytes(path.read_bytes())[0].replace("\ufeff", "")


def text_rows(path: Path) -> tuple[Rows, str]:
    """The rows, and what separates their cells."""
    text = re.sub(r"\r\n?", "\n", read_text(path))
    if "\0" in text:
        raise InputError("it holds NUL bytes, so it is not text; save it as CSV")
    has_attributes = _ATTRIBUTES.search(text.partition("\n")[0])
    text = _ATTRIBUTES.sub(lambda found: found[1] or "1", text) if has_attributes else text
    lines = re.findall(r"(?m)^(?![#%]\s|```) *([^\S\n]*\S.*)", text[:200_000])[:SAMPLE]
    separator = _separator([line for line in lines if line[0] not in "#%"] or lines)
    text = re.sub(r"(?m) +$", "", text.expandtabs(1)) if separator == " " else text
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    numbered = ((reader.line_num, row) for row in reader if row and row[0][:3] != "```")
    rows = _without_comments(dict(numbered), separator)
    if has_attributes:
        return {0: ["source", "target", "weight"]} | rows, separator
    if len(rows) > 1 and _has_row_names(rows, separator, text.startswith('"')):
        rows[min(rows)].insert(0, "")
    return rows, separator


def _separator(lines: list[str]) -> str:
    """The one that splits most lines. Commas yield to others, as they may be decimal marks."""
    for separator in "\t;|, ":
        widths = list(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        if 2 * sum(width > 1 for width in widths) > len(widths):
            # One column of decimal commas under a one-word header is not two columns.
            is_one = (separator, widths[0], max(widths)) == (",", 1, 2)
            return ";" if is_one and all(map(is_number, lines[1:])) else separator
    return ","


def _without_comments(rows: Rows, separator: str) -> Rows:
    """A line that starts with # is a comment, unless it is the header or laid out like a row."""
    marked = [line for line, row in rows.items() if row[0].startswith(("#", "%"))]
    # Hashtags and "#12" are names, and "#N/A" is a damaged number.
    notes = {line for line in marked if re.match(r"[#%]+ ", separator.join(rows[line]))}
    others = sorted(rows.keys() - notes)
    width = mode([len(rows[line]) for line in others[: -SAMPLE - 1 : -1]] or [0])
    for line in marked:
        row = rows[line] = rows[line][line in notes and separator == " " :]
        if separator == " ":
            is_header = usual_names(row[:1]) > 0
            # At the top, "#made by hand" is no edge, since it ends in no weight.
            is_note = line in notes or (line == others[0] and width > 2 and not is_number(row[-1]))
        else:
            below = rows.get(line + 1, [])
            is_header = usual_names(row) > 1 or any(is_number(cell.strip()) for cell in below)
            is_note = line in notes
        if len(row) != width or (is_note and not (is_header and others[0] in (line, line + 1))):
            del rows[line]
    return rows


def _has_row_names(rows: Rows, separator: str, is_quoted: bool) -> bool:
    """R's write.table starts each row with its number or name, and the header with neither."""
    header, *body = rows.values()
    names = [row[0] for row in body if len(row) == len(header) + 1 and row[-1]]
    are_names = all(name == str(k) or not is_number(name) for k, name in enumerate(names, 1))
    return len(set(names)) == len(body) and (is_quoted or (are_names and separator in "\t "))


def sheet_rows(path: Path, sheet: int | None) -> Rows:
    sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    filled = [name for name, frame in sheets.items() if not frame.empty] or list(sheets)
    if (sheet is None and len(filled) > 1) or (sheet is not None and not 1 <= sheet <= len(sheets)):
        raise InputError(f"it has the sheets {list(sheets)}; pick one by number with --page")
    frame = sheets[filled[0] if sheet is None else list(sheets)[sheet - 1]]
    return dict(enumerate(frame.fillna("#ERROR!").to_numpy().tolist(), 1))
