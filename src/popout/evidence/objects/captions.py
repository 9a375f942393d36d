"""A caption has no say in the kind, and its letters are no objects, unless there is little else."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.objects.kind import Kind
from popout.evidence.objects.survey import kind_of
from popout.evidence.objects.views import View
from popout.evidence.objects.windows import fence_of, pins_of
from popout.evidence.teaching.taught import Taught
from popout.levels.samples import unit_pixels
from popout.levels.tiled import Tiled
from popout.problem import FIGURE, Problem
from popout.scenes.blots import find_blots
from popout.scenes.image import Image, connected_parts
from popout.scenes.panel_letters import panel_letters
from popout.scenes.patch import grain_of
from popout.scenes.text_lines import in_text
from popout.scenes.tiling import Tile, widened

_DISLIKE = -0.08  # A little less than a dense preference at weight 1, which can so undo it.
_LEAST_RADIUS = 1.5  # In blocks. Smaller objects run together into what may look like print.
_QUIET = 6.0  # The least contrast over the noise, whose specks may stand in line by chance.
_RIM = 2  # In blocks: the blur around a letter.
_PAGE = 0.3  # Print that spreads over more of the picture is its subject.
_LITTLE = 0.03  # The area of other things, over that of the letters' boxes.
_SPANS = (0.5, 1.5)  # The diagonal of a thing with limbs, over their length.
_FEW = 2  # Marked letters. More choose them as the kind.


def kind_and_captions(
    image: Tiled, problem: Problem, taught: Taught | None, given: Image, least_contrast: float
) -> tuple[Kind, Array]:
    """The second is a preference for the figure. It and `problem` are on the image's blocks. The
    `given` blocks still have their grid, by whose axes labels are told."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    if taught is None and len(coarse.shape) == 2 and (boxes := _letters(given.colours)):
        is_print, erased = _erased(coarse, boxes)
        side = 2 * int(np.median([rows.stop - rows.start for rows, _ in boxes])) + 1
        is_near = ndimage.maximum_filter(is_print, side)
        marked = connected_parts(is_print & (pins_of(problem) == FIGURE)).max()
        if marked <= _FEW and is_near.mean() < _PAGE:
            kind = kind_of(image, replace(problem, nodes=erased), None, least_contrast, is_print)
            others = _raised(kind, image, erased) & ~is_near & ~fence_of(problem)
            if others.sum() > _LITTLE * is_print.sum() and not _is_of_kind(boxes, kind, coarse):
                return kind, coarse.gather(_DISLIKE * is_print, "captions")
    return kind_of(image, problem, taught, least_contrast), np.zeros(1)


def _is_of_kind(boxes: list[Tile], kind: Kind, coarse: Image) -> bool:
    """Among worms or screws, a lone letter of their size may be one of them that is in glare."""
    if len(boxes) > 1 or not (kind.sorts and kind.sorts.are_most):
        return False
    area, limb = kind.sorts.limbed
    sides = np.array([span.stop - span.start - 2 * _RIM for span in boxes[0]]) * coarse.spacing
    return bool(_SPANS[0] < np.hypot(*sides) / (area / (2 * limb)) < _SPANS[1])


def _raised(kind: Kind, image: Tiled, coarse: Image) -> Array:
    assert isinstance(kind.view, View)
    heights = kind.view.heights(unit_pixels(image, coarse.pixels))[..., None]
    is_bold = np.inf > kind.contrast > _QUIET * grain_of(heights[..., 0])
    is_raised = kind.shading.removed(heights, coarse.shape)[..., 0] > kind.level
    return is_raised & (is_bold and kind.radius > _LEAST_RADIUS * min(coarse.spacing))


def _erased(coarse: Image, boxes: list[Tile]) -> tuple[Array, Image]:
    """Where the boxes are, and the picture with the ground around each in its place."""
    is_print, pixels = np.zeros(coarse.shape, bool), coarse.pixels.copy()
    for box in boxes:
        own, is_print[box] = coarse.pixels[box], True
        pixels[box] = np.median(np.r_[own[0], own[-1], own[:, 0], own[:, -1]], axis=0)
    return is_print, coarse.with_pixels(pixels)


def _letters(colours: Array) -> list[Tile]:
    """Their boxes, and that of a scale bar."""
    chosen = in_text(blots := find_blots(colours), lightness := colours[..., 0])
    corners = zip(blots.lows[chosen], blots.highs[chosen], strict=True)
    boxes = [tuple(map(slice, low, high)) for low, high in corners]
    boxes += panel_letters(lightness, boxes)
    return [widened(box, _RIM, lightness.shape)[0] for box in boxes]
