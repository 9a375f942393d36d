"""The gallery as an HTML page with its pictures."""

import html
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image

from popout import examples
from popout.demo import bias, factorization
from popout.demo.exhibit import Exhibit
from popout.errors import InputError
from popout.files.outputs import Writer, write_all
from popout.files.write import palette_picture
from popout.plot import new_figure

_TITLE = "<title>popout gallery</title>"
_HEAD = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">{_TITLE}
<style>
body {{font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem}}
img {{max-width: 100%}} h2 {{margin-top: 3rem; border-bottom: 1px solid #ccc}}
</style>
<h1>popout gallery</h1>
<p>Every picture and score was computed when this page was made, on scenes from
<code>popout.examples</code>. Two-way normalized cuts are credited with the better of their sides.
</p>"""
_PAPERS = {
    "Perona and Freeman: A Factorization Approach to Grouping": factorization,
    "Yu and Shi: Grouping with Bias": bias,
}


def write_gallery(folder: Path, say: Callable[[str], None]) -> Path:
    """Also writes photo.png, marks.png and points.csv, to try the command line on."""
    page = folder / "index.html"
    ours = page.is_file() and _TITLE.encode() in page.read_bytes()
    if folder.is_file():
        raise InputError(f"{folder} is a file; the gallery needs a folder")
    photo, marks = bias.photo_and_marks()
    writers: dict[Path, Writer] = {
        folder / "photo.png": PIL.Image.fromarray(photo).save,
        folder / "marks.png": palette_picture(marks).save,
        folder / "points.csv": partial(
            np.savetxt, X=examples.clusters().data, delimiter=",", header="x,y", comments=""
        ),
    }
    parts = [_HEAD]
    for paper, module in _PAPERS.items():
        parts.append(f"<h2>{paper}</h2>")
        for exhibit in module.exhibits():
            name = re.sub(r"\W+", "-", exhibit.title.lower()).strip("-") + ".png"
            scores = "; ".join(
                f"{panel.title} {panel.score:.2f}"
                for panel in exhibit.panels
                if panel.score is not None
            )
            summary = f"{exhibit.measure}: {scores}" if scores else ""
            say(f"{exhibit.title}. {summary}")
            title, text, summary = map(html.escape, (exhibit.title, exhibit.text, summary))
            parts.append(
                f'<h3>{title}</h3><p>{text}</p><img src="{name}" alt="{title}">'
                f"<p><small>{summary}</small></p>"
            )
            writers[folder / name] = partial(_draw, exhibit)
    writers[page] = lambda path: path.write_text("\n".join([*parts, "</html>\n"]), "utf-8")
    for path in writers:
        if path.exists() and not ours:
            raise InputError(
                f"{path} exists and is not from an earlier gallery; choose another folder"
            )
    folder.mkdir(parents=True, exist_ok=True)
    write_all(writers, [])
    return page


def _draw(exhibit: Exhibit, path: Path) -> None:
    figure = new_figure()
    figure.set_size_inches(2.6 * len(exhibit.panels), 2.8)
    for ax, panel in zip(figure.subplots(1, len(exhibit.panels)), exhibit.panels, strict=True):
        panel.draw(ax)
        ax.set(xticks=[], yticks=[])
        ax.set_title(
            panel.title + ("" if panel.score is None else f": {panel.score:.2f}"), fontsize=10
        )
    figure.savefig(path, dpi=96, bbox_inches="tight")
