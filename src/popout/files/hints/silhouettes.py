"""The pictures that --shape takes."""

from pathlib import Path

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.images.rasters import open_raster
from popout.files.reading import reading
from popout.files.suffixes import PICTURES, suffix_of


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
