"""Large images with marks and a planted truth, for the benchmarks and the tests."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
from scipy import ndimage


def spider(shape, width, noise=8):
    """A disc (1 in the truth) with seven curved legs (2), and a stroke on the disc and off it."""
    height = shape[0]
    centre, radius, along = np.array(shape[::-1]) / 2, height / 7, np.linspace(0, 1, 200)
    pen = PIL.ImageDraw.Draw(drawn := PIL.Image.new("L", shape[::-1]))
    for angle in 0.1 + 0.9 * np.arange(7):
        leg = (0.9 * radius + 0.32 * height * along) * np.exp(1j * (angle + along**2 / 2))
        pen.line([(centre[0] + z.real, centre[1] + z.imag) for z in leg], 2, width)
    pen.ellipse([*centre - radius, *centre + radius], 1)
    truth = np.asarray(drawn)
    image = np.float32([(70, 110, 80), (200, 70, 60), (200, 70, 60)])[truth]
    image += noise * np.random.default_rng(0).standard_normal(image.shape, np.float32)
    marks = np.zeros(shape, np.uint8)
    marks[
        height // 2 - 2 : height // 2 + 2, int(centre[0] - radius / 2) : int(centre[0] + radius / 2)
    ] = 1
    marks[height // 50 : height // 50 + 3, shape[1] // 20 : shape[1] // 4] = 2
    return image.clip(0, 255).astype(np.uint8), marks, truth


def ball_volume(shape, noise=0.3):
    """Two noisy balls of one brightness. The first is marked as figure, in one small place."""
    z, y, x = (
        np.linspace(0, 1, n, dtype=np.float32)[(..., *[None] * k)]
        for n, k in zip(shape, (2, 1, 0), strict=True)
    )
    truth = (z - 0.5) ** 2 + (y - 0.4) ** 2 + (x - 0.38) ** 2 < 0.28**2
    decoy = (z - 0.5) ** 2 + (y - 0.82) ** 2 + (x - 0.82) ** 2 < 0.12**2
    volume = np.random.default_rng(0).standard_normal(shape, np.float32)
    volume *= noise
    volume += truth | decoy
    marks = np.zeros(shape, np.uint8)
    depth, height, width = shape
    marks[depth // 2, int(0.4 * height), int(0.25 * width) : int(0.5 * width)] = 1
    marks[depth // 2, int(0.82 * height), int(0.1 * width) : int(0.9 * width)] = 2
    return volume, marks, truth


def plain_scene(seed):
    """A case like the photos': one clear shape, in any noise, with a click or two short strokes."""
    random = np.random.default_rng(seed)
    shape = random.integers(60, 200, 2)
    y, x = (np.indices(shape).T / shape - random.uniform(0.35, 0.65, 2)).T
    size, turn = random.uniform(0.1, 0.3), random.uniform(0, np.pi)
    across = x * np.cos(turn) + y * np.sin(turn)
    truth = [
        np.hypot(x, y) < size,
        across > 0,
        np.abs(across) < size / 2,
        np.abs(np.hypot(x, y) - 0.25) < size / 3,
        (np.abs(x) < size) & (np.abs(y) < 0.3),
    ][seed % 5]
    decoy = np.hypot(*(np.indices(shape).T / shape - 0.15).T) < 0.1
    tones = np.where(truth, 1, random.choice([0, 0.6, 1.6]) * decoy)
    image = (tones + random.normal(0, random.choice([0.01, 0.05, 0.1, 0.25]), shape)) * 50 + 80
    marks = np.zeros(shape, np.uint8)
    for label, side in ((1, truth), (2, ~truth & ~decoy))[: random.integers(1, 3)]:
        row, column = random.choice(np.argwhere(ndimage.binary_erosion(side, iterations=2)))
        marks[row, column - 1 : column + 2] = label
    return {
        "is_fitted": seed // 5 % 2 == 0,
        "image": np.uint8(image.clip(0, 255))[..., None].repeat(3, -1),
        "truth": truth * np.uint8(255),
        "marks": marks,
    }
