"""Geman and Geman's Gibbs sampler with annealing: any energy, but only a local minimum."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint, record
from popout.engine.jit import kernel
from popout.engine.sparse import canonical, from_pairs
from popout.methods.mrf import local_margins, tied_terms
from popout.problem import Outcome, Problem

_SWEEPS = 300
_HOT, _COLD = 0.5, 0.005  # Temperatures, in mean degrees.


def anneal(problem: Problem) -> Outcome:
    graph = problem.tied_graph
    costs, pins = tied_terms(problem)
    first, second = problem.owners[problem.apart].T
    stakes = graph.degrees + np.ptp(costs, axis=1)
    cannot_links = from_pairs(graph.size, first, second, stakes[first] + stakes[second])
    signed = canonical(graph.signed_edges() - cannot_links)
    labels = np.where(pins > 0, pins - 1, costs.argmin(axis=1))
    random = np.random.default_rng(0)
    # A small problem can afford to cool more slowly.
    sweeps = int(np.clip(2_000_000 // graph.size, _SWEEPS, 10 * _SWEEPS))
    schedule = np.geomspace(_HOT, _COLD, sweeps) * problem.graph.degrees.mean()
    for sweep, temperature in enumerate([*schedule, *[schedule[-1] * 1e-9] * 10]):
        checkpoint(f"annealing: sweep {sweep + 1} of {sweeps + 10}")
        _sweep(
            signed.indptr,
            signed.indices,
            signed.data,
            costs,
            pins,
            temperature,
            random.random(graph.size),
            labels,
        )
    record("gibbs", sweeps + 10, 0.0)
    return local_margins(problem, labels[problem.owners] + 1)


@kernel
def _sweep(
    pointers: Array,
    columns: Array,
    weights: Array,
    costs: Array,
    pins: Array,
    temperature: float,
    draws: Array,
    labels: Array,
) -> None:
    classes = costs.shape[1]
    odds = np.empty(classes)
    for i in range(len(labels)):
        if pins[i]:
            continue
        for c in range(classes):
            odds[c] = -costs[i, c]
        for edge in range(pointers[i], pointers[i + 1]):
            odds[labels[columns[edge]]] += weights[edge]
        best, total = -np.inf, 0.0
        for c in range(classes):
            best = max(best, odds[c])
        for c in range(classes):
            exponent = (odds[c] - best) / temperature
            total += np.exp(exponent) if exponent > -30 else 0.0
            odds[c] = total
        labels[i] = 0
        for c in range(classes - 1):
            labels[i] += odds[c] <= draws[i] * total
