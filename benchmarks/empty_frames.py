"""Generated photos of nothing, and of a subject that is fainter than the noise."""

from functools import partial

import numpy as np
from drawings import as_jpeg
from scipy import ndimage


def _offsets(random):
    """From near the middle, in half heights."""
    height = random.integers(150, 420)
    y, x = np.indices((height, int(height * random.uniform(1, 1.6))))
    return (x - x.mean() + 1j * (y - y.mean())) * 2 / height + random.normal(0, 0.08, 2) @ [1, 1j]


def _taken(random, light, noise, quality=None, blur=0.0):
    tone = random.uniform(70, 210) * random.uniform(0.8, 1.15, 3)
    grain = random.normal(size=(*light.shape, random.choice([1, 3])))
    grain = ndimage.gaussian_filter(grain, blur, axes=(0, 1))
    image = np.uint8((light[..., None] * tone + noise * grain / grain.std() + 0.5).clip(0, 255))
    image = image[..., 1] if random.random() < 0.25 else image
    return as_jpeg(image, random.integers(*quality)) if quality else image


def empty(random, vignette=0.0, lamp=0.0, **camera):
    offsets = _offsets(random)
    slope = random.choice([0, 0.06]) * (offsets * 1j ** random.uniform(0, 4)).real
    radii = abs(offsets) / abs(offsets).max()
    falloff = [1 - radii**2, 1 - radii**4, (1 + 1.5 * radii**2) ** -2][random.integers(3)]
    beam = np.exp(
        -(abs(offsets - random.normal(0, 0.8, 2) @ [1, 1j]) ** 2) / random.uniform(1.5, 4)
    )
    light = 1 + slope + random.uniform(0.3, 1) * (vignette * (falloff - 1) + lamp * (beam - 1))
    return _taken(random, light, random.uniform(0.5, 6), **camera), np.zeros(light.shape, bool)


def faint(random, contrasts, radii=(0.35, 0.7), vignette=0.0, softness=0.0, **camera):
    """`contrasts` are in deviations of the noise."""
    offsets, noise = _offsets(random), random.uniform(5, 18)
    turned = offsets * 1j ** random.uniform(0, 4)
    truth = np.hypot(turned.real, turned.imag * random.uniform(1, 1.4)) < random.uniform(*radii)
    step = random.choice([-1, 1]) * random.uniform(*contrasts) * noise / 140
    light = 1 + step * ndimage.gaussian_filter(truth * 1.0, softness * len(truth))
    light *= 1 - vignette * random.uniform(0.3, 1) * (abs(offsets) / abs(offsets).max()) ** 2
    return _taken(random, light, noise, **camera), truth


EMPTY = {
    "Noise": empty,
    "Blurred noise": partial(empty, blur=1.5),
    "A flat JPEG": partial(empty, quality=(30, 90)),
    "A vignette": partial(empty, vignette=0.5),
    "A vignette, as a JPEG": partial(empty, vignette=0.5, quality=(40, 90)),
    "A wall under a lamp": partial(empty, lamp=0.5, quality=(70, 95)),
}
FAINT = {
    "A disc at 0.3 to 0.6 deviations": partial(faint, contrasts=(0.3, 0.6)),
    "A disc at 0.6 to 1.2": partial(faint, contrasts=(0.6, 1.2)),
    "A disc at 1.2 to 3": partial(faint, contrasts=(1.2, 3)),
    "A small disc at 1 to 2": partial(faint, contrasts=(1, 2), radii=(0.1, 0.25)),
    "A disc at 0.6 to 2, as a JPEG": partial(faint, contrasts=(0.6, 2), quality=(50, 90)),
    "A disc at 1 to 3 in a vignette": partial(faint, contrasts=(1, 3), vignette=0.3),
    "A disc out of focus": partial(faint, contrasts=(2, 6), softness=0.04),
}
FAMILIES = EMPTY | FAINT


def drawn(name, seed):
    """An image and its truth."""
    return FAMILIES[name](np.random.default_rng([seed, list(FAMILIES).index(name)]))
