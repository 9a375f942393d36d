"""A box around nearly the whole picture means its subject, but a segmenter gives the backdrop."""

from dataclasses import replace

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.object_model.judges import (
    along_sides,
    areas,
    bounds,
    crispness,
    depths,
    obedience,
    voted,
    within,
)
from popout.evidence.object_model.prompts import Hints, corners, listed, shrunk
from popout.evidence.object_model.proposals import SURE, proposed, redrawn
from popout.scenes.image import connected_parts
from popout.scenes.segmenter import Prompt, Segmenter

_WIDE = 0.8  # Of the picture.
_AROUND = 2 / 3  # Of the frame. What a mere floor or sky leaves is not the subject.
_LINED = 0.6  # Of a box's sides: a first figure that holds more may be a backdrop.
_TINY = 0.01  # Of the picture. Any figure has pebbles in its gaps.
_SAME = 0.75  # As an IoU.
_ALL = 0.97  # Of the box.
_ACROSS = 2  # A cut's length squared, over the area that it leaves. Half a disc has 2.5.
_MINOR = 0.5  # Of the subject's largest part.
# Shares of a box's side.
_INNER = (0.06, 0.18)  # How far in the smaller boxes lie.
_EDGES = (0, 0.05, 0.1, 0.15)  # The model ends a backdrop somewhere near the box that prompts it.
_NEAR = 0.1


def is_wide(hints: Hints) -> bool:
    return hints.box is not None and np.diff(hints.box, axis=0).prod() > _WIDE * hints.leaning.size


def subject(
    segmenter: Segmenter, first: Array, prompt: Prompt, hints: Hints, salient: Array
) -> tuple[Array, Prompt]:
    """Its logits, and `prompt` with a box that fits it. The `salient` cells are the subject by
    colour alone."""
    assert hints.box is not None
    logits = _without_cut_parts(_contest(segmenter, first, hints, salient), hints.box)
    if not (shown := logits > 0).any():
        return first, prompt
    # What comes near a side may have been cut short by a smaller box.
    own = bounds(shown)
    is_near = abs(own - hints.box) < _NEAR * np.diff(hints.box, axis=0)
    prompt = replace(prompt, box=corners(np.where(is_near, hints.box, own)))
    again = _without_cut_parts(redrawn(segmenter, logits, prompt), hints.box)
    is_same = np.count_nonzero(shown & (again > 0)) > _SAME * np.count_nonzero(shown | (again > 0))
    return again if is_same else logits, prompt


def _contest(segmenter: Segmenter, first: Array, hints: Hints, salient: Array) -> Array:
    """The box's `first` figure stands against all that is not the backdrop, the things in smaller
    boxes, those in the middle, and those in the widest gap of a `first` that is a backdrop."""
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
    if _along_edges(box, first > 0) > _LINED and (gaps := depths(_gaps(first > 0))).any():
        offers.append((box, asked(Prompt(listed(np.argwhere(gaps == gaps.max())[:1])))))
    options = np.full_like(given := np.concatenate([each for _, each in offers]), -SURE)
    within(box, options)[:] = within(box, given)
    masks = options > 0
    # What a backdrop leaves is as well outlined as the backdrop is.
    distinct = np.r_[crispness(backdrops), crispness(options[len(backdrops) :])]
    distinct *= within(box, masks).mean(axis=(1, 2)) < _ALL  # The whole box has no outline.
    edges = np.concatenate([_along_edges(own, each > 0) for own, each in offers])
    traits = {
        "distinct": distinct,
        "large": np.log(areas(masks)),
        "salient": areas(masks & salient) / areas(masks | salient),
        "edges": -edges,
        "behind": -edges * (_flanking(masks) * distinct * (1 - edges)).max(axis=1),
    }
    return voted(options, traits | obedience(masks, hints), True)


def _gaps(masks: Array) -> Array:
    """What each mask leaves out, but has on both sides of it."""
    between = np.zeros_like(masks)
    for axis in (-2, -1):
        before = np.maximum.accumulate(masks, axis)
        between |= before & np.flip(np.maximum.accumulate(np.flip(masks, axis), axis), axis)
    return between & ~masks


def _flanking(masks: Array) -> Array:
    """The share of the second mask that lies in the gaps of the first. That tells a sky with a
    mast in it from a face that fills the picture."""
    gaps, things = (each.reshape(len(masks), -1) for each in (_gaps(masks), masks))
    return gaps.astype(np.float32) @ things.T / np.maximum(areas(masks), _TINY * masks[0].size)


def _without_cut_parts(logits: Array, box: Array) -> Array:
    """A minor part that the box cuts across, such as the floor past a table's corner, is not what
    the picture is of."""
    parts = connected_parts(within(box, logits) > 0)
    sizes = np.bincount(parts.ravel())
    cuts = np.bincount(np.r_[parts[0], parts[-1], parts[:, 0], parts[:, -1]], minlength=len(sizes))
    sizes[0] = 0
    is_cut = (cuts**2 > _ACROSS * sizes) & (sizes > 0) & (sizes < _MINOR * sizes.max())
    kept = logits.copy()
    within(box, kept)[is_cut[parts]] = -SURE
    return kept


def _along_edges(box: Array, masks: Array) -> Array:
    rings = [along_sides(within(shrunk(box, share), masks)).mean(axis=0) for share in _EDGES]
    return np.max(rings, axis=0)
