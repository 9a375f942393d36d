"""Generated pictures of thin, bent and branched things that are strewn on a plain ground."""

import io
import string
from functools import partial

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from like_shapes import BLUE, GROUNDS, RED, WHITE, YELLOW, grey
from scipy import ndimage

_FINER = 4  # Things are drawn on pixels this many times smaller.


def worm(random, width):
    """Like each shape, a list of strokes: points as complex numbers within 1, and a width."""
    points = np.exp(1j * ndimage.gaussian_filter1d(random.normal(0, 0.5, 50), 4).cumsum()).cumsum()
    points = 0.045 * (points - points.mean())
    return [(points / max(np.abs(points).max(), 1), width)]


def hook(_, width):
    return [(np.r_[0.4 - 0.9j, 0.4j + 0.4 * 1j ** np.linspace(0, 2, 20), -0.4 + 0.1j], width)]


def hex_key(_, width):
    return [([-0.9, 0.8, 0.8 + 0.5j], width)]


def screw(_, width):
    return [([-0.9, 0.8], width), ([0.8 - width * 1j, 0.8 + width * 1j], 0.2)]


def chromosome(random, width):
    size, middle = random.uniform(0.5, 0.95), random.uniform(-0.4, 0.4)
    return [(size * np.array([side - 1, middle, side + 1]), width) for side in (0.3j, -0.3j)]


def clip(_, width):
    return [(0.8 * 1j ** np.linspace(0, 2.9, 30), width)]


def key(_, width):
    return [([-0.5, -0.5], 0.75), ([-0.5, 0.9], width), ([0.6, 0.6 + 0.2j], 0.15)]


def coin(*_):
    return [([0, 0], 0.8)]


def among_coins(shape, share, random, width):
    return (shape if random.random() < share else coin)(random, width)


def grain(*_):
    return [([-reach, reach], 0.42 * (1 - (reach / 0.6) ** 2) ** 0.5) for reach in (0.1, 0.3, 0.45)]


def letter(random, _):
    return random.choice(list(string.ascii_uppercase + "2345789"))


def any_tool(random, width):
    return random.choice([worm, hook, hex_key, screw, chromosome, clip])(random, width)


def outline(random, shape, width, reach, angle=None):
    page = PIL.Image.new("L", (side := _FINER * int(2.6 * reach), side))
    pen, scale = PIL.ImageDraw.Draw(page), _FINER * reach * random.uniform(0.85, 1.1)
    if isinstance(strokes := shape(random, width), str):
        pen.text((side / 2, side / 2), strokes, 255, PIL.ImageFont.load_default(2 * scale), "mm")
        strokes = []
    for points, own in strokes:
        places = [(side / 2 + z.real, side / 2 + z.imag) for z in np.multiply(points, scale + 0j)]
        pen.line(places, 255, thick := max(round(own * scale), 2 * _FINER), "curve")
        for end in (places[0], places[-1]):
            pen.circle(end, thick / 2, 255)
    angle = random.uniform(0, 360) if angle is None else angle
    return np.array(page.rotate(angle).reduce(_FINER)) > 127


def strewn(random, shape, gap=3, touching=0):
    """Up to 20 things, `gap` pixels apart or more. So many of each five touch another."""
    reach, width = random.uniform(16, 36), random.uniform(0.1, 0.26)
    truth = np.zeros((int(10 * reach), int(13 * reach)), int)
    for id in range(1, random.integers(5, 21)):
        own = np.argwhere(outline(random, shape, width, reach))
        room = ndimage.distance_transform_edt(truth == 0) if id > 1 else truth + np.inf
        least, most = (0, 1) if -id % 5 < touching else (gap, np.inf)
        for corner in random.integers(0, np.subtract(truth.shape, own.max(axis=0)), (2000, 2)):
            if least < room[places := tuple((own + corner).T)].min() <= most:
                truth[places] = id
                break
    return truth


