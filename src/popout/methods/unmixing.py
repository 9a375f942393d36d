"""The figure's and the ground's own colours in a blend, after Forte and Pitié's blur fusion."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.reduction import Reduction
from popout.scenes.tiling import Tile

_BLOCKS = 100_000
_SIDES = (45, 5)  # Of the squares of blocks that are averaged, first and then.


@dataclass(frozen=True)
class Layers:
    """Both layers on an image's blocks, each carried on behind the other."""

    blocks: Reduction
    figure: Array
    ground: Array

    @classmethod
    def of(cls, colours: Array, alpha: Array, mask: Array | None) -> "Layers":
        blocks = Reduction.to_fit(alpha.shape, (1, 1), _BLOCKS)
        means, kept = blocks.masked_means(colours, mask)
        shares = blocks.masked_means(alpha[..., None], mask)[0][..., 0]
        layers = (means := means.astype(np.float32)), means
        for side in _SIDES:
            layers = unmixed(means, shares, kept, layers, side)
        return cls(blocks, *layers)

    def within(self, box: Tile) -> tuple[Array, Array]:
        return self.blocks.enlarged(self.figure, box), self.blocks.enlarged(self.ground, box)


def unmixed(
    colours: Array, alpha: Array, kept: Array, layers: tuple[Array, Array], side: int
) -> tuple[Array, Array]:
    """Average each layer where it shows, then change both as little as gives `colours`."""
    shares = alpha[..., None], 1 - alpha[..., None]
    means = []
    for layer, share in zip(layers, shares, strict=True):
        weights = share**2 * kept[..., None] + np.float32(1e-5)
        total, weight = (
            ndimage.uniform_filter(each, (side, side, 1)) for each in (layer * weights, weights)
        )
        means.append(total / weight)
    rest = colours - shares[0] * means[0] - shares[1] * means[1]
    rest /= shares[0] ** 2 + shares[1] ** 2
    return means[0] + shares[0] * rest, means[1] + shares[1] * rest
