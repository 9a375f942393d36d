"""What a user waits for before any work is done."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import skimage.data
import skimage.io
from common import table, timed


def python(*arguments, **variables):
    return timed(
        subprocess.run,
        [sys.executable, *arguments],
        check=True,
        capture_output=True,
        env=os.environ | variables,
    )[1]


def start_up(data):
    pairs = [
        (python("-m", "popout", "--help"), python("-c", "import sklearn.cluster")) for _ in range(7)
    ]
    rows = list(
        zip(["popout --help", "import sklearn.cluster"], np.median(pairs, axis=0), strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        skimage.io.imsave(photo := str(Path(folder) / "photo.png"), skimage.data.coffee())
        for verb in (["figure"], ["embed", "-o", str(Path(folder) / "vectors.npy")]):
            for run in ("first run, which compiles", "later runs"):
                rows.append(
                    (
                        f"popout {verb[0]}, {run}",
                        python(
                            "-m",
                            "popout",
                            *verb,
                            photo,
                            NUMBA_CACHE_DIR=str(Path(folder) / verb[0]),
                        ),
                    )
                )
    table("Start-up", ["Command", "Seconds"], rows)
