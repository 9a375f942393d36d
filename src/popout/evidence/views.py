"""Ways to turn a pixel's channels into one height, on which objects stand over their ground."""

from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array

_DARKEST = 0.1  # Added before the logarithm, which would magnify the noise in black.
# From the optical densities of red, green and blue (Ruifrok and Johnston, 2001).
_HAEMATOXYLIN = (1.88, -0.07, -0.6)


@dataclass(frozen=True)
class View:
    name: str
    weights: tuple[float, ...]
    origin: tuple[float, ...] | None = None  # If given, heights are distances from this colour.
    is_density: bool = False

    def heights(self, unit: Array) -> Array:
        """From channels that run from 0 to 1."""
        if self.origin is not None:
            return np.linalg.norm(unit - np.array(self.origin, np.float32), axis=-1)
        values = -np.log(unit + np.float32(_DARKEST)) if self.is_density else unit
        return np.einsum("...c,c->...", values, np.array(self.weights, np.float32))


def first_views(sample: Array, is_colour: bool) -> list[View]:
    """Bright and dark; then, with several channels, what is unlike the ground, and each alone.
    Heights are in the same units in all."""
    count, ground = sample.shape[1], np.median(sample, axis=0)
    views = [View("bright", (count**-0.5,) * count), View("dark", (-(count**-0.5),) * count)]
    if not np.ptp(sample, axis=1).any():
        return views
    views.append(View("unlike the ground", (), tuple(ground)))
    if ground.mean() < 0.25 or not is_colour:
        views += [View(f"bright in channel {c + 1}", tuple(np.eye(count)[c])) for c in range(count)]
    return views


def finer_views(view: View, is_colour: bool) -> list[View]:
    """Dark things absorb light, and their densities add up. Stained nuclei show best unmixed."""
    if view.name != "dark":
        return [view]
    density = View("dark", tuple(-weight for weight in view.weights), is_density=True)
    stain = View("stained with haematoxylin", _HAEMATOXYLIN, is_density=True)
    return [density, *[stain] * is_colour]
