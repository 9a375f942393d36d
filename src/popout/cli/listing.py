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
    stem_of,
    suffix_of,
)

_RASTERS = (*PICTURES, *NIFTI, *NRRD, ZARR)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not is_zarr(path)


def expanded(path: Path) -> list[Path]:
    """The files that match a pattern such as *.png, which the shells of Windows leave to us."""
    return [path] if path.exists() else [*map(Path, sorted(glob.glob(str(path))))] or [path]


def listed(folder: Path, *also: str) -> list[Path]:
    """The files that popout reads, and those with the suffixes `also`."""
    known = (*_RASTERS, *TABLES, *NETWORKS, *ARRAYS, H5AD, *also)
    return [path for path in _visible(folder) if suffix_of(path) in known]


def _visible(folder: Path) -> list[Path]:
    """In the order in which people count them. Excel hides ~$book.xlsx beside an open book."""
    files = [
        path
        for path in folder.iterdir()
        if not is_folder(path) and not path.name.startswith((".", "~$"))
    ]
    return sorted(
        files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)
    )


def scene_files(folder: Path, say: Callable[[str], None]) -> list[Path]:
    """A folder's inputs. It says what it leaves out, except for files that accompany them."""

    def leave_out(what: str, paths: list[Path]) -> None:
        if paths:
            say(f"{folder}: {what} are left out ({len(paths)}, such as {paths[0].name})")

    files = listed(folder)
    if not files:
        raise InputError(
            f"{folder} holds no pictures, volumes, tables or matrices that popout reads; "
            "subfolders are not searched"
        )
    stems = set(map(stem_of, files))
    others = [f for f in _visible(folder) if stem_of(f) not in stems and suffix_of(f) != ".json"]
    leave_out("files of other formats", others)
    if not any(suffix_of(path) in _RASTERS for path in files):
        return files
    leave_out("the tables beside its pictures", [f for f in files if suffix_of(f) in TABLES])
    return [path for path in files if suffix_of(path) not in TABLES]


def input_files(paths: list[Path], say: Callable[[str], None]) -> list[Path]:
    """With each folder's inputs in its place, and each file once."""
    each = (scene_files(path, say) if is_folder(path) else [path] for path in paths)
    return list(dict.fromkeys(file for files in each for file in files))
