"""The image without its ground, as a picture: transparent, or on a solid colour."""

from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageColor

from popout import plot
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.images.pictures import profile_for, save_deep_png, save_picture
from popout.files.suffixes import JPEG, suffix_of
from popout.methods.unmixing import Layers, unmixed
from popout.scenes import colour
from popout.scenes.description import Description
from popout.scenes.image import Image
from popout.scenes.tiling import tiles, widened

_SIDE = 5  # Of the square in which the fringe's colours are averaged.


def backdrop_colour(name: str) -> tuple[int, ...]:
    try:
        red, green, blue, *opacity = ImageColor.getrgb(name)
    except (ValueError, TypeError, AttributeError):
        opacity = [0]
    if opacity not in ([], [255]):
        raise InputError(f"the backdrop {name!r} is not a solid colour's name or '#rrggbb'")
    return red, green, blue


def cutout_pixels(scene: Image, alpha: Array, backdrop: str | None) -> Array:
    """RGBA, or RGB on a backdrop, in 8 or 16 bits."""
    behind = None if backdrop is None else np.array(backdrop_colour(backdrop))
    own = _own_rgba(scene)
    top, bits = np.iinfo(own.dtype).max, _bits(scene, own)
    is_soft = ((alpha > 0) & (alpha < 1)).any()
    layers = Layers.of(own[..., :3], alpha, scene.mask) if is_soft else None
    pixels = np.empty((*scene.shape, 4 if behind is None else 3), own.dtype)
    for tile in tiles(scene.shape):
        colours = own[tile][..., :3].astype(np.float32)
        # What was translucent in the input has its own colour already.
        fringe = (alpha[tile] > 0) & (alpha[tile] < 1) & (own[tile][..., 3] == top)
        if layers and fringe.any():
            box, inner = widened(tile, _SIDE, scene.shape)
            kept = np.ones_like(alpha[box], bool) if scene.mask is None else scene.mask[box]
            figure, _ = unmixed(own[box][..., :3], alpha[box], kept, layers.within(box), _SIDE)
            colours[fringe] = figure[inner][fringe]
        # Viewers take 65,535 for white, so data of fewer bits go in the highest ones.
        colours = colours.round().clip(0, 2**bits - 1) * 2 ** (8 * own.itemsize - bits)
        opacity = np.round(own[tile][..., 3:] * alpha[tile][..., None].astype(np.float32))
        if behind is None:
            # The ground is blanked too: a cut-out should not carry what it seems to remove.
            pixels[tile] = np.dstack([colours * (opacity > 0), opacity])
        else:
            share = opacity / top
            pixels[tile] = np.round(share * colours + (1 - share) * behind * (top // 255))
    return pixels


def write_picture_cutout(
    scene: Image, alpha: Array, backdrop: str | None, description: Description, path: Path
) -> None:
    is_png, is_jpeg = suffix_of(path) == ".png", suffix_of(path) in JPEG
    pixels = cutout_pixels(scene, alpha, "white" if is_jpeg and backdrop is None else backdrop)
    is_neutral = backdrop is None or len(set(backdrop_colour(backdrop))) == 1
    if (is_png or is_jpeg) and is_neutral and profile_for("GRAY", description.profile):
        pixels = pixels[..., ::3]
    if pixels.dtype == np.uint16:
        if is_png:
            return save_deep_png(pixels, _bits(scene, pixels), description, path)
        pixels = (pixels >> 8).astype(np.uint8)
    picture = PIL.Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)
    options = {"quality": 95, "subsampling": 0} if is_jpeg else {"lossless": True}
    save_picture(picture, description, path, **options)


def _bits(scene: Image, pixels: Array) -> int:
    """How many of each sample's bits the data use."""
    if pixels.dtype == np.uint8:
        return 8
    # A PNG that fills 14 bits shows well enough, and is more likely a dim photo.
    is_png = scene.source and suffix_of(scene.source.path) == ".png"
    usual = (8, 10, 12) if is_png else (8, 10, 12, 14)
    return next((bits for bits in usual if scene.levels[1][:3].max() < 2**bits), 16)


def _own_rgba(scene: Image) -> Array:
    """The pixels themselves if they are grey or colour of 8 or 16 bits, and else as shown."""
    pixels = scene.pixels
    has_alpha = scene.is_colour and pixels.shape[-1] == 4
    if pixels.dtype not in (np.uint8, np.uint16) or not (scene.is_colour or pixels.shape[-1] == 1):
        black, white = scene.levels
        # Colour in floating point has its white at 1, however dark the picture is.
        is_unit = scene.is_colour and pixels.dtype.kind == "f" and white.max() <= 1
        if is_unit and scene.value_range is None and black.min() >= 0:
            white = np.ones_like(white)
        if has_alpha or is_unit:
            pixels = (255 * colour.to_unit(pixels, black, white) + 0.5).astype(np.uint8)
        else:
            pixels = plot.shown(scene)
    if has_alpha:
        return pixels
    alpha = np.full(scene.shape, np.iinfo(pixels.dtype).max, pixels.dtype)
    return np.dstack([np.broadcast_to(pixels, (*scene.shape, 3)), alpha])
