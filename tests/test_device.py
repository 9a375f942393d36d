"""The GPU's code against the Numba kernels, on PyTorch's CPU device and on any GPU."""

import gc
import weakref

import device_calls
import numpy as np
import pytest
import skimage.data
import torch
from hard_graphs import dense_values, excess, hard_graph
from networks import block_model, factions, power_law
from tiny_models import saved, saved_sam

import popout as po
from popout.engine import devices
from popout.engine.linear import solve
from popout.engine.system import System
from popout.engine.torch_memory import Memory, memory_of

DEVICES = ["torch:cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="module")
def photo():
    return po.Image(skimage.data.chelsea()[::3, ::3])


@pytest.fixture(scope="module")
def pinned(photo):
    return device_calls.pinned_system(photo)


def assert_ran_on_pytorch(result):
    assert any(route.startswith("multigrid on") for route in result.report.routes)


@pytest.mark.parametrize("n", [3, 10])
def test_eigenvectors_match(photo, device, n):
    own, found = po.embed(photo, n=n), po.embed(photo, n=n, device=device)
    assert_ran_on_pytorch(found)
    np.testing.assert_allclose(found.values, own.values, rtol=2e-4)
    degrees = photo.affinity().sum(axis=1)
    np.testing.assert_allclose(np.abs(degrees @ (found.vectors * own.vectors)), 1, atol=1e-3)
    assert found.report.iterations <= own.report.iterations + 4


def test_constraints_and_repulsion_match(photo, device):
    normals = np.random.default_rng(0).normal(size=(photo.size, 3))
    for bias in (po.Constraint(normals), po.CannotLink([(0, 7000), (500, 14000)])):
        found = po.embed(photo, bias, n=3, device=device)
        assert_ran_on_pytorch(found)
        np.testing.assert_allclose(found.values, po.embed(photo, bias, n=3).values, rtol=5e-4)


@pytest.mark.parametrize("classes", [2, 3, 10])
def test_linear_solves_match(photo, device, classes):
    marks = np.zeros(photo.shape, int)
    marks[50, 60:70], marks[5, 5:20], marks[90, 130:140] = 1, 2, classes
    marks[20, 10 : 10 * classes + 1 : 10] = np.arange(1, classes + 1)
    own, found = (
        po.groups(photo, po.Marks(marks), method="pinned", device=each) for each in (None, device)
    )
    assert_ran_on_pytorch(found)
    np.testing.assert_allclose(found.confidence, own.confidence, atol=2e-3)


@pytest.mark.parametrize(
    ("graph", "n"), [(block_model(900, 6), 20), (factions(900, 3), 2), (power_law(900), 5)]
)
def test_networks_are_filtered_as_on_the_processor(device, graph, n, monkeypatch):
    monkeypatch.setattr(devices, "_FEWEST_NODES", 0)
    own, found = (po.embed(po.Graph(graph), n=n, device=each) for each in (None, device))
    assert found.report.routes[0].startswith("chebyshev on")
    np.testing.assert_allclose(found.values, own.values, rtol=2e-4)
    assert found.report.iterations <= 1.3 * own.report.iterations


def test_an_earlier_answer_is_a_start(photo, device):
    first = po.embed(photo, n=3, device=device, tolerance=1e-6)
    assert po.embed(photo, n=3, device=device, start=first).report.iterations <= 3


def test_a_network_gives_the_same_features_and_masks(device, tmp_path):
    picture, box = skimage.data.chelsea()[::4, ::4], po.Box(20, 10, 90, 60)
    seeing, sam = saved(tmp_path / "dino", "dinov2"), po.ObjectModel(saved_sam(tmp_path / "sam"))
    values, masks = zip(
        *(
            (
                po.embed(po.Image(picture, features=seeing), n=2, device=each).values,
                po.figure(po.Image(picture), box, sam, device=each).labels,
            )
            for each in (None, device)
        ),
        strict=True,
    )
    np.testing.assert_allclose(*values, rtol=2e-3)
    assert masks[0].any() and (masks[0] != masks[1]).mean() < 0.01


@pytest.mark.parametrize("seed", range(100, 118))
def test_hard_graphs(device, seed, monkeypatch):
    monkeypatch.setattr(devices, "_FEWEST_NODES", 0)
    graph = hard_graph(seed)[1]
    assert excess(po.embed(po.Graph(graph), device=device).values, dense_values(graph, 6)) <= 1


def test_a_linear_solve_takes_as_few_steps_as_the_kernels(pinned, device):
    own = solve(*pinned)
    with devices.computing_on(device):
        found = solve(*pinned)
    np.testing.assert_allclose(found.x, own.x, atol=2e-4)
    assert found.iterations <= own.iterations + 2


@pytest.mark.parametrize("shift", [1e-13, 1e-4, 2.0])
def test_the_cycle_is_symmetric_and_positive_definite(device, shift):
    links = po.Image(skimage.data.chelsea()[::12, ::12]).affinity()
    grid = System(links, links.sum(axis=1)).multigrid
    with devices.computing_on(device):
        chosen = devices.device_for(10**6)
        unit = chosen.put(np.eye(links.shape[0]))
        matrix = chosen.get(chosen.cycle(grid, (len(unit),))(unit, shift, chosen.zeros(unit.shape)))
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-12 * matrix.max())
    assert np.linalg.eigvalsh(matrix)[0] > 0


