"""Image files as arrays, turned as viewers show them and with their voxel sizes."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps

from popout.engine.arrays import Array
from popout.engine.limits import check_elements
from popout.errors import InputError
from popout.files.zarrs import StoredImage, is_zarr

TIFF = (".tif", ".tiff")
NIFTI = (".nii", ".nii.gz")
_MICRONS = {"nm": 1e-3, "µm": 1.0, "um": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}


@dataclass(frozen=True)
class Raster:
    pixels: Array
    channel_axis: int | str | None
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    header: Any = None
    indices: Array | None = None  # Of a palette image.
    notes: tuple[str, ...] = ()


def suffix_of(path: Path) -> str:
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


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


def read_raster(
    path: Path, page: int | None = None, channel_axis: int | str | None = "auto"
) -> Raster:
    """`page` counts from 1. `channel_axis` is for Zarr, whose axes need not say what they are."""
    if is_zarr(path):
        return _zarr(path, channel_axis)
    if suffix_of(path) in NIFTI:
        return _nifti(path)
    return _tiff(path, page) if suffix_of(path) in TIFF else _picture(path, page)


def _picture(path: Path, page: int | None) -> Raster:
    with warnings.catch_warnings():
        # Pillow warns from 89 megapixels, which cameras reach; it still refuses twice that.
        warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)
        with PIL.Image.open(path) as opened:
            frames = 1 if opened.format == "MPO" else getattr(opened, "n_frames", 1)
            opened.seek(_page_index(page, frames))
            notes = (
                (f"read the first of {frames} frames; page picks another",)
                if frames > 1 and not page
                else ()
            )
            if (
                opened.format == "PNG"
                and opened.mode in ("RGB", "RGBA")
                and "16" in str(opened.tile[0][3])
            ):
                return Raster(_deep_png(path, opened.getexif().get(274, 1)), "auto", notes=notes)
            image = PIL.ImageOps.exif_transpose(opened)
    indices = np.asarray(image) if image.mode == "P" else None
    if image.mode in ("1", "L", "I", "F") or image.mode.startswith("I;16"):
        keyed = image.mode in ("1", "L") and image.has_transparency_data
        pixels = np.asarray(image.convert("RGBA") if keyed else image)
    else:
        pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    return Raster(_without_opaque_alpha(pixels), "auto", indices=indices, notes=notes)


def _deep_png(path: Path, orientation: int) -> Array:
    """Pillow keeps only the high byte of 16-bit colour, which is nearly nothing of 12-bit data."""
    import imagecodecs

    pixels = imagecodecs.png_decode(path.read_bytes())
    return _without_opaque_alpha(
        _turned(pixels[..., [0, 0, 0, 1]] if pixels.shape[-1] == 2 else pixels, orientation, 0)
    )


def _turned(pixels: Array, orientation: int, rows: int) -> Array:
    """Apply an EXIF orientation to the axes `rows` and `rows + 1`."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(rows, rows + 1)
    flips = {2: [1], 3: [0, 1], 4: [0], 6: [1], 7: [0, 1], 8: [0]}.get(orientation, [])
    return np.flip(pixels, tuple(rows + axis for axis in flips))


def _without_opaque_alpha(pixels: Array) -> Array:
    opaque = (
        pixels.ndim > 2
        and pixels.shape[-1] == 4
        and pixels[..., 3].min() == pixels[..., 3].max() > 0
    )
    return pixels[..., :3] if opaque else pixels


def _page_index(page: int | None, count: int) -> int:
    if page is not None and not 1 <= page <= count:
        raise InputError(f"there is no page {page}: pages run from 1 to {count}")
    return (page or 1) - 1


