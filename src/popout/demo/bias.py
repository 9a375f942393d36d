"""Yu and Shi's experiments."""

from collections.abc import Iterator, Sequence

import numpy as np
import PIL.Image
import PIL.ImageDraw
import skimage.data

import popout as po
from popout import examples
from popout.demo.drawings import (
    FOR_FIGURE,
    FOR_GROUND,
    LINK,
    Places,
    dots,
    heat_map,
    lines,
    picture,
)
from popout.demo.exhibit import Drawing, Exhibit
from popout.demo.panels import found_figure, given, plain_cut, right_answer
from popout.demo.scores import AGREEMENT, Answer
from popout.engine.arrays import Array

TITLE = "Steering with hints"
INTRODUCTION = (
    "These follow Yu and Shi's talk, Grouping with Bias, which adds what you already know about "
    "a scene to normalized cuts, called the cut for short. Each exhibit ends with the cut that is "
    "made without that help."
)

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
    for exhibit in (_repulsion, _stripes, _photo, _background, _shape, _attention):
        yield exhibit()


def _repulsion() -> Exhibit:
    image, truth = examples.quiet_figure()
    near, far, reach = 0.2 * 2**0.5, 0.6 * 2**0.5, 4 * 2**0.5
    scene = po.Image(image, value_scale=near, repulsion_scale=far, distance_scale=reach, radius=12)
    attracting = po.Image(image, value_scale=near, distance_scale=reach, radius=12)
    answer = Answer(truth)
    return Exhibit(
        "Repulsion",
        "A grey square lies among light and dark specks. If like pixels only attract, the cut "
        "parts light from dark. If unlike pixels also repel, up to 12 pixels away, both kinds of "
        "speck push against the square, and the cut goes around it.",
        [
            given("Image", picture(image)),
            right_answer(scene, answer),
            found_figure(
                "Cut with repulsion", scene, po.figure(scene, method="ncut").labels, answer
            ),
            plain_cut(attracting, answer, "Cut without it"),
        ],
    )


def _stripes() -> Exhibit:
    image, truth = examples.stripes()
    scene, answer = po.Image(image), Answer(truth)

    preference = np.zeros(image.shape)
    preference[4::8, [4, 44]], preference[4::8, 24] = 1, -1
    preferred = po.figure(scene, po.Preference(preference), method="ncut").labels
    votes = [
        dots(np.argwhere(preference > 0)[:, ::-1], "Hint: probably figure", FOR_FIGURE),
        dots(np.argwhere(preference < 0)[:, ::-1], "Hint: probably ground", FOR_GROUND),
    ]

    left, right = (24, 4), (24, 44)
    linked = po.groups(scene, po.MustLink([[left, right]]), k=2, method="ncut").labels
    link = lines([[left[::-1], right[::-1]]], "Hint: its two ends belong together", LINK, "o")

    return Exhibit(
        "Three stripes",
        "The outer stripes are meant as one figure, but nothing in the image says so. Either of "
        "two hints joins them: a preference for figure or ground on a few pixels, or one link "
        "from the left stripe to the right.",
        [
            given("Image", picture(image)),
            right_answer(scene, answer),
            found_figure("Cut with a preference", scene, preferred, answer, *votes),
            found_figure("Cut with a link", scene, linked == linked[left], answer, link),
            plain_cut(scene, answer, "Cut with no hint"),
        ],
    )


def _strokes(strokes: Sequence[Sequence[Places]]) -> list[Drawing]:
    on_figure, on_ground = strokes
    return [
        lines(on_figure, "Stroke on the figure", FOR_FIGURE),
        lines(on_ground, "Stroke on the ground", FOR_GROUND),
    ]


def _photo() -> Exhibit:
    photo, marks = photo_and_marks()
    scene, answer = po.Image(photo), Answer(photo_and_marks(held_out=True)[1], AGREEMENT)
    hints = _strokes(_GIVEN)
    found = {
        "Cut with strokes": po.figure(scene, po.Marks(marks), method="ncut"),
        "popout's default": po.figure(scene, po.Marks(marks)),
    }
    return Exhibit(
        "Strokes on a photo",
        "Five strokes say that the cup and saucer are the figure and the table is ground. "
        "The cut obeys them, but loses the part of the saucer that has no stroke. popout's default "
        "also learns the colours of each side, and keeps the whole saucer, with its shadow. Scores "
        "count only six test strokes, which no method is given. All the strokes are "
        "model-labelled. The photo is by Rachel Michetti (CC0), and comes with scikit-image.",
        [
            given("Hint: strokes", picture(photo), *hints),
            given("Test strokes", picture(photo), *_strokes(_HELD_OUT)),
            *(
                found_figure(name, scene, each.labels, answer, *hints)
                for name, each in found.items()
            ),
            plain_cut(scene, answer, "Cut with no hint"),
        ],
    )


def _background() -> Exhibit:
    (frame, truth), wall = examples.visitor()
    scene, answer = po.Image(frame), Answer(truth)
    found = po.figure(scene, po.Background(wall)).labels
    return Exhibit(
        "Background difference",
        "A visitor in two colours stands before a patchwork wall, and colour alone does not say "
        "which patches make a person. Given a picture of the empty wall, popout's default favours "
        "the pixels that have changed, and finds the visitor whole.",
        [
            given("Image", picture(frame.clip(0, 1))),
            given("Hint: the empty wall", picture(wall.clip(0, 1))),
            right_answer(scene, answer),
            found_figure("popout's default, with the hint", scene, found, answer),
            plain_cut(scene, answer, "Cut with no hint"),
        ],
    )


def _side_by_side(silhouettes: list[Array], shape: tuple[int, ...]) -> Array:
    """In the image's proportions, so that the panels line up."""
    height = sum(each.shape[1] for each in silhouettes) * shape[0] // shape[1]
    return np.hstack([np.pad(each, ((height - len(each), 0), (0, 0))) for each in silhouettes])


def _shape() -> Exhibit:
    (image, truth), silhouettes = examples.shape_beside_distractor()
    scene, answer = po.Image(image), Answer(truth)
    found = po.figure(scene, po.Shape(silhouettes)).labels
    return Exhibit(
        "Shape",
        "A faint, mirrored F lies beside a bright disc. With no hint, the cut parts the disc from "
        "all the rest. Given three silhouettes of an F, popout's default searches places, sizes "
        "and mirror images for that shape, and finds the letter.",
        [
            given("Image", picture(image)),
            given("Hint: silhouettes", picture(_side_by_side(silhouettes, image.shape))),
            right_answer(scene, answer),
            found_figure("popout's default, with the hint", scene, found, answer),
            plain_cut(scene, answer, "Cut with no hint"),
        ],
    )


def _attention() -> Exhibit:
    image, truth = examples.discs(0, ((26, 32, 15, 0.55), (72, 32, 17, 1.0)), (64, 100), 0.05)
    scene, answer = po.Image(image), Answer((truth == 1) * 1)
    attention = po.Attention.spot(scene, 26, 32, 16)
    found = po.figure(scene, attention, method="ncut").labels
    return Exhibit(
        "Attention",
        "With no hint, the cut parts the brighter disc from all the rest. Attention says where to "
        "look: differences between pixels count for more there, and the cut moves to the fainter "
        "disc.",
        [
            given("Image", picture(image)),
            given("Hint: attention", heat_map(attention.values, "Attention", "viridis", 0, 1)),
            right_answer(scene, answer),
            found_figure("Cut with attention", scene, found, answer),
            plain_cut(scene, answer, "Cut with no hint"),
        ],
    )
