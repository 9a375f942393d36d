"""Graphs from edge lists, tables of affinities, GML and GraphML."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from popout.engine.sparse import from_entries
from popout.errors import InputError
from popout.files.hints.elements import plain_name
from popout.files.tables.layout import ASK_HEADER, is_number, usual_names
from popout.files.tables.rows import WEIGHTS, read_text
from popout.files.tables.table import SPACED_NAMES, Picked, Table
from popout.scenes.graph import Graph

_ENDS = ("source,target", "from,to", "src,dst", "src,dest", "fromnodeid,tonodeid")
ASK_KIND = "its rows could be edges or points; give --as graph or --as points"


def read_network(path: Path, options: dict[str, Any]) -> tuple[Graph, tuple[str, ...]]:
    """The scene, and notes on how it was read."""
    import networkx as nx

    is_gml = path.suffix.lower() == ".gml"
    text, notes = read_text(path) if is_gml else ("", ())
    graph = nx.parse_gml(text, label=None) if is_gml else nx.read_graphml(path)
    keys = {key.casefold(): key for *_, data in graph.edges(data=True) for key in data}
    weight = next((keys[name] for name in WEIGHTS if name in keys), None)
    names = [data.get("name", data.get("label", node)) for node, data in graph.nodes(data=True)]
    names = names if len(set(names)) == len(names) else list(graph)
    matrix = nx.to_scipy_sparse_array(graph, weight=weight, dtype=float)
    return Graph(matrix, names=names, **options), (_described(graph.is_directed(), weight), *notes)


def _described(is_directed: bool, weight: str | None) -> str:
    weights = "equal weights" if weight is None else f"weights from the column {weight}"
    return f"{'directed' if is_directed else 'undirected'} edges with {weights}"


def _named(table: Table) -> pd.DataFrame:
    """Without the row numbers that pandas and R write."""
    return table.cells.loc[:, [name != "" for name in table.names]]


def _matrix_names(table: Table) -> tuple[list[str], list[str]]:
    """Those of a square table's columns and of its rows. Any other table has none."""
    if not (table.has_header and len(table.cells) == len(table.names) - 1 > 1):
        return [], []
    return list(map(plain_name, table.names[1:])), list(map(plain_name, table.cells[0]))


def _is_labelled_matrix(table: Table) -> bool:
    columns, rows = _matrix_names(table)
    return bool(rows) and set(columns) == set(rows)


def _refuse_misspelt_matrix(table: Table) -> None:
    """A matrix in which a few names differ between its sides would pass for points."""
    columns, rows = _matrix_names(table)
    strays = [name for name in rows if name not in columns]
    shared = set(map(str.casefold, columns)) & set(map(str.casefold, rows))
    if strays and 2 * len(shared) > len(rows) and not all(map(is_number, rows)):
        raise InputError(
            f"it looks like a matrix, but the row {strays[0]!r} has no column of that name; "
            "spell the names alike, or give --as graph or --as points"
        )


def holds_graph(table: Table, picked: Picked) -> bool:
    ends = table.find_all(*_ENDS)
    if ends and table.find_all("x,y") and table.find(*WEIGHTS) is None:
        if not picked:
            raise InputError(ASK_KIND)
        return table.pick(picked[0]) in ends
    if ends or (_is_labelled_matrix(table) and not picked):
        return True
    if not picked:
        _refuse_misspelt_matrix(table)
    columns = list(cells := _named(table))
    if len(columns) not in (2, 3) or any(map(table.is_numeric, columns[:2])):
        return False
    # Nodes turn up at both ends of edges; a name and a species beside a weight do not.
    recurs = cells.iloc[:, 0].isin(cells.iloc[:, 1]).any()
    is_weighted = recurs and table.find(*WEIGHTS) == columns[-1]
    return len(columns) == 2 or not table.has_header or is_weighted


def may_be_edges(table: Table) -> bool:
    """Whether the first two columns share values, and hold no loop and no repeated pair.

    Numbers must also look like ids: either nearly all in their range are used, or very few.
    """
    ends = (cells := _named(table)).iloc[:, :2].to_numpy()
    if cells.shape[1] in (2, 3) and all(map(str.isdecimal, ends.ravel())):
        nodes = np.unique(ends.astype(float))
        if 0.001 < len(nodes) / (np.ptp(nodes) + 1) < 0.95:
            return False
    elif cells.shape[1] < 2 or any(map(table.is_numeric, cells.columns[:2])):
        return False
    is_simple = (ends[:, 0] != ends[:, 1]).all() and not cells.iloc[:, :2].duplicated().any()
    return is_simple and cells.iloc[:, 1].isin(ends[:, 0]).mean() > 0.3