def _tiff(path: Path, page: int | None) -> Raster:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        first = tiff.pages[_page_index(page, len(tiff.pages))]
        parts = (
            [first]
            if page
            else [each for each in tiff.series if not each.keyframe.is_reduced] or tiff.series
        )
        notes: tuple[str, ...] = ()
        if len({(each.shape, each.dtype) for each in parts}) > 1 or (
            tiff.is_ome and len(parts) > 1
        ):
            parts, notes = (
                parts[:1] if tiff.is_ome else [first],
                (f"read the first of {len(parts)} unlike images; page picks another",),
            )
        axes = "Q" * (len(parts) > 1) + parts[0].axes
        shape = (len(parts),) * (len(parts) > 1) + parts[0].shape
        check_elements(
            math.prod(n for n, axis in zip(shape, axes, strict=True) if axis not in "CS")
        )
        spacing, unit = _tiff_spacing(tiff, first)
        kind = tifffile.PHOTOMETRIC
        if first.photometric not in (kind.MINISBLACK, kind.RGB) and axes.strip("S") == "YX":
            # Palettes, inks, Lab and inverted grey are Pillow's to convert.
            return replace(
                _picture(path, page or 1), spacing=spacing and spacing[1:], unit=unit, notes=notes
            )
        pixels = np.reshape([each.asarray() for each in parts], shape)
        orientation, is_rgb = int(first.tags.valueof(274, 1)), first.photometric == kind.RGB

    kept = [k for k, axis in enumerate(axes) if shape[k] > 1 or axis in "YX"]
    space, channels = ([k for k in kept if (axes[k] in "CS") == side] for side in (False, True))
    if len(space) > 3:
        raise InputError(
            f"its axes are {axes} of sizes {shape}, but a scene has three at most beside its "
            "channels; save one time point"
        )
    pixels = np.moveaxis(pixels, space, range(len(space))).reshape(*(shape[k] for k in space), -1)
    pixels = _turned(pixels, orientation, len(space) - 2)
    if spacing is not None:
        spacing = (spacing[0], *(spacing[:0:-1] if orientation > 4 else spacing[1:]))[-len(space) :]
    if not channels:
        return Raster(pixels[..., 0], None, spacing, unit, notes=notes)
    colour = is_rgb and pixels.shape[-1] in (3, 4)
    return Raster(
        _without_opaque_alpha(pixels) if colour else pixels,
        "auto" if colour else -1,
        spacing,
        unit,
        notes=notes,
    )


def _tiff_spacing(tiff: Any, page: Any) -> tuple[tuple[float, ...] | None, str | None]:
    """(z, y, x) from OME, ImageJ or the plain resolution tags."""
    import tifffile

    if tiff.is_ome:
        image = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]
        sizes = (image[0] if isinstance(image, list) else image)["Pixels"]
        if "PhysicalSizeX" in sizes:
            given = [axis if f"PhysicalSize{axis}" in sizes else "X" for axis in "ZYX"]
            scales = [
                _MICRONS.get(sizes.get(f"PhysicalSize{axis}Unit", "µm"), 1.0) for axis in given
            ]
            return tuple(
                float(sizes[f"PhysicalSize{axis}"]) * scale
                for axis, scale in zip(given, scales, strict=True)
            ), "um"
    metadata = tiff.imagej_metadata or (tiff.shaped_metadata or [{}])[0]
    x, y = (1 / density if 0 < density < math.inf else 1.0 for density in page.resolution)
    unit = metadata.get("unit") or {2: "inch", 3: "cm"}.get(int(page.resolutionunit))
    depth = metadata.get("spacing", 1.0 if "unit" in metadata else x)
    spacing = (abs(float(depth)) or x if isinstance(depth, int | float) else x, y, x)
    return (None, None) if spacing == (1, 1, 1) and "unit" not in metadata else (spacing, unit)


def nibabel_module() -> Any:
    try:
        import nibabel
    except ImportError:
        raise InputError(
            'NIfTI files need nibabel: run pip install ".[medical]" in popout\'s folder'
        ) from None
    return nibabel


def _nifti(path: Path) -> Raster:
    image = nibabel_module().load(path, mmap=False)
    check_elements(math.prod(image.shape[:3]))
    pixels, space = np.asanyarray(image.dataobj), image.shape[:3]
    if pixels.dtype.names:
        pixels = np.stack([pixels[name] for name in pixels.dtype.names], axis=-1)
    spacing = tuple(float(size) or 1.0 for size in image.header.get_zooms()[:3])
    return Raster(
        pixels.reshape(*space, -1), -1, spacing, image.header.get_xyzt_units()[0], image.header
    )


def _zarr(path: Path, channel_axis: int | str | None) -> Raster:
    stored = StoredImage.open(path, channel_axis)
    check_elements(math.prod(stored.shape))
    if "c" not in stored.roles:
        return Raster(stored.read()[..., 0], None, stored.spacing)
    return Raster(stored.read(), "auto" if stored.is_colour else -1, stored.spacing)
