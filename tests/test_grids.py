"""Things on a ruled grid, and grids whose squares are the things."""

import crowded_shapes
import numpy as np
import pytest
import ruled_shapes
import zarr
from scipy import ndimage
from test_crowded_objects import drawn, found
from things import object_f1

import popout as po
from popout.scenes import tiling

GRID = [[(x, 0), (x, 300)] for x in range(20, 400, 45)]
GRID += [[(0, y), (400, y)] for y in range(20, 300, 45)]


@pytest.mark.parametrize("is_dark", [False, True])
def test_a_few_cells_on_a_grid_are_the_objects_and_else_its_squares(is_dark):
    cells = [(45, 45), (155, 133), (290, 200), (350, 90)]
    full, empty = (abs(is_dark - drawn(GRID, each, width=3)[0]) for each in (cells, ()))
    labels = found(full)
    assert labels.max() == 4 and all(labels[y, x] for x, y in cells)
    assert found(empty).max() >= 48
    marks = np.zeros(full.shape, int)
    for x in (85, 175, 265):
        marks[260:270, x : x + 10] = 1
    assert found(full, po.Marks(marks)).max() >= 44


def test_two_coins_on_graph_paper_but_not_two_stains():
    y, x = np.indices((240, 320))
    paper = np.where((y % 16 < 2) | (x % 16 < 2), 0.6, 0.9)
    distances = np.minimum(np.hypot(x - 90, y - 100), np.hypot(x - 230, y - 150))
    coins, stains = (
        np.random.default_rng(0).normal(ndimage.gaussian_filter(each, 0.7), 0.01)
        for each in (
            np.where(distances < 25, 0.3, paper),
            paper - np.exp(-(distances**2) / 900) / 6,
        )
    )
    assert object_f1(ndimage.label(distances < 25)[0], found(coins)) == 1
    assert found(stains).max() > 200


@pytest.mark.parametrize("flaw", ["missing", "chipped", "staggered"])
def test_flawed_tiles_are_still_the_objects(flaw):
    y, x = np.indices((300, 400)) + 2
    x = x + 20 * (y // 40 % 2) * (flaw == "staggered")
    is_gap = (y % 40 < 4) | (x % 40 < 4)
    for row, column in ((1, 2), (3, 6), (5, 3), (5, 8)):
        if flaw == "missing":
            is_gap |= (y // 40 == row) & (x // 40 == column)
        else:
            shift = 1.5 if flaw == "chipped" else 22
            is_gap |= np.hypot(y - 40 * row - shift, x - 40 * column - shift) < 8
    image = np.random.default_rng(0).normal(ndimage.gaussian_filter(0.8 - 0.6 * is_gap, 0.7), 0.01)
    assert found(image).max() >= 60


@pytest.mark.parametrize("margin", [0, 30])
@pytest.mark.parametrize("every", [1, 5])
def test_tiles_with_a_glint_or_a_pip_are_still_the_objects(margin, every):
    y, x = np.indices((280, 360)) + 2
    is_pip = (np.hypot(y % 40 - 22, x % 40 - 22) < 5) & ((y // 40 + 2 * (x // 40)) % every == 0)
    tones = np.where((y % 40 < 4) | (x % 40 < 4), 0.2, 0.6 + 0.3 * is_pip)
    image = ndimage.gaussian_filter(np.pad(tones, margin, constant_values=0.2), 0.7)
    result = po.objects(po.Image(np.random.default_rng(0).normal(image, 0.01)))
    assert not any("grid" in each for each in result.report.notes)


def test_a_desk_beside_the_paper_does_not_keep_the_grid():
    image, truth = crowded_shapes.drawn("Screws and nuts on graph paper", 0)
    edges = (0, 0), (0, 40)
    image = np.pad(image, (*edges, (0, 0)), constant_values=0.05)
    assert object_f1(np.pad(truth, edges), found(image)) > 0.9


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_screws_and_nuts_on_graph_paper(seed):
    image, truth = crowded_shapes.drawn("Screws and nuts on graph paper", seed)
    assert object_f1(truth, found(image)) == 1


@pytest.mark.parametrize("name", ruled_shapes.FAMILIES)
def test_things_on_a_grid_and_flawed_tiles_are_counted(name):
    image, truth = ruled_shapes.drawn(name, 2)
    assert object_f1(truth, found(image)) > 0.8


@pytest.mark.parametrize(("name", "seed"), [("Seeds on a plain weave", 8), ("Seeds on gauze", 4)])
def test_what_is_left_of_a_cloth_does_not_outvote_the_seeds(name, seed):
    image, truth = ruled_shapes.drawn(name, seed)
    assert object_f1(truth, found(image)) > 0.9


def test_what_surrounds_some_keys_is_no_lone_thing():
    image, truth = ruled_shapes.drawn("Tiles, with signs, in a margin", 217)
    assert object_f1(truth, found(image)) > 0.8


def test_hollow_cells_on_a_grid():
    y, x = np.indices((300, 400))
    cells = [(45, 45), (155, 133), (290, 200), (350, 90), (112, 236), (240, 60)]
    distances = np.array([np.hypot(x - across, y - down) for across, down in cells])
    image = np.where(distances.min(axis=0) < 12, 0.3, drawn(GRID, width=2)[0])
    image[abs(distances.min(axis=0) - 11) < 1.5] = 0.9
    truth = (distances.argmin(axis=0) + 1) * (distances.min(axis=0) < 12.5)
    assert object_f1(truth, found(ndimage.gaussian_filter(image, 0.6))) == 1


def test_a_mark_on_a_faint_cell_brings_its_like():
    bold, faint = [(45, 45), (155, 133), (290, 200), (350, 90)], [(85, 175), (265, 40), (180, 262)]
    image = drawn(GRID, bold, width=2)[0] + 0.08 * (drawn([], faint)[1] > 0)
    marks = np.zeros(image.shape, int)
    marks[174:177, 84:87] = 1
    labels = found(image, po.Marks(marks))
    assert labels.max() == 7 and all(labels[y, x] for x, y in bold + faint)


def test_tiles_on_disk_lose_their_grid_too(tmp_path, monkeypatch):
    image, truth = crowded_shapes.drawn("Screws and nuts on graph paper", 0)
    zarr.save_array(tmp_path / "in.zarr", image)
    monkeypatch.setattr(tiling, "_SIDE", {2: 128, 3: 32})
    result = po.in_chunks("objects", tmp_path / "in.zarr", tmp_path / "out.zarr")
    assert result.labels.nchunks > 1 and object_f1(truth, result.labels[:]) == 1
