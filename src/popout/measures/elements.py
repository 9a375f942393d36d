"""The counts and centres of groups of points, edgels and nodes."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from popout.engine.arrays import Array
from popout.engine.sparse import entry_rows, membership
from popout.rounding.moves import by_group
from popout.scenes.edgels import Edgels
from popout.scenes.metrics import on_sphere
from popout.scenes.points import Points
from popout.scenes.scene import Scene

_MOST_SPARSE_COLUMNS = 100


def element_table(scene: Scene, labels: Array) -> pd.DataFrame:
    ids, groups = np.unique(scene.gather(labels, "the labels"), return_inverse=True)
    sizes = np.bincount(groups)
    means = scipy.sparse.diags_array(1 / sizes) @ membership(groups, len(ids))
    own = _centres(scene, means) if isinstance(scene, Points | Edgels) else _hubs(scene, groups)
    # A column of the user's may be named like one of ours.
    named = {
        f"mean_{name}" if name in ("label", "size", "name", "file") else name: v
        for name, v in own.items()
    }
    return pd.DataFrame({"label": ids, "size": sizes} | named)[ids > 0].reset_index(drop=True)


def _centres(scene: Points | Edgels, means: Array) -> dict[str, Array]:
    rows = scene.coordinates if scene.mask is None else scene.coordinates[scene.mask]
    if isinstance(scene, Points) and scene.chart is not None:
        rows = scipy.sparse.csr_array(rows).toarray()
        x, y, z = (means @ on_sphere(rows, scene.measures)[0]).T
        angles = np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)
        return dict(zip(("latitude", "longitude"), np.degrees(angles), strict=True))
    if scipy.sparse.issparse(rows) and rows.shape[1] > _MOST_SPARSE_COLUMNS:
        return {}
    centres: Any = means @ rows
    count = rows.shape[1]
    centres = centres.toarray() if scipy.sparse.issparse(centres) else centres
    usual = "xyz"[:count] if count <= 3 else [f"x{k + 1}" for k in range(count)]
    names = getattr(scene, "measures", ()) or usual
    return {name: column for name, column in zip(names, centres.T, strict=True) if name is not None}


def _hubs(scene: Scene, groups: Array) -> dict[str, Any]:
    """Each group's best-tied member, and the weight of its edges within and to other groups."""
    edges = scene.graph.attraction
    rows = entry_rows(edges)
    is_inner = groups[rows] == groups[edges.indices]
    within, out = (
        np.bincount(rows, edges.data * each, scene.size) for each in (is_inner, ~is_inner)
    )
    order = np.lexsort((-np.arange(scene.size), within))
    return {
        "centre": [(scene.names or range(scene.size))[k] for k in by_group(order, groups[order])],
        "weight_within": np.bincount(groups, within) / 2,
        "weight_out": np.bincount(groups, out),
    }