def heads_matrix(table: Table, picked: Picked, is_edge_file: bool) -> bool:
    """Whether the first row heads a matrix. Above edges, names that never recur may be a header."""
    (rows, width), first = table.cells.shape, table.cells.iloc[0]
    later = pd.unique(table.cells.iloc[1:, :2].to_numpy().ravel())
    recurs = first.iloc[:2].map(plain_name).isin(map(plain_name, later))
    is_lone = not (recurs.any() or first.map(is_number).any() or first.str.startswith("#").all())
    # An .edges file seldom has a header, so its first names must also look unlike the others.
    is_titled = first.str.istitle().all() and not any(map(str.istitle, later))
    is_lone = is_lone and (not is_edge_file or is_titled or usual_names(first) > 0)
    is_counted = table.separator.join(first) in ("0,1", "0,1,2")  # As pandas names columns.
    if is_lone or (is_counted and rows > 10 and not recurs.all()):
        raise InputError(f"line {table.cells.index[0]} {ASK_HEADER}")
    return rows - 1 == width > 3 and not picked


def table_graph(
    table: Table, picked: list[int], directed: bool | None, options: dict[str, Any]
) -> tuple[Graph, str]:
    (rows, width), picked = table.cells.shape, picked or _edge_columns(table)
    if not picked and (_is_labelled_matrix(table) or (width > 3 and width - rows in (0, 1))):
        matrix = np.column_stack([table.numbers(column) for column in range(width - rows, width)])
        names = table.names[-rows:] if table.has_header else None
        if _is_labelled_matrix(table):
            column_names, row_names = _matrix_names(table)
            matrix = matrix[pd.Index(row_names).get_indexer(column_names)]
        return Graph(matrix, names=names, **options), "a matrix of affinities"
    if table.separator == " " and width > 2 and not (table.has_header or picked):
        for line in table.cells.index[table.cells[2].str.fullmatch(r"[^\d.+-].*")][:1]:
            raise InputError(f"line {line} {SPACED_NAMES}")
    if len(picked := picked or list(_named(table))) not in (2, 3):
        raise InputError("an edge list has a source, a target and perhaps a weight; use --columns")
    ends = table.cells[picked[:2]]
    for line in ends.index[(ends == "").any(axis=1)][:1]:
        raise InputError(f"line {line} lacks a node's name")
    codes, spellings = pd.factorize(ends.to_numpy().ravel())
    nodes = pd.Series(spellings).map(plain_name)
    is_numbered = nodes.str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
    nodes = nodes.astype(np.int64) if is_numbered else pd.Series(spellings).str.normalize("NFC")
    ranks, nodes = pd.factorize(nodes, sort=is_numbered)
    edges = pd.DataFrame(ranks[codes].reshape(-1, 2), ends.index, ["source", "target"])
    edges = edges.assign(weight=table.numbers(picked[2]) if picked[2:] else 1.0).drop_duplicates()
    for line in edges.index[edges.duplicated(["source", "target"])][:1]:
        raise InputError(f"line {line} gives an edge a second, different weight; keep one")
    both = pd.concat([edges, edges.set_axis(["target", "source", "weight"], axis=1)])
    means = both.groupby(["source", "target"], as_index=False).mean()
    directed = len(both.drop_duplicates()) > len(means) if directed is None else directed
    listed = (column.to_numpy() for _, column in (edges if directed else means).items())
    scene = Graph(from_entries(len(nodes), *listed), names=nodes.tolist(), **options)
    return scene, _described(directed, table.names[picked[2]] if picked[2:] else None)


def _edge_columns(table: Table) -> list[int]:
    ends = table.find_all(*_ENDS)
    if ends and (weight := table.find(*WEIGHTS)) is not None:
        return [*ends, weight]
    known = ends + table.find_all("x,y")
    for name in (table.names[k] for k in table.measures() if ends and k not in known):
        raise InputError(f"is the column {name!r} the weight? Name it 'weight', or use --columns")
    return ends
