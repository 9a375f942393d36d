"""A caption is no object, and objects are no caption."""

import limbed_shapes
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pytest
from scipy import ndimage
from things import object_f1

import popout as po


def written(text, size):
    page = PIL.Image.new("L", (400, 300))
    PIL.ImageDraw.Draw(page).text((10, 8), text, 255, PIL.ImageFont.load_default(size))
    return np.array(page) / 255


def found(ink, *biases):
    return po.objects(po.Image(ndimage.gaussian_filter(0.9 - 0.7 * ink, 0.5)), *biases).labels


@pytest.mark.parametrize("seed", [0, 3])
@pytest.mark.parametrize("name", ["All but letters, under a caption", "Coins under a caption"])
def test_a_title_and_a_scale_bar_are_left_out(name, seed):
    image, truth = limbed_shapes.drawn(name, seed)
    assert object_f1(truth, po.objects(po.Image(image)).labels) == 1


def test_also_where_it_covers_more_than_the_objects():
    truth, (y, x) = np.zeros((300, 400), int), np.indices((300, 400))
    for id in (1, 2, 3):
        truth[np.hypot(y - 100 - 40 * id, x - 100 * id) < 7] = id
    ink = written("Sample 48, beads on day 6", 26)
    assert ink.sum() > 2 * (truth > 0).sum()
    assert object_f1(truth, found(np.maximum(ink, truth > 0))) == 1


def test_letters_are_the_objects_where_there_is_nothing_else():
    assert found(written("B 4 0 6  R 8  A D", 26)).max() == 8


def test_a_row_of_like_tools_over_a_scale_bar_is_no_text():
    truth, (y, x) = np.zeros((300, 400), int), np.indices((300, 400))
    for id in range(1, 10):
        middle, top = (20 + 18 * id, 250) if id < 7 else (100 * (id - 6), 80)
        bow = np.abs(np.hypot(y - top, x - middle) - 4) < 1.5
        truth[bow | ((np.abs(x - middle) < 2) & (np.abs(y - top - 10) < 6))] = id
    ink = (truth > 0) | ((np.abs(y - 274) < 2) & (np.abs(x - 80) < 50))
    labels = found(ink)
    assert len(np.unique(labels[truth > 0])) >= 9 and (labels[truth > 0] > 0).mean() > 0.9
