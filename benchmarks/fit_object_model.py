"""Fit src/popout/fitted_object_model.py: python benchmarks/fit_object_model.py FOLDER [NAME ...]

It runs on every other file of `hard-scribbles/` and `objects/`, and prints the numbers. Without
names, it records each vote between proposals, and fits the judges' weights to the IoU that they
would have had. Each number that is named is tried higher and lower on whole runs.
"""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
from cases import HARM, box_around, clicked, instances, photos, scribbled, things
from common import mask_iou
from object_model import with_model
from PIL import Image
from scipy.optimize import minimize
from scipy.special import softmax

import popout as po
from popout.evidence import changes, proposals, segmented
from popout.fitted_object_model import FITTED

THINGS_A_PHOTO = 3
CLICKS = 6
DECAY = 3e-5  # Of the squared weights, against the mean IoU.
# Few proposals in the data go against a stroke or a box, but all must lose.
GIVEN = ("covers", "strays", "fills", "lines")
WORTHWHILE = 0.002


def fitted_cases(data):
    """The things of one photo share its scene, and so its encoding. People also ask for two things
    at once, so its two largest are a case together."""
    names, cases = {case["name"] for case in things(data)}, []
    for photo in scribbled(data, "hard") + photos(data / "objects", None):
        if photo["is_fitted"] and ("marks" in photo or photo["name"] in names):
            photo["scene"] = po.Image(photo["image"])
            own = [photo] if "marks" in photo else instances(photo)[:THINGS_A_PHOTO]
            if len(own) > 1:
                own.append(photo | {"truth": np.maximum(own[0]["truth"], own[1]["truth"])})
            cases += own
    return cases


def score(case):
    scene = case["scene"]
    hint = po.Marks(case["marks"]) if "marks" in case else po.Box(*box_around(case["truth"]))
    at_once = mask_iou(with_model(scene, hint), case["truth"])
    clicks = clicked(lambda marks: with_model(scene, po.Marks(marks)), case, CLICKS)
    return (at_once + 2 * clicks.mean() - (np.diff(clicks) < -HARM).mean()) / 3


def recorded_votes(cases):
    """For each set of judges, the traits and the IoU of the options in each distinct vote."""
    votes, now, voted, made = {}, {}, proposals.voted, changes.Change.made

    def signed(change):
        now["sign"] = change.sign
        return made(change)

    def unrecorded(*given):
        """What a later click lies on is not the figure."""
        with mock.patch.object(proposals, "voted", voted):
            return proposals.urgencies(*given)

    def recording(options, traits, judges, *disputed):
        is_mend, sign = "sign" in now, now.pop("sign", 1)
        truth = Image.fromarray(now["truth"]).resize(options.shape[:0:-1], Image.Resampling.NEAREST)
        ious = np.array([mask_iou(sign * each, np.asarray(truth)) for each in options])
        if is_mend:  # Harm counts twice.
            before = mask_iou(disputed[0] == (sign < 0), np.asarray(truth))
            ious -= np.maximum(before - ious, 0)
        votes.setdefault(judges, {})[traits.tobytes()] = traits, ious
        return voted(options, traits, judges, *disputed)

    with (
        mock.patch.object(proposals, "voted", recording),
        mock.patch.object(segmented, "urgencies", unrecorded),
        mock.patch.object(changes, "voted", recording),
        mock.patch.object(changes.Change, "made", signed),
    ):
        for case in cases:
            now["truth"] = case["truth"]
            score(case)
    return votes


def fit_weights(judges, votes):
    def loss(weights):
        ious = [softmax(traits @ weights) @ ious for traits, ious in votes]
        return DECAY * weights @ weights - np.mean(ious)

    start = {name: getattr(FITTED, name) for name in judges}
    bounds = [(value, value) if name in GIVEN else (None, None) for name, value in start.items()]
    best = minimize(loss, list(start.values()), bounds=bounds).x
    vars(FITTED).update(zip(judges, best.round(1).tolist(), strict=True))


def fit_number(name, cases):
    given, scores = getattr(FITTED, name), {}
    for factor in (1, 0.6, 1.5):
        setattr(FITTED, name, round(given * factor, 3))
        scores[getattr(FITTED, name)] = np.mean(list(map(score, cases))) - WORTHWHILE * (
            factor != 1
        )
    print(name, scores, flush=True)
    setattr(FITTED, name, max(scores, key=scores.get))


if __name__ == "__main__":
    cases = fitted_cases(Path(sys.argv[1]))
    for name in sys.argv[2:]:
        fit_number(name, cases)
    if not sys.argv[2:]:
        for judges, votes in recorded_votes(cases).items():
            fit_weights(judges, list(votes.values()))
    print(FITTED)
