"""Generated pictures of things on a ruled grid, and of tiles, whose gaps look like one."""

from functools import partial

import numpy as np
from crowded_shapes import nut, one_of
from drawings import as_jpeg
from limbed_shapes import coin, grain, outline, screw, worm
from scipy import ndimage

SHAPE = (330, 440)


def block(*_):
    return [([0.2 * (n / 4 - 1 + 1j * way) for way in (-1, 1)], 0.06) for n in range(9)]


def lattice(random, side, askew):
    """Each pixel's place, as x + iy in squares, on a plane that is seen a little obliquely."""
    y, x = np.indices(SHAPE)
    places = (x + 1j * y) * np.exp(1j * random.choice([0, 0.03, 0.5]) * random.normal())
    places /= 1 + askew * random.normal() * y / SHAPE[0]
    return places / side + random.random(2) @ [1, 1j]


def ruled(places, side, width):
    offsets = np.minimum(*(abs((n + 0.5) % 1 - 0.5) for n in (places.real, places.imag)))
    return np.clip(width / 2 + 0.5 - side * offsets, 0, 1)


def laid(random, shape, reach, count, room):
    """Up to `count` things, apart from each other and within the `room`."""
    truth, width = np.zeros(SHAPE, int), random.uniform(0.14, 0.26)
    for id in range(1, count + 1):
        own = np.argwhere(outline(random, shape, width, reach))
        is_free = room & ~ndimage.maximum_filter(truth > 0, 9)
        for corner in random.integers(0, SHAPE - own.max(axis=0), (50, 2)):
            if is_free[places := tuple((own + corner).T)].all():
                truth[places] = id
                break
    return truth


def taken(random, image):
    """As by a camera: unevenly lit, blurred, noisy, and sometimes compressed."""
    y, x = np.indices(SHAPE) / SHAPE[1] - 0.45
    light = 1 - random.uniform(0, 0.25) * (x**2 + y**2 + random.normal(0, 0.4) * x)
    image = ndimage.gaussian_filter(image * light[..., None], random.uniform(0.5, 1.1), axes=(0, 1))
    image = np.uint8(255 * random.normal(image, random.uniform(0.003, 0.015)).clip(0, 1))
    return as_jpeg(image, random.integers(75, 95)) if random.random() < 0.4 else image


def on_lines(
    random,
    shape,
    reaches,
    sides=(12, 70),
    contrasts=(0.6, 1.3),
    hollow=0.0,
    desk=None,
    counts=(4, 22),
):
    """`contrasts` and `desk` are over the boldest lines'. A share of the things is `hollow`."""
    side = np.exp(random.uniform(*np.log(sides)))
    places, width = lattice(random, side, 0.025), random.uniform(1, np.clip(side / 6, 1, 3))
    lines = ruled(places, side, width)
    if random.random() < 0.5:
        lines = np.maximum(
            random.uniform(0.4, 0.8) * lines, ruled(places / 5, 5 * side, width + 0.8)
        )
    is_desk = np.zeros(SHAPE, bool)
    if desk:
        is_desk[:, -random.integers(25, 90) :] = is_desk[: random.integers(40)] = True
    truth = laid(random, shape, random.uniform(*reaches), random.integers(*counts), ~is_desk)
    is_lit = random.random() < 0.4
    ground = np.full(3, 0.3) if is_lit else np.array([0.93, 0.93, 0.9])
    ink = np.full(3, 0.4) if is_lit else -random.choice([(0.6, 0.4, 0.15), (0.45,) * 3])
    own = random.uniform(*contrasts) * ink.mean() * (1 if is_lit else random.uniform(0.8, 1.2, 3))
    is_hollow = (random.random(truth.max() + 1) < hollow)[truth]
    is_solid = (truth > 0) & ~(is_hollow & ndimage.binary_erosion(truth, iterations=3))
    image = ground + lines[..., None] * ink
    # In a counting chamber the lines show through the cells.
    image[is_solid] = ground + own + is_lit * random.uniform(0, 0.5) * (image[is_solid] - ground)
    image[is_desk] = ground + (desk or 0) * ink
    return taken(random, image.clip(0, 1)), truth


def cloth(random, is_woven):
    """Seeds on threads that go over and under each other, or that only cross."""
    places = lattice(random, random.uniform(6, 12), 0.02)
    warp, weft = (abs(np.sin(np.pi * n)) for n in (places.real, places.imag))
    is_over = (np.floor(places.real) + np.floor(places.imag)) % 2
    heights = np.where(is_over, warp, weft) if is_woven else np.minimum(warp, weft)
    truth = laid(random, grain, random.uniform(20, 40), random.integers(5, 20), heights > -1)
    tones = np.where(
        truth, random.uniform(0.15, 0.45), 0.8 - random.uniform(0.1, 0.3) * (1 - heights)
    )
    return taken(random, tones[..., None] * random.uniform(0.9, 1, 3)), truth


