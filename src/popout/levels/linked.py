"""The linked pixels of a tiled image."""

from dataclasses import replace

import numpy as np

from popout.errors import InputError
from popout.levels.tiled import Tiled
from popout.problem import Places
from popout.scenes.outline import Outline


class LinkEnds:
    """The linked pixels alone as a problem, in which the hard hints are checked and then met."""

    def __init__(self, image: Tiled) -> None:
        hints = image.hints
        self.pixels = pixels = np.unique(np.r_[hints.together, hints.apart])
        self.places = np.column_stack(np.unravel_index(pixels, image.shape))
        names, pins = (
            [Outline(image.shape).name(pixel) for pixel in pixels],
            np.zeros(len(pixels), int),
        )
        for end, place in enumerate(self.places):
            box = tuple(slice(at, at + 1) for at in place)
            if not image.read(box).kept.all():
                raise InputError(f"a link: {names[end]} lies outside the mask")
            pins[end] = 0 if (pinned := image.pins(box)) is None else pinned.item()
        together, apart = (
            np.searchsorted(pixels, pairs) for pairs in (hints.together, hints.apart)
        )
        nodes = Places(len(pixels), names)
        self.problem = replace(
            hints, nodes=nodes, pins=pins if pins.any() else None, together=together, apart=apart
        ).reconciled()
