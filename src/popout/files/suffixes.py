"""The names of files, and each kind's suffixes. They stand apart from the slow-loading readers."""

import unicodedata
from pathlib import Path

JPEG = (".jpg", ".jpeg")
TIFF = (".tif", ".tiff")
PICTURES = (
    *(".png", ".apng", *JPEG, ".jpe", ".jfif", *TIFF, ".bmp", ".gif", ".webp", ".avif", ".tga"),
    *(".pgm", ".ppm", ".pbm", ".pnm", ".jp2", ".j2k"),
)
NIFTI = (".nii", ".nii.gz")
NRRD = (".nrrd", ".nhdr")
ZARR = ".zarr"
TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".edges", ".edgelist")
NETWORKS = (".gml", ".graphml")
ARRAYS = (".npy", ".npz", ".mtx", ".mtx.gz")
H5AD = ".h5ad"


def suffix_of(path: Path) -> str:
    """In lower case, and with both parts of .nii.gz and .mtx.gz."""
    name = path.name.lower()
    return name[-7:] if name.endswith((".nii.gz", ".mtx.gz")) else path.suffix.lower()


def stem_of(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix_of(path))]


def name_key(name: str) -> str:
    """For matching files by name: case is ignored, and so is how macOS stores accents."""
    return unicodedata.normalize("NFC", name).casefold()
