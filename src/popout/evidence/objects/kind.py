"""The kind of object that an image holds: how it shows, how large and how high it is."""

from dataclasses import dataclass, replace

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed
from popout.evidence.teaching.taught import Taught
from popout.levels.samples import Sample, unit_pixels
from popout.levels.tiled import Tiled
from popout.methods.objects.fibres import Fibre
from popout.methods.objects.search import Search
from popout.methods.objects.second_look import SecondLook
from popout.methods.objects.sorts import Sorts
from popout.scenes.shading import Shading
from popout.scenes.tiling import Tile


@dataclass(frozen=True)
class Kind:
    view: View | Taught
    radius: float  # In the units of the spacing.
    contrast: float = 1.0
    level: float = 0.5  # Of a typical border.
    faintest: float = 1.0  # The contrast of the faintest example, over the typical one.
    shading: Shading = EVEN
    ceiling: float = np.inf  # What is higher lies within an object, as a nucleus does in a cell.
    uncut_size: float = 0.0  # In typical objects. In what is smaller, a mere neck is its own.
    own_turn: float = 0.0  # In radians: that of the notches at an object's own waist.
    sorts: Sorts | None = None  # If some objects have limbs.
    is_settled: bool = False  # Whether silhouettes gave its size, so it needs no second look.
    depth: float = 1.0  # Half an object's width, in radii.
    fibre: Fibre | None = None  # If the things with limbs are fibres.
    comb: float = 0.0  # In the units of the spacing: half the width below which a line is a hair.

    def search(self, min_size: int | None, split: bool) -> Search:
        sorts = self.sorts.over(self.radius) if self.sorts else None
        fibre = self.fibre.over(self.radius) if self.fibre else None
        comb = self.comb / self.radius
        return Search(min_size, split, self.uncut_size, self.own_turn, sorts, fibre, comb)

    def after(self, look: SecondLook) -> "Kind":
        """A model's chances keep their scale."""
        kind = replace(self, radius=self.radius * look.radius)
        if isinstance(self.view, Taught):
            return kind
        return replace(
            kind,
            contrast=self.contrast * look.contrast,
            level=self.level + self.contrast * look.level,
            faintest=min(self.faintest / look.contrast, 1),
        )

    def read(self, image: Tiled, box: Tile) -> tuple[Array, Array]:
        """Heights in contrasts over the level; and the channels, or a model's chances."""
        if isinstance(self.view, Taught):
            classes = self.view.own_chances(image, box)
            return classes[..., self.view.columns == 0].sum(axis=-1) - self.level, classes
        unit = unit_pixels(image, image.read(box).pixels)
        heights = self.shading.removed(self.view.heights(unit)[..., None], image.shape, box)
        return np.minimum((heights[..., 0] - self.level) / self.contrast, self.ceiling), unit

    def heights(self, sample: Sample) -> Array:
        """Of a sample of the image, a little blurred."""
        assert isinstance(self.view, View)
        return (smoothed(self.view, sample, self.shading)[0] - self.level) / self.contrast
