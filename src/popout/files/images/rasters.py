"""Image files of any format, opened with what they say about themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from popout.errors import InputError
from popout.files.images.pictures import read_picture
from popout.files.images.scans import read_nifti, read_nrrd
from popout.files.images.stored import ChannelAxis, StoredImage
from popout.files.images.zarrs import is_zarr, open_zarr

TIFF = (".tif", ".tiff")
NIFTI = (".nii", ".nii.gz")
NRRD = (".nrrd", ".nhdr")


def suffix_of(path: Path) -> str:
    name = path.name.lower()
    return name[-7:] if name.endswith((".nii.gz", ".mtx.gz")) else path.suffix.lower()


def stem_of(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix_of(path))]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever a library raises over a missing or damaged file, as one message that names it."""
    if not (path.is_file() or is_zarr(path)):
        raise InputError(
            f"{path} is a folder, not a file" if path.is_dir() else f"{path}: no such file"
        )
    try:
        yield
    except InputError as error:
        raise InputError(
            str(error) if str(error).startswith(str(path)) else f"{path}: {error}"
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read: {(str(error).splitlines() or [type(error).__name__])[0]}"
        ) from error


def open_raster(
    path: Path, page: int | None = None, channel_axis: ChannelAxis = "auto"
) -> StoredImage:
    """`page` counts from 1. Only Zarr stays on the disk."""
    if is_zarr(path):
        return open_zarr(path, page, channel_axis)
    if suffix_of(path) in NIFTI:
        return read_nifti(path, channel_axis)
    if suffix_of(path) in NRRD:
        return read_nrrd(path, channel_axis)
    if suffix_of(path) in TIFF:
        from popout.files.images.tiffs import read_tiff

        return read_tiff(path, page, channel_axis)
    return replace(read_picture(path, page, channel_axis), may_follow_scene=True)
