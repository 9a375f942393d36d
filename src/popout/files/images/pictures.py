"""The formats that Pillow opens, at full depth and turned as viewers show them."""

import io
import struct
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageOps
from PIL.PngImagePlugin import putchunk

from popout.engine.arrays import Array
from popout.engine.limits import MOST_ELEMENTS
from popout.errors import InputError
from popout.files.images.stored import ChannelAxis, StoredImage
from popout.scenes.description import Axis, Description

ORIENTATION = 274  # The tag, in EXIF and in TIFF.
_PNG_HEADER = 33  # Bytes, up to the end of the first chunk.
_PILLOW_LIMIT = threading.Lock()


def read_picture(path: Path, page: int | None, channel_axis: ChannelAxis) -> StoredImage:
    with _own_limit(), PIL.Image.open(path) as opened:
        frames = 1 if opened.format == "MPO" else getattr(opened, "n_frames", 1)
        opened.seek(page_index(page, frames))
        profile, dpi = opened.info.get("icc_profile"), opened.info.get("dpi")
        deep = _deep_colour(opened, path)
        orientation = opened.getexif().get(ORIENTATION, 1)
        image = PIL.ImageOps.exif_transpose(opened)
    if deep is not None:
        pixels = turned(deep[..., [0, 0, 0, 1]] if deep.shape[-1] == 2 else deep, orientation, 0)
    elif (opened.format, image.mode) == ("PPM", "I"):
        pixels = np.asarray(image, np.uint16)
    elif image.mode in ("1", "L", "I", "F") or image.mode.startswith("I;16"):
        keyed = image.mode in ("1", "L") and image.has_transparency_data
        pixels = np.asarray(image.convert("RGBA") if keyed else image)
    else:
        pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    description = Description(
        is_colour=True,
        # That of inks or Lab no longer describes the pixels.
        profile=profile_for("RGB GRAY", profile),
        dpi=turned_dpi(dpi, orientation),
    )
    axes = [Axis(name) for name in "yxc"[: pixels.ndim]]
    return replace(
        StoredImage.of(without_opaque_alpha(pixels), axes, channel_axis, description),
        indices=np.asarray(image) if image.mode == "P" else None,
        notes=first_of(frames, "frames", page),
    )


@contextmanager
def _own_limit() -> Iterator[None]:
    """Pillow has only a global limit. It warns past that, and refuses past twice that."""
    with _PILLOW_LIMIT, warnings.catch_warnings():
        warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)
        theirs, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, MOST_ELEMENTS // 2
        try:
            yield
        except PIL.Image.DecompressionBombError:
            raise InputError(f"its pixels are past the limit of {MOST_ELEMENTS:,}") from None
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = theirs


def _deep_colour(opened: Any, path: Path) -> Array | None:
    """Colour of over 8 bits. Pillow keeps the high byte, which is nearly nothing of 12-bit data."""
    import imagecodecs

    if opened.mode not in ("RGB", "RGBA", "LA"):
        return None
    if opened.format == "PNG" and "16" in str(opened.tile[0][3]):
        return imagecodecs.png_decode(path.read_bytes())
    if opened.format == "JPEG2000":
        content = path.read_bytes()
        bits = 1 + content[content.index(b"\xff\x4f\xff\x51") + 42] % 128  # Ssiz, in marker SIZ.
        return imagecodecs.jpeg2k_decode(content) if bits > 8 else None
    if opened.format == "PPM":
        decoder, _, offset, settings = opened.tile[0]
        if decoder != "raw" and settings[-1] > 255:
            shape, body = (opened.height, opened.width, 3), path.read_bytes()[offset:]
            values = np.frombuffer(body, ">u2") if decoder == "ppm" else np.array(body.split())
            return values[: np.prod(shape)].astype(np.uint16).reshape(shape)
    return None


def page_index(page: int | None, count: int) -> int:
    if page is not None and not 1 <= page <= count:
        raise InputError(f"there is no page {page}: pages run from 1 to {count}")
    return (page or 1) - 1


def first_of(count: int, what: str, page: int | None) -> tuple[str, ...]:
    """The note for a file that holds more than was read."""
    return (f"read the first of {count} {what}; page picks another",) * (count > 1 and not page)


def turned(pixels: Array, orientation: int, rows: int) -> Array:
    """Apply an EXIF orientation to the axes `rows` and `rows + 1`."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(rows, rows + 1)
    flips = {2: [1], 3: [0, 1], 4: [0], 6: [1], 7: [0, 1], 8: [0]}.get(orientation, [])
    return np.flip(pixels, tuple(rows + axis for axis in flips))


def turned_dpi(dpi: Any, orientation: int) -> tuple[float, float] | None:
    if not dpi or not all(0 < float(density) < 1e8 for density in dpi):
        return None
    across, down = map(float, dpi)
    return (down, across) if orientation in (5, 6, 7, 8) else (across, down)


def without_opaque_alpha(pixels: Array) -> Array:
    opaque = (
        pixels.ndim > 2
        and pixels.shape[-1] == 4
        and pixels[..., 3].min() == pixels[..., 3].max() > 0
    )
    return pixels[..., :3] if opaque else pixels


def profile_for(spaces: str, profile: bytes | None) -> bytes | None:
    """An ICC profile, if its header names one of these colour spaces."""
    return profile if profile and profile[16:20].strip() in spaces.encode().split() else None


def save_picture(
    picture: PIL.Image.Image, description: Description, path: Path, **options: Any
) -> None:
    """With the input's dpi, and its colour profile if that suits the picture."""
    space = "GRAY" if picture.mode in ("L", "LA") else picture.mode[:3]
    said: dict[str, Any] = {
        "dpi": description.dpi,
        "icc_profile": profile_for(space, description.profile),
    }
    picture.save(path, **{name: value for name, value in said.items() if value}, **options)


def save_deep_png(pixels: Array, bits: int, description: Description, path: Path) -> None:
    """16-bit samples, whose highest `bits` count, and any alpha. Pillow cannot write them."""
    import imagecodecs

    chunks: Any = io.BytesIO()
    space, colours = ("RGB", 3) if pixels.shape[-1] > 2 else ("GRAY", 1)
    putchunk(chunks, b"sBIT", bytes([bits] * colours + [16] * (pixels.shape[-1] - colours)))
    if profile := profile_for(space, description.profile):
        putchunk(chunks, b"iCCP", b"ICC profile\0\0" + zlib.compress(profile))
    if description.dpi:
        per_metre = (round(density / 0.0254) for density in description.dpi)
        putchunk(chunks, b"pHYs", struct.pack(">IIB", *per_metre, 1))
    plain = imagecodecs.png_encode(np.ascontiguousarray(pixels))
    path.write_bytes(plain[:_PNG_HEADER] + chunks.getvalue() + plain[_PNG_HEADER:])
