"""Yu and Shi's experiments."""

from collections.abc import Iterator

import numpy as np
import PIL.Image
import PIL.ImageDraw
import skimage.data

import popout as po
from popout import examples
from popout.demo.exhibit import Exhibit, labelled, picture, plain_cut, scored
from popout.engine.arrays import Array
from popout.plot import colours_of

# Strokes on scikit-image's coffee photo, model-labelled: the cup and saucer, then the table.
_GIVEN = (
    [
        [(215, 70), (290, 140), (300, 260), (330, 350)],
        [(130, 210), (150, 290)],
        [(400, 110), (355, 290)],
    ],
    [[(30, 60), (40, 330), (120, 385)], [(470, 30), (560, 150), (520, 360)]],
)
_HELD_OUT = (
    [
        [(260, 40), (350, 45), (385, 120)],
        [(200, 170), (230, 250), (210, 340)],
        [(440, 190), (430, 280)],
    ],
    [[(70, 20), (130, 60)], [(500, 90), (505, 260), (450, 380)], [(10, 380), (90, 350)]],
)


def photo_and_marks(held_out: bool = False) -> tuple[Array, Array]:
    photo = skimage.data.coffee()
    canvas = PIL.Image.new("L", photo.shape[1::-1])
    for label, strokes in enumerate(_HELD_OUT if held_out else _GIVEN, 1):
        for stroke in strokes:
            PIL.ImageDraw.Draw(canvas).line(stroke, label, 5)
    return photo, np.asarray(canvas)


def exhibits() -> Iterator[Exhibit]:
    image, truth = examples.quiet_figure()
    scene = po.Image(
        image,
        value_scale=0.2 * 2**0.5,
        repulsion_scale=0.6 * 2**0.5,
        distance_scale=4 * 2**0.5,
        radius=12,
    )
    attracting = po.Image(image, value_scale=0.2 * 2**0.5, distance_scale=4 * 2**0.5, radius=12)
    yield Exhibit(
        "Repulsion",
        "The ground has two kinds of pixel that do not attract each other. Under the Mexican "
        "hat, both repel the figure, and that binds them. "
        "This holds when the hat has range: between adjacent pixels alone it does little.",
        [
            picture("Image", image),
            scored("Mexican hat", scene, po.figure(scene, method="ncut").labels, truth),
            plain_cut(attracting, truth),
        ],
    )

    image, truth = examples.stripes()
    scene, preference = po.Image(image), np.zeros(image.shape)
    preference[4::8, [4, 44]], preference[4::8, 24] = 1, -1
    dummies = po.figure(scene, po.Preference(preference), method="ncut").labels.clip(0, 1)
    linked = po.groups(scene, po.MustLink([[(24, 4), (24, 44)]]), k=2, method="ncut").labels
    yield Exhibit(
        "Three stripes",
        "Nothing in the image joins the outer stripes. A preference on 18 pixels does, through "
        "the dummy nodes, and so does one must-link.",
        [
            picture("Image", image),
            scored("Preference", scene, dummies, truth),
            scored("Must-link", scene, (linked == linked[24, 4]).astype(int), truth),
            plain_cut(scene, truth),
        ],
    )

    yield _photo()

    (frame, truth), wall = examples.visitor()
    scene = po.Image(frame)
    yield Exhibit(
        "Background difference",
        "The wall's patches are stronger groups than the visitor. The difference from an empty "
        "frame, as a preference, makes the visitor one figure.",
        [
            picture("Empty frame", wall.clip(0, 1)),
            scored("Background", scene, po.figure(scene, po.Background(wall)).labels, truth),
            plain_cut(scene, truth),
        ],
    )

    (image, truth), silhouettes = examples.shape_beside_distractor()
    scene = po.Image(image)
    yield Exhibit(
        "Shape",
        "The slides span all translations with one subspace, which then holds nearly every "
        "image. Here the placement is searched first, and y = Qz holds around it.",
        [
            picture("Image", image),
            picture("A silhouette", silhouettes[0]),
            scored("Shape", scene, po.figure(scene, po.Shape(silhouettes)).labels, truth),
            plain_cut(scene, truth),
        ],
    )

    image, truth = examples.discs(0, ((26, 32, 15, 0.55), (72, 32, 17, 1.0)), (64, 100), 0.05)
    scene = po.Image(image)
    attention, faint = po.Attention.spot(scene, 26, 32, 16), (truth == 1).astype(int)
    yield Exhibit(
        "Attention",
        "Attention moves the cut to the fainter disc. That holds when it raises the affinities "
        "to a power; multiplying them by it does not.",
        [
            picture("Image", image),
            picture("Attention", attention.values, cmap="magma"),
            scored("Attended", scene, po.figure(scene, attention, method="ncut").labels, faint),
            plain_cut(scene, faint),
        ],
    )


def _photo() -> Exhibit:
    photo, marks = photo_and_marks()
    unseen, scene = photo_and_marks(held_out=True)[1], po.Image(photo)

    def agreement(labels: Array) -> float:
        return float(((labels > 0) == (unseen == 1))[unseen > 0].mean())

    side = po.figure(scene, method="ncut").labels > 0
    found = {
        "Constrained eigenvector": po.figure(scene, po.Marks(marks), method="ncut").labels,
        "popout's default": po.figure(scene, po.Marks(marks)).labels,
        "Normalized cuts": max(side, ~side, key=agreement),
    }
    return Exhibit(
        "Partial grouping on a photo",
        "The slides' constrained eigenvector needs marks that cover each part of the object. The "
        "default also learns their colours. "
        "Scores are on a second, model-labelled set of strokes. Photo by Rachel Michetti, CC0, "
        "as shipped with scikit-image.",
        [
            picture("Marks", np.where(marks[..., None] > 0, colours_of(marks + 1), photo)),
            *(
                labelled(name, scene, (labels > 0).astype(int), agreement(labels))
                for name, labels in found.items()
            ),
        ],
        "agreement",
    )
