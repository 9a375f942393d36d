"""Redraw the manual's pictures: PYTHONPATH=benchmarks python docs/pictures/make.py"""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import skimage.data
import skimage.io
from browser import Easel, chromium, painting

from popout.demo import bias, factorization

HERE = Path(__file__).resolve().parent
# Each exhibit of `popout demo` that the strip shows, with its panel and a caption.
STRIP = {
    "Strokes on a photo": ("popout's default", "A figure from five strokes"),
    "A long contour": ("popout's default", "A contour in clutter"),
    "Mondrian on noisy ground": ("Its logarithm", "log p of a Mondrian"),
    "Shape": ("popout's default, with the hint", "A known shape beside a brighter disc"),
}


def tutorial(page: str) -> None:
    """Run a page's own code, and keep the pictures that it shows."""
    text, names = (HERE.parent / page).read_text("utf-8"), {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, names)
            for line in code.splitlines() if language == "sh" else ():
                subprocess.run([sys.executable, "-m", *shlex.split(line)], check=True)
        for name in re.findall(r"\(pictures/(.+?)\)", text):
            shutil.copy(name, HERE / name)


def gallery() -> None:
    exhibits = {each.title: each for paper in (factorization, bias) for each in paper.exhibits()}
    figure, axes = plt.subplots(
        1, len(STRIP), figsize=(16, 3.65), width_ratios=(1.5, 1, 1, 1.45), layout="constrained"
    )
    for ax, (title, (name, caption)) in zip(axes, STRIP.items(), strict=True):
        next(panel for panel in exhibits[title].panels if panel.title == name).draw(ax)
        ax.set(xticks=[], yticks=[])
        ax.set_title(caption, fontsize=15)
    figure.savefig(HERE / "gallery.jpg", pil_kwargs={"quality": 90, "subsampling": 0})


def paint() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), chromium() as browser:
        for name in ("astronaut", "chelsea", "coffee", "coins", "rocket"):
            skimage.io.imsave(f"{name}.png", getattr(skimage.data, name)())
        with painting(".") as server:
            easel = Easel(browser, server.url)
            easel.press("d")
            easel.press("d")
            easel.click("[data-guide=sam2]")
            easel.page.click("[aria-label='Rename figure']")
            easel.page.keyboard.type("cup")
            easel.press("Enter", "x")
            easel.drag((165, 12), (416, 312))
            easel.page.fill("#new-class input", "spoon")
            easel.press("Enter")
            easel.drag((360, 280))
            easel.page.screenshot(path=HERE / "paint.jpg", quality=85)


if __name__ == "__main__":
    plt.switch_backend("agg")
    tutorial("tutorial.md")
    tutorial("objects.md")
    gallery()
    paint()
