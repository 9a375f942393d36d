"""Objects and teaching, beside a watershed and a random forest."""

import time

import crowded_shapes
import like_shapes
import limbed_shapes
import numpy as np
import ruled_shapes
import things
import tifffile
from common import compare, isolated, picture, table
from scipy import ndimage
from skimage import color, feature, filters, measure, segmentation

import popout as po

LOOKS = ("fluorescent", "stained", "brightfield")


def instances(data, name):
    return [
        {
            "name": path.stem,
            "image": picture(path, None),
            "truth": picture(data / name / "truth" / path.name, None),
            "is_fitted": k % 2 == 0,
        }
        for k, path in enumerate(sorted((data / name / "images").glob("*.png")))
    ]


def scene_of(case):
    return po.Image(case["image"], None if case["image"].shape == case["truth"].shape else -1)


def watershed(case, is_stained=False):
    """Smoothing, Otsu's threshold, and seeds at the objects' median radius."""
    image = case["image"]
    if image.ndim > case["truth"].ndim:
        image = color.rgb2hed(image)[..., 0] if is_stained else color.rgb2gray(image)
    smooth = filters.gaussian(image.astype(float), 1.5)
    chosen = smooth > filters.threshold_otsu(smooth)
    chosen = ndimage.binary_fill_holes(chosen if is_stained or chosen.mean() < 0.5 else ~chosen)
    depths, parts = ndimage.distance_transform_edt(chosen), measure.label(chosen)
    sizes, deepest = (
        np.bincount(parts.ravel())[1:],
        ndimage.maximum(depths, parts, np.arange(parts.max()) + 1),
    )
    radius = max(int(np.median(np.array(deepest)[sizes >= 20])) if (sizes >= 20).any() else 3, 2)
    peaks = feature.peak_local_max(
        filters.gaussian(depths, 1), radius, exclude_border=False, labels=parts
    )
    seeds = np.zeros(chosen.shape, int)
    seeds[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    labels = segmentation.watershed(-depths, seeds, mask=chosen)
    return labels * (np.bincount(labels.ravel())[labels] >= 10)


def right_marks(truth):
    """A dab in each of three objects, and the ground along one row."""
    random, marks, ids = np.random.default_rng(0), np.zeros(truth.shape, int), np.unique(truth)[1:]
    for id in random.choice(ids, min(3, len(ids)), replace=False):
        depths = ndimage.distance_transform_edt(truth == id)
        marks[ndimage.binary_dilation(depths == depths.max(), iterations=2) & (truth == id)] = 1
    row = random.integers(len(truth))
    marks[row][ndimage.distance_transform_edt(truth == 0)[row] > 3] = 2
    return po.Marks(marks)


def objects(data):
    def against_watershed(title, cases, is_stained=False):
        methods = {
            "popout": lambda case: po.objects(scene_of(case)).labels,
            "Otsu and a watershed": lambda case: watershed(case, is_stained),
        }
        compare(
            title,
            cases,
            methods,
            lambda found, case: things.object_f1(case["truth"], found),
            ["F1"],
        )

    nuclei = instances(data, "nuclei")
    against_watershed("nuclei", nuclei)
    for look in LOOKS:
        against_watershed(look, [case for case in nuclei if case["name"].startswith(look)])
    against_watershed("tissue", instances(data, "tissue"), True)
    image, truth = (tifffile.imread(data / f"microscopy/{each}3d.tif") for each in ("img", "mask"))
    against_watershed("microscopy, 3-D", [{"image": image, "truth": truth}])
    changes = [
        things.object_f1(case["truth"], po.objects(scene, right_marks(case["truth"])).labels)
        - things.object_f1(case["truth"], po.objects(scene).labels)
        for case in nuclei + instances(data, "tissue")
        for scene in [scene_of(case)]
    ]
    row = [np.mean(changes), min(changes), f"{np.less(changes, -0.05).sum()} of {len(changes)}"]
    table("The change in F1 from a few right marks", ["Mean", "Worst", "Below -0.05"], [row])
    drawn, rows = [things.generated(seed) for seed in (2, 3, 4)], []
    for name in drawn[0]:
        cases = [dict(zip(("image", "truth"), each[name], strict=True)) for each in drawn]
        found = [(po.objects(scene_of(case)).labels, watershed(case)) for case in cases]
        scores = [
            [things.object_f1(c["truth"], f) for f in both]
            for c, both in zip(cases, found, strict=True)
        ]
        rows.append([name, *np.mean(scores, axis=0)])
    table("Generated scenes, F1 over 3 seeds", ["Scene", "popout", "Otsu and a watershed"], rows)


def like_objects(_):
    _by_family("Twelve like things", like_shapes)


def limbed_objects(_):
    _by_family("Things with limbs", limbed_shapes)


def crowded_objects(_):
    _by_family("Things that cross or crowd", crowded_shapes)


def ruled_objects(_):
    _by_family("Things on a grid, and tiles", ruled_shapes)


def _by_family(title, shapes):
    rows = []
    for name in shapes.FAMILIES:
        scenes = (shapes.drawn(name, seed) for seed in range(200, 220))
        scores = [
            [
                things.object_f1(truth, po.objects(po.Image(image)).labels),
                things.object_f1(truth, watershed({"image": image, "truth": truth})),
            ]
            for image, truth in scenes
        ]
        own, peer = np.transpose(scores)
        rows.append([name, own.mean(), int((own == 1).sum()), peer.mean()])
    columns = ["Scene", "popout", "With no error", "Otsu and a watershed"]
    table(f"{title}, F1 over 20 seeds", columns, rows)


def _slide(side):
    """One disc in each square of 100 pixels."""
    random, image = np.random.default_rng(0), np.empty((side, side), np.uint8)
    y, x = np.indices((100, 100))
    for row, column in np.ndindex(side // 100, side // 100):
        radius, (cy, cx) = random.uniform(7, 12), random.uniform(16, 84, 2)
        disc = (np.hypot(y - cy, x - cx) < radius) * random.uniform(80, 200)
        image[100 * row : 100 * row + 100, 100 * column : 100 * column + 100] = (
            disc + random.uniform(10, 30, disc.shape)
        )
    began = time.perf_counter()
    return len(po.objects(po.Image(image)).table()), time.perf_counter() - began


def many_objects(_):
    (rows, seconds), peak = isolated(_slide, 10_000)
    table(
        "10,000 objects in 100 megapixels, to a table",
        ["Rows", "Seconds", "MB"],
        [[rows, seconds, round(peak)]],
    )


def striped(truth):
    """Marks: the truth on rows 20, 60, 100 and so on."""
    marks = np.zeros(truth.shape, np.uint8)
    marks[..., 20::40, :] = np.where(truth, 1, 2)[..., 20::40, :]
    return marks


def forest(first, marks):
    from sklearn.ensemble import RandomForestClassifier

    def features(image):
        found = feature.multiscale_basic_features(
            image, channel_axis=-1 if image.ndim == 3 else None
        )
        return found.reshape(marks.size, -1)

    trees = RandomForestClassifier(100, n_jobs=-1, random_state=0)
    trees.fit(features(first)[marks.ravel() > 0], marks[marks > 0])
    return lambda case: trees.predict_proba(features(case["image"]))[:, 0].reshape(marks.shape)


def teaching(data):
    def iou(found, case):
        return (found & case["truth"]).sum() / (found | case["truth"]).sum()

    def against_forest(title, first, *others):
        marks = striped(first["truth"])
        model, chances = po.learn(scene_of(first), po.Marks(marks)), forest(first["image"], marks)
        methods = {
            "popout": lambda case: po.groups(scene_of(case), model).labels == 1,
            "A random forest": lambda case: chances(case) > 0.5,
            "The forest, smoothed": lambda case: filters.gaussian(chances(case), 2) > 0.5,
        }
        compare(f"Taught on one image: {title}", others, methods, iou)

    for name in ("membranes", "tissue"):
        cases = [
            {"image": case["image"], "truth": case["truth"] > 0} for case in instances(data, name)
        ]
        against_forest(name, *cases)
    fluorescent = [
        {"image": np.atleast_3d(case["image"])[..., 0], "truth": case["truth"] > 0}
        for case in instances(data, "nuclei")
        if case["name"].startswith("fluorescent") and case["truth"].shape == (256, 256)
    ]
    against_forest("fluorescent nuclei", *fluorescent)
    against_forest(
        "generated vessels",
        *(dict(zip(("image", "truth"), things.vessels(seed), strict=True)) for seed in range(5)),
    )
