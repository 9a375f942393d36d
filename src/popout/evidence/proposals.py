"""The segmenter's first proposals for a figure, and their judgement by the hints."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist
from scipy.special import softmax

from popout.engine.arrays import Array
from popout.evidence.prompts import Hints, cell, listed, spread
from popout.fitted_object_model import FITTED
from popout.scenes.segmenter import Prompt, Segmenter

SURE = 6.0  # As a logit.
_ALONG_STROKES = ((3, 3), (1, 0), (3, 0), (6, 0), (6, 5))  # Places of the figure and of the ground.
_MOST_CLICKS = 40  # That the model is asked about one by one.
_SLACK = 0.04  # Of its side: boxes are drawn loosely, and the model was trained on tight ones.
_RIPPLE = 3.0  # The most that the grid adds to a logit.
_LIKENESS = 6  # At an IoU of 0.9 with the winner, an option keeps half of its say.
_CORNER = 1.1  # From the middle of a box, whose sides are at 1.
_JUDGES = (
    *("expected", "crisp", "central", "clicked", "drawn"),
    *("covers", "strays", "boxed", "fills", "lines", "corners"),
)


def urgencies(segmenter: Segmenter, hints: Hints) -> Array:
    """Marks have no order, but people mend the largest error first, and last click near edges. So
    each click gets its depth in the thing that it lies on, as far as the other side's marks leave
    room. Strokes come before them, and so does the figure's deepest and most central click."""
    urgency, claims = np.where(hints.is_click, 1, np.inf), np.zeros(len(hints.places))
    clicks = np.flatnonzero(hints.is_click)
    if len(clicks) < 2:
        return urgency
    for click in clicks[:: 1 + len(clicks) // _MOST_CLICKS]:
        prompt = Prompt(listed((alone := hints.alone(click)).places))
        within = depths(judged(*proposed(segmenter, [prompt]), prompt, alone) > 0)
        room = cdist(alone.places, hints.places[hints.signs != hints.signs[click]])
        depth = room.min(initial=within[cell(hints.places[click])])
        urgency[click] += depth
        claims[click] = (hints.signs[click] > 0) * depth**2 / max(within.max(), 1)
    if claims.any():
        urgency[claims.argmax()] = np.inf
    return urgency


def first_prompts(hints: Hints, urgency: Array) -> list[Prompt]:
    """From the box and the strokes, the most telling first; or from one click. Other clicks only
    correct, so that one which agrees changes nothing. There are none if no hint names a figure."""
    box, figure, ground = hints.box, hints.strokes(1), hints.strokes(-1)
    plain, ground = Prompt(), ground if len(figure) else figure  # Else it only judges and mends.
    if box is None and not len(figure):
        if (hints.signs > 0).any():
            figure = hints.places[[np.where(hints.signs > 0, urgency, 0).argmax()]]
        else:
            figure = np.argwhere(hints.leaning > max(hints.leaning.max() / 2, 0))
    prompts = []
    if box is not None:
        tight = box + _SLACK * np.diff(box, axis=0) * [[1], [-1]] * hints.drawn_sides
        prompts = [Prompt(box=tuple(map(tuple, each.tolist()))) for each in (tight, box)]
        plain = prompts[0]
    if len(figure):
        prompts[:0] = [
            replace(plain, figure=spread(figure, own), ground=spread(ground, others))
            for own, others in _ALONG_STROKES
        ]
    prompts = list(dict.fromkeys(prompts))
    telling = [each for each in prompts if each.box or len(each.figure) > 3]
    return prompts + [replace(each, is_ambiguous=False) for each in telling[-2:]]


def proposed(segmenter: Segmenter, prompts: list[Prompt]) -> tuple[Array, Array]:
    """The proposals' logits, and the IoU that the model expects of each."""
    answers = zip(*map(segmenter.propose, prompts), strict=True)
    logits, expected = map(np.concatenate, answers)
    return _without_grid(np.clip(logits + np.float32(FITTED.generous), -SURE, SURE)), expected


def _without_grid(logits: Array) -> Array:
    """The model enlarges its masks in squares of 2 and of 4 cells, which show where it is unsure.
    Means over 2 and over 4 cells take out exactly that. A thin part that is clear stays."""
    even = np.pad(logits, ((0, 0), (2, 2), (2, 2)), "reflect")
    for _ in range(2):
        pairs = even[:, 1:] + even[:, :-1]
        pairs = pairs[:, 2:] + pairs[:, :-2]
        even = (pairs[:, 1:] + pairs[:, :-1]).swapaxes(1, 2)
    return np.clip(even / 64, logits - _RIPPLE, logits + _RIPPLE)


def judged(logits: Array, expected: Array, prompt: Prompt, hints: Hints) -> Array:
    """The logits that the proposals agree on, each with its share of the vote."""
    masks, is_click = logits > 0, len(prompt.figure) == 1 and not prompt.box
    traits = {name: np.zeros(len(logits)) for name in _JUDGES}
    areas = [np.array([np.count_nonzero(each > at) + 1 for each in logits]) for at in (-1, 0, 1)]
    if prompt.box:
        traits["boxed"] = areas[2] / areas[0]
    else:
        traits |= {"expected": expected, "crisp": areas[2] / areas[0]}
        traits["clicked" if is_click else "drawn"] = np.log(areas[1])
    if is_click:
        traits["central"] = np.array([centrality(mask, np.array(prompt.figure)) for mask in masks])
    for name, sign in (("covers", 1), ("strays", -1)):
        if len(places := hints.strokes(sign)):
            traits[name] = sign * _under(masks, places).mean(axis=1)
    if (liked := np.maximum(hints.leaning, 0).sum()) and not (hints.signs > 0).any():
        traits["covers"] = np.tensordot(masks, hints.leaning) / liked
    if hints.box is not None:
        traits |= _in_box(masks, hints)
    # Strokes leave no doubt which thing is meant, so unlike proposals only err in different places.
    is_ambiguous = is_click or bool(prompt.box)
    return voted(logits, np.column_stack(list(traits.values())), _JUDGES, is_ambiguous)


def redrawn(segmenter: Segmenter, logits: Array, prompt: Prompt) -> Array:
    """Proposals for a box differ in small parts, which the model settles on seeing the vote."""
    if not prompt.box:
        return logits
    again = replace(prompt, is_ambiguous=False, earlier=logits.tobytes())
    return (logits + 2 * proposed(segmenter, [again])[0][0]) / 3


def voted(options: Array, traits: Array, weights: tuple[str, ...], disputed: Array | bool) -> Array:
    """The mean of the options that are like the one with most support, in the `disputed` cells.
    A mean of two unlike things would be neither."""
    shares = softmax(traits @ [getattr(FITTED, name) for name in weights])
    masks = ((options > 0) & disputed).reshape(len(options), -1).astype(np.float32)
    shared = masks @ masks.T + 1
    ious = shared / (shared.diagonal()[:, None] + shared.diagonal() - shared)
    shares *= ious[(ious @ shares).argmax()] ** _LIKENESS
    return np.tensordot((shares / shares.sum()).astype(np.float32), options, 1)


def depths(mask: Array) -> Array:
    """Each cell's distance to what lies outside the mask, or outside the picture."""
    found = np.zeros(mask.shape)
    for spans in ndimage.find_objects(mask.view(np.uint8)):
        found[spans] = ndimage.distance_transform_edt(np.pad(mask[spans], 1))[1:-1, 1:-1]
    return found


def centrality(mask: Array, places: Array) -> float:
    """People aim at the middle of what they mean."""
    within = depths(mask)
    return float(within[cell(places)].max() / max(within.max(), 1))


def _under(masks: Array, places: Array) -> Array:
    rows, columns = cell(places)
    return masks[:, rows, columns]


def _in_box(masks: Array, hints: Hints) -> dict[str, Array]:
    """A thing fills its box. What lies behind it runs along the sides and into the corners."""
    assert hints.box is not None
    (top, bottom), (left, right) = cell(hints.box)
    inside = masks[:, top : bottom + 1, left : right + 1]
    sides = inside[:, 0], inside[:, :, 0], inside[:, -1], inside[:, :, -1]
    rows, columns = (np.linspace(-1, 1, count) for count in inside.shape[1:])
    return {
        "fills": np.array([_filling(mask, hints.box) for mask in masks]),
        "lines": -(hints.drawn_sides.ravel() / 4) @ [each.mean(axis=1) for each in sides],
        "corners": -inside[:, np.hypot(rows[:, None], columns) > _CORNER].mean(axis=1),
    }


def _filling(mask: Array, box: Array) -> float:
    if not mask.any():
        return 0.0
    bounds = np.quantile(np.argwhere(mask), (0.002, 0.998), axis=0)
    shared = np.maximum(np.minimum(bounds[1], box[1]) - np.maximum(bounds[0], box[0]) + 1, 0).prod()
    return float(shared / ((np.diff([bounds, box], axis=1) + 1).prod(axis=-1).sum() - shared))
