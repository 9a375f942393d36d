"""The image without its ground, as a picture with transparency."""

from pathlib import Path

import numpy as np
import PIL.Image

from popout import plot
from popout.engine.arrays import Array
from popout.files.pictures import profile_for, save_deep_png, save_picture
from popout.files.rasters import suffix_of
from popout.scenes import colour
from popout.scenes.description import Description
from popout.scenes.image import Image


def write_picture_cutout(scene: Image, kept: Array, description: Description, path: Path) -> None:
    pixels, is_png = _own_rgba(scene), suffix_of(path) == ".png"
    if is_png and profile_for("GRAY", description.profile):
        pixels = pixels[..., [0, 3]]
    # The ground's colours are blanked too: a cut-out should not carry what it seems to remove.
    pixels = pixels * kept[..., None]
    if pixels.dtype == np.uint16:
        # Viewers take 65,535 for white, so PNG keeps data of fewer bits in the highest ones.
        is_scaled = scene.source is not None and suffix_of(scene.source.path) == ".png"
        white = 65535 if is_scaled else scene.levels[1][:3].max()
        bits = next((usual for usual in (8, 10, 12, 14) if white < 2**usual), 16)
        pixels[..., :-1] = np.minimum(pixels[..., :-1], 2**bits - 1) << 16 - bits
        if is_png:
            return save_deep_png(pixels, bits, description, path)
        pixels = (pixels >> 8).astype(np.uint8)
    save_picture(PIL.Image.fromarray(pixels), description, path, lossless=True)


def _own_rgba(scene: Image) -> Array:
    """The pixels themselves if they are grey or colour of 8 or 16 bits, and else as shown."""
    pixels = scene.pixels
    has_alpha = scene.is_colour and pixels.shape[-1] == 4
    if pixels.dtype not in (np.uint8, np.uint16) or not (scene.is_colour or pixels.shape[-1] == 1):
        if has_alpha:
            return (255 * colour.to_unit(pixels, *scene.levels) + 0.5).astype(np.uint8)
        pixels = plot.shown(scene)
    if has_alpha:
        return pixels
    alpha = np.full(scene.shape, np.iinfo(pixels.dtype).max, pixels.dtype)
    return np.dstack([np.broadcast_to(pixels, (*scene.shape, 3)), alpha])
