"""From the rows that a user gives to positions in a Euclidean space."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array
from popout.engine.limits import check_elements
from popout.errors import InputError
from popout.scenes.checks import finite, frozen
from popout.scenes.columns import Columns, has_unlike_units, standardised, with_categories
from popout.scenes.metrics import SPARSE_AXES, globe_columns, narrowed, on_globe, unit_rows


class Placed(NamedTuple):
    coordinates: Any
    mask: Array | None
    positions: Array
    notes: tuple[str, ...]
    chart: Array | None = None  # Longitude and latitude, for a picture.
    measures: tuple[str | None, ...] = ()  # The columns' names, if any; None for a category.


def coordinate_array(given: Any, what: str, may_have_gaps: bool = False) -> Array:
    array = given if may_have_gaps else finite(given, what, "; drop or fill those rows")
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size:
        raise InputError(f"{what} must be a non-empty (n, d) array, not of shape {array.shape}")
    check_elements(len(array))
    array = frozen(array, np.float64)
    if np.isinf(array).any():
        finite(np.where(np.isnan(array), 0, array), what, "; use NaN for a gap")
    ends = (each.reduce(array, axis=0).tolist() for each in (np.fmax, np.fmin))
    extent = float(np.fmax.reduce([high - low for high, low in zip(*ends, strict=True)]))
    if extent > 0 and not 1e-100 < extent < 1e100:
        raise InputError(f"{what} span {extent:g}, which cannot be squared; rescale them")
    return array


def placed(given: Any, metric: str | None, standardise: bool | None) -> Placed:
    columns, notes = Columns.of(given), []
    coordinates = coordinate_array(columns.values, "the points", may_have_gaps=True)
    kept, is_category, names = columns.whole_rows(), columns.is_category, columns.names
    if kept is not None:
        notes.append(f"{_rows(~kept)} a gap, and the label 0")
    if metric is None and len(is_category) == 2 and globe_columns(names):
        metric = "haversine"
    rows = coordinates if kept is None else coordinates[kept]
    if metric == "haversine":
        if standardise or is_category.any():
            raise InputError("haversine takes latitude and longitude as they are")
        rows, chart, said = on_globe(rows, names)
        return Placed(coordinates, kept, rows, (*notes, said), chart, names or ())

    numbers = rows[:, ~is_category] if is_category.any() else rows
    names = names and tuple(np.array(names)[~is_category])
    if standardise is None and metric != "cosine" and numbers.size:
        standardise = has_unlike_units(numbers, names)
        if standardise:
            notes.append("the columns seem to be in unlike units, so each was scaled to one range")
    numbers = standardised(numbers) if standardise and numbers.size else numbers
    if is_category.any():
        numbers = with_categories(numbers, rows[:, is_category])
        listed = ", ".join(map(columns.name, np.flatnonzero(is_category)[:8].tolist()))
        notes.append(f"categories were read from {listed}")
    measures = (None if is_category[k] else name for k, name in enumerate(columns.names or ()))
    found = Placed(coordinates, kept, numbers, tuple(notes), None, tuple(measures))
    return _by_direction(found) if metric == "cosine" else found


def placed_sparse(given: Any, metric: str | None, standardise: bool | None) -> Placed:
    if given.ndim != 2 or not min(given.shape):
        raise InputError(f"the points must be a non-empty (n, d) matrix, not {given.shape}")
    finite(given.tocoo().data, "the points' stored values")
    rows = scipy.sparse.csr_array(given, dtype=np.float64, copy=True)
    if rows.shape[1] <= SPARSE_AXES or metric == "haversine":
        return placed(rows.toarray(), metric, standardise or False)._replace(coordinates=rows)
    tops = abs(rows).max(axis=0).toarray().ravel() if standardise else np.ones(rows.shape[1])
    positions = narrowed(
        rows @ scipy.sparse.diags_array(1 / np.where(tops, tops, 1)), metric == "cosine"
    )
    said = f"the sparse rows were projected on their {positions.shape[1]} leading axes"
    found = Placed(rows, None, coordinate_array(positions, "the points"), (said,))
    return _by_direction(found) if metric == "cosine" else found


def _by_direction(found: Placed) -> Placed:
    points: Array = np.count_nonzero(found.positions, axis=1) > 0
    if points.all():
        return found._replace(positions=unit_rows(found.positions))
    if not points.any():
        raise InputError("every row is zero, so none has a direction for the cosine")
    kept = np.ones(len(points), bool) if found.mask is None else found.mask.copy()
    kept[kept.nonzero()] = points
    said = f"{_rows(~points)} only zeros, so no direction, and the label 0"
    positions = unit_rows(found.positions[points])
    return found._replace(mask=kept, positions=positions, notes=(*found.notes, said))


def _rows(chosen: Array) -> str:
    return "1 row has" if chosen.sum() == 1 else f"{chosen.sum():,} rows have"
