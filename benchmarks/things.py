"""Generated images of objects with their ids, and the score of objects found."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree


def object_f1(truth, labels):
    """Objects match when their IoU is over a half."""
    truth, labels = (np.ravel(each).astype(np.int64) for each in (truth, labels))
    sizes, found = np.bincount(truth), np.bincount(labels)
    both = (truth > 0) & (labels > 0)
    keys, shared = np.unique(truth[both] * len(found) + labels[both], return_counts=True)
    matched = 3 * shared > sizes[keys // len(found)] + found[keys % len(found)]
    count = np.count_nonzero(sizes[1:]) + np.count_nonzero(found[1:])
    return 2 * matched.sum() / count if count else 1.0


def scattered(random, shape, radii, gap=1.3):
    """Centres for balls of these radii, `gap` times as far apart as they would be if touching."""
    centres = []
    for radius in radii:
        tries = random.uniform(radius + 2, np.array(shape) - radius - 2, (2000, len(shape)))
        room = np.linalg.norm(tries[:, None] - np.reshape(centres, (-1, len(shape))), axis=2)
        centres.append(tries[(room > gap * (radius + radii[: len(centres)])).all(1).argmax()])
    return np.array(centres)


def balls(shape, centres, radii, spacing=1.0):
    pixels = np.indices(shape).reshape(len(shape), -1).T * spacing
    radii, count = np.broadcast_to(radii, len(centres)), min(len(centres), 6)
    distances, nearest = KDTree(centres).query(pixels, list(range(1, count + 1)))
    depths = distances / radii[nearest]
    best = np.take_along_axis(nearest, depths.argmin(axis=1)[:, None], 1)[:, 0]
    return ((best + 1) * (depths.min(axis=1) < 1)).reshape(shape)


def photographed(random, truth, brightness=1.0, noise=0.04, blur=0.8):
    levels = np.r_[0.0, np.broadcast_to(brightness, truth.max())]
    return ndimage.gaussian_filter(levels[truth], blur) + random.normal(0.2, noise, truth.shape)


def shapes(random, side=256, radius=13):
    """Crosses, triangles, squares and rods among discs, at any angle."""
    truth, (y, x) = np.zeros((side, side), int), np.indices((side, side))
    for k, (cy, cx) in enumerate(scattered(random, truth.shape, np.full(15, radius * 1.4), 1.1)):
        turned = ((x - cx) + 1j * (y - cy)) * np.exp(2j * np.pi * random.random()) / radius
        u, v = np.abs(turned.real), np.abs(turned.imag)
        kinds = (
            np.abs(turned) < 1,
            (np.maximum(u, v) < 1.2) & (np.minimum(u, v) < 0.42),
            (turned.real > -0.65) & (turned.real + 1.73 * v < 1.3),
            np.maximum(u, v) < 0.85,
            (u < 1.35) & (v < 0.4),
        )
        truth[kinds[k % len(kinds)]] = k + 1
    return truth


def generated(seed):
    """Each scene's name, its image and its truth."""
    random, flat, scenes = np.random.default_rng(seed), (256, 256), {}

    def add(name, radii, gap=1.3, shape=flat, **look):
        truth = balls(shape, scattered(random, shape, radii, gap), radii)
        scenes[name] = photographed(random, truth, **look), truth

    even = random.uniform(8, 11, 25)
    add("Five of 25 four times as bright", even, brightness=np.r_[[4] * 5, [1] * 20])
    add("Up to ten times as bright", even, brightness=np.geomspace(1, 10, 25))
    add("Touching", random.uniform(9, 13, 70), 0.88)
    add("Radii from 4 to 36", np.r_[36, 25, 18, 14, random.uniform(4, 10, 20)], 1.2)
    add("Noise as large as the contrast", even, noise=1.0)
    add("Radius 2", random.uniform(1.7, 2.5, 150), 2, blur=0.5)
    add("Touching, in a volume", random.uniform(5, 7, 30), 0.92, (40, 56, 56), noise=0.2)
    add("Uneven light", even)
    y, x = np.indices(flat) / flat[0]
    image, truth = scenes["Uneven light"]
    scenes["Uneven light"] = 5 - image - 2 * x - 3 * (y - 0.5) ** 2, truth
    truth = shapes(random)
    scenes["Five shapes"] = photographed(random, truth), truth
    ends = (
        scattered(random, flat, np.full(9, 30.0), 1.05)[:, None]
        + np.linspace(-28, 28, 57)[:, None]
        * np.array([(np.cos(t), np.sin(t)) for t in random.uniform(0, np.pi, 9)])[:, None]
    )
    truth = (balls(flat, ends.reshape(-1, 2), 3.0) + 56) // 57
    scenes["Long rods"] = photographed(random, truth), truth
    truth = balls(flat, scattered(random, flat, np.full(15, 14.0)), 14.0)
    rims = truth * (ndimage.distance_transform_edt(truth) < 3.5)
    scenes["Bubbles"] = 2 - photographed(random, rims), truth
    return scenes | _on_the_bench(random, flat) | _in_like_sets(random, flat)


