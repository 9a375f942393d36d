"""The GPU's code, run on PyTorch's CPU device against the Numba kernels."""

import numpy as np
import pytest
import skimage.data
import torch
from hard_graphs import dense_values, excess, hard_graph

import popout as po
from popout.engine import devices

DEVICES = ["torch:cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(scope="module")
def photo():
    return po.Image(skimage.data.chelsea()[::3, ::3])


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


@pytest.mark.parametrize("classes", [2, 3])
def test_linear_solves_match(photo, device, classes):
    marks = np.zeros(photo.shape, int)
    marks[50, 60:70], marks[5, 5:20], marks[90, 130:140] = 1, 2, classes
    own, found = (
        po.groups(photo, po.Marks(marks), method="pinned", device=each) for each in (None, device)
    )
    assert_ran_on_pytorch(found)
    np.testing.assert_allclose(found.confidence, own.confidence, atol=2e-3)


@pytest.mark.parametrize("seed", range(100, 118))
def test_hard_graphs(device, seed, monkeypatch):
    monkeypatch.setattr(devices, "_FEWEST_NODES", 0)
    graph = hard_graph(seed)[1]
    assert excess(po.embed(po.Graph(graph), device=device).values, dense_values(graph, 6)) <= 1


@pytest.mark.parametrize("name", ["cuda:99", "toaster", "meta"])
def test_a_device_that_cannot_be_used_is_named(cli, name):
    np.save("points.npy", np.random.default_rng(0).random((30, 2)))
    status, _, err = cli("groups", "points.npy", "--device", name)
    assert status == 2 and f"device '{name}' cannot be used" in err
