"""True links on the regions of photos."""

import numpy as np
from cases import regions
from common import table
from scipy import ndimage
from sklearn.metrics import adjusted_rand_score

import popout as po

CHANGE = 0.05


def wrong_pairs(labels, truth, is_apart, count, random):
    """Pairs of pixels, clear of all borders, that `labels` wrongly join or wrongly part."""
    parts = labels * (int(truth.max()) + 1) + truth
    inner = np.flatnonzero(ndimage.maximum_filter(parts, 9) == ndimage.minimum_filter(parts, 9))
    pairs = random.choice(inner, (40_000, 2))
    is_joined, is_same = (np.equal(*each.ravel()[pairs].T) for each in (labels, truth))
    return pairs[(is_joined == is_apart) & (is_same != is_apart)][:count]


def region_links(data):
    changes = {}
    for seed, case in enumerate(case for case in regions(data) if not case["is_fitted"]):
        scene, random = po.Image(case["image"]), np.random.default_rng(seed)
        for truth in case["people"][:2]:
            for k in (None, len(np.unique(truth))):
                for name, change in _changes(scene, truth, k, random):
                    changes.setdefault((name, "told" if k else "chosen"), []).append(change)
    rows = [
        [
            *key,
            len(each),
            np.mean(each),
            sum(np.array(each) > CHANGE),
            sum(np.array(each) < -CHANGE),
        ]
        for key, each in changes.items()
    ]
    table("Links on regions", ["Links", "k", "Runs", "Change in ARI", "Gain", "Lose"], rows)


def _changes(scene, truth, k, random):
    def score(*links):
        labels = po.groups(scene, *links, k=k).labels
        return adjusted_rand_score(truth.ravel()[::11], labels.ravel()[::11])

    shown, before = po.groups(scene, k=k).labels, score()
    for link in (po.MustLink, po.CannotLink):
        pairs = wrong_pairs(shown, truth, link is po.CannotLink, 4, random)
        for count in (1, 4) if len(pairs) else ():
            yield f"{count} corrective, {link.__name__}", score(link(pairs[:count])) - before
    pairs = random.choice(truth.size, (100, 2), replace=False)
    is_same = np.equal(*truth.ravel()[pairs].T)
    yield "100 random", score(po.MustLink(pairs[is_same]), po.CannotLink(pairs[~is_same])) - before
