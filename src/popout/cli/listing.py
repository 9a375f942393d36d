"""The files that a folder or a pattern stands for."""

import glob
import re
from collections.abc import Callable
from pathlib import Path

from popout.errors import InputError
from popout.files.images.zarrs import is_zarr
from popout.files.suffixes import (
    ARRAYS,
    H5AD,
    NETWORKS,
    NIFTI,
    NRRD,
    PICTURES,
    TABLES,
    ZARR,
    suffix_of,
)

_RASTERS = (*PICTURES, *NIFTI, *NRRD, ZARR)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not is_zarr(path)


def expanded(path: Path) -> list[Path]:
    """The files that match a pattern such as *.png, which the shells of Windows leave to us."""
    return [path] if path.exists() else [*map(Path, sorted(glob.glob(str(path))))] or [path]


def listed(folder: Path, *also: str) -> list[Path]:
    """In the order in which people count them."""
    known = (*_RASTERS, *TABLES, *NETWORKS, *ARRAYS, H5AD, *also)
    files = [
        path
        for path in folder.iterdir()
        if suffix_of(path) in known and not is_folder(path) and not path.name.startswith(".")
    ]
    return sorted(
        files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)
    )


def scene_files(folder: Path, say: Callable[[str], None]) -> list[Path]:
    files = listed(folder)
    if not files:
        raise InputError(f"{folder} holds no pictures, volumes, tables or matrices")
    tables = [path for path in files if suffix_of(path) in TABLES]
    if tables and any(suffix_of(path) in _RASTERS for path in files):
        say(
            f"{folder}: the tables beside its pictures are left out ({len(tables)}, such as "
            f"{tables[0].name})"
        )
        return [path for path in files if suffix_of(path) not in TABLES]
    return files
