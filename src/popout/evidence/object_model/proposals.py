"""How the segmenter is prompted for a figure, and its proposals."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.object_model.prompts import Hints, corners, shrunk, spread
from popout.fitted.object_model import FITTED
from popout.scenes.segmenter import Prompt, Segmenter

CLEAR, SURE = 2.0, 6.0  # As logits.
CRISP = 0.7  # The crispness of a thing whose whole outline can be trusted.
COLLAPSE = 0.9  # Of the figure: to drop more is to drop the figure, not a part of it.
_ALONG_STROKES = ((3, 3), (1, 0), (3, 0), (6, 0), (6, 5))  # Places of the figure and of the ground.
_SLACK = 0.04  # Of its side: boxes are drawn loosely, and the model was trained on tight ones.
_RIPPLE = 3.0  # The most that the grid adds to a logit.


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
        tight = shrunk(box, _SLACK * hints.drawn_sides)
        prompts = [Prompt(box=corners(each)) for each in (tight, box)]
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


def redrawn(segmenter: Segmenter, logits: Array, prompt: Prompt) -> Array:
    """Proposals for a box differ in small parts, which the model settles on seeing the vote."""
    if not prompt.box:
        return logits
    again = replace(prompt, is_ambiguous=False, earlier=logits.tobytes())
    return (logits + 2 * proposed(segmenter, [again])[0][0]) / 3
