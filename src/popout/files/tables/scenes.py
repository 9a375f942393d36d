"""What a table holds: points, edgels or a graph."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.tables.layout import numbers_are_names
from popout.files.tables.networks import (
    ASK_KIND,
    heads_matrix,
    holds_graph,
    may_be_edges,
    table_graph,
)
from popout.files.tables.table import Picked, Table
from popout.scenes.edgels import Edgels
from popout.scenes.metrics import globe_columns
from popout.scenes.points import Points
from popout.scenes.scene import Scene

_EDGELS = ("x1,y1,x2,y2", "x,y,angle", "x,y,angle_deg", "x,y,angle_rad")
_PERHAPS_ID = re.compile(
    r"(?i)(patient|subject|participant|sample|customer|user|batch|node|vertex)"
    r"[ _.-]?(no\.?|nr\.?|number|[12ab])?|.*(id[12]?|code|[ _.-](key|no|nr|date|at))"
)
# Words such as paid and lipid, which only end like an id.
_ENDS_LIKE_ID = re.compile(
    r"(?i)(\b|_)[abklm]id$|(pa|ac|lip|rap|cov|sol|val|liqu|flu|hum|gr|br|[nrv]o)id$"
)


def kind_of(table: Table, picked: Picked = None) -> str:
    if holds_graph(table, picked):
        return "graph"
    if not (picked or table.find_all("x,y", *_EDGELS)) and may_be_edges(table):
        raise InputError(ASK_KIND)
    return "edgels" if table.find_all(*_EDGELS) else "points"


def as_kind(table: Table, kind: str, picked: Picked, header: bool | None, is_edges: bool) -> Table:
    """Settle what depends on the kind: whether a doubtful first row is the header, and whether
    empty rows keep their places, as they do among points."""
    if header is None and not table.has_header and len(table.cells) > 1:
        is_graph, cells = kind == "graph", table.cells
        is_head = heads_matrix(table, picked, is_edges) if is_graph else numbers_are_names(cells)
        table = table.headed() if is_head else table
    lines = table.cells.index.union(table.empty_rows if kind == "points" else [])
    return replace(table, cells=table.cells.reindex(lines, fill_value=""))


def table_scene(
    table: Table, kind: str, columns: Picked, directed: bool | None, options: dict[str, Any]
) -> tuple[Scene, str]:
    """The scene, and a description of what was read."""
    picked = [table.pick(column) for column in columns or ()]
    if kind == "graph":
        return table_graph(table, picked, directed, options)
    if kind not in ("points", "edgels"):
        raise InputError(f"a table holds points, edgels or a graph, not an {kind}")
    picked = picked or (table.find_all(*_EDGELS) if kind == "edgels" else []) or _coordinates(table)
    names = [table.names[column] for column in picked]
    said = f"coordinates from the columns {_listed(names)}"
    if unused := [name for name in table.names if name and name not in names and not columns]:
        said += f", and not from {_listed(unused)}"
    if kind == "points":
        frame = pd.DataFrame({place: _point_column(table, k) for place, k in enumerate(picked)})
        return Points(frame.set_axis(names, axis=1), **options), said
    values = np.column_stack([table.numbers(column) for column in picked])
    if len(picked) == 3 and re.search("deg|°", names[2], re.IGNORECASE):
        values[:, 2] = np.radians(values[:, 2])
    return edgels_from(values, options), said


def _listed(names: list[str]) -> str:
    return ", ".join(names[:12]) + ", ..." * (len(names) > 12)


def _point_column(table: Table, column: int) -> Array:
    """Numbers or categories, with NaN for a gap."""
    if table.is_numeric(column):
        return table.numbers(column, np.nan)
    cells = table.cells[column]
    # "None" and "-" are answers as often as gaps.
    return cells.mask(table.gaps(column) & ~cells.str.casefold().isin(["none", "-"])).to_numpy()


def edgels_from(values: Array, options: dict[str, Any]) -> Edgels:
    if values.ndim != 2 or values.shape[1] not in (3, 4):
        raise InputError("edgels take the columns x, y, angle or x1, y1, x2, y2")
    if values.shape[1] == 4:
        return Edgels.from_segments(values, **options)
    return Edgels(values[:, :2], values[:, 2], **options)


def _coordinates(table: Table) -> list[int]:
    if named := table.find_all("x,y,z", "x,y"):
        return named
    if not (numeric := table.measures()):
        listed = _listed(table.names)
        raise InputError(f"no column of {listed} holds coordinates; use --columns, or --as graph")
    if (globe := globe_columns(table.names)) and set(globe) <= set(numeric):
        return globe
    values = {column: pd.Series(table.numbers(column, np.nan)).dropna() for column in numeric}
    whole = {column: each for column, each in values.items() if (each % 1 == 0).all()}
    for column, each in whole.items():
        name, is_counted = table.names[column], each.max() - each.min() == len(each) - 1
        is_key = each.is_unique and len(each) > 3 and column not in map(table.find, "xyz")
        stands_out = len(whole) < len(numeric) or (is_counted and len(numeric) > 1)
        # Only codes have leading zeros, and times stay close together past a billion seconds.
        is_time = max(1e9, each.max() / 2.5) < each.min()
        is_code = table.cells[column].str.match(r"0\d").any() or is_time
        is_named_so = _PERHAPS_ID.fullmatch(name) and not _ENDS_LIKE_ID.search(name)
        if (is_key and stands_out) or is_code or is_named_so:
            raise InputError(f"column {name!r} may be an id or a time; choose with --columns")
    return numeric
