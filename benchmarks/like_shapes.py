"""Generated pictures of twelve like things, at any size, angle, blur, noise and contrast."""

import io
import string
from functools import partial

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from scipy import ndimage

GROUNDS = [
    (0.5, 0.5, 0.5),
    (0.08, 0.08, 0.08),
    (0.92, 0.92, 0.9),
    (0.6, 0.45, 0.3),
    (0.4, 0.55, 0.6),
]
RED, WHITE, BLUE, YELLOW = (0.8, 0.1, 0.1), (0.95, 0.95, 0.92), (0.1, 0.2, 0.7), (0.95, 0.8, 0.1)


def places(random, radius, reach):
    """For each of 3 x 4 places, the pixels as complex numbers in radii, turned at random."""
    side = int(2 * radius * (reach + 0.8))
    y, x = np.indices((3 * side, 4 * side))
    for row, column in np.ndindex(3, 4):
        centre = complex(*(side * np.array([column + 0.5, row + 0.5]) + random.uniform(-1, 1, 2)))
        turn = np.exp(2j * np.pi * random.random()) * random.uniform(0.96, 1.04)
        yield (x + 1j * y - centre) * turn / radius


def planted(distances):
    """Each pixel goes to the thing that it is nearest to, if that is under 1."""
    truth, least = 0, 1.0
    for id, each in enumerate(distances, 1):
        truth, least = np.where(each < least, id, truth), np.minimum(each, least)
    return truth


def grey(random, truth, blur=0.0):
    contrast = random.uniform(0.3, 0.45) * random.choice([-1, 1])
    blur = max(blur, random.uniform(0.5, 1.1))
    image = ndimage.gaussian_filter(0.5 + contrast * (truth > 0), blur)
    return image + random.normal(0, random.uniform(0.005, 0.025), truth.shape), truth


def discs(random, centres, radii, blur=0.0):
    """The `blur` is in radii."""
    centres = np.multiply(centres, random.uniform(0.85, 0.97))
    turned = places(random, radius := random.uniform(*radii), np.abs(centres).max() + 1)
    truth = planted(np.abs(z - centre) for z in turned for centre in centres)
    return grey(random, truth, blur * radius)


def chains(random):
    count = random.integers(3, 7)
    return discs(random, 2 * np.arange(count) - count + 1, (5, 13))


def peanuts(random, pairs=0, radii=(8, 16)):
    """The first few are `pairs`, which meet end to end."""
    waist = random.uniform(0.68, 0.86)

    def distance(z):
        along = np.minimum(np.abs(z.real), 1.1)
        width = 1 - (1 - waist) * np.cos(along / 1.1 * np.pi / 2) ** 2
        return np.hypot(np.abs(z.real) - along, z.imag) / width

    turned = enumerate(places(random, random.uniform(*radii), 4.2 if pairs else 2.2))
    shifts = (z + shift for k, z in turned for shift in ((-2.05, 2.05) if k < pairs else (0,)))
    return grey(random, planted(map(distance, shifts)))


def crosses(random):
    width, turned = random.uniform(0.25, 0.45), places(random, random.uniform(12, 28), 1)
    sides = (np.sort(np.abs([z.real, z.imag]), axis=0) for z in turned)
    return grey(random, planted(np.maximum(short / width, long) for short, long in sides))


def stars(random):
    points, inner = random.integers(3, 8), random.uniform(0.45, 0.7)
    turned = places(random, random.uniform(14, 28), 1)
    return grey(
        random,
        planted(
            np.abs(z) * (1 + (1 / inner - 1) * np.abs(np.angle(z**points)) / np.pi) for z in turned
        ),
    )


def notched(random):
    """Rectangles with a notch in the middle of each long side."""
    half, depth, slope = random.uniform([1.2, 0.25, 0.7], [1.9, 0.45, 1.3])
    turned = places(random, random.uniform(9, 18), 2.1)
    sides = (np.abs([z.real, z.imag]) for z in turned)
    distances = (np.max([x / half, y, y + depth - slope * x], axis=0) for x, y in sides)
    return grey(random, planted(distances))


