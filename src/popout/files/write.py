"""Labels, vectors and pictures in each format."""

import io
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from popout import plot
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.datasets.formats import DATASETS
from popout.files.images.cutout import backdrop_colour, write_picture_cutout
from popout.files.images.pictures import save_picture
from popout.files.images.scans import scan_module, write_nifti, write_nrrd
from popout.files.images.zarrs import new_labels, zarr_module
from popout.files.suffixes import H5AD, JPEG, NIFTI, TIFF, ZARR, suffix_of
from popout.files.tables.h5ad import write_h5ad_labels, write_h5ad_vectors
from popout.files.tables.sheets import SHEETS, write_sheet
from popout.rounding.groups import named
from popout.scenes.description import Description
from popout.scenes.image import Image
from popout.scenes.scene import Scene

RASTERS = (*TIFF, *NIFTI, ".nrrd")
_LONGEST_SIDES = {".webp": 16_383, ".jpg": 65_500, ".jpeg": 65_500}
_DRAWINGS = (".png", ".jpg", ".jpeg", ".webp", ".pdf", ".svg")


def check_format(what: str, scene: Scene, path: Path, backdrop: str | None = None) -> None:
    """`what` is "labels", "vectors", "table", "overlay" or "cutout"."""
    rasters = RASTERS if isinstance(scene, Image) else ()
    flat = len(scene.shape) == 2
    cells = (H5AD,) * (scene.source is not None and suffix_of(scene.source.path) == H5AD)
    allowed = {
        "labels": (".png", *DATASETS) * flat
        + rasters
        + (ZARR,) * bool(rasters)
        + (".npy", *SHEETS, *cells),
        "vectors": (".npy", ".npz", *rasters, *SHEETS, *cells, *_DRAWINGS),
        "table": SHEETS,
        "overlay": _DRAWINGS,
        "cutout": (".png", ".webp", *JPEG) * flat + rasters,
    }[what]
    if not allowed:
        raise InputError("a cut-out needs an image")
    if suffix_of(path) not in allowed:
        hint = (
            "; --overlay draws a picture"
            if what == "labels" and suffix_of(path) in _DRAWINGS
            else ""
        )
        raise InputError(
            f"{path}: this scene's {what} can be written as {', '.join(allowed)}{hint}"
        )
    if what == "cutout" and backdrop is not None:
        backdrop_colour(backdrop)
        if suffix_of(path) in RASTERS:
            raise InputError(f"{path} keeps exact values; a backdrop needs .png, .webp or .jpg")
    longest = _LONGEST_SIDES.get(suffix_of(path), math.inf)
    if flat and what != "vectors" and max(scene.shape) > longest:
        raise InputError(f"{path}: its format holds {longest:,} pixels a side; write a .png")
    if suffix_of(path) in (*NIFTI, ".nrrd"):
        scan_module("nibabel" if suffix_of(path) in NIFTI else "nrrd")
    if suffix_of(path) == ZARR:
        zarr_module()


def write_labels(
    scene: Scene, labels: Array, confidence: Array, names: dict[int, str], path: Path
) -> None:
    suffix, compact = suffix_of(path), labels.astype(np.min_scalar_type(labels.max()))
    if suffix == ".npy":
        np.save(path, labels)
    elif suffix in SHEETS:
        shown = named(labels, names) if names else labels
        write_sheet(scene, {"label": shown, "confidence": confidence.astype(float).round(4)}, path)
    elif suffix == H5AD:
        write_h5ad_labels(scene, named(labels, names), confidence, path)
    elif suffix == ZARR:
        new_labels(path, scene.shape, _described(scene), compact.dtype)[()] = compact
    elif suffix == ".png":
        save_picture(palette_picture(labels), _described(scene), path)
    else:
        _write_raster(compact[..., None], _geometry(scene), path, is_labels=True)


def palette_picture(labels: Array) -> PIL.Image.Image:
    """The labels as palette indices, or as 16-bit grey past 255."""
    if labels.max() > 65535:
        raise InputError(f"a PNG cannot hold the label {labels.max():,}; write a .tif or .npy")
    picture = PIL.Image.fromarray(labels.astype(np.min_scalar_type(labels.max())))
    if labels.max() < 256:
        picture.putpalette(plot.colours_of(np.arange(256)).tobytes())
    return picture


def write_vectors(scene: Scene, values: Array, vectors: Array, path: Path) -> None:
    suffix = suffix_of(path)
    if suffix == ".npy":
        np.save(path, vectors)
    elif suffix == H5AD:
        write_h5ad_vectors(scene, vectors, path)
    elif suffix == ".npz":
        np.savez(path, values=values, vectors=vectors)
    elif suffix in SHEETS:
        write_sheet(scene, {f"vector{k + 1}": vector for k, vector in enumerate(vectors.T)}, path)
    elif suffix in _DRAWINGS:
        _save_figure(plot.draw_vectors(scene, values, vectors, plot.new_figure()), path)
    else:
        _write_raster(vectors.reshape(*scene.shape, -1).astype(np.float32), _geometry(scene), path)


def write_overlay(scene: Scene, labels: Array, names: dict[int, str], path: Path) -> None:
    if isinstance(scene, Image) and len(scene.shape) == 2 and suffix_of(path) != ".svg":
        picture = PIL.Image.fromarray(plot.overlay(plot.shown(scene), labels))
        save_picture(picture, _described(scene), path)
    else:
        axes = plot.draw_groups(scene, labels, plot.new_figure().subplots(), names)
        _save_figure(axes.figure, path)


def _save_figure(figure: Any, path: Path) -> None:
    """By way of memory: Matplotlib hides a failed write of a PDF behind another error."""
    figure.savefig(content := io.BytesIO(), format=suffix_of(path)[1:])
    path.write_bytes(content.getvalue())


def write_cutout(scene: Scene, alpha: Array, path: Path, backdrop: str | None = None) -> None:
    """The ground is transparent or the backdrop in a picture, and zero in any other file."""
    assert isinstance(scene, Image)
    if suffix_of(path) in RASTERS:
        _write_raster(scene.pixels * (alpha > 0)[..., None], _described(scene), path)
    else:
        write_picture_cutout(scene, alpha, backdrop, _described(scene), path)


def _described(scene: Scene) -> Description:
    """What the input said about itself, with what the user gave in its place."""
    assert isinstance(scene, Image)
    said: Description = scene.source or Description()
    return replace(said.with_spacing(scene.spacing), is_colour=scene.is_colour)


def _geometry(scene: Scene) -> Description:
    """For results that have channels of their own."""
    return replace(_described(scene), is_colour=False, channel_names=(), profile=None)


def _write_raster(
    array: Array, description: Description, path: Path, is_labels: bool = False
) -> None:
    """`array` has its channels last."""
    wider = {"?": np.uint8, "e": np.float32}.get(array.dtype.char, array.dtype)
    array = array.astype(wider, copy=False)
    if suffix_of(path) in TIFF:
        from popout.files.images.tiff_output import write_tiff

        write_tiff(array, description, path, is_labels)
    else:
        (write_nifti if suffix_of(path) in NIFTI else write_nrrd)(array, description, path)
