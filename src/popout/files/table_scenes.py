"""What a table holds: points, edgels or an edge list."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from popout.engine.arrays import Array
from popout.engine.sparse import from_entries
from popout.errors import InputError
from popout.files.table import Table
from popout.scenes.edgels import Edgels
from popout.scenes.graph import Graph
from popout.scenes.metrics import globe_columns
from popout.scenes.points import Points
from popout.scenes.scene import Scene

_NOT_COORDINATES = re.compile(
    r"|#|id|uid|idx|index|no\.?|nr\.?|row|key|name|unnamed.*|.*[ _.-]id|id[ _.-].*|"
    r"(input_)*(label|confidence)|truth|class|cluster|group|target",
    re.IGNORECASE,
)
_ENDS = (("source", "target"), ("from", "to"))
_WEIGHTS = ("weight", "weights", "w", "affinity", "similarity", "sign")
_PERHAPS_ID = re.compile(
    r"(patient|subject|participant|sample|customer|user|batch)([ _.-]?(no\.?|nr\.?|number))?",
    re.IGNORECASE,
)
_SEGMENT = ("x1", "y1", "x2", "y2")
_ANGLES = ("angle", "angle_deg", "angle_rad")


def kind_of(table: Table) -> str:
    def has(*names: str) -> bool:
        return all(table.find(name) is not None for name in names)

    if any(has(*ends) for ends in _ENDS):
        return "graph"
    if has(*_SEGMENT) or (has("x", "y") and table.find(*_ANGLES) is not None):
        return "edgels"
    # Two columns of names are an edge list, unless a header calls the third a measurement.
    names_only = (
        (not table.has_header or len(table.names) == 2 or _has_ends_and_weight(table))
        and 2 <= len(table.names) <= 3
        and not (table.is_numeric(0) or table.is_numeric(1))
    )
    return "graph" if names_only else "points"


def _has_ends_and_weight(table: Table) -> bool:
    """Nodes turn up at both ends of edges; a name and a species beside a weight do not."""
    return table.find(*_WEIGHTS) == 2 and bool(table.cells[0].isin(table.cells[1]).any())


def table_scene(
    table: Table,
    kind: str,
    columns: Sequence[str | int] | None,
    directed: bool | None,
    options: dict[str, Any],
) -> tuple[Scene, str]:
    """The scene, and a description of what was read."""
    picked = None if columns is None else [table.pick(column) for column in columns]
    if kind == "graph":
        return _graph(table, picked, directed, options)
    if kind not in ("points", "edgels"):
        raise InputError(f"a table holds points, edgels or a graph, not an {kind}")
    picked = picked or (_coordinates(table) if kind == "points" else _edgel_columns(table))
    listed = ", ".join(table.names[column] for column in picked[:12]) + ", ..." * (len(picked) > 12)
    said = f"coordinates from the columns {listed}"
    if kind == "points":
        frame = pd.DataFrame({place: _point_column(table, k) for place, k in enumerate(picked)})
        return Points(frame.set_axis([table.names[k] for k in picked], axis=1), **options), said
    values = np.column_stack([table.numbers(column) for column in picked])
    if len(picked) == 3 and re.search("deg|°", table.names[picked[2]], re.IGNORECASE):
        values[:, 2] = np.radians(values[:, 2])
    return edgels_from(values, options), said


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
    return (
        Edgels.from_segments(values, **options)
        if values.shape[1] == 4
        else Edgels(values[:, :2], values[:, 2], **options)
    )


def _edgel_columns(table: Table) -> list[int]:
    for found in (
        [table.find(name) for name in _SEGMENT],
        [table.find("x"), table.find("y"), table.find(*_ANGLES)],
    ):
        if None not in found:
            return [column for column in found if column is not None]
    return _coordinates(table)


def _coordinates(table: Table) -> list[int]:
    numeric = [
        column
        for column, name in enumerate(table.names)
        if table.is_numeric(column)
        and not (_NOT_COORDINATES.fullmatch(name) or re.fullmatch(r".*[a-z](ID|Id)", name))
    ]
    named = [column for column in (table.find(axis) for axis in "xyz") if column is not None]
    if table.find("x") is not None and table.find("y") is not None:
        return named
    if (globe := globe_columns(table.names)) and set(globe) <= set(numeric):
        return globe
    values = {column: table.numbers(column, np.nan) for column in numeric}
    values = {column: each[~np.isnan(each)] for column, each in values.items()}
    whole = [column for column in numeric if (values[column] % 1 == 0).all()]
    for column in whole if len(numeric) > 1 and len(table.cells) > 3 else ():
        ordered = np.sort(values[column])
        distinct = np.diff(ordered).all()
        if (
            column not in named
            and distinct
            and (len(whole) < len(numeric) or np.ptp(ordered) == len(ordered) - 1)
        ):
            raise InputError(
                f"column {table.names[column]!r} holds a different whole number in each row, so "
                "it may be an id; "
                "name the coordinates with --columns"
            )
    for column in whole:
        if _PERHAPS_ID.fullmatch(table.names[column]):
            raise InputError(
                f"column {table.names[column]!r} may be an id; name the coordinates with --columns"
            )
    if not numeric:
        raise InputError(
            f"no column of {', '.join(table.names[:20])} holds coordinates; name them with "
            "--columns, or use --as graph"
        )
    return numeric


def _graph(
    table: Table, picked: list[int] | None, directed: bool | None, options: dict[str, Any]
) -> tuple[Scene, str]:
    rows, width = table.cells.shape
    if picked is None:
        picked = _edge_columns(table)
        if picked is None and width > 3 and width - rows in (0, 1):
            matrix = np.column_stack(
                [table.numbers(column) for column in range(width - rows, width)]
            )
            return Graph(
                matrix, names=table.names[-rows:] if table.has_header else None, **options
            ), "a matrix of affinities"
        picked = picked or list(range(width))
    if len(picked) not in (2, 3):
        raise InputError(
            "an edge list has the columns source, target and perhaps weight; name them with "
            "--columns"
        )
    ends = table.cells[picked[:2]].to_numpy()
    for row in np.flatnonzero((ends == "").any(axis=1))[:1]:
        raise InputError(f"line {table.cells.index[row]} lacks a node's name")
    codes, names = pd.factorize(ends.ravel())
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in names):
        names, ranks = np.unique(names.astype(np.int64), return_inverse=True)
        codes = ranks[codes]
    edges = pd.DataFrame(codes.reshape(-1, 2), table.cells.index, ["source", "target"])
    edges["weight"] = table.numbers(picked[2]) if len(picked) == 3 else 1.0
    edges = edges.drop_duplicates()
    for line in edges.index[edges.duplicated(["source", "target"])][:1]:
        raise InputError(
            f"line {line} gives an edge a second, different weight; keep one row for each edge"
        )
    both = pd.concat(
        [edges, edges.rename(columns={"source": "target", "target": "source"})]
    ).drop_duplicates()
    is_directed = (
        bool(both.duplicated(["source", "target"]).any()) if directed is None else directed
    )
    listed = edges if is_directed else both.groupby(["source", "target"], as_index=False).mean()
    matrix = from_entries(
        len(names), *(listed[column].to_numpy() for column in ("source", "target", "weight"))
    )
    weights = (
        f"weights from the column {table.names[picked[2]]}" if len(picked) == 3 else "equal weights"
    )
    return Graph(
        matrix, names=names.tolist(), **options
    ), f"{'directed' if is_directed else 'undirected'} edges with {weights}"


def _edge_columns(table: Table) -> list[int] | None:
    for names in _ENDS:
        ends = [column for column in map(table.find, names) if column is not None]
        if len(ends) == 2:
            if (weight := table.find(*_WEIGHTS, "value")) is not None:
                return [*ends, weight]
            others = [
                name
                for column, name in enumerate(table.names)
                if column not in ends
                and table.is_numeric(column)
                and not _NOT_COORDINATES.fullmatch(name)
            ]
            if others:
                raise InputError(
                    f"is the column {others[0]!r} the weight? Name it 'weight', or choose with "
                    "--columns"
                )
            return ends
    return None
