"""Files that give each element a value: preferences, backgrounds, and marks in tables."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.hints import elements
from popout.files.hints.placement import Placed
from popout.files.images.stored import ChannelAxis
from popout.files.read import open_image, read_array
from popout.files.reading import reading
from popout.files.suffixes import ARRAYS, TABLES, suffix_of
from popout.files.tables.layout import is_number
from popout.scenes.description import Description
from popout.scenes.image import Image
from popout.scenes.scene import Scene

if TYPE_CHECKING:
    from popout.files.tables.table import Table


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


def element_values(path: Path, scene: Scene, names: tuple[str, ...], decimal: str | None) -> Array:
    """From an array; from a table with a row for each element; or from one that names elements."""
    if suffix_of(path) in ARRAYS:
        return np.asarray(read_array(path))
    table = elements.hint_table(path, scene, decimal)
    # A table that is all text shows no header, so look for the column's name in its first row.
    if set(names) & set(table.cells.iloc[0].str.casefold()) and len(table.cells) > 1:
        table = table if table.has_header else table.headed()
    column = table.find(*names)
    column = len(table.names) - 1 if column is None else column
    if (table.cells[column] == "").all():
        raise InputError(f"the column {table.names[column]!r} is empty")
    values = _values(table, column, may_be_names="label" in names)
    others = [k for k in range(len(table.names)) if k != column]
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
    # A word among numbers is a damaged cell, except in popout's own output, which has `confidence`
    # and writes numbers for the groups that have no name.
    is_damaged = given.map(is_number).mean() > 0.5 and table.find("confidence") is None
    if not may_be_names or given.map(is_number).all() or is_damaged:
        return table.numbers(column, 0)
    is_name = cells.index.isin(given.index) | (cells.str.casefold() == "none")
    # Without the quote that keeps a written name from running as a formula.
    return cells.str.replace(r"^'(?=[-=+@])", "", regex=True).where(is_name, "").to_numpy(object)


def read_preference(path: Path, scene: Scene, decimal: str | None = None) -> Array:
    """In a picture of whole numbers, black is -1, mid-grey and transparent 0, and white 1."""
    with reading(path):
        if suffix_of(path) in TABLES + ARRAYS:
            return element_values(path, scene, ("preference", "value", "weight"), decimal)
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
