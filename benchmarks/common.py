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
    # Where the constants were fitted on half of a set, the other half is scored apart as well.
    held = [isinstance(case, dict) and case.get("is_fitted") is False for case in cases]
    header, means = (
        ["Method", *names, "Seconds each"],
        {name: [*np.mean(values, axis=0)] for name, values in rows.items()},
    )
    if any(held):
        header += [f"{name}, {sum(held)} held out" for name in names]
        means = {
            name: [*each, *np.array(rows[name])[held, :-1].mean(axis=0)]
            for name, each in means.items()
        }
    table(f"{title} ({len(cases)} cases)", header, [[name, *each] for name, each in means.items()])


def region_scores(labels, case):
    """Covering, the probabilistic Rand index, and variation of information in bits."""
    from sklearn.metrics.cluster import contingency_matrix  # Kept out of measured processes.

    scores = []
    for person in case["people"]:
        joint = (
            contingency_matrix(labels.ravel(), person.ravel(), sparse=True).toarray() / labels.size
        )
        ours, theirs = joint.sum(axis=1), joint.sum(axis=0)
        covering = (joint / (ours[:, None] + theirs - joint)).max(axis=0) @ theirs
        entropies = [-(p[p > 0] @ np.log2(p[p > 0])) for p in (joint, ours, theirs)]
        scores.append(
            [
                covering,
                1 - ours @ ours - theirs @ theirs + 2 * (joint**2).sum(),
                np.dot(entropies, (2, -1, -1)),
            ]
        )
    return np.mean(scores, axis=0)
