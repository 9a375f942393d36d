"""Large images with marks and a planted truth, for the benchmarks and the tests."""

import numpy as np
import PIL.Image
import PIL.ImageDraw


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
