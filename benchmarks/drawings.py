"""Generated pictures whose regions are known."""

import io

import numpy as np
from common import region_scores
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2lab

FINE = 3  # Drawn at this many times the size, so that edges are smoothed as a program's are.
LEAST_STEP = 9  # In Lab, between a part and what it touches.


def drawings(count=120):
    """What charts and logos are made of: two to five discs, squares, lines, outlines and stacked
    bars, in strong, grey and pale colours. Some are sharp, some soft, noisy or saved as JPEG."""
    return [_drawing(seed) for seed in range(count)]


def _drawing(seed):
    random = np.random.default_rng([1, seed])
    side, softness = random.choice([120, 200, 360]), random.choice([0, 0, 0, 0.003, 0.012, 0.03])
    y, x = (np.indices((FINE * side, FINE * side * 3 // 2)) + 0.5) / (FINE * side)
    truth, colours = np.zeros(x.shape, int), [_ground(random)]
    kinds = ["disc", "square"] + ["line", "line", "outline", "bars"] * int(softness < 0.01)
    for place in random.permutation(6)[: random.integers(2, 6)]:
        across, down = x - 0.25 - 0.5 * (place % 3), y - 0.25 - 0.5 * (place // 3)
        beside = colours[:1]
        for part in _parts(random, random.choice(kinds), across, down, random.uniform(2, 4) / side):
            truth[part] = len(colours)
            colours.append(_colour(random, beside))
            beside = [colours[0], colours[-1]]
    image = np.array(colours)[truth].reshape(side, FINE, -1, FINE, 3).mean(axis=(1, 3))
    image = ndimage.gaussian_filter(image, softness * side, axes=(0, 1))
    image += random.normal(0, random.choice([0, 0, 0.005, 0.015]), image.shape)
    image = np.round(255 * image.clip(0, 1)).astype(np.uint8)
    if random.random() < 0.25:
        image = as_jpeg(image, 85)
    return {"is_fitted": seed % 2 == 0, "image": image, "people": [truth[1::FINE, 1::FINE]]}


def as_jpeg(image, quality):
    Image.fromarray(image.astype(np.uint8)).save(
        saved := io.BytesIO(), "JPEG", quality=int(quality)
    )
    return np.asarray(Image.open(saved))


def _parts(random, kind, across, down, stroke):
    size, turn = random.uniform(0.1, 0.18), random.uniform(0, np.pi)
    radius, is_square = np.hypot(across, down), np.maximum(abs(across), abs(down)) < size
    along = across * np.cos(turn) + down * np.sin(turn)
    aside = down * np.cos(turn) - across * np.sin(turn)
    return {
        "disc": [radius < size],
        "square": [is_square],
        "line": [(abs(along) < 0.22) & (abs(aside) < stroke / 2)],
        "outline": [radius < size, radius < size - stroke],
        "bars": [is_square & (down > start * size) for start in (-1, -0.3, 0.2)],
    }[kind]


def _ground(random):
    return [np.ones(3), np.ones(3), np.full(3, 0.1), random.random(3)][random.integers(4)]


def _colour(random, beside):
    """Strong, grey, or near the ground's."""
    while True:
        near = (beside[0] + random.uniform(-0.2, 0.2) + random.normal(0, 0.02, 3)).clip(0, 1)
        colour = [random.random(3), np.full(3, random.random()), near][random.integers(3)]
        if np.linalg.norm(rgb2lab(np.array(beside)) - rgb2lab(colour), axis=1).min() > LEAST_STEP:
            return colour


def drawing_scores(labels, case):
    """Each true region's best overlap, a line counting as much as the ground; and by how many the
    count is off."""
    truth, labels = case["people"][0], np.unique(labels, return_inverse=True)[1]
    joint = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(joint, (labels.ravel(), truth.ravel()), 1)
    overlaps = joint / (joint.sum(axis=1, keepdims=True) + joint.sum(axis=0) - joint)
    return overlaps.max(axis=0).mean(), abs(len(joint) - joint.shape[1])


def shapes(count=80):
    """Two to five discs and squares of random colours, under uneven light, blur and noise."""
    return [_shapes(seed) for seed in range(count)]


def _shapes(seed):
    random = np.random.default_rng(seed)
    side = random.choice([100, 200, 400])
    y, x = np.indices((side, side * 3 // 2)) / side
    truth = np.zeros(x.shape, int)
    for label, place in enumerate(random.permutation(6)[: random.integers(2, 6)], 1):
        offsets = [x - 0.25 - 0.5 * (place % 3), y - 0.25 - 0.5 * (place // 3)]
        distances = np.linalg.norm(offsets, np.inf if label % 2 else 2, axis=0)
        truth[distances < random.uniform(0.07, 0.2)] = label
    image = random.random((7, 3))[truth] * (0.85 + 0.1 * x[..., None])
    image = ndimage.gaussian_filter(
        image, random.choice([0, 0.7, 1.5, 3]) * side / 300, axes=(0, 1)
    )
    image += random.normal(0, random.choice([0.003, 0.01, 0.03]), image.shape)
    return {"is_fitted": seed % 2 == 0, "image": image.clip(0, 1), "people": [truth]}


def shape_scores(labels, case):
    """The covering, and by how many the count is off."""
    miscount = abs(len(np.unique(labels)) - case["people"][0].max() - 1)
    return region_scores(labels, case)[0], miscount


def compressed(count=120):
    """Two to four boxes and discs, as JPEGs of quality 30 to 75, which ring beside their edges."""
    return [_compressed(seed) for seed in range(count)]


def _compressed(seed):
    random = np.random.default_rng([2, seed])
    side = random.choice([120, 200, 240, 330, 480])
    y, x = np.indices((side, side * 4 // 3)) / side
    truth, colours = np.zeros(x.shape, int), [_ground(random)]
    for place in random.permutation(4)[: random.integers(2, 5)]:
        across = (x - random.normal(0.33 + 0.66 * (place % 2), 0.01)) / random.uniform(0.1, 0.24)
        down = (y - random.normal(0.25 + 0.5 * (place // 2), 0.01)) / random.uniform(0.08, 0.17)
        norm = random.choice([np.inf, np.inf, np.inf, 2])
        truth[np.linalg.norm([across, down], norm, axis=0) < 1] = len(colours)
        colours.append(_colour(random, colours[:1]))
    image = as_jpeg(np.round(255 * np.array(colours)[truth]), random.choice([30, 40, 50, 60, 75]))
    return {"is_fitted": seed % 2 == 0, "image": image, "people": [truth]}


def details(count=60):
    """What must not be taken for ringing: a pale band of 4 to 20 pixels along a bold box,
    and small dots."""
    return [_details(seed) for seed in range(count)]


def _details(seed):
    random = np.random.default_rng([3, seed])
    side, ground = random.choice([160, 240, 360]), _ground(random)
    y, x = np.indices((side, side * 3 // 2)) / side
    is_level, away = abs(y - 0.5) < 0.3, np.where(ground > 0.5, -1, 1)
    truth = is_level * (abs(x - 0.4) < 0.25) * 1
    truth[is_level & (x > 0.6) & (x < 0.65 + random.uniform(4, 20) / side) & (truth == 0)] = 2
    colours = [ground, ground + away * random.uniform(0.4, 0.9, 3)]
    colours.append(ground + away * random.uniform(0.06, 0.25))
    for down in (0.25, 0.5, 0.75):
        truth[np.hypot(x - 1.2, y - down) < random.uniform(0.01, 0.04)] = len(colours)
        colours.append(_colour(random, colours[:1]))
    image = random.normal(np.array(colours)[truth], random.choice([0, 0.005])).clip(0, 1)
    return {"is_fitted": seed % 2 == 0, "image": image, "people": [truth]}


def charts(count=24):
    """Bar charts. The regions are the bars, the axes and the margin, with its print."""
    return [_chart(seed) for seed in range(count)]


def _chart(seed):
    random = np.random.default_rng([4, seed])
    size = [(4, 3), (6.4, 4.8), (5, 3)][seed % 3]
    canvas = FigureCanvasAgg(Figure(size, random.choice([72, 90, 100])))
    axes, count = canvas.figure.subplots(), random.integers(3, 7)
    pale = random.choice(["#eeeeff", "#ffeedd", "#e4e4e4"], count)
    colours = [pale[k] if random.random() < 0.25 else f"C{k}" for k in range(count)]
    heights = random.uniform(1, 5, count) * random.choice([0.1, 1, 10])
    bars = (axes.bar if random.random() < 0.6 else axes.barh)(range(count), heights, color=colours)
    canvas.draw()
    image = np.array(canvas.buffer_rgba())[..., :3]
    truth = np.zeros(image.shape[:2], int)
    for label, part in enumerate([axes.patch, *bars], 1):
        x0, y0, x1, y1 = part.get_window_extent().extents.round().astype(int)
        truth[::-1][y0:y1, x0:x1] = label
    return {"is_fitted": seed % 2 == 0, "image": image, "people": [truth]}
