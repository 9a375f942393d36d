"""Exhibits as HTML. Every word is text in the page, so that it wraps and scales on a phone."""

import re
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

from popout.demo.exhibit import Exhibit, Panel

PICTURES = "panels"


def page(sections: Iterable[str]) -> str:
    template = files("popout.demo").joinpath("page.html").read_text("utf-8")
    return Template(template).substitute(sections="\n".join(sections))


def heading(title: str, introduction: str) -> str:
    return f"<h2>{escape(title)}</h2>\n<p>{escape(introduction)}</p>"


def section(exhibit: Exhibit) -> str:
    figures = "\n".join(_figure(exhibit, panel) for panel in exhibit.panels)
    return (
        f'<section id="{_slug(exhibit.title)}">\n<h3>{escape(exhibit.title)}</h3>\n'
        f'<p>{escape(exhibit.text)}</p>\n<div class="panels">\n{figures}\n</div>\n'
        f"{_key(exhibit)}\n</section>"
    )


def picture_name(exhibit: Exhibit, panel: Panel) -> str:
    return f"{PICTURES}/{_slug(exhibit.title)}-{_slug(panel.title)}.png"


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower().replace("'", ""))


def _figure(exhibit: Exhibit, panel: Panel) -> str:
    name, title = picture_name(exhibit, panel), escape(panel.title)
    score = f"{panel.answer.measure.name} {panel.score:.2f}" if panel.answer else ""
    return (
        f'<figure><a href="{name}"><img src="{name}" alt="{escape(exhibit.title)}: {title}"></a>'
        f"<figcaption><b>{title}</b> {score}</figcaption></figure>"
    )


def _key(exhibit: Exhibit) -> str:
    symbols = "".join(
        f'<li><i class="{symbol.shape}" style="background: {symbol.paint}"></i>'
        f"{escape(symbol.meaning)}</li>"
        for symbol in exhibit.key
    )
    measures = dict.fromkeys(panel.answer.measure for panel in exhibit.panels if panel.answer)
    scores = "".join(f"<p>{each.name} is {escape(each.meaning)}</p>" for each in measures)
    return f'<div class="key" role="group" aria-label="Key"><ul>{symbols}</ul>{scores}</div>'
