"""The cases of each data set. Constants are fitted on every other file, and scored on the rest."""

import numpy as np
import pandas as pd
import scipy.io
from common import mask_iou, picture
from scipy import ndimage

THINGS = 40
CLICK_RADIUS = 3
HARM = 0.05
BOX_MARGIN = 8
LEAST_SIDE = 100


def photos(folder, truth_mode="L", **others):
    """Each case knows its half. `others` name further subfolders of indexed pictures."""
    return [
        {
            "name": path.stem,
            "is_fitted": place % 2 == 0,
            "image": picture(path),
            "truth": picture(folder / "truth" / f"{path.stem}.png", truth_mode),
        }
        | {key: picture(folder / name / f"{path.stem}.png", None) for key, name in others.items()}
        for place, path in enumerate(sorted((folder / "images").iterdir()))
    ]


def scribbled(data, kind):
    if kind == "hard":
        return photos(data / "hard-scribbles", marks="sparse")
    return photos(data / "scribbles", marks=kind)


def cropped(cases, is_close):
    """Tighter frames on the same subjects, which cut them on a side or two. One that `is_close` is
    a half to four fifths subject."""
    crops = []
    for seed, case in enumerate(cases):
        random, truth = np.random.default_rng(seed), case["truth"] == 255
        box = (_close_box if is_close else _tight_box)(truth, random)
        if box is not None and min(truth[box].shape) > LEAST_SIDE:
            crops.append(case | {key: case[key][box].copy() for key in ("image", "truth")})
    return crops


def _tight_box(truth, random):
    places = np.argwhere(truth)
    before, after = random.uniform(-0.15, 0.2, (2, 2)) * np.ptp(places, axis=0)
    starts, stops = np.maximum(places.min(axis=0) - before, 0), places.max(axis=0) + after
    return tuple(map(slice, starts.astype(int), stops.astype(int)))


def _close_box(truth, random):
    middle, share = np.median(np.argwhere(truth), axis=0), random.uniform(0.5, 0.8)
    for zoom in np.arange(1, 0.25, -0.02):
        sides = (zoom * np.array(truth.shape)).astype(int)
        starts = np.clip(middle - sides / 2, 0, truth.shape - sides).astype(int)
        if truth[box := tuple(map(slice, starts, starts + sides))].mean() > share:
            return box
    return None


def in_margin(case, shares, tone):
    """Its widths above and to the left are these `shares` of the photo's height."""
    widths = [[int(share * len(case["truth"]))] * 2 for share in shares]
    image = np.pad(case["image"], [*widths, (0, 0)], constant_values=tone)
    return case | {"image": image, "truth": np.pad(case["truth"], widths)}


def in_oval(case):
    """A lens's field, which the frame cuts."""
    shape = case["truth"].shape
    is_seen = np.hypot(*(2 * np.indices(shape).T / shape - 1).T) <= 1.1
    return case | {"image": case["image"] * is_seen[..., None], "truth": case["truth"] * is_seen}


def in_noise(case):
    """At a quarter of the contrast, under noise of 25 levels."""
    image = np.random.default_rng(0).normal(case["image"] / 4 + 90, 25)
    return case | {"image": image.clip(0, 255).astype(np.uint8)}


def boxed(data):
    boxes = pd.read_csv(data / "scribbles" / "boxes.csv", dtype={"name": str}, index_col="name")
    return [
        case | {"box": boxes.loc[case["name"]].tolist()}
        for case in photos(data / "scribbles")
        if case["name"] in boxes.index
    ]


def instances(case):
    """A case for each thing of 2,000 pixels to a third of the photo, largest first."""
    ids = case["truth"]
    sizes = np.bincount(ids.ravel(), minlength=256)[:255]
    fitting = [id for id in np.argsort(-sizes) if id and 2000 <= sizes[id] <= ids.size / 3]
    truths = [np.where(ids == id, 255, 128 * (ids == 255)).astype(np.uint8) for id in fitting]
    return [case | {"truth": truth, "box": box_around(truth)} for truth in truths]


def things(data):
    largest = [instances(case)[:1] for case in photos(data / "objects", None)]
    return [each[0] for each in largest if each][:THINGS]


def box_around(truth):
    rows, columns = ndimage.find_objects((truth == 255).view(np.uint8))[0]
    return [
        max(columns.start - BOX_MARGIN, 0),
        max(rows.start - BOX_MARGIN, 0),
        min(columns.stop + BOX_MARGIN, truth.shape[1]),
        min(rows.stop + BOX_MARGIN, truth.shape[0]),
    ]


def with_click(marks, found, truth):
    """The marks with one more click, on the innermost wrong pixel."""
    sides = [(truth == 255) & ~found, (truth == 0) & found]
    deepest = []
    for side, wrong in enumerate(sides):
        for rows, columns in ndimage.find_objects(wrong.view(np.uint8)):
            depths = ndimage.distance_transform_edt(np.pad(wrong[rows, columns], 1))
            place = np.add(
                np.unravel_index(depths.argmax(), depths.shape), (rows.start - 1, columns.start - 1)
            )
            deepest.append((depths.max(), -side, *place))
    if not deepest:
        return marks
    _, side, row, column = max(deepest)
    y, x = np.ogrid[: len(truth), : truth.shape[1]]
    return np.where(np.hypot(y - row, x - column) <= CLICK_RADIUS, 1 - side, marks).astype(np.uint8)


def clicked(figure, case, count, found=None):
    """The IoU after each of `count` clicks. `figure` takes the marks, and gives the labels."""
    marks, scores = np.zeros(case["truth"].shape, np.uint8), []
    for _ in range(count):
        marks = with_click(marks, marks > 0 if found is None else found > 0, case["truth"])
        scores.append(mask_iou(found := figure(marks), case["truth"]))
    return np.array(scores)


def regions(data):
    folder = data / "regions"
    return [
        {
            "is_fitted": place % 2 == 0,
            "image": picture(path),
            "people": [
                each["Segmentation"][0, 0]
                for each in scipy.io.loadmat(folder / "truth" / f"{path.stem}.mat")["groundTruth"][
                    0
                ]
            ],
        }
        for place, path in enumerate(sorted((folder / "images").iterdir()))
    ]


def frames(data):
    return [
        {
            "is_fitted": place % 2 == 0,
            "image": picture(folder / "frame.png"),
            "empty": picture(folder / "background.png"),
            "truth": picture(folder / "truth.png", "L"),
        }
        for place, folder in enumerate(sorted((data / "background").iterdir()))
    ]


def silhouettes(data):
    return [picture(path, "L") for path in sorted((data / "horses" / "silhouettes").iterdir())]


def partly_hidden(case, seed):
    """A post in the photo's mean colour hides a sixth of the figure's width."""
    left, _, right, _ = box_around(case["truth"])
    image, width = case["image"].copy(), (right - left) // 6
    first = np.random.default_rng(seed).integers(left, right - width)
    image[:, first : first + width] = image.mean(axis=(0, 1))
    return case | {"image": image}


def horses(data):
    """Each horse in full view, and partly hidden."""
    whole = photos(data / "horses")
    return whole, [partly_hidden(case, seed) for seed, case in enumerate(whole)]
