"""Fit src/popout/fitted/object_model.py: python benchmarks/fit_object_model.py FOLDER [NAME ...]

It runs on every other file of `hard-scribbles/` and `objects/`, and writes the numbers back.
Without names, it records each vote between proposals, and fits the judges' weights to the IoU that
they would have had. Each number that is named is tried higher and lower on whole runs.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np
from cases import CLICK_RADIUS, HARM, box_around, clicked, instances, photos, scribbled, things
from common import mask_iou
from fitting import write_back
from object_model import with_model
from PIL import Image
from scipy import ndimage
from scipy.optimize import minimize
from scipy.special import softmax

import popout as po
from popout.evidence.object_model import backdrops, changes, clicks, judges, strikes
from popout.fitted.object_model import FITTED

THINGS_A_PHOTO = 3
CLICKS = 6
AIM = 0.4  # Of an error's greatest depth: people click anywhere that is deeper.
DECAY = 3e-5  # Of the squared weights, against the mean IoU.
# Few proposals in the data go against a stroke or a box, or are the backdrop, but all must lose.
GIVEN = ("covers", "strays", "fills", "lines", "surrounds", "behind", "salient")
SUBJECT = 0.08  # Of a photo: a smaller thing is not what a box around the whole photo means.
MARGINS = (0, 0.03)  # Around such a box, as shares of the photo's sides.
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


def roughly_clicked(figure, truth):
    """As `clicked`, which always hits the very middle of an error, but with a person's aim."""
    marks, ious, random = np.zeros(truth.shape, np.uint8), [], np.random.default_rng(0)
    found, (y, x) = marks > 0, np.ogrid[: len(truth), : truth.shape[1]]
    for _ in range(CLICKS):
        wrong = [judges.depths((truth == 255) & ~found), judges.depths((truth == 0) & found)]
        depths = wrong[side := int(wrong[1].max() > wrong[0].max())]
        parts = ndimage.label(depths >= AIM * depths.max())[0]
        row, column = random.choice(np.argwhere(parts == parts.flat[depths.argmax()]))
        marks = np.where(np.hypot(y - row, x - column) <= CLICK_RADIUS, np.uint8(1 + side), marks)
        ious.append(mask_iou(found := figure(marks) > 0, truth))
    return np.array(ious)


def score(case):
    scene = case["scene"]
    hint = po.Marks(case["marks"]) if "marks" in case else po.Box(*box_around(case["truth"]))
    at_once = mask_iou(with_model(scene, hint), case["truth"])

    def figure(marks):
        return with_model(scene, po.Marks(marks))

    ious = np.array([clicked(figure, case, CLICKS), roughly_clicked(figure, case["truth"])])
    return (at_once + 2 * ious.mean() - (np.diff(ious) < -HARM).mean()) / 3


def in_wide_boxes(case):
    if "marks" in case or (case["truth"] == 255).mean() > SUBJECT:
        sides = np.array(case["truth"].shape[::-1])
        for margin in MARGINS:
            corners = np.rint([margin * sides, (1 - margin) * sides]).astype(int)
            with_model(case["scene"], po.Box(*corners.ravel().tolist()))


def recorded_votes(cases, run, modules):
    """The traits and the IoU of the options, in each distinct vote that `modules` hold in `run`."""
    votes, now, voted, made = {}, {}, judges.voted, changes.Change.made
    opening = clicks._opening

    def on_grid(shape):
        return np.asarray(
            Image.fromarray(now["truth"]).resize(shape[::-1], Image.Resampling.NEAREST)
        )

    def keep(traits, ious):
        votes[np.array(list(traits.values())).tobytes()] = traits, ious

    def opened(things, *given):
        with mock.patch.object(clicks, "scores", wraps=judges.scores) as scores:
            click = opening(things, *given)
        ious = [mask_iou(each, on_grid(each.shape)) for each in things.values()]
        keep(scores.call_args.args[0], np.array(ious))
        return click

    def signed(change):
        now["sign"] = change.sign
        return made(change)

    def recording(options, traits, disputed):
        is_mend, sign = "sign" in now, now.pop("sign", 1)
        truth = on_grid(options.shape[1:])
        ious = np.array([mask_iou(sign * each, truth) for each in options])
        if is_mend:  # Harm counts twice.
            before = mask_iou(disputed == (sign < 0), truth)
            ious -= np.maximum(before - ious, 0)
        keep(traits, ious)
        return voted(options, traits, disputed)

    def unrecorded(*given):
        """What a later mark lies on is not the figure."""
        with mock.patch.object(judges, "voted", voted):
            return judges.judged(*given)

    patches = [(each, "voted", recording) for each in modules]
    patches += [(each, "judged", unrecorded) for each in (clicks, strikes)]
    with ExitStack() as stack:
        for patch in (*patches, (changes.Change, "made", signed), (clicks, "_opening", opened)):
            stack.enter_context(mock.patch.object(*patch))
        for case in cases:
            now["truth"] = case["truth"]
            run(case)
    return list(votes.values())


def fit_weights(votes):
    names = sorted({name for traits, _ in votes for name in traits})
    tables = [
        (np.column_stack([traits.get(name, 0 * ious) for name in names]), ious)
        for traits, ious in votes
    ]

    def loss(weights):
        ious = [softmax(traits @ weights) @ ious for traits, ious in tables]
        return DECAY * weights @ weights - np.mean(ious)

    start = {name: getattr(FITTED, name) for name in names}
    bounds = [(value, value) if name in GIVEN else (None, None) for name, value in start.items()]
    best = minimize(loss, list(start.values()), bounds=bounds).x
    vars(FITTED).update(zip(names, best.round(1).tolist(), strict=True))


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
    cases, before = fitted_cases(Path(sys.argv[1])), dict(vars(FITTED))
    for name in sys.argv[2:]:
        fit_number(name, cases)
    if not sys.argv[2:]:
        votes = recorded_votes(cases, score, [judges, changes])
        for kind in (("crisp", "boxed"), ("doubt",), ("remote",)):
            fit_weights([each for each in votes if each[0].keys() & kind])
        fit_weights(recorded_votes(cases, in_wide_boxes, [backdrops]))
    print(FITTED)
    for name, value in vars(FITTED).items() - before.items():
        write_back(FITTED, name, value)
