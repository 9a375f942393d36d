"""Generated pictures of things that cross, crowd, stand in rows, or lie beside labels."""

from functools import partial

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from like_shapes import grey
from limbed_shapes import (
    coin,
    filled,
    grain,
    hex_key,
    hook,
    key,
    outline,
    photographed,
    screw,
    strewn,
    things,
    worm,
)
from scipy import ndimage

_TAPER = (0.3, 0.4, 0.48, 0.55, 0.6, 0.64, 0.67, 0.7)


def fibre(random, width):
    bends = ndimage.gaussian_filter1d(random.normal(0, 0.12, 50), 6)
    points = np.exp(1j * bends.cumsum()).cumsum()
    return [(random.uniform(0.028, 0.042) * (points - points.mean()), 0.7 * width)]


def nematode(random, width):
    """It undulates, and tapers to both ends."""
    along = np.linspace(0, 1, 50)
    waves = random.uniform(0.3, 0.9) * np.sin(random.uniform(5, 10) * along + random.uniform(0, 7))
    points = np.exp(1j * (waves + random.normal() * along)).cumsum()
    points = 0.045 * (points - points.mean())
    return [(points[cut : 50 - cut], share * width) for cut, share in enumerate(_TAPER)]


def root(random, width):
    """One thing, with side branches."""
    (stem, width), *_ = strokes = fibre(random, 0.7 * width)
    for place in random.choice(np.arange(8, 42, 6), random.integers(2, 5), replace=False):
        way = (stem[place + 1] - stem[place]) * 1j ** (
            random.choice([-1, 1]) * random.uniform(0.4, 1)
        )
        strokes.append(([stem[place], stem[place] + random.uniform(10, 22) * way], width))
    return strokes


def stick(_, width):
    return [([-1, 1], 0.7 * width)]


def rod(random, width):
    half = random.uniform(0.3, 0.65)
    return [([-half, half], 0.2 + width / 2)]


def nut(*_):
    return [(0.22 * 1j ** np.linspace(0, 4, 7), 0.2)]


def washer(_, width):
    return [(0.26 * 1j ** np.linspace(0, 4, 40), 0.9 * width + 0.03)]


def one_of(*shapes):
    return lambda random, width: shapes[random.integers(len(shapes))](random, width)


def dropped(random, shape, look=grey):
    """Long things fall anywhere, so most cross another. Later ones lie on top."""
    reach, width = random.uniform(40, 60), random.uniform(0.12, 0.26)
    truth = np.zeros((int(6 * reach), int(8 * reach)), int)
    for id in range(1, random.integers(8, 20)):
        own = np.argwhere(outline(random, shape, width, reach))
        truth[tuple((own + random.integers(0, truth.shape - own.max(axis=0))).T)] = id
    return look(random, truth)


def packed(random, shape, look=grey):
    """Sixty things in a few colonies. Each touches an earlier one, and most lie along it."""
    reach, width = random.uniform(20, 36), random.uniform(0.1, 0.26)
    truth, angle = np.zeros((int(9 * reach), int(11 * reach)), int), 0.0
    for id in range(1, 61):
        angle = random.uniform(0, 360) if random.random() < 0.25 else random.normal(angle, 8)
        own = np.argwhere(outline(random, shape, width, reach, angle))
        room = ndimage.distance_transform_edt(truth == 0) if id > 1 else truth + np.inf
        least, most = (3, np.inf) if id < 9 else (0, 1)
        for corner in random.integers(0, truth.shape - own.max(axis=0), (2000, 2)):
            if least < room[places := tuple((own + corner).T)].min() <= most:
                truth[places] = id
                break
    return look(random, truth)


def in_a_row(random, shape):
    """Upright and level, as parts are laid out to be counted, below up to six coins."""
    reach, width = random.uniform(14, 30), random.uniform(0.12, 0.24)
    truth, left = np.zeros((int(16 * reach), int(22 * reach)), int), int(reach)
    for id in range(1, random.integers(7, 14)):
        own = np.argwhere(outline(random, shape, width, reach, 90))
        own += [int(14 * reach), left] - np.r_[own[:, 0].max(), own[:, 1].min()]
        truth[tuple(own.T)], left = id, own[:, 1].max() + int(random.uniform(0.3, 0.8) * reach)
    for place in range(random.integers(7)):
        own = np.argwhere(outline(random, coin, width, 2 * reach))
        own += (reach * np.array([1 + 4 * (place % 2), 3 * place])).astype(int)
        truth[tuple(own.T)] = truth.max() + 1
    return filled(*grey(random, truth))


def under_hairs(random, shape):
    """Two to four hairs, which are no objects, lie across the things."""
    truth = strewn(random, shape, touching=1)
    page = PIL.Image.new("L", tuple(4 * np.array(truth.shape[::-1])))
    for _ in range(random.integers(2, 5)):
        bends = (
            random.uniform(0, 7) + ndimage.gaussian_filter1d(random.normal(0, 0.1, 90), 6).cumsum()
        )
        points = np.exp(1j * bends).cumsum() * len(truth) / 100
        points += random.choice(np.argwhere(truth) @ [1j, 1]) - points[45]
        line = [(4 * z.real, 4 * z.imag) for z in points]
        PIL.ImageDraw.Draw(page).line(line, 255, int(random.integers(5, 10)), "curve")
    image = 0.2 + 0.55 * np.maximum(truth > 0, np.array(page.reduce(4)) / 255)
    return random.normal(ndimage.gaussian_filter(image, 0.7), 0.01), truth


