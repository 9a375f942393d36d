"""From lifting the pen to the new mask on screen."""

import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
from browser import Easel, chromium, painting
from cases import scribbled
from common import table, timed
from hints import grabcut

# The page's own clock: at the pen's lift, and whenever a frame with a new result has been drawn.
STOPWATCH = """async () => {
    const { stage } = await import('/stage.js');
    const show = stage.show.bind(stage);
    addEventListener('pointerup', (event) => (window.moments = [event.timeStamp]), true);
    stage.show = (layer) => show(layer).then(() => window.moments.push(performance.now()));
}"""


def waits(browser, case, path, times=1):
    """For each of six strokes through marked pixels, the seconds to each answer."""
    photo = PIL.Image.fromarray(case["image"])
    photo.resize((photo.width * times, photo.height * times), PIL.Image.Resampling.BICUBIC).save(
        path, quality=95
    )
    random, found = np.random.default_rng(0), []
    with painting(path) as server:
        easel = Easel(browser, server.url)
        easel.page.evaluate(STOPWATCH)
        for label in (1, 2) * 3:
            x, y = random.choice(np.argwhere(case["marks"] == label))[::-1] * times
            easel.drag((x - 3 * times, y), (x + 3 * times, y), button=("left", "right")[label - 1])
            lifted, *shown = easel.page.evaluate("moments")
            found.append((np.array(shown) - lifted) / 1000)
        easel.page.close()
    return found


def paint(data):
    cases = [case for case in scribbled(data, "sparse") if case["truth"].size == 481 * 321][::4]
    peer = np.mean([timed(grabcut, case)[1] for case in cases])
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        small = np.ravel(
            [waits(browser, case, Path(folder) / f"{case['name']}.jpg") for case in cases]
        )
        coarse, full = np.median(waits(browser, cases[0], Path(folder) / "large.jpg", 9), axis=0)
    rows = [
        ["481 x 321, median stroke", np.median(small)],
        ["481 x 321, slowest stroke", small.max()],
        ["One grabCut call on those photos", peer],
        ["12.5 megapixels, coarse answer", coarse],
        ["12.5 megapixels, full answer", full],
    ]
    table(f"From the pen to the screen ({len(cases)} photos)", ["Wait", "Seconds"], rows)
