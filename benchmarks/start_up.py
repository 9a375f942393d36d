"""What a user waits for before any work is done."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import table, timed

PHOTOS = 8
GRABCUT = """
import sys, cv2, numpy, PIL.Image
photo, marks = cv2.imread(sys.argv[1]), numpy.array(PIL.Image.open(sys.argv[2]))
mask = numpy.uint8([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD])[marks]
cv2.grabCut(photo, mask, None, None, None, 5, cv2.GC_INIT_WITH_MASK)
cv2.imwrite(sys.argv[3], 255 * (mask & 1))
"""


def python(*arguments, **variables):
    return timed(
        subprocess.run,
        [sys.executable, *arguments],
        check=True,
        capture_output=True,
        env=os.environ | variables,
    )[1]


def start_up(data):
    """Whole processes. Python's bytecode is cached, as installing leaves it."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        mask = str(Path(folder) / "mask.png")

        def both(photo, kernels):
            marks = data / "scribbles" / "sparse" / f"{photo.stem}.png"
            command = "-m", "popout", "figure", photo, "--marks", marks, "-o", mask
            return (
                python(*command, NUMBA_CACHE_DIR=str(Path(folder) / kernels), **caches),
                python("-c", GRABCUT, photo, marks, mask, **caches),
            )

        photos = sorted((data / "scribbles" / "images").iterdir())[:PHOTOS]
        for photo in photos:
            both(photo, "kept")
        later, peer = np.mean([both(photo, "kept") for photo in photos], axis=0)
        first = np.mean([both(photo, photo.stem)[0] for photo in photos[:3]])
        helped = np.median([python("-m", "popout", "--help", **caches) for _ in range(5)])
    rows = {
        "A grabCut script": peer,
        "popout figure with marks": later,
        "The same as a first run, which compiles": first,
        "popout --help": helped,
    }
    table(
        "Start-up",
        ["Command", "Seconds", "Times grabCut's"],
        [[name, seconds, f"{seconds / peer:.1f}"] for name, seconds in rows.items()],
    )
