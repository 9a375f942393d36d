"""Mattes against PyMatting's closed form, and the memory of a large cut-out."""

import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
from cases import photos, scribbled
from common import compare, isolated, table, timed
from scipy import ndimage
from skimage.morphology import skeletonize

import popout as po

ERROR = ("Error",)


def matted(data):
    """Each photo with its trimap as marks, and with a stroke down the middle of each side."""
    cases = photos(data / "mattes", trimap="trimaps")
    for case in cases:
        sides = case["trimap"] == 255, case["trimap"] == 0
        case["outline"] = sides[0] + 2 * sides[1]
        case["marks"] = _stroke(sides[0]) + 2 * _stroke(sides[1])
    return cases


def _stroke(side, depth=20):
    middle = skeletonize(ndimage.distance_transform_edt(np.pad(side, 1))[1:-1, 1:-1] > depth)
    return ndimage.binary_dilation(middle, iterations=2)


def blurred(data):
    """Each fifth photo's figure, out of focus on the next one's pixels: the alpha is known."""
    cases, made = scribbled(data, "sparse"), []
    for place, (case, other) in enumerate(zip(cases[::5], cases[1::5], strict=True)):
        blur, inside = 2 + place % 3, case["truth"] > 127
        alpha = ndimage.gaussian_filter(1.0 * inside, blur)
        figure = ndimage.gaussian_filter(1.0 * case["image"] * inside[..., None], (blur, blur, 0))
        ground = PIL.Image.fromarray(other["image"]).resize(alpha.shape[::-1])
        image = np.uint8(figure + (1 - alpha[..., None]) * np.asarray(ground) + 0.5)
        marks = _stroke(alpha > 0.5, 10) + 2 * _stroke(alpha < 0.5, 10)
        made.append(case | {"image": image, "truth": 255 * alpha, "marks": marks})
    return made


def alpha_error(alpha, case):
    """The sum of absolute errors, in thousands."""
    return np.abs(alpha - case["truth"] / 255).sum() / 1000


def mask_error(alpha, case):
    """The same against a hard truth, whose grey pixels are not scored."""
    return np.abs(alpha - case["truth"] / 255)[np.isin(case["truth"], (0, 255))].sum() / 1000


def figure_of(case, marks="marks"):
    return po.figure(po.Image(case["image"]), po.Marks(case[marks]))


def mattes(data):
    from pymatting import estimate_alpha_cf

    cases = [case | {"figure": figure_of(case, "outline")} for case in matted(data)]
    methods = {
        "popout, `matte()` alone": lambda case: case["figure"].matte(),
        "popout, `figure` and `matte()`": lambda case: figure_of(case, "outline").matte(),
        "popout, hard mask": lambda case: figure_of(case, "outline").labels,
        "PyMatting, closed form": lambda case: estimate_alpha_cf(
            case["image"] / 255, case["trimap"] / 255
        ),
    }
    compare("Mattes from trimaps", cases, methods, alpha_error, ERROR)
    methods = {
        "popout, `figure` and `matte()`": lambda case: figure_of(case).matte(),
        "popout, hard mask": lambda case: figure_of(case).labels,
    }
    compare("Mattes from strokes", cases, methods, alpha_error, ERROR)
    compare("Mattes of blurred edges", blurred(data), methods, alpha_error, ERROR)
    compare("Mattes of hard edges", scribbled(data, "sparse"), methods, mask_error, ERROR)
    with tempfile.TemporaryDirectory() as folder:
        for name, way in (("image", PIL.Image.BICUBIC), ("marks", PIL.Image.NEAREST)):
            large = PIL.Image.fromarray(np.uint8(cases[1][name])).resize((6000, 4000), way)
            large.save(Path(folder, f"{name}.png"), compress_level=1)
        seconds, peak = isolated(_large_cutout, Path(folder))
    table(
        "A cut-out of 24 megapixels, file to file", ["Seconds", "Peak MB"], [[seconds, int(peak)]]
    )


def _large_cutout(folder):
    def cut_out():
        photo = po.read(folder / "image.png")
        found = po.figure(photo, po.read_marks(folder / "marks.png", photo))
        found.save_cutout(folder / "cutout.png")

    return timed(cut_out)[1]
