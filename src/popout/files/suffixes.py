"""The suffixes of each kind of input. They stand apart from the readers, which load slowly."""

from pathlib import Path

JPEG = (".jpg", ".jpeg")
TIFF = (".tif", ".tiff")
PICTURES = (".png", *JPEG, *TIFF, ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm", ".jp2", ".j2k")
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
