"""The vote between a segmenter's proposals, and the traits by which the hints judge them."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.special import softmax

from popout.engine.arrays import Array
from popout.evidence.object_model.prompts import Hints, cell, share_under
from popout.fitted.object_model import FITTED
from popout.levels.sketch import spread_over
from popout.scenes.segmenter import Prompt

_LIKENESS = 6  # At an IoU of 0.9 with the winner, an option keeps half of its say.
_CORNER = 1.1  # From the middle of a box, whose sides are at 1.


def judged(logits: Array, expected: Array, prompt: Prompt, hints: Hints) -> Array:
    """The logits that the proposals agree on, each with its share of the vote."""
    masks, is_click = logits > 0, len(prompt.figure) == 1 and not prompt.box
    traits = obedience(masks, hints)
    if hints.box is not None:
        traits |= {"boxed": crispness(logits)} | _in_box(masks, hints)
    else:
        traits |= {"expected": expected, "crisp": crispness(logits)}
        traits["clicked" if is_click else "drawn"] = np.log(areas(masks))
    if is_click:
        traits["central"] = np.array([centrality(mask, np.array(prompt.figure)) for mask in masks])
        traits["surrounds"] = -np.maximum(2 * along_sides(masks).mean(axis=0) - 1, 0)
    # Strokes leave no doubt which thing is meant, so unlike proposals only err in different places.
    return voted(logits, traits, is_click or bool(prompt.box))


def voted(options: Array, traits: dict[str, Array], disputed: Array | bool) -> Array:
    """The mean of the options that are like the one with most support, in the `disputed` cells.
    A mean of two unlike things would be neither."""
    shares = softmax(scores(traits))
    masks = ((options > 0) & disputed).reshape(len(options), -1).astype(np.float32)
    shared = masks @ masks.T + 1
    ious = shared / (shared.diagonal()[:, None] + shared.diagonal() - shared)
    shares *= ious[(ious @ shares).argmax()] ** _LIKENESS
    return np.tensordot((shares / shares.sum()).astype(np.float32), options, 1)


def scores(traits: dict[str, Array]) -> Array:
    """Each trait is named after its fitted weight."""
    return np.sum([getattr(FITTED, name) * values for name, values in traits.items()], axis=0)


def obedience(masks: Array, hints: Hints) -> dict[str, Array]:
    """How much of each side's strokes the masks hold, or else of a preference."""
    traits = {}
    for name, sign in (("covers", 1), ("strays", -1)):
        if len(places := hints.strokes(sign)):
            traits[name] = sign * share_under(masks, places)
    if (liked := np.maximum(hints.leaning, 0).sum()) and not (hints.signs > 0).any():
        traits["covers"] = np.tensordot(masks, hints.leaning) / liked
    return traits


def areas(masks: Array) -> Array:
    """In cells, and never 0."""
    return np.array([np.count_nonzero(each) + 1 for each in masks])


def crispness(logits: Array) -> Array:
    """Near 1 where the model has no doubt of the outline."""
    return areas(logits > 1) / areas(logits > -1)


def depths(mask: Array) -> Array:
    """Each cell's distance to what lies outside the mask, or outside the picture."""
    found = np.zeros(mask.shape)
    for spans in ndimage.find_objects(mask.view(np.uint8)):
        found[spans] = ndimage.distance_transform_edt(np.pad(mask[spans], 1))[1:-1, 1:-1]
    return found


def to_border(mask: Array, places: Array) -> Array:
    """In cells, and at least 1."""
    border = np.argwhere(spread_over(mask, 1) & spread_over(~mask, 1))
    return cdist(places, border).min(axis=1, initial=max(mask.shape)) + 1


def centrality(mask: Array, places: Array) -> float:
    """People aim at the middle of what they mean."""
    found = depths(mask)
    return float(found[cell(places)].max() / max(found.max(), 1))


def within(box: Array, values: Array) -> Array:
    (top, bottom), (left, right) = cell(box)
    return values[..., top : bottom + 1, left : right + 1]


def along_sides(masks: Array) -> Array:
    """The shares that the masks hold of the top, the left, the bottom and the right side."""
    sides = masks[..., 0, :], masks[..., 0], masks[..., -1, :], masks[..., -1]
    return np.array([each.mean(axis=-1) for each in sides])


def bounds(mask: Array) -> Array:
    """The box around a mask, but for its stray cells."""
    return np.quantile(np.argwhere(mask), (0.002, 0.998), axis=0)


def _in_box(masks: Array, hints: Hints) -> dict[str, Array]:
    """A thing fills its box. What lies behind it runs along the sides and into the corners."""
    assert hints.box is not None
    inside = within(hints.box, masks)
    rows, columns = (np.linspace(-1, 1, count) for count in inside.shape[1:])
    return {
        "fills": np.array([_filling(mask, hints.box) for mask in masks]),
        "lines": -(hints.drawn_sides.ravel() / 4) @ along_sides(inside),
        "corners": -inside[:, np.hypot(rows[:, None], columns) > _CORNER].mean(axis=1),
    }


def _filling(mask: Array, box: Array) -> float:
    if not mask.any():
        return 0.0
    own = bounds(mask)
    shared = np.maximum(np.minimum(own[1], box[1]) - np.maximum(own[0], box[0]) + 1, 0).prod()
    return float(shared / ((np.diff([own, box], axis=1) + 1).prod(axis=-1).sum() - shared))
