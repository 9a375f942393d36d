"""Labels and captions are no regions of a picture; its dots, markers and big letters are."""

import io

import numpy as np
import PIL.Image
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from PIL import ImageDraw, ImageFont

import popout as po

BOXES = {(30, 70, 190, 190): "steelblue", (250, 90, 410, 190): "orange"}


def written(lines, ground="white", ink="black", family="DejaVu Sans", boxes=BOXES):
    """Each line is its place, its text and its size."""
    draw = ImageDraw.Draw(picture := PIL.Image.new("RGB", (440, 320), ground))
    for box, colour in boxes.items():
        draw.rectangle(box, colour)
    for place, text, size in lines:
        font = ImageFont.truetype(findfont(FontProperties(family=[family])), size)
        draw.text(place, text, ink, font)
    return np.array(picture)


def diagram(**style):
    lines = [((100, 15), "Budget for 2086", 24), ((60, 115), "Storage", 22)]
    lines += [((40 + 80 * k, 200), str(k + 4), 22) for k in range(5)]
    return written(lines, **style)


def plot(draw):
    canvas = FigureCanvasAgg(Figure((4.5, 3.2), 100))
    draw(axes := canvas.figure.subplots())
    axes.set_title("Share of sales in 2086", size=15)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3], axes


@pytest.mark.parametrize(
    "style", [{}, {"family": "DejaVu Serif"}, {"ground": "#202028", "ink": "white"}]
)
def test_a_diagram_is_its_boxes_and_its_ground(style):
    found = po.groups(po.Image(diagram(**style))).labels
    assert found.max() == 3
    for x0, y0, x1, y1 in BOXES:
        assert (found == found[y0 + 5, x0 + 5]).sum() == (x1 - x0 + 1) * (y1 - y0 + 1)


def test_print_may_be_turned_or_compressed():
    PIL.Image.fromarray(diagram()).save(saved := io.BytesIO(), "JPEG", quality=80)
    for image in (np.rot90(diagram()), np.asarray(PIL.Image.open(saved)), diagram()[..., 2]):
        assert po.groups(po.Image(image)).labels.max() == 3


def test_a_pie_is_its_slices():
    names = ["North", "South", "Europe"]
    image, _ = plot(lambda axes: axes.pie([3, 4, 5], labels=names, textprops={"size": 14}))
    assert po.groups(po.Image(image)).labels.max() == 4