def _on_the_bench(random, flat):
    """Things that a camera sees, more than a microscope."""
    scenes, (y, x) = {}, np.indices(flat)
    lattice = [(40 + 33 * i, 30 + 38 * j + 19 * (i % 2)) for i in range(6) for j in range(5)]
    truth = balls(flat, lattice + random.normal(0, 0.5, (30, 2)), 20.0)
    scenes["Coins pressed together"] = 2 - photographed(random, truth), truth
    truth = balls(flat, scattered(random, flat, np.full(30, 14.0), 1.05), 14.0)
    rims = truth * (ndimage.distance_transform_edt(truth) < 2.5)
    scenes["Crowded thin outlines"] = 2 - photographed(random, rims), truth
    truth = balls(flat, [random.uniform(80, 176, 2)], 30.0)
    grain = ndimage.gaussian_filter(random.normal(size=flat), 2.5)
    scenes["One object on a texture"] = photographed(random, truth, noise=0) + grain / 4, truth
    truth = balls(flat, 52 + scattered(random, (152, 152), np.full(22, 5.0)), 5.0)
    dish = ndimage.gaussian_filter((np.hypot(y - 128, x - 128) < 121) * 2.0, 1)
    scenes["A dish that nears the frame"] = dish - photographed(random, truth), truth
    radii = random.uniform(8, 11, 20)
    truth = balls(flat, scattered(random, flat, radii, 1.5), radii)
    dim = photographed(random, truth, np.geomspace(0.05, 1, 20), 0.005)
    scenes["Up to 20 times as bright"] = dim, truth
    radii = np.geomspace(30, 3, 24)
    truth = balls(flat, scattered(random, flat, radii), radii)
    scenes["A mask, with radii from 3 to 30"] = (truth > 0) * 1.0, truth
    return scenes


def _in_like_sets(random, flat):
    scenes, (y, x) = {}, np.indices(flat)
    for name, sizes in (("Tetrads", [9] * 4), ("Triads", [9] * 3), ("Budding pairs", [13, 7])):
        turns = np.exp(2j * np.pi * (random.random((9, 1)) + np.arange(len(sizes)) / len(sizes)))
        offsets = 0.9 * np.mean(sizes) / np.sin(np.pi / len(sizes)) * turns
        centres = scattered(random, flat, np.full(9, 23.0), 1.1)[:, None]
        centres = (centres + np.dstack([offsets.real, offsets.imag])).reshape(-1, 2)
        truth = balls(flat, centres, np.tile(sizes, 9) * random.uniform(0.95, 1.05, len(centres)))
        scenes[name] = photographed(random, truth), truth
    truth, tones = np.zeros(flat, int), np.zeros(flat)
    for k, (cy, cx) in enumerate(scattered(random, flat, np.full(9, 27.0), 1.05), 1):
        turned = ((x - cx) + 1j * (y - cy)) * np.exp(2j * np.pi * random.random())
        own = np.hypot(np.maximum(np.abs(turned.real) - 16, 0), turned.imag) < 10
        truth[own], tones[own] = k, np.where(turned.real[own] > 0, 1, 0.4)
    image = ndimage.gaussian_filter(tones, 0.8) + random.normal(0.2, 0.02, flat)
    return scenes | {"Capsules in two tones": (image, truth)}


def vessels(seed, side=256):
    """Thin dark curves under uneven light, among spots that are just as dark."""
    random = np.random.default_rng(seed)
    field, light = (ndimage.gaussian_filter(random.normal(size=(side, side)), s) for s in (14, 40))
    truth = np.abs(field) < random.uniform(1.0, 1.6) * np.hypot(*np.gradient(field))
    spots = balls(truth.shape, random.uniform(0, side, (40, 2)), 5.0) > 0
    image = (
        2 + 0.4 * light / light.std() - 0.5 * ndimage.gaussian_filter((truth | spots) * 1.0, 0.7)
    )
    return (image + random.normal(0, 0.1, image.shape)) * random.uniform(50, 200), truth