def tiles(random, flaw):
    """The truth is the tiles that the frame leaves mostly whole."""
    side = random.uniform(26, 70)
    places = lattice(random, side, 0.02)
    if flaw == "bricks":
        places = places.real / 2 + np.floor(places.imag) / 2 + 1j * places.imag
    rows, columns = (
        np.floor(n - np.floor(n.min())).astype(int) for n in (places.imag, places.real)
    )
    ids = rows * (columns.max() + 1) + columns + 1
    gaps, count = ruled(places, side, random.uniform(2, 5)), ids.max() + 1
    offsets = side * (places.real % 1 - 0.5 + 1j * (places.imag % 1 - 0.5))
    if random.random() < 0.5:
        bevel = random.uniform(0.1, 0.25) * side
        past = [np.maximum(abs(n) - side / 2 + bevel, 0) for n in (offsets.real, offsets.imag)]
        gaps = np.maximum(gaps, np.clip(np.hypot(*past) - bevel + 2, 0, 1))
    tones = 1 + random.normal(0, random.uniform(0, 0.06), count)[ids]
    is_some = (random.random(count) < random.uniform(0.05, 0.3))[ids]
    everywhere = np.ones(SHAPE, bool)
    if flaw == "missing":
        gaps[is_some] = 1
    elif flaw == "odd":
        tones[is_some] *= random.choice([0.6, 1.3])
    elif flaw == "stains":
        stains = ndimage.gaussian_filter(random.normal(size=SHAPE), random.uniform(4, 14))
        tones *= 1 - random.uniform(0.15, 0.4) * (stains / stains.std() - 1.3).clip(0, 1)
    elif flaw == "glints":
        spot = side * random.uniform(-0.2, 0.2, 2) @ [1, 1j]
        tones += 0.35 * (abs(offsets - spot) < side / 8) * (is_some | (random.random() < 0.5))
    elif flaw == "chips":
        corner = side * (0.5 + 0.5j) * 1j ** random.integers(4, size=count)[ids]
        gaps[is_some & (abs(offsets - corner) < side / 4)] = 1
    heights = tones * (1 - gaps)
    if flaw == "keys":
        is_key = (
            np.bincount(ids[~ndimage.binary_erosion(everywhere, iterations=9)], None, count) == 0
        )
        signs = laid(random, worm, side / 5, 60, abs(offsets) < side / 3)
        heights *= is_key[ids] * (1 - 0.8 * (signs > 0))
    truth = ids * ((gaps < 0.5) & (heights > 0))
    truth *= np.bincount(truth.ravel())[truth] > 0.1 * side**2
    gap, tile = random.permutation([random.uniform(0.1, 0.3, 3), random.uniform(0.55, 0.8, 3)])
    return taken(random, (gap + heights[..., None] * (tile - gap)).clip(0, 1)), truth


ON_LINES = {
    "Discs": partial(on_lines, shape=coin, reaches=(20, 45)),
    "Faint discs": partial(on_lines, shape=coin, reaches=(20, 45), contrasts=(0.2, 0.45)),
    "Tiny discs": partial(on_lines, shape=coin, reaches=(8, 14)),
    "Rings": partial(on_lines, shape=coin, reaches=(22, 45), hollow=1.0),
    "Rings and discs": partial(on_lines, shape=coin, reaches=(22, 45), hollow=0.5),
    "Squares": partial(on_lines, shape=block, reaches=(30, 60)),
    "Rice": partial(on_lines, shape=grain, reaches=(16, 32)),
    "Screws and nuts": partial(on_lines, shape=one_of(nut, screw), reaches=(20, 36)),
    "Discs on squares of 5 to 9 pixels": partial(
        on_lines, shape=coin, reaches=(20, 45), sides=(5, 9)
    ),
    "Discs beside a dark desk": partial(on_lines, shape=coin, reaches=(20, 45), desk=1.5),
    "Discs beside a desk in the lines' tone": partial(
        on_lines, shape=coin, reaches=(20, 45), desk=0.8
    ),
}
TILES = {
    f"Tiles, {name}": partial(tiles, flaw=flaw)
    for flaw, name in {
        "": "clean",
        "missing": "some missing",
        "odd": "some of another tone",
        "stains": "with stains",
        "glints": "with glints",
        "chips": "chipped",
        "bricks": "staggered",
        "keys": "with signs, in a margin",
    }.items()
}
CLOTH = {
    "Seeds on a plain weave": partial(cloth, is_woven=True),
    "Seeds on gauze": partial(cloth, is_woven=False),
}
LONE = {
    "One or two coins": partial(
        on_lines, shape=coin, reaches=(70, 140), sides=(10, 30), counts=(1, 3)
    )
}
FAMILIES = ON_LINES | TILES | CLOTH | LONE


def drawn(name, seed):
    """An image and its truth."""
    return FAMILIES[name](np.random.default_rng([seed, list(FAMILIES).index(name)]))
