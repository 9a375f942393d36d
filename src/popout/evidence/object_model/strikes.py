"""A ground stroke takes the whole thing that it lies on out of the segmenter's figure."""

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.object_model.judges import areas, crispness, judged
from popout.evidence.object_model.prompts import Hints, cell, share_under, spread
from popout.evidence.object_model.proposals import CLEAR, COLLAPSE, CRISP, proposed
from popout.levels.sketch import spread_over
from popout.scenes.segmenter import Prompt, Segmenter

_MOST_STROKES = 6
_RIM = 2  # Cells.
_UNDER = 0.8  # Of a stroke: with less, a proposal is only one of the things that it crosses.


def struck_out(segmenter: Segmenter, logits: Array, hints: Hints) -> Array:
    """Strokes that run over most of the figure come first."""
    is_stroke = (hints.signs < 0) & ~hints.is_click
    strokes, owners = np.unique(hints.marks[is_stroke], return_inverse=True)
    overlaps = np.bincount(owners, logits[cell(hints.places[is_stroke])] > 0)
    for stroke in strokes[np.argsort(-overlaps, kind="stable")[:_MOST_STROKES]]:
        alone, shown = hints.alone(stroke), logits > 0
        if (thing := _thing_under(segmenter, alone, shown, hints)) is None:
            continue
        taken = thing > (0 if crispness(thing[None]) > CRISP else np.clip(logits, 0, CLEAR))
        if not alone.held_by(shown, 1):
            # A stroke beside the figure agrees with it: it takes only parts in doubt, and no rims.
            doubted = shown & (thing > np.maximum(logits, CLEAR))
            taken &= spread_over(spread_over(doubted, _RIM, np.minimum), 2 * _RIM)
        logits = np.where(taken, np.minimum(logits, -thing), logits)
    return logits


def _thing_under(segmenter: Segmenter, stroke: Hints, shown: Array, hints: Hints) -> Array | None:
    """It holds no figure mark, and is not the figure itself."""
    figure = spread(hints.places[hints.signs > 0], 3)
    prompts = [Prompt(spread(stroke.places, 6), figure)]
    prompts += [Prompt(spread(stroke.places, count)) for count in (3, 1)]
    things, expected = proposed(segmenter, prompts)
    masks = things > 0
    kept = share_under(masks, stroke.places) > _UNDER
    kept &= areas(masks & shown) < COLLAPSE * np.count_nonzero(shown)
    kept &= [not hints.held_by(mask, 1) for mask in masks]
    return judged(things[kept], expected[kept], prompts[0], stroke) if kept.any() else None
