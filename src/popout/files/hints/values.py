"""Hints other than marks from files: values by element, pairs of elements, and silhouettes."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.hints import elements
from popout.files.hints.placement import Placed
from popout.files.images.rasters import open_raster, reading, suffix_of
from popout.files.images.stored import ChannelAxis
from popout.files.read import ARRAYS, open_image, read_array
from popout.files.suffixes import TABLES
from popout.files.tables.layout import is_number
from popout.scenes.description import Description
from popout.scenes.image import Image
from popout.scenes.scene import Scene

if TYPE_CHECKING:
    from popout.files.tables.table import Table

PICTURES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".webp",
    ".pgm",
    ".ppm",
    ".pbm",
    ".jp2",
    ".j2k",
)
_KIND = re.compile(r".*(type|kind|sign|link|weight|value|label|same|relation|constraint)", re.I)


def placed_on(scene: Scene, path: Path, channel_axis: ChannelAxis = "auto") -> Placed:
    if not isinstance(scene, Image):
        raise InputError("a picture cannot hold hints for points or a graph; use a table")
    return Placed.on(open_image(path, channel_axis), scene.shape, scene.source or Description())


def read_background(path: Path, scene: Scene, channel_axis: ChannelAxis, mask_nan: bool) -> Image:
    """`channel_axis` is the scene's, which holds for a frame in the same format."""
    is_alike = scene.source is not None and suffix_of(path) == suffix_of(scene.source.path)
    with reading(path):
        pixels = placed_on(scene, path, channel_axis if is_alike else "auto").whole().read()
        return Image(np.ma.masked_invalid(pixels) if mask_nan else pixels, -1)


def _hint_table(path: Path, scene: Scene) -> Table:
    """Read with the decimal mark that was given for the scene."""
    own = scene.source and scene.source.table
    from popout.files.tables.table import read_table

    return read_table(path, decimal=own.decimal if own else None)


def element_values(path: Path, scene: Scene, names: tuple[str, ...]) -> Array:
    """From an array; from a table with a row for each element; or from one that names elements."""
    if suffix_of(path) in ARRAYS:
        return np.asarray(read_array(path))
    table = _hint_table(path, scene)
    # Above names, a header looks like any other row.
    if set(names) & set(table.cells.iloc[0].str.casefold()) and len(table.cells) > 1:
        table = table if table.has_header else table.headed()
    column = table.find(*names)
    column = len(table.names) - 1 if column is None else column
    if (table.cells[column] == "").all():
        raise InputError(f"the column {table.names[column]!r} is empty")
    values, others = (
        _values(table, column, "label" in names),
        [k for k in range(len(table.names)) if k != column],
    )
    if isinstance(scene, Image):
        axes = [table.find(axis) for axis in "zyx"[-len(scene.shape) :]]
        if None in axes:
            raise InputError(f"a table of hints for an image needs the columns x, y and {names[0]}")
        places = elements.pixels(table, [axis for axis in axes if axis is not None], scene)
    elif (key := elements.key_column(table, others, scene)) is not None:
        places = elements.elements(table, [key], scene)[:, 0]
    elif len(values) == scene.shape[0]:
        return values
    else:
        raise InputError(
            f"it has {len(values)} values for {scene.shape[0]} elements; write 0 for those "
            "without one"
        )
    result = np.zeros(scene.shape, values.dtype)
    result.flat[places] = values
    for row in np.flatnonzero(result.flat[places] != values)[:1]:
        raise InputError(
            f"line {table.cells.index[row]} is contradicted by a later line for the same element"
        )
    return result


def _values(table: Table, column: int, may_be_names: bool) -> Array:
    cells = table.cells[column].str.normalize("NFC")
    given = cells[~(table.gaps(column) | (cells == "0"))]
    # A word among numbers is a damaged cell, but a result may number the groups that have no name.
    is_damaged = given.map(is_number).mean() > 0.5 and table.find("confidence") is None
    if not may_be_names or given.map(is_number).all() or is_damaged:
        return table.numbers(column, 0)
    is_name = cells.index.isin(given.index) | (cells.str.casefold() == "none")
    # Without the quote that keeps a written name from running as a formula.
    return cells.str.replace(r"^'(?=[-=+@])", "", regex=True).where(is_name, "").to_numpy(object)


