"""Image files of any format, opened with what they say about themselves."""

from dataclasses import replace
from pathlib import Path

from PIL import UnidentifiedImageError

from popout.errors import InputError
from popout.files.images.pictures import read_picture
from popout.files.images.scans import read_nifti, read_nrrd
from popout.files.images.stored import ChannelAxis, StoredImage
from popout.files.images.zarrs import is_zarr, open_zarr
from popout.files.suffixes import NIFTI, NRRD, PICTURES, TIFF, suffix_of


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
    try:
        return replace(read_picture(path, page, channel_axis), may_follow_scene=True)
    except UnidentifiedImageError:
        if suffix_of(path) in PICTURES:
            raise
        raise InputError(
            "its format is not one that popout reads; save a picture as .png or .tif, and a table "
            "as .csv or .xlsx"
        ) from None