def letters(random):
    size = int(random.integers(36, 80))
    font, bold = PIL.ImageFont.load_default(size), round(size * random.uniform(0.02, 0.055))
    page = PIL.Image.new("L", (6 * size, 9 * size // 2))
    for k, letter in enumerate(random.choice(list(string.ascii_uppercase + "2345789"), 12, False)):
        place = (size * (0.3 + 1.45 * (k % 4)), size * (0.1 + 1.45 * (k // 4)))
        PIL.ImageDraw.Draw(page).text(place, letter, 255, font, stroke_width=bold)
    ink = np.array(page) > 127
    return grey(random, ink)[0], ndimage.label(ndimage.binary_fill_holes(ink))[0]


def capsules(random, pairs=0, is_lit=False, is_pale=False, beads=0, width=None):
    """In two colours, as a JPEG. The first few are `pairs`, which lie side by side. Those that are
    lit have shading, a highlight and a shadow. Pale ones have a white end, on light grey. The
    first few places may hold two or three `beads` of one colour instead, which touch. With a
    `width`, the picture is reduced until a capsule is so many pixels wide."""
    radius, half = random.uniform(7, 14), random.uniform(1.3, 2)
    ground = GROUNDS[random.integers(len(GROUNDS))]
    tones = [
        each
        for each in (RED, WHITE, BLUE, YELLOW)
        if np.linalg.norm(np.subtract(each, ground)) > 0.2
    ]
    ends = random.permutation(tones)[:2]
    if is_pale:
        ground = np.full(3, random.uniform(0.7, 0.85))
        ends = np.array([random.choice([RED, BLUE, YELLOW]), WHITE])
    turned = [
        z + shift
        for k, z in enumerate(places(random, radius, half + 1.6))
        for shift in ((-0.98j, 0.98j + random.uniform(-0.5, 0.5)) if k < pairs else (0,))
    ]
    distances = [np.hypot(np.maximum(np.abs(z.real) - half, 0), z.imag) for z in turned]
    if beads:
        size, count = random.uniform(0.8, 1.2), random.integers(2, 4)
        ring = 0.95 / np.sin(np.pi / count) * np.exp(2j * np.pi * np.arange(count) / count)
        own = [np.abs(z / size - centre) for z in turned[:beads] for centre in ring]
        distances, turned = own + distances[beads:], [1j * each for each in own] + turned[beads:]
    truth = planted(distances)
    shadow = ndimage.shift((truth > 0) * 1.0, radius * random.uniform(0.2, 0.5, 2), order=1)
    shadow = is_lit * random.uniform(0.2, 0.45) * ndimage.gaussian_filter(shadow, radius / 4)
    image = (1 - shadow[..., None]) * ground
    for id, (z, distance) in enumerate(zip(turned, distances, strict=True), 1):
        own = truth == id
        z, colours = z[own, None], ends[(z[own].real > 0) * 1]
        shine = is_lit * 0.7 * np.exp(-(((z.imag + 0.35) / 0.15) ** 2)) * (np.abs(z.real) < half)
        shade = 1 - is_lit * 0.35 * (1 - np.sqrt(1 - distance[own, None] ** 2))
        image[own] = colours * shade * (1 - shine) + shine
    image = ndimage.gaussian_filter(image, random.uniform(0.5, 1.1), axes=(0, 1))
    image, saved = image + random.normal(0, 0.012, image.shape), io.BytesIO()
    PIL.Image.fromarray((255 * image.clip(0, 1)).astype(np.uint8)).save(saved, "JPEG", quality=80)
    image, truth = PIL.Image.open(saved), PIL.Image.fromarray(truth.astype(np.uint8))
    size = [round(side * (width or 2 * radius) / (2 * radius)) for side in image.size]
    return np.array(image.resize(size, PIL.Image.BOX)), np.array(
        truth.resize(size, PIL.Image.NEAREST)
    )


FAMILIES = {
    "Peanuts": peanuts,
    "Peanuts, some end to end": partial(peanuts, pairs=3),
    "Peanuts 6 to 14 pixels wide": partial(peanuts, radii=(3, 7)),
    "Bold letters": letters,
    "Crosses": crosses,
    "Stars": stars,
    "Notched rectangles": notched,
    "Blurred pairs of discs": partial(discs, centres=[-1, 1], radii=(6, 14), blur=0.3),
    "Pairs of discs": partial(discs, centres=[-1, 1], radii=(5, 14)),
    "Pairs of discs 6 to 10 pixels wide": partial(discs, centres=[-1, 1], radii=(3, 5)),
    "Chains of 3 to 6 discs": chains,
    "Tetrads of radius 4 to 7": partial(discs, centres=2**0.5 * 1j ** np.arange(4), radii=(4, 7)),
    "Capsules with shadows and highlights": partial(capsules, is_lit=True),
    "Lit capsules, white on light grey": partial(capsules, is_lit=True, is_pale=True),
    "Capsules, some side by side": partial(capsules, pairs=4),
    "Capsules, all side by side": partial(capsules, pairs=12),
    "Lit capsules, some side by side": partial(capsules, pairs=4, is_lit=True),
    "Capsules among beads that touch": partial(capsules, beads=4),
    "Capsules 6 pixels wide, all side by side": partial(capsules, pairs=12, width=6),
    "Lit capsules 5 pixels wide, white on light grey": partial(
        capsules, is_lit=True, is_pale=True, width=5
    ),
}


def drawn(name, seed):
    """An image and its truth."""
    return FAMILIES[name](np.random.default_rng(seed))