@pytest.mark.parametrize("marker", "o.x+^")
def test_markers_stay_though_they_stand_in_a_row_in_the_ink_of_the_print(marker):
    places = np.c_[np.arange(12), np.arange(12) // 6]
    style = {"mfc": "none"} if marker in "o^" else {}
    image, axes = plot(
        lambda axes: (axes.plot(*places.T, f"k{marker}", ms=11, mew=2, **style), axes.margins(0.2))
    )
    found = po.groups(po.Image(image)).labels[::-1]
    x, y = axes.transData.transform(places).astype(int).T
    sizes = np.bincount(found.ravel())
    assert len(set(found[y, x])) == 12 and sizes[found[y, x]].max() < 600
    assert (sizes[found[int(axes.bbox.y1) + 5 :]] > 600).all()


def test_a_dot_beside_its_name_and_a_box_tight_around_its_label_stay():
    boxes = BOXES | {(96, 246, 192, 276): "#dde6f5"}
    image = written([((100, 248), "Submit", 22), ((262, 30), "Bergen", 22)], boxes=boxes)
    y, x = np.indices(image.shape[:2])
    image[np.hypot(x - 252, y - 44) < 5] = 0
    found = po.groups(po.Image(image)).labels
    assert found.max() == len(set(found[[5, 100, 100, 250, 44], [5, 50, 300, 98, 252]])) == 5


@pytest.mark.parametrize(("size", "area"), [(10, 22), (11, 14)])
def test_a_dot_stays_though_it_runs_into_its_name(size, area):
    places = np.array(list(np.ndindex(3, 3))) * [1, 0.9]

    def draw(axes):
        axes.scatter(*places.T, area, "k")
        axes.margins(0.4)
        names = ["Cairo", "Quito", "Osaka", "Doha", "Gent", "Cork", "Split", "Oran", "Como"]
        for name, place in zip(names, places, strict=True):
            axes.annotate(name, place, (3, -3), textcoords="offset points", size=size)

    image, axes = plot(draw)
    found = po.groups(po.Image(image)).labels[::-1]
    x, y = axes.transData.transform(places).astype(int).T
    assert len(set(found[y, x])) == 9 and np.bincount(found.ravel())[found[y, x]].max() < 600


@pytest.mark.parametrize(
    ("rows", "pitch", "is_ruled"), [(1, 50, False), (3, 50, False), (2, 26, False), (2, 50, True)]
)
def test_upright_worms_in_rows_are_no_print(rows, pitch, is_ruled):
    picture = PIL.Image.fromarray(written([], boxes={(30, 260, 410, 300): "grey"}))
    draw, random, along = ImageDraw.Draw(picture), np.random.default_rng(0), np.linspace(0, 1, 20)
    middles = []
    for row, column in np.ndindex(rows, 8):
        bends = random.uniform(4, 7) * np.sin(along * random.uniform(3, 7) + random.uniform(0, 6))
        line = np.c_[45 + pitch * column + bends, 30 + 70 * row + 22 * along]
        draw.line(line.ravel().tolist(), "black", 3)
        middles.append(line[10].astype(int))
        if is_ruled:
            draw.line((20, 75 + 70 * row, 420, 75 + 70 * row), "silver")
    x, y = np.transpose(middles)
    assert len(set(po.groups(po.Image(np.array(picture))).labels[y, x])) == 8 * rows


def specimen(kind, random):
    """Strokes from the height 0 to 1, as complex numbers."""
    along = np.linspace(0, 1, 30)
    if kind == "chromosome":
        arms = 0.03 + random.uniform(0.3, 0.55) * abs(along - random.uniform(0.15, 0.5))
        return [1j * along + arms, 1j * along - arms]
    if kind == "arc":
        span = random.uniform(1.6, 1.9)
        side = random.choice([-1, 1]) * np.exp(1j * span * (2 * along - 1))
        return [0.5j + random.uniform(0.3, 0.5) * side.real + 0.5j * side.imag]
    bends = np.sin(along * random.uniform(3, 7) + random.uniform(0, 6))
    return [1j * along + random.uniform(0.18, 0.3) * bends]


@pytest.mark.parametrize("kind", ["worm", "arc", "chromosome"])
@pytest.mark.parametrize("pitch", [21, 46])
def test_specimens_along_a_ruler_stay_and_its_numbers_do_not(kind, pitch):
    numbers = [((40 + 46 * k, 112), str(k + 2), 17) for k in range(8)]
    picture = PIL.Image.fromarray(written(numbers, boxes={(30, 260, 410, 300): "grey"}))
    draw, random, middles = ImageDraw.Draw(picture), np.random.default_rng(pitch), []
    draw.line((20, 104, 420, 104), "grey")
    for column in range(8):
        for stroke in specimen(kind, random):
            line = 22 * stroke + 45 + pitch * column + 70j
            draw.line(np.c_[line.real, line.imag].ravel().tolist(), "black", 3)
        middles.append(line[22])
    found = po.groups(po.Image(np.array(picture))).labels
    own = found[np.imag(middles).astype(int), np.real(middles).astype(int)]
    sizes = np.bincount(found.ravel())
    assert sizes[own].max() < 2000 and (pitch < 30 or len(set(own)) == 8)
    assert sizes[found[116:140]].min() > 600


@pytest.mark.parametrize(("size", "boxes"), [(70, BOXES), (32, {})])
def test_letters_stay_if_they_are_large_or_all_there_is(size, boxes):
    image = written([((60, 225), "F2K7Y", size)], boxes=boxes)
    found = po.groups(po.Image(image)).labels
    assert len(set(found[image.max(axis=-1) == 0]) - {found[0, 0]}) == 5


def test_the_colour_that_a_jpeg_smears_around_print_is_no_picture():
    image = written([((30, 100), "Model South by Time", 30)], "ivory", "navy", boxes={})
    PIL.Image.fromarray(image).save(saved := io.BytesIO(), "JPEG", quality=60)
    assert po.groups(po.Image(np.asarray(PIL.Image.open(saved)))).labels.max() > 8


def test_deeper_cuts_and_hints_reach_a_character():
    scene, is_ink = po.Image(image := diagram()), np.zeros((320, 440), bool)
    is_ink[195:, :70] = image[195:, :70].max(axis=-1) < 60
    found, pixel = po.groups(scene), np.flatnonzero(is_ink)[is_ink.sum() // 2]
    marks = is_ink.astype(int)
    marks[255:260, 20:400] = 2
    for labels in (
        found.cut(level=0.5).labels,
        found.cut(k=60).labels,
        po.groups(scene, po.CannotLink([[pixel, 0]])).labels,
        po.groups(scene, po.Marks(marks), k=4).labels,
    ):
        own = labels == labels.flat[pixel]
        assert own[is_ink].mean() > 0.8 and own.sum() < 1500