def read_preference(path: Path, scene: Scene) -> Array:
    """In a picture of whole numbers, black is -1, mid-grey and transparent 0, and white 1."""
    with reading(path):
        if suffix_of(path) in TABLES + ARRAYS:
            return element_values(path, scene, ("preference", "value", "weight"))
        placed = placed_on(scene, path)
        pixels = (placed if placed.is_whole else replace(placed, outside=np.nan)).read()
        if placed.stored.array.dtype.kind == "f":
            values = pixels[..., :3].mean(axis=-1)
        else:
            values = grey_preference(pixels, np.nanmax(pixels))
        return values if placed.is_whole else np.nan_to_num(values)


def grey_preference(pixels: Array, top: float) -> Array:
    """From whole numbers up to `top`, or means of them."""
    unit = pixels / (1 if top <= 1 else 255 if top <= 255 else 65535)
    values = (2 * unit[..., :3].mean(axis=-1) - 1) * (unit[..., 3] if unit.shape[-1] == 4 else 1)
    return np.where(np.abs(values) < 0.01, 0, values)


def read_pairs(given: str, scene: Scene) -> Array:
    """Flat indices, (m, 2), from a file or from one pair written out.

    A pair is two names or indices from 0, or for an image x1,y1,x2,y2 (with z after y in a volume).
    """
    path = Path(given)
    if suffix_of(path) not in TABLES + ARRAYS and "," in given:
        from popout.files.tables.table import Table

        return _pairs(Table.of_row(given.split(",")), scene, typed=True)
    with reading(path):
        return (
            read_array(path)
            if suffix_of(path) in ARRAYS
            else _pairs(_hint_table(path, scene), scene)
        )


def _pairs(table: Table, scene: Scene, typed: bool = False) -> Array:
    table = table if typed else _with_header(table, scene)
    width, ndim = len(table.names), len(scene.shape)
    named = [table.find(f"{axis}{end}") for end in (1, 2) for axis in "xyz"[:ndim]]
    if width == 2 or (ndim == 1 and table.has_header):
        return elements.elements(table, _ends(table), scene, typed)
    if width != 2 * ndim and None in named:
        wanted = {1: "two elements", 2: "x1,y1,x2,y2", 3: "x1,y1,z1,x2,y2,z2"}[ndim]
        raise InputError(f"a link is {wanted}, but {width} values were given")
    columns = (
        list(range(width)) if None in named else [column for column in named if column is not None]
    )
    return np.column_stack(
        [elements.pixels(table, columns[end : end + ndim][::-1], scene) for end in (0, ndim)]
    )


def _twins(names: list[str]) -> list[int]:
    """The columns that are named like id1 and id2."""
    stems = [elements.END.sub("", name) for name in names]
    return [k for k, stem in enumerate(stems) if stem != names[k] and stems.count(stem) == 2]


def _with_header(table: Table, scene: Scene) -> Table:
    """Over names, only the scene can tell a header like node1,node2 from a pair."""
    first, own = table.cells.iloc[0].tolist(), scene.source and scene.source.table
    twins = _twins(first)
    if table.has_header or len(table.cells) < 2 or len(twins) != 2 or table.is_numeric(twins[0]):
        return table
    known = own.cells.to_numpy().ravel() if own else scene.names or ()
    if {first[k] for k in twins}.intersection(known):
        return table
    return table.headed()


def _ends(table: Table) -> list[int]:
    if len(table.names) == 2:
        return [0, 1]
    for names in (("first", "second"), ("source", "target"), ("from", "to")):
        if len(ends := [k for k in map(table.find, names) if k is not None]) == 2:
            break
    else:
        ends = _twins(table.names)
    if len(ends) != 2:
        raise InputError("a link is two elements; name their columns first and second")
    # A column of signs or kinds may mix must-links with cannot-links.
    for k, name in enumerate(table.names):
        if _KIND.fullmatch(name) and table.cells[k].nunique() > 1:
            raise InputError(
                f"the column {name!r} varies, but a file holds one kind of link; split the file "
                "or remove the column"
            )
    return ends


def picture_files(folder: Path) -> list[Path]:
    files = sorted(
        path
        for path in folder.iterdir()
        if suffix_of(path) in PICTURES and not path.name.startswith(".")
    )
    if not files:
        raise InputError(f"{folder} holds no pictures")
    return files


def read_silhouette(path: Path) -> Array:
    """The opaque part, or else the tone that the frame mostly lacks."""
    with reading(path):
        pixels = open_raster(path).read()
        grey = pixels[..., 3] if pixels.shape[-1] == 4 else pixels.max(axis=-1)
        bright = grey > (float(grey.min()) + float(grey.max())) / 2
        if not bright.any():
            raise InputError("it is blank")
    frame = np.r_[bright[0], bright[-1], bright[:, 0], bright[:, -1]]
    return ~bright if frame.mean() > 0.7 else bright