def test_each_column_has_its_own_shift(pinned, device):
    system, shifts = pinned[0], np.repeat([0.5, 1e-3, 1e-6, 0.5], 2)
    with devices.computing_on(device):
        chosen = devices.device_for(system.size)
        cycle = chosen.cycle(system.multigrid, (8,))
        rows = chosen.put(np.random.default_rng(0).random((system.size, 8)))
        together = chosen.get(cycle(rows, shifts, chosen.zeros(rows.shape)))
        for column, shift in enumerate(shifts):
            alone = chosen.get(cycle(rows, shift, chosen.zeros(rows.shape)))
            np.testing.assert_allclose(together[:, column], alone[:, column], rtol=1e-9)


def test_a_cycle_makes_few_calls_and_never_waits(pinned):
    counts = device_calls.of_a_cycle(pinned[0])
    assert 0 < counts["calls"] <= 35 and counts["waits"] == counts["bytes"] == 0


def test_a_conjugate_gradient_step_waits_once(pinned):
    counts = device_calls.of_a_step(*pinned)
    assert counts["waits"] == 1 and counts["bytes"] == 0 and counts["calls"] <= 60


def test_a_second_solve_uploads_only_its_right_hand_side(photo):
    system, b = device_calls.pinned_system(photo)
    first, second = (device_calls.of_a_solve(system, b)["bytes"] for _ in range(2))
    assert b.nbytes <= second < b.nbytes + 100 and first > 10 * second


def test_a_second_call_of_a_verb_uploads_no_matrix(photo):
    scene = po.Graph(photo.affinity())
    first, second = (device_calls.of_embed(scene)["bytes"] for _ in range(2))
    assert second < 16 * scene.size < first / 5  # The start lies on a coarser level.


def test_the_device_lets_go_of_a_system_that_is_gone(photo):
    system, b = device_calls.pinned_system(photo)
    device_calls.of_a_solve(system, b, 0.1)
    sent = weakref.ref(memory_of(torch.device("cpu")).level(system.operator))
    assert sent() is not None
    del system
    gc.collect()
    assert sent() is None


@pytest.mark.parametrize("name", ["cuda:99", "toaster", "meta"])
def test_a_device_that_cannot_be_used_is_named(cli, name):
    np.save("points.npy", np.random.default_rng(0).random((30, 2)))
    status, _, err = cli("groups", "points.npy", "--device", name)
    assert status == 2 and f"device '{name}' cannot be used" in err


def test_a_device_that_runs_out_of_memory_says_what_to_do(photo, monkeypatch):
    def full(*_):
        raise torch.cuda.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Memory, "noise", full)
    with pytest.raises(po.InputError, match=r"too little free memory.*leave the device out"):
        po.embed(photo, device="torch:cpu")
