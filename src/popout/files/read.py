"""Any supported file as a scene."""

import inspect
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from popout.engine.limits import check_elements
from popout.errors import InputError
from popout.files.hints.placement import Placed
from popout.files.images.rasters import open_raster
from popout.files.images.stored import ChannelAxis, StoredImage
from popout.files.reading import reading
from popout.files.suffixes import ARRAYS, H5AD, NETWORKS, NIFTI, NRRD, TABLES, suffix_of
from popout.files.tables.h5ad import read_h5ad
from popout.scenes.checks import finite, numeric
from popout.scenes.edgels import Edgels
from popout.scenes.graph import Graph
from popout.scenes.image import Image
from popout.scenes.points import Points
from popout.scenes.scene import Scene, Source

_KINDS = {"image": Image, "points": Points, "edgels": Edgels, "graph": Graph}


def read(
    path: str | os.PathLike[str],
    kind: str | None = None,
    *,
    columns: Sequence[str | int] | str | None = None,
    page: int | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    directed: bool | None = None,
    mask_nan: bool = False,
    **options: Any,
) -> Scene:
    """Read an image, volume, table, array or matrix; docs/formats.md has the rules.

    `kind` ("image", "points", "edgels" or "graph") overrides what the file suggests. `columns`
    picks a table's columns, or an array of an npz or h5ad file, and `page` a page or sheet, from 1.
    Other options go to the scene, whose `mask` may be a file. `scene.source` holds what the
    file says about itself, and in `notes` how it was read.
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
            and suffix in (*TABLES, *NETWORKS, *ARRAYS, *NIFTI, *NRRD, H5AD)
            and suffix != ".xlsx"
        ):
            raise InputError("it has no pages")
        if header is not None and suffix not in TABLES:
            raise InputError("header is for tables")
        if suffix in TABLES:
            from popout.files.tables.scenes import as_kind, kind_of, table_scene
            from popout.files.tables.table import read_table

            table = read_table(file, page, decimal, header)
            is_edge_file = suffix.startswith(".edge")
            kind = kind or ("graph" if is_edge_file else kind_of(table, picked))
            table = as_kind(table, kind, picked, header, is_edge_file)
            scene, said = table_scene(table, kind, picked, directed, _checked(options, kind))
            own_table = None if kind == "graph" else table
            source = replace(source, table=own_table, notes=(said, *table.notes))
        elif suffix in NETWORKS:
            from popout.files.tables.networks import read_network

            if (kind := kind or "graph") != "graph":
                raise InputError(f"a graph file cannot be read as {kind}")
            scene, notes = read_network(file, _checked(options, kind))
            source = replace(source, notes=notes)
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
                axis = options.pop("channel_axis", "auto")
                stored = open_raster(file, page, axis) if array is None else _bare(array, axis)
                scene = _from_stored(stored, kind, mask_nan, options)
                source = Source(file, notes=stored.notes, **vars(stored.description))
            elif kind == "edgels":
                from popout.files.tables.scenes import edgels_from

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
    if suffix_of(path).startswith(".mtx"):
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
    if scipy.sparse.issparse(array) or suffix.startswith(".mtx"):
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


def _bare(array: Any, channel_axis: ChannelAxis) -> StoredImage:
    return StoredImage.guessed(numeric(array, "the image"), channel_axis)


def open_image(path: Path, channel_axis: ChannelAxis = "auto") -> StoredImage:
    """An image file or an array, as a hint or a mask may be."""
    if suffix_of(path) in ARRAYS:
        return _bare(read_array(path), channel_axis)
    return open_raster(path, None, channel_axis)


def _from_stored(stored: StoredImage, kind: str, mask_nan: bool, options: dict[str, Any]) -> Scene:
    if kind not in ("image", "edgels"):
        raise InputError(f"a picture can be read as an image or as edgels, not as {kind}")
    check_elements(math.prod(stored.shape))
    pixels, said = stored.read(), stored.description
    pixels = np.ma.masked_invalid(pixels) if mask_nan else pixels
    own: dict[str, Any] = {"spacing": said.spacing, "rgb": said.is_colour}
    if kind == "edgels":
        return Edgels.from_image(Image(pixels, -1, **own), **_checked(options, kind))
    if isinstance(options.get("mask"), str | os.PathLike):
        with reading(path := Path(options["mask"])):
            mask = Placed.on(open_image(path), stored.shape, said)
            has_alpha = mask.stored.description.is_colour and mask.stored.channels == 4
            options["mask"] = finite(mask.read(), "the mask")[..., 3 * has_alpha :].any(axis=-1)
    own |= {name: value for name, value in _checked(options, kind).items() if value is not None}
    return Image(pixels, -1, **own)
