"""Tables of groups, against scikit-image, pandas and NetworkX; and from the command line."""

import networkx as nx
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
from skimage.measure import regionprops_table
from things import balls, photographed

import popout as po
from popout.cli import main
from popout.scenes import tiling


def table_of(scene, labels):
    return po.Grouping(scene, labels, labels * 0.0, po.Report()).table()


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(each) for each in arguments])
    return stopped.value.code


def discs(count, seed=0):
    truth = balls((60, 200), [(30, 20 + 32 * k) for k in range(count)], 9.0)
    return (150 * photographed(np.random.default_rng(seed), truth).clip(0)).astype(np.uint8)


@pytest.mark.parametrize("spacing", [(0.5, 0.5), (2, 0.5), (3, 0.5, 1)])
def test_an_image_s_table_is_scikit_image_s(spacing, monkeypatch):
    monkeypatch.setattr(tiling, "_SIDE", {2: 16, 3: 16})
    random, ndim = np.random.default_rng(0), len(spacing)
    labels = 3 * balls((40,) * ndim, random.uniform(0, 40, (7, ndim)), random.uniform(3, 9, 7))
    pixels = 1e6 + random.normal(size=(*labels.shape, 2))
    table = table_of(po.Image(pixels, -1, spacing), labels)
    pairs = {
        "label": "label",
        "size": "area",
        "x": f"centroid-{ndim - 1}",
        "y": f"centroid-{ndim - 2}",
        "length": "axis_major_length",
        "width" if ndim == 2 else "thickness": "axis_minor_length",
        "diameter": "equivalent_diameter_area",
        "mean_channel2": "intensity_mean-1",
        "std_channel1": "intensity_std-0",
        "max_channel1": "intensity_max-0",
    } | ({"solidity": "solidity"} if ndim == 2 else {})
    names = {name.split("-")[0] for name in pairs.values()} | {"bbox"}
    theirs = regionprops_table(labels, pixels, names, spacing=spacing)
    for own, other in pairs.items():
        assert np.allclose(table[own], theirs[other], 1e-7), own
    assert np.allclose(table.x1, theirs[f"bbox-{2 * ndim - 1}"] * spacing[-1])


def test_angles_run_anticlockwise_from_the_x_axis():
    labels = np.zeros((30, 30), int)
    labels[2, 2:12], labels[5:15, 2], labels[np.arange(28, 18, -1), np.arange(10, 20)] = 1, 2, 3
    assert table_of(po.Image(labels), labels).angle.tolist() == pytest.approx([0, 90, 45])


def test_points_and_graphs_have_counts_and_centres():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(90, 2)), columns=["age", "size"])
    frame["kind"], labels = random.choice(["a", "b"], 90), np.arange(90) % 3
    table, means = table_of(po.Points(frame), labels), frame[["age", "size"]].groupby(labels).mean()
    assert table.columns.tolist() == ["label", "size", "age", "mean_size"]
    assert table["size"].tolist() == [30, 30] and np.allclose(table.iloc[:, 2:], means[1:])
    places = po.Points(pd.DataFrame({"lat": [10, 10.0], "lon": [179, -179.0]}))
    assert abs(table_of(places, np.ones(2, int)).longitude[0]) == pytest.approx(180)

    club = nx.Graph(nx.karate_club_graph().edges)
    result = po.groups(po.Graph(club), po.Marks({0: "teacher", 33: "officer"}))
    table, side = result.table(), np.array(club)[result.labels == 1]
    assert table.name.tolist() == ["officer", "teacher"] and table.centre.tolist() == [33, 0]
    assert table.weight_out[0] == nx.cut_size(club, side)


def test_a_file_s_units_and_channel_names_reach_the_table(tmp_path):
    channels = np.stack([discs(3), discs(3) // 2])
    said = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "Channel": {"Name": ["DAPI", "=GFP"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", channels, metadata={"axes": "CYX"} | said)
    assert run("objects", tmp_path / "a.ome.tif", "--table", tmp_path / "a.xlsx") == 0
    table = pd.read_excel(tmp_path / "a.xlsx")
    assert set(table.unit) == {"um"} and np.allclose(table.diameter, 9, atol=0.5)
    assert np.allclose(table["mean_DAPI"], 2 * table["mean_=GFP"], 0.02)


def test_a_folder_gives_one_table_also_when_it_resumes(tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    for name, count in (("=a", 2), ("b", 5)):
        PIL.Image.fromarray(discs(count)).save(folder / f"{name}.png")
    PIL.Image.new("L", (50, 50)).save(folder / "empty.png")
    (folder / "c.png").write_bytes(b"broken")
    command = "objects", folder, "-o", f"{tmp_path}/out/", "--table", tmp_path / "all.csv"
    assert run(*command) == 2
    assert pd.read_csv(tmp_path / "all.csv").file.tolist() == ["'=a.png"] * 2 + ["b.png"] * 5
    PIL.Image.fromarray(discs(3)).save(folder / "c.png")
    assert run(*command) == 0 and "3 of 4 inputs are done" in "".join(capsys.readouterr())
    assert pd.read_csv(tmp_path / "all.csv").groupby("file").size().tolist() == [2, 5, 3]
    assert pd.read_csv(tmp_path / "out/summary.csv").groups.tolist() == [2, 5, 3, 0]
    assert run("objects", folder, "--table", folder / "b.png") == 2
