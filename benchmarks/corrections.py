"""What a user's corrections do to `objects`: one right hint for each error of a kind."""

import numpy as np
import things
from common import table
from counting import instances, scene_of
from scipy import ndimage

import popout as po

LEAST = 20  # Pixels. A smaller thing is hard to point at.
MOST = 10  # Hints on one image.


def _inner_point(region):
    """Anywhere in the deeper half, as a hand would place it."""
    box = ndimage.find_objects(region * 1)[0]
    depths = ndimage.distance_transform_edt(np.pad(region[box], 1))[1:-1, 1:-1]
    places = np.argwhere(depths >= depths.max() / 2) + [span.start for span in box]
    return tuple(np.random.default_rng(len(places)).choice(places))


def _regions(labels):
    return [labels == id for id in np.flatnonzero(np.bincount(labels.ravel()) >= LEAST) if id]


def _dabs(labels, others, side):
    """In the regions of `labels` that the `others` leave nearly bare."""
    marks, places = np.zeros(labels.shape, int), []
    for region in [own for own in _regions(labels) if (others[own] > 0).mean() < 0.2][:MOST]:
        dab = np.zeros_like(region)
        places.append(_inner_point(region & (others == 0)))
        dab[places[-1]] = True
        marks[ndimage.binary_dilation(dab) & region] = side
    return po.Marks(marks) if places else None, places


def _pairs(wholes, parts):
    """Two points in each of the `wholes` that holds most of two `parts`."""
    sizes, pairs = np.bincount(parts.ravel()), []
    for whole in _regions(wholes):
        shared = np.bincount(parts[whole], minlength=len(sizes))
        held = [id for id in np.argsort(-shared)[:3] if id and shared[id] > max(sizes[id] / 2, 10)]
        if len(held) > 1 and len(pairs) < MOST:
            pairs.append([_inner_point(whole & (parts == id)) for id in held[:2]])
    return pairs


def _is_matched(truth, labels, place):
    own, found = truth == truth[place], labels == labels[place]
    return labels[place] > 0 and 2 * (own & found).sum() > (own | found).sum()


def missed(truth, found):
    return _dabs(truth, found, 1)


def false(truth, found):
    return _dabs(found, truth, 2)[0], []


def merged(truth, found):
    pairs = _pairs(found, truth)
    return po.CannotLink(pairs) if pairs else None, [end for pair in pairs for end in pair]


def split(truth, found):
    pairs = _pairs(truth, found)
    return po.MustLink(pairs) if pairs else None, [first for first, _ in pairs]


ERRORS = {
    "A figure mark in missed objects": missed,
    "A ground mark in false ones": false,
    "A cannot-link in merged ones": merged,
    "A must-link in split ones": split,
}


def corrected(case, found, error):
    """The change in F1, and whether each object that was pointed at is now found; or None."""
    truth = case["truth"]
    hint, places = error(truth, found)
    if hint is None:
        return None
    labels = po.objects(scene_of(case), hint).labels
    change = things.object_f1(truth, labels) - things.object_f1(truth, found)
    return change, [_is_matched(truth, labels, place) for place in places]


def corrections(data):
    cases, rows = instances(data, "nuclei") + instances(data, "tissue"), []
    found = [po.objects(scene_of(case)).labels for case in cases]
    for name, error in ERRORS.items():
        for is_fitted, half in ((True, "Fitted"), (False, "Held out")):
            tried = [
                corrected(case, labels, error)
                for case, labels in zip(cases, found, strict=True)
                if case["is_fitted"] == is_fitted
            ]
            changes, mended = zip(*filter(None, tried), strict=True)
            mended = np.concatenate(mended)
            share = f"{mended.mean():.0%} of {len(mended)}" if len(mended) else ""
            harmed = f"{np.less(changes, -0.02).sum()} of {len(changes)}"
            rows.append([name, half, np.mean(changes), min(changes), harmed, share])
    header = ["Hint", "Half", "Change in F1", "Worst", "Images that lose over 0.02", "Now found"]
    table(f"Up to {MOST} corrections an image", header, rows)