def photographed(random, truth):
    """In one colour or several, rounded by shading, under uneven light, with dust, as a JPEG."""
    ground = np.array(GROUNDS[random.integers(len(GROUNDS))])
    tones = np.array([RED, WHITE, BLUE, YELLOW, (0.15, 0.15, 0.15)])
    tones = random.permutation(tones[np.linalg.norm(tones - ground, axis=1) > 0.45])
    tones = tones[: random.choice([1, 1, 3])]
    shade = 0.8 + 0.2 * ndimage.gaussian_filter((truth > 0) * 1.0, 1.5)[..., None]
    image = np.where(truth[..., None] > 0, shade * tones[truth % len(tones)], ground)
    image[random.random(truth.shape) < 1e-4] *= 0.5
    y, x = np.indices(truth.shape) / truth.shape[1]
    light = (
        1 - random.uniform(0, 0.5) * ((x - random.random()) ** 2 + (y - random.random()) ** 2) / 2
    )
    image = ndimage.gaussian_filter(image * light[..., None], random.uniform(0.5, 1), axes=(0, 1))
    image, saved = random.normal(image, 0.012).clip(0, 1), io.BytesIO()
    PIL.Image.fromarray((255 * image).astype(np.uint8)).save(saved, "JPEG", quality=80)
    return np.array(PIL.Image.open(saved)), truth


def captioned(random, truth):
    """With a title above the things, and a scale bar and its legend below."""
    size = int(random.uniform(0.04, 0.07) * len(truth))
    truth = np.pad(truth, ((2 * size, 3 * size), (0, 0)))
    page, font = PIL.Image.new("L", truth.shape[::-1]), PIL.ImageFont.load_default(size)
    pen, (x, y) = PIL.ImageDraw.Draw(page), np.subtract(page.size, size)
    title = random.choice(["Sample 48, day 6", "Batch B (control)", "Plate 2: before drying"])
    pen.text((size, size // 3), title, 255, font, stroke_width=size / 50)
    pen.rectangle((x - 5 * size, y, x, y + size // 5), 255)
    legend = random.choice(["50 mm", "2 cm", "100 nm"])
    pen.text((x - 2.5 * size, y - size // 2), legend, 255, font, "ms", stroke_width=size / 50)
    image = 0.85 - np.maximum(0.55 * (truth > 0), 0.8 * np.array(page) / 255)
    return random.normal(ndimage.gaussian_filter(image, 0.6), 0.01), truth


def things(random, shape, look=grey, **spacing):
    return filled(*look(random, strewn(random, shape, **spacing)))


def filled(image, truth):
    for id, box in enumerate(ndimage.find_objects(truth), 1):
        if box:
            truth[box][ndimage.binary_fill_holes(truth[box] == id) & (truth[box] == 0)] = id
    return image, truth


FAMILIES = {
    "Worms": partial(things, shape=worm),
    "Hooks": partial(things, shape=hook),
    "Hex keys": partial(things, shape=hex_key),
    "Screws": partial(things, shape=screw),
    "Chromosomes": partial(things, shape=chromosome),
    "Open rings": partial(things, shape=clip),
    "Thin letters": partial(things, shape=letter),
    "All but letters, in a photo": partial(things, shape=any_tool, look=photographed),
    "Screws in a photo, some touching": partial(things, shape=screw, look=photographed, touching=1),
    "A few keys among coins": partial(things, shape=partial(among_coins, key, 0.25)),
    "Screws and coins, some touching": partial(
        things, shape=partial(among_coins, screw, 0.5), look=photographed, touching=2
    ),
    "All but letters, under a caption": partial(things, shape=any_tool, look=captioned),
    "Coins under a caption": partial(things, shape=coin, look=captioned),
    "Grains of rice in heaps": partial(things, shape=grain, touching=4),
}


def drawn(name, seed):
    """An image and its truth."""
    return FAMILIES[name](np.random.default_rng(seed))
