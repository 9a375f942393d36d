"""The gallery of `popout demo`, as Chromium shows it on a phone."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import PIL.Image
import pytest
from browser import chromium
from matplotlib.colors import to_rgb

from popout.cli import main
from popout.demo.drawings import FOR_FIGURE, FOR_GROUND, LINK, WRONG
from popout.examples import iou

PHONE = 390
READ_EXHIBITS = """sections => sections.map(section => [
    section.querySelector('h3').innerText,
    {
        key: section.querySelector('.key').innerText,
        panels: Object.fromEntries([...section.querySelectorAll('figure')].map(figure => [
            figure.querySelector('b').innerText,
            {
                picture: figure.querySelector('img').getAttribute('src'),
                score: figure.querySelector('b').nextSibling.data.trim(),
            },
        ])),
    },
])"""


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    """Written over an earlier gallery, beside a file of the user's."""
    folder = tmp_path_factory.mktemp("gallery")
    (folder / "index.html").write_text("<title>popout gallery</title>")
    (folder / "photo.png").write_text("stale")
    (folder / "notes.txt").write_text("mine")
    with patch("signal.signal"), patch("logging.disable"), pytest.raises(SystemExit) as stop:
        main(["demo", "-o", str(folder)])
    assert stop.value.code == 0
    return folder


@pytest.fixture(scope="module")
def page(gallery):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": PHONE, "height": 844}, is_mobile=True)
        page.goto((gallery / "index.html").as_uri())
        yield page


@pytest.fixture(scope="module")
def exhibits(page):
    return dict(page.eval_on_selector_all("section", READ_EXHIBITS))


def pixels(gallery, panel):
    with PIL.Image.open(gallery / panel["picture"]) as picture:
        return np.asarray(picture.convert("RGB"), np.int16)


def orange(gallery, panel):
    red, green, blue = np.moveaxis(pixels(gallery, panel), -1, 0)
    return (red > green + 50) & (green > blue + 30)


def shows(gallery, panel, colour):
    return (pixels(gallery, panel) == np.rint(255 * np.array(to_rgb(colour)))).all(axis=-1).any()


def score(panel):
    return float(panel["score"].split()[1])


def test_nothing_overflows_or_is_tiny_on_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE
    sizes = "all => all.map(each => parseFloat(getComputedStyle(each).fontSize))"
    assert min(page.eval_on_selector_all("body *", sizes)) >= 14
    widths = "all => all.map(each => Math.min(each.width, each.naturalWidth))"
    assert min(page.eval_on_selector_all("img", widths)) >= 160


def test_each_overlap_can_be_measured_again_from_its_picture(gallery, exhibits):
    errors = {
        (title, name): abs(
            score(panel)
            - iou(orange(gallery, panel), orange(gallery, exhibit["panels"]["Right answer"]))
        )
        for title, exhibit in exhibits.items()
        for name, panel in exhibit["panels"].items()
        if panel["score"].startswith("Overlap")
    }
    assert len(errors) > 20
    # Dots hide one another, and hints hide some pixels.
    assert {where: error for where, error in errors.items() if error > 0.1} == {}


@pytest.mark.parametrize(
    ("title", "name", "colours"),
    [
        ("Three stripes", "Cut with a preference", {FOR_FIGURE, FOR_GROUND}),
        ("Three stripes", "Cut with a link", {LINK}),
        ("Three stripes", "Cut with no hint", set()),
        ("Strokes on a photo", "Cut with strokes", {FOR_FIGURE, FOR_GROUND, WRONG}),
        ("Strokes on a photo", "Cut with no hint", {WRONG}),
    ],
)
def test_a_result_shows_its_own_hints_and_misses(gallery, exhibits, title, name, colours):
    panel = exhibits[title]["panels"][name]
    drawn = {each for each in (FOR_FIGURE, FOR_GROUND, LINK, WRONG) if shows(gallery, panel, each)}
    assert drawn == colours


def test_every_exhibit_has_a_key_that_explains_its_score(page, exhibits):
    assert page.locator("section:has(.key li)").count() == len(exhibits) == 14
    for exhibit in exhibits.values():
        for panel in exhibit["panels"].values():
            assert not panel["score"] or f"{panel['score'].split()[0]} is " in exhibit["key"]


@pytest.mark.parametrize(
    ("title", "succeeds", "fails"),
    [
        ("Point clusters", "popout's default", "Factorization"),
        ("A blob in clutter", "Factorization", "Normalized cuts"),
        ("The emergent line", "Factorization", "Normalized cuts"),
        ("A long contour", "popout's default", "Factorization"),
        ("Mondrian on noisy ground", "Factorization", "Normalized cuts"),
        ("Repulsion", "Cut with repulsion", "Cut without it"),
        ("Three stripes", "Cut with a preference", "Cut with no hint"),
        ("Three stripes", "Cut with a link", "Cut with no hint"),
        ("Strokes on a photo", "popout's default", "Cut with no hint"),
        ("Background difference", "popout's default, with the hint", "Cut with no hint"),
        ("Shape", "popout's default, with the hint", "Cut with no hint"),
        ("Attention", "Cut with attention", "Cut with no hint"),
    ],
)
def test_the_scores_bear_out_the_sentences(exhibits, title, succeeds, fails):
    panels = exhibits[title]["panels"]
    assert score(panels[succeeds]) > 0.8 > score(panels[fails])


def test_the_samples_are_written_and_other_files_are_kept(gallery):
    with (
        PIL.Image.open(gallery / "photo.png") as photo,
        PIL.Image.open(gallery / "marks.png") as marks,
    ):
        assert photo.size == marks.size and np.unique(marks).tolist() == [0, 1, 2]
    assert np.loadtxt(gallery / "points.csv", delimiter=",", skiprows=1).shape[1] == 2
    assert (gallery / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["index.html", "photo.png", "panels", "panels/cat.png"])
def test_a_file_that_is_not_from_a_gallery_is_spared(cli, name):
    mine = Path("gallery", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    status, _, err = cli("demo", "-o", "gallery")
    assert status == 2 and "not from an earlier gallery" in err and mine.read_text() == "mine"
