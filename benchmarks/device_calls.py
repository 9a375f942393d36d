"""What a GPU would be asked to do, counted on PyTorch's CPU device. Nothing is timed."""

from collections import Counter
from contextlib import contextmanager

import numpy as np
import skimage.data
import torch
from common import table
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import popout as po
from popout.engine.devices import computing_on, device_for
from popout.engine.lanes import WIDTH
from popout.engine.linear import solve
from popout.engine.system import System

DEVICE = "torch:cpu"
_ATEN = torch.ops.aten
# Wrapping the host's data to send or to fill it, reading a number, and sizing a selection.
_WAITS = _ATEN.lift_fresh.default, _ATEN._local_scalar_dense.default, _ATEN.nonzero.default


class _Operations(TorchDispatchMode):
    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation in _WAITS:
            self.counts.update(waits=1)
        elif not operation.is_view:
            self.counts.update(calls=1)
        return operation(*args, **kwargs or {})


class _Copies(TorchFunctionMode):
    """On the CPU device, `.cpu()` never reaches the dispatcher."""

    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.counts.update(waits=int(function is torch.Tensor.cpu))
        self.counts.update(bytes=args[0].nbytes if function is torch.tensor else 0)
        return function(*args, **kwargs or {})


@contextmanager
def counting():
    """Counts `calls` other than views, `waits` for a copy either way, and `bytes` uploaded."""
    counts = Counter()
    with _Copies(counts), _Operations(counts):
        yield counts


def pinned_system(scene):
    """A system with one node in 500 tied to a value, and its right-hand side."""
    links, rng = scene.affinity(), np.random.default_rng(0)
    degrees = links.sum(axis=1)
    ground = degrees * (rng.random(scene.size) < 0.002)
    return System(links, degrees, ground), (ground * rng.random(scene.size))[:, None]


def of_a_cycle(system):
    with computing_on(DEVICE):
        device = device_for(system.size)
        cycle = device.cycle(system.multigrid, (WIDTH,))
        rows, out = device.zeros((2, system.size, WIDTH))
        cycle(rows, 1e-6, out)
        with counting() as counts:
            cycle(rows, 1.1e-6, out)
    return counts


def of_a_solve(system, b, tolerance=1e-4):
    with computing_on(DEVICE), counting() as counts:
        steps = solve(system, b, tolerance=tolerance).iterations
    return Counter(counts, steps=steps)


def of_a_step(system, b):
    """The difference between a long solve and a short one, over the steps between them."""
    of_a_solve(system, b, 0.1)
    short, long = of_a_solve(system, b, 0.1), of_a_solve(system, b, 1e-5)
    return {name: (long[name] - short[name]) / (long - short)["steps"] for name in long}


def of_embed(scene):
    with counting() as counts:
        steps = po.embed(scene, device=DEVICE).report.iterations
    return Counter(counts, steps=steps)


def device_calls(data):
    scene = po.Graph(po.Image(skimage.data.astronaut()[:388, :388]).affinity())
    system, b = pinned_system(scene)
    counted = {
        "A linear solve": of_a_solve(system, b),
        "The same system again": of_a_solve(system, b),
        "One conjugate-gradient step": of_a_step(system, b),
        "One cycle": of_a_cycle(system),
        "embed": of_embed(scene),
        "embed again": of_embed(scene),
    }
    rows = [
        (name, *(f"{counts[key]:,.0f}" for key in ("calls", "waits", "bytes", "steps")))
        for name, counts in counted.items()
    ]
    table(f"{scene.size:,} pixels", ["Work", "Calls", "Waits", "Bytes uploaded", "Steps"], rows)
    own = solve(system, b).iterations, po.embed(scene).report.iterations
    print("The kernels take {} steps for the linear solve and {} for embed.".format(*own))
