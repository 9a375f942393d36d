"""The manual's examples: each page's Python blocks and `popout` lines, in the order written."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot
import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def headless():
    matplotlib.pyplot.switch_backend("agg")
    yield
    matplotlib.pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, cli, headless):
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            # Padded, so that a traceback shows the page's own line.
            padding = "\n" * text.count("\n", 0, block.start(2))
            exec(compile(padding + code, page, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("popout "):
                    status, _, errors = cli(*shlex.split(line, comments=True)[1:])
                    assert status == 0, f"{line}\n{errors}"
