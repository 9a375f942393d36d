"""Any supported file as a scene."""

import inspect
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from popout.engine.arrays import Array
from popout.engine.limits import check_elements
from popout.errors import InputError
from popout.files.h5ad import H5AD, read_h5ad
from popout.files.rasters import NIFTI, Raster, read_raster, reading, suffix_of
from popout.files.table import TABLES, read_table
from popout.files.table_scenes import edgels_from, kind_of, table_scene
from popout.files.zarrs import is_zarr
from popout.scenes.checks import numeric
from popout.scenes.edgels import Edgels
from popout.scenes.graph import Graph
from popout.scenes.image import Image
from popout.scenes.points import Points
from popout.scenes.scene import Scene, Source

ARRAYS = (".npy", ".npz", ".mtx")
_KINDS = {"image": Image, "points": Points, "edgels": Edgels, "graph": Graph}


def read(
    path: str | os.PathLike[str],
    kind: str | None = None,
    *,
    columns: Sequence[str | int] | str | None = None,
    page: int | None = None,
    decimal: str | None = None,
    directed: bool | None = None,
    mask_nan: bool = False,
    **options: Any,
) -> Scene:
    """Read an image, volume, table, array or matrix; docs/formats.md has the rules.

    `kind` ("image", "points", "edgels" or "graph") overrides what the file suggests. `columns`
    picks a table's columns, or an array of an npz or h5ad file, and `page` a page or sheet, from 1.
    Other options go to the scene. `scene.source.notes` says how the file was read.
    """
    if kind is not None and kind not in _KINDS:
        raise InputError(f"the kind must be one of {', '.join(_KINDS)}, not {kind!r}")
    file = Path(path)
    suffix, source = suffix_of(file), Source(file)
    picked = columns.split(",") if isinstance(columns, str) else columns
    with reading(file):
        if picked and suffix not in (*TABLES, ".npz", H5AD):
            raise InputError("columns are for tables, npz and h5ad files")
        if (
            page is not None
            and (suffix in (*TABLES, *ARRAYS, *NIFTI, H5AD) or is_zarr(file))
            and suffix != ".xlsx"
        ):
            raise InputError("it has no pages")
        if suffix in TABLES:
            table = read_table(file, page, decimal)
            kind = kind or ("graph" if suffix.startswith(".edge") else kind_of(table))
            scene, said = table_scene(table, kind, picked, directed, _checked(options, kind))
            source = replace(source, table=None if kind == "graph" else table, notes=(said,))
        elif suffix == H5AD:
            matrix, names, place = read_h5ad(file, picked)
            if kind not in (None, own := "graph" if place.startswith("obsp") else "points"):
                raise InputError(f"its {place} cannot be read as {kind}")
            scene = _KINDS[kind := own](matrix, names=names, **_checked(options, own))
            source = replace(source, notes=(f"cells from {place}",))
        else:
            array = read_array(file, picked) if suffix in ARRAYS else None
            kind = kind or ("image" if array is None else _array_kind(array, suffix, options))
            if array is None or kind == "image":
                axis = options.pop("channel_axis", "auto") if is_zarr(file) else "auto"
                raster = read_raster(file, page, axis) if array is None else _as_raster(array)
                scene = _from_raster(raster, kind, mask_nan, options)
                source = replace(source, header=raster.header, unit=raster.unit, notes=raster.notes)
            elif kind == "edgels":
                scene = edgels_from(array, _checked(options, kind))
            else:
                scene = _KINDS[kind](array, **_checked(options, kind))
        if directed is not None and not (kind == "graph" and suffix in TABLES):
            raise InputError("directed is for edge lists")
        if mask_nan and kind not in ("image", "edgels"):
            raise InputError("mask_nan is for images")
    scene.source = source
    return scene


def read_array(path: Path, names: Sequence[str | int] | None = None) -> Any:
    """A dense or sparse array from an npy, npz or Matrix Market file."""
    if suffix_of(path) == ".mtx":
        check_elements(scipy.io.mminfo(path)[0])
        return scipy.io.mmread(path)
    if suffix_of(path) == ".npy":
        mapped = np.load(path, mmap_mode="r")
        check_elements(mapped.size // 64)
        return numeric(np.array(mapped), "the array")
    with np.load(path) as arrays:
        if "format" in arrays and "shape" in arrays:
            return scipy.sparse.load_npz(path)
        wanted = list(map(str, names or arrays))
        if len(wanted) != 1 or wanted[0] not in arrays:
            raise InputError(f"it holds the arrays {', '.join(arrays)}; pick one with --columns")
        return numeric(arrays[wanted[0]], "the array")


def _checked(options: dict[str, Any], kind: str) -> dict[str, Any]:
    for name in set(options) - set(inspect.signature(_KINDS[kind]).parameters):
        raise InputError(f"{name} is not an option for {kind}")
    if kind == "graph" and options.get("repulsion") is True:
        raise InputError("a graph's repulsion is its negative weights, and needs no option")
    return options


def _array_kind(array: Any, suffix: str, options: dict[str, Any]) -> str:
    if {"metric", "standardise"} & set(options):
        return "points"
    if scipy.sparse.issparse(array) or suffix == ".mtx":
        return "graph" if array.shape[0] == array.shape[-1] else "points"
    if array.ndim != 2 or {"channel_axis", "spacing"} & set(options):
        return "points" if array.ndim < 2 else "image"
    rows, columns = array.shape
    if (
        rows == columns > 1
        and np.ptp(array.diagonal() * 1.0) == 0 < np.ptp(array * 1.0)
        and np.allclose(array, array.T)
    ):
        return "graph"
    if columns < 8 and rows > columns:
        return "points"
    # Neighbouring pixels resemble each other along both axes; neighbouring features do not.
    centred = np.nan_to_num(array[:: 1 + rows // 1000] * 1.0)
    centred -= centred.mean(axis=0)
    smooth = (centred[:, 1:] * centred[:, :-1]).sum() > 0.3 * (centred**2).sum()
    if max(rows, columns) <= (4 if smooth else 1.5) * min(rows, columns):
        return "image"
    raise InputError(
        f"an array of shape {array.shape} could be an image or points; say which with --as"
    )


def _as_raster(array: Array) -> Raster:
    is_volume = array.ndim == 3 and array.shape[-1] > 4
    return (
        Raster(array, None, notes=("a volume; --channel-axis reads one axis as channels",))
        if is_volume
        else Raster(array, "auto")
    )


def _from_raster(raster: Raster, kind: str, mask_nan: bool, options: dict[str, Any]) -> Scene:
    if kind not in ("image", "edgels"):
        raise InputError(f"a picture can be read as an image or as edgels, not as {kind}")
    pixels = np.ma.masked_invalid(raster.pixels) if mask_nan else raster.pixels
    own: dict[str, Any] = {"channel_axis": raster.channel_axis, "spacing": raster.spacing}
    if kind == "edgels":
        return Edgels.from_image(Image(pixels, **own), **_checked(options, kind))
    if "channel_axis" in options and raster.spacing is not None:
        own["spacing"] = None
    return Image(pixels, **(own | _checked(options, kind)))