def on_a_grid(random, shape, most=np.inf, squares=(3, 6)):
    """As cells lie in a counting chamber."""
    truth = strewn(random, shape, touching=1)
    truth *= truth <= most
    y, x = np.indices(truth.shape)
    places = (x + 1j * y) * np.exp(1j * random.normal(0, 0.03))
    side, width = len(truth) / random.uniform(*squares), random.uniform(1.2, 2.2)
    offsets = np.minimum(*(np.abs(each % side - side / 2) for each in (places.real, places.imag)))
    lines = random.uniform(0.6, 1.1) * np.clip(width / 2 + 0.5 - offsets, 0, 1)
    image = 0.3 + 0.45 * np.maximum(truth > 0, lines)
    return random.normal(ndimage.gaussian_filter(image, 0.7), 0.012), truth


def on_graph_paper(random, shape):
    """Blue, with every fifth line bolder, photographed a little askew."""
    truth = strewn(random, shape)
    y, x = np.indices(truth.shape)
    places = (x + 1j * y) * np.exp(1j * random.uniform(-0.8, 0.8))
    places /= 1 + random.normal(0, 0.04) * y / len(truth)
    side = len(truth) / random.uniform(12, 30)

    def ruled(side, width):
        offsets = np.minimum(
            *(abs((n + side / 2) % side - side / 2) for n in (places.real, places.imag))
        )
        return np.clip(width / 2 + 0.5 - offsets, 0, 1)

    lines = np.maximum(random.uniform(0.4, 0.9) * ruled(side, 1), ruled(5 * side, 2))
    image = (0.93, 0.93, 0.9) - lines[..., None] * (0.6, 0.4, 0.1)
    image[truth > 0] = random.uniform(0.15, 0.4) * np.array([1.2, 1, 0.8])
    return random.normal(ndimage.gaussian_filter(image, (0.7, 0.7, 0)), 0.01).clip(0, 1), truth


def panel(random, shape):
    """A figure's panel, with its letter in a corner, in the purest white or black."""
    truth = strewn(random, shape)
    size = int(random.uniform(0.07, 0.14) * len(truth))
    page, font = PIL.Image.new("L", truth.shape[::-1]), PIL.ImageFont.load_default(size)
    text = random.choice([*"ABCDEFGHabcdefgh", "(a)", "(b)", "A1", "c)"])
    x, y, anchor = [(0.3, 0.3, "lt"), (-0.3, 0.3, "rt"), (0.3, -0.3, "lb")][random.integers(3)]
    place, bold = (x * size % page.width, y * size % page.height), size / random.choice([30, 90])
    PIL.ImageDraw.Draw(page).text(place, text, 255, font, anchor, stroke_width=bold)
    ink = np.array(page) / 255
    truth[np.isin(truth, truth[ndimage.maximum_filter(ink > 0, 9)])] = 0
    image = ndimage.gaussian_filter(0.12 + random.uniform(0.35, 0.7) * (truth > 0), 0.8)
    image = random.normal(image, 0.015).clip(0, 1) * (1 - ink) + ink
    return image if random.random() < 0.5 else 1 - image, truth


FAMILIES = {
    "Worms, some touching": partial(things, shape=worm, touching=2),
    "Fibres, some touching": partial(things, shape=fibre, touching=2),
    "Fibres that cross": partial(dropped, shape=fibre),
    "Sticks that cross, in a photo": partial(dropped, shape=stick, look=photographed),
    "Worms that cross": partial(dropped, shape=nematode),
    "Roots, which branch": partial(things, shape=root),
    "Rods in colonies": partial(packed, shape=rod),
    "Nuts among screws": partial(things, shape=one_of(nut, screw), look=photographed),
    "Nuts among screws, some touching": partial(things, shape=one_of(nut, screw), touching=2),
    "Nuts and washers, some touching": partial(things, shape=one_of(nut, washer), touching=2),
    "Mixed parts in a row": partial(in_a_row, shape=one_of(nut, screw, key, hook, hex_key)),
    "Rice under hairs": partial(under_hairs, shape=grain),
    "Coins under hairs": partial(under_hairs, shape=coin),
    "Cells on a counting grid": partial(on_a_grid, shape=coin),
    "Five cells on a fine grid": partial(on_a_grid, shape=coin, most=5, squares=(6, 11)),
    "Screws and nuts on graph paper": partial(on_graph_paper, shape=one_of(nut, screw)),
    "Coins beside a panel's letter": partial(panel, shape=coin),
    "Worms beside a panel's letter": partial(panel, shape=worm),
}


def drawn(name, seed):
    """An image and its truth."""
    return FAMILIES[name](np.random.default_rng(seed))
