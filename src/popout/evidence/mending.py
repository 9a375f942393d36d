"""Marks that go against the segmenter's figure mend it, one at a time and the most urgent first.

Each mends only the part that it lies in, and only towards its own side.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.evidence.prompts import Hints, cell, listed
from popout.evidence.proposals import SURE, centrality, depths, proposed, voted
from popout.fitted_object_model import FITTED
from popout.levels.sketch import spread_over
from popout.scenes.segmenter import Prompt, Segmenter

_MOST_PROMPTS, _MOST_MENDS = 12, 60
_RIM = 2.5  # Cells. A deeper mark does not mean the thin rims by which two proposals differ.
_WIDEST = 0.35  # Of the figure's radius: the most that a mark turns without the model.
_WHOLE = 0.3  # Of the figure: a gain this large is another view of it, with its separate parts.
_COLLAPSE = 0.9  # Of the figure. Asked to drop a part, the model may keep only a speck.
_SMALL = 0.15  # Of the figure.
_STROKE = 20  # The cells of a stroke that count as one click.
_JUDGES = ("trusted", "aimed", "grows", "shrinks", "crosses", "doubt")


def mended(
    segmenter: Segmenter,
    logits: Array,
    prompt: Prompt,
    spare: tuple[Array, Array],
    hints: Hints,
    urgency: Array,
) -> Array:
    """`prompt` led to `logits`, and `spare` are the proposals that it gave."""
    is_heard, prompt = np.zeros(len(hints.places), bool), replace(prompt, earlier=logits.tobytes())
    is_first = (hints.places[:, None] == np.reshape(prompt.figure, (-1, 2))).all(axis=2).any(axis=1)
    for step in range(_MOST_MENDS):
        shown = logits > 0
        is_wrong = shown[cell(hints.places)] != (hints.signs > 0)
        if not len(wrong := np.flatnonzero(is_wrong & ~is_heard)):
            break
        distances = _to_border(shown, hints.places[wrong])
        turn = np.argmax(np.minimum(distances, urgency[wrong]) + 0.1 * distances)
        mark, depth = wrong[turn], float(distances[turn])
        sign, is_heard[mark] = int(hints.signs[mark]), True
        # Clicks whose turn has not come have no say, so a further one leaves the steps before it.
        known = hints.only(is_heard | is_first | ~hints.is_click)
        asked = _with_place(prompt, place := hints.places[mark], sign)
        own = changed = sign * logits
        if step < _MOST_PROMPTS:
            fresh = proposed(segmenter, [asked])
            options, expected = map(np.concatenate, zip(fresh, spare, strict=True))
            changed = _by_model(own, sign * options, expected, known, place, sign, depth)
        logits = sign * np.maximum(changed, _by_depth(own, changed, known, place, sign, depth))
        # Later prompts leave small mends out, so that their order does not matter.
        if np.count_nonzero(shown != (logits > 0)) > _SMALL * shown.sum():
            prompt = replace(asked, earlier=logits.tobytes())
    return logits


def _to_border(mask: Array, places: Array) -> Array:
    border = np.argwhere(spread_over(mask, 1) & spread_over(~mask, 1))
    return cdist(places, border).min(axis=1, initial=max(mask.shape)) + 1


def _with_place(prompt: Prompt, place: Array, sign: int) -> Prompt:
    if sign > 0:
        return replace(prompt, figure=listed(np.array([*prompt.figure, place])))
    return replace(prompt, ground=listed(np.array([*prompt.ground, place])))


def _by_model(
    own: Array,
    proposals: Array,
    expected: Array,
    hints: Hints,
    mark: Array,
    sign: int,
    depth: float,
) -> Array:
    """All logits are signed so that the mark's side is positive."""
    place = cell(mark)
    area, is_other = np.count_nonzero(sign * own > 0) + 1, hints.signs != sign
    weights = np.where(hints.is_click, 1, 1 / _STROKE) * is_other
    options, traits = [own], [np.zeros(len(_JUDGES))]
    for proposal, iou in zip(proposals, expected, strict=True):
        turned = core = (proposal > 0) & (own <= 0)
        if depth > _RIM:
            core = spread_over(spread_over(turned, 1, np.minimum), 1)
        if not core[place]:
            continue
        parts = ndimage.label(core)[0]
        part = parts == parts[place]
        near = spread_over(core if sign > 0 and part.sum() > _WHOLE * area else part, 2)
        turned = turned & near
        if sign < 0 and turned.sum() > _COLLAPSE * area:
            continue
        size = np.log(0.1 + turned.sum() / area)
        crossed = np.log1p(weights @ turned[cell(hints.places)])
        aim = np.log(centrality(turned, mark[None]))
        options.append(np.where(near, np.maximum(own, proposal), own))
        traits.append(np.array([iou, aim, size * (sign > 0), size * (sign < 0), -crossed, -1]))
    return voted(np.array(options), np.array(traits), _JUDGES)


def _by_depth(
    own: Array, changed: Array, hints: Hints, place: Array, sign: int, depth: float
) -> Array:
    """A mark is about as far from the true border as from the one that it contradicts."""
    area = max(np.count_nonzero(sign * each > 0) for each in (own, changed))
    others = cdist([place], hints.places[hints.signs != sign]).min(initial=np.inf)
    radius = min(depth, others / 2, _WIDEST * np.sqrt(area / np.pi)) + 0.5
    if changed[cell(place)] > 0:
        radius = min(radius, 2 * depths(changed > 0)[cell(place)])
    rows, columns = np.ogrid[: len(own), : own.shape[1]]
    distances = np.hypot(rows - place[0], columns - place[1]).astype(np.float32)
    falloff = np.exp(-((distances / (FITTED.reach * radius)) ** 2))
    moved = own + 2 * np.maximum(-own[cell(place)], 0.5) * falloff
    disc = np.minimum(FITTED.disc * radius - distances, SURE / 2)
    return np.clip(np.maximum(moved, disc), -SURE, SURE).astype(np.float32)
