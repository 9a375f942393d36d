"""Writing the gallery's folder: the page, its pictures, and files to try the verbs on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from matplotlib.figure import Figure

from popout import examples
from popout.demo import bias, factorization, markup
from popout.demo.exhibit import Exhibit, Panel
from popout.errors import InputError
from popout.files.outputs import Writer, write_all
from popout.files.write import palette_picture

_SIGNATURE = b"<title>popout gallery</title>"


def write_gallery(folder: Path, say: Callable[[str], None]) -> Path:
    page, pictures = folder / "index.html", folder / markup.PICTURES
    writers = _samples(folder)
    _refuse_to_overwrite(page, [page, pictures, *writers])
    sections = []
    for paper in (factorization, bias):
        sections.append(markup.heading(paper.TITLE, paper.INTRODUCTION))
        for exhibit in paper.exhibits():
            say(_summary(exhibit))
            sections.append(markup.section(exhibit))
            for panel in exhibit.panels:
                writers[folder / markup.picture_name(exhibit, panel)] = partial(_draw, panel)
    writers[page] = lambda path: path.write_text(markup.page(sections), "utf-8")
    pictures.mkdir(parents=True, exist_ok=True)
    write_all(writers, [])
    return page


def _samples(folder: Path) -> dict[Path, Writer]:
    photo, marks = bias.photo_and_marks()
    return {
        folder / "photo.png": PIL.Image.fromarray(photo).save,
        folder / "marks.png": palette_picture(marks).save,
        folder / "points.csv": partial(
            np.savetxt, X=examples.clusters().data, delimiter=",", header="x,y", comments=""
        ),
    }


def _refuse_to_overwrite(page: Path, outputs: list[Path]) -> None:
    if page.parent.is_file():
        raise InputError(f"{page.parent} is a file; the gallery needs a folder")
    if page.is_file() and _SIGNATURE in page.read_bytes():
        return
    for path in outputs:
        # A run that was interrupted leaves its folder of pictures empty.
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise InputError(
                f"{path} exists and is not from an earlier gallery; choose another folder"
            )


def _summary(exhibit: Exhibit) -> str:
    scores = [f"{panel.title} {panel.score:.2f}" for panel in exhibit.panels if panel.answer]
    return f"{exhibit.title}: {'; '.join(scores)}" if scores else exhibit.title


def _draw(panel: Panel, path: Path) -> None:
    figure = Figure(figsize=(2.6, 2.6), dpi=220)
    ax = figure.add_axes((0, 0, 1, 1))
    panel.draw(ax)
    ax.set_axis_off()
    figure.savefig(path, dpi="figure", bbox_inches="tight", pad_inches=0)
