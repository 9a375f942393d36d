"""Measuring, scoring and printing, for all the benchmarks."""

import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import PIL.Image


def timed(function, *arguments, **options):
    began = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = function(*arguments, **options)
    return result, time.perf_counter() - began


def isolated(function, *arguments):
    """The result of a call in a fresh process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    result = function(*arguments)
    try:
        # On Linux, ru_maxrss starts from the parent's size; this figure does not.
        with open("/proc/self/status") as status:
            return result, next(
                int(line.split()[1]) for line in status if line.startswith("VmHWM")
            ) * 1024 / 1e6
    except FileNotFoundError:
        return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def picture(path, mode="RGB"):
    with PIL.Image.open(path) as image:
        return np.asarray(image.convert(mode) if mode else image)


def mask_iou(found, truth):
    """In `truth`, 255 is the figure, 0 the ground, and anything between is not scored."""
    found, figure = found > 0, truth == 255
    return (found & figure).sum() / max((figure | (found & (truth == 0))).sum(), 1)


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| "
            + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
            + " |",
            flush=True,
        )


def compare(title, cases, methods, score, names=("IoU",)):
    """Run each method on each case in turn, after one untimed call, and print the means."""
    rows = {name: [] for name in methods}
    for method in methods.values():
        timed(method, cases[0])
    for case in cases:
        for name, method in methods.items():
            result, seconds = timed(method, case)
            rows[name].append([*np.ravel(score(result, case)), seconds])
    table(
        f"{title} ({len(cases)} cases)",
        ["Method", *names, "Seconds each"],
        [[name, *np.mean(values, axis=0)] for name, values in rows.items()],
    )
