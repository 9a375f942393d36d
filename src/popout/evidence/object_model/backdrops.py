"""A box around nearly the whole picture means its subject, but a segmenter gives the backdrop."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.object_model.judges import (
    along_sides,
    areas,
    bounds,
    crispness,
    obedience,
    voted,
    within,
)
from popout.evidence.object_model.prompts import Hints, corners, listed, shrunk
from popout.evidence.object_model.proposals import SURE, proposed, redrawn
from popout.scenes.segmenter import Prompt, Segmenter

_WIDE = 0.8  # Of the picture.
_AROUND = 2 / 3  # Of the frame. What a mere floor or sky leaves is not the subject.
_SAME = 0.75  # As an IoU.
# Shares of a box's side.
_INNER = (0.06, 0.18)  # How far in the smaller boxes lie.
_EDGES = (0, 0.05, 0.1, 0.15)  # The model ends a backdrop somewhere near the box that prompts it.
_NEAR = 0.1


def is_wide(hints: Hints) -> bool:
    return hints.box is not None and np.diff(hints.box, axis=0).prod() > _WIDE * hints.leaning.size


def subject(
    segmenter: Segmenter, first: Array, prompt: Prompt, hints: Hints
) -> tuple[Array, Prompt]:
    """Its logits, and `prompt` with a box that fits it."""
    assert hints.box is not None
    logits = _contest(segmenter, first, hints)
    if not (shown := logits > 0).any():
        return first, prompt
    # What comes near a side may have been cut short by a smaller box.
    own = bounds(shown)
    is_near = abs(own - hints.box) < _NEAR * np.diff(hints.box, axis=0)
    prompt = replace(prompt, box=corners(np.where(is_near, hints.box, own)))
    again = redrawn(segmenter, logits, prompt)
    is_same = np.count_nonzero(shown & (again > 0)) > _SAME * np.count_nonzero(shown | (again > 0))
    return again if is_same else logits, prompt


def _contest(segmenter: Segmenter, first: Array, hints: Hints) -> Array:
    """The box's `first` figure stands against all that is not the backdrop, the things in smaller
    boxes, and those in the middle."""
    box = hints.box
    assert box is not None
    frame = np.array([(0, 0), np.subtract(first.shape, 1)])

    def asked(prompt: Prompt) -> Array:
        return proposed(segmenter, [prompt])[0]

    backdrops = asked(Prompt(box=corners(frame)))
    backdrops = backdrops[along_sides(backdrops > 0).mean(axis=0) > _AROUND]
    offers = [
        (box, -backdrops),
        (box, first[None]),
        (box, asked(Prompt(listed(box.mean(axis=0, keepdims=True))))),
        *((inner := shrunk(box, share), asked(Prompt(box=corners(inner)))) for share in _INNER),
    ]
    options = np.full_like(given := np.concatenate([each for _, each in offers]), -SURE)
    within(box, options)[:] = within(box, given)
    masks = options > 0
    traits = {
        # What a backdrop leaves is as well outlined as the backdrop is.
        "distinct": np.r_[crispness(backdrops), crispness(options[len(backdrops) :])],
        "large": np.log(areas(masks)),
        "edges": -np.concatenate([_along_edges(own, each > 0) for own, each in offers]),
    }
    return voted(options, traits | obedience(masks, hints), True)


def _along_edges(box: Array, masks: Array) -> Array:
    rings = [along_sides(within(shrunk(box, share), masks)).mean(axis=0) for share in _EDGES]
    return np.max(rings, axis=0)
