"""Positions between which the straight distance follows another metric."""

import re
from typing import Any

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.errors import InputError

METRICS = ("euclidean", "cosine", "haversine")
SPARSE_AXES = 128
_EARTH = 6371.0  # Kilometres.
_FLAT = np.cos(np.radians(25))  # Within this angle of their middle, a map keeps distances to 3%.
_GLOBE = [
    re.compile(rf"(.*[ _.])?({n})([ _.(\[].*)?", re.I)
    for n in ("lat|latitude", "lon|lng|long|longitude")
]


def unit_rows(rows: Array) -> Array:
    rows = rows / np.abs(rows).max(axis=1, keepdims=True)
    # Rounded, so that multiples of one row are copies of it.
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).round(12)


def globe_columns(names: tuple[str, ...] | list[str] | None) -> list[int] | None:
    """The places of the latitude and the longitude, if the names say."""
    found = [[k for k, name in enumerate(names or ()) if kind.fullmatch(name)] for kind in _GLOBE]
    return [each[0] for each in found] if all(len(each) == 1 for each in found) else None


def on_sphere(angles: Array, names: Any) -> tuple[Array, Array, Array, bool]:
    """Unit vectors; the latitudes and longitudes in radians; and whether they were given so."""
    if angles.shape[1] != 2:
        raise InputError(f"haversine takes latitude and longitude, not {angles.shape[1]} columns")
    angles = angles[:, globe_columns(names) or [0, 1]]
    furthest = np.abs(angles).max(axis=0)
    if (furthest > (90, 360)).any():
        raise InputError(
            f"latitudes reach {furthest[0]:g} and longitudes {furthest[1]:g}; give the latitude "
            "first, or for other coordinates the metric 'euclidean'"
        )
    # Degrees this small would all lie at sea.
    is_radians = (furthest <= (np.pi / 2, np.pi)).all()
    latitude, longitude = (angles if is_radians else np.radians(angles)).T
    ring = np.cos(latitude)
    points = np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
    return points, latitude, longitude, bool(is_radians)


def on_globe(angles: Array, names: tuple[str, ...] | None) -> tuple[Array, Array, str]:
    """In kilometres; as a chart that is cut where no point is near; and how they were read."""
    points, latitude, longitude, is_radians = on_sphere(angles, names)
    points = points.round(14)
    axes = np.linalg.svd(points.mean(axis=0, keepdims=True))[2]
    heights = points @ axes[0] * np.sign(points.mean(axis=0) @ axes[0])
    if heights.min() > _FLAT:
        points = points @ axes[1:].T * np.sqrt(2 / (1 + heights))[:, None]
    said = f"latitudes and longitudes were read as {'radians' if is_radians else 'degrees'}"
    turns = np.sort(longitude % (2 * np.pi))
    first = turns[np.diff(turns, prepend=turns[-1] - 2 * np.pi).argmax()]
    chart = np.column_stack([(longitude - first + 1e-9) % (2 * np.pi), latitude])
    return _EARTH * points, chart, said


def narrowed(rows: Sparse, is_cosine: bool) -> Array:
    """Wide sparse rows on their leading axes. They are never made dense."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    rows = normalize(rows) if is_cosine else rows
    rows = scipy.sparse.csr_array(rows[:, np.unique(rows.indices)])
    if rows.shape[1] <= SPARSE_AXES:
        return rows.toarray() if rows.shape[1] else np.zeros((rows.shape[0], 1))
    return rows @ randomized_svd(rows, SPARSE_AXES, n_iter=4, random_state=0)[2].T
