"""Folders, and Zarr scenes in chunks: on threads, and on a real cluster of processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import skimage.data
import zarr
from answers import agreement, marks_at
from distributed import Client
from ome_files import written_ome
from planted import ball_volume, spider
from scipy import ndimage

import popout as po
from popout import examples
from popout.examples import iou
from popout.files.outputs import draft_of, remove_drafts

WORKER_BYTES = 600e6


def pixels(path):
    with PIL.Image.open(path) as picture:
        return np.asarray(picture)


def stored(path, array, **options):
    zarr.create_array(path, data=array, chunks=(64,) * array.ndim, **options)
    return path


def photos_with_marks(count):
    """In each, a different one of two like discs is marked."""
    truths = {}
    for folder in ("photos", "marks"):
        Path(folder).mkdir()
    for k in range(count):
        image, truth = examples.discs(k, ((25, 30, 14, 1.0), (75, 30, 14, 1.0)), (60, 100))
        marks = np.zeros(truth.shape, np.uint8)
        marks[30, 22:28], marks[30, 72:78], marks[3, 3:90] = 1 + k % 2, 2 - k % 2, 2
        PIL.Image.fromarray(np.uint8(np.clip(60 + 120 * image, 0, 255))).save(f"photos/p{k}.png")
        PIL.Image.fromarray(marks).save(f"marks/P{k}.tif")
        truths[f"p{k}"] = truth == 1 + k % 2
    return truths


def assert_masks(truths):
    assert all(iou(pixels(f"masks/{name}.png"), truth) > 0.9 for name, truth in truths.items())


@pytest.fixture(scope="module")
def cluster():
    with Client(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=WORKER_BYTES,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as client:
        yield client


def test_a_folder_goes_on_past_bad_files_and_redoes_only_what_changed(cli):
    truths = photos_with_marks(4)
    Path("photos/=bad.png").write_text("no picture")
    Path("marks/=bad.png").write_text("no picture")
    Path("photos/notes.txt").write_text("taken in May")
    os.rename("marks/P3.tif", "P3.tif")
    command = "figure", "photos", "--marks", "marks", "-o", "masks/", "--overlay", "looks"
    status, _, err = cli(*command)
    assert status == 2 and "2 of 5 inputs failed" in err and "no file for p3.png" in err
    summary = pd.read_csv("masks/summary.csv", index_col="input")
    assert summary["status"].tolist() == ["failed", "done", "done", "done", "failed"]
    assert summary.loc["photos/p1.png", "labelled"] == pixels("masks/p1.png").sum()

    os.remove("photos/=bad.png")
    os.rename("P3.tif", "marks/P3.tif")
    os.utime("marks/P0.tif", (0, 0))
    os.remove("looks/p1.png")
    status, out, _ = cli(*command)
    assert status == 0 and "1 of 4 inputs are done already" in out and "p2.png" not in out
    assert_masks(truths)
    assert "done already" not in cli(*command, "--method", "pinned")[1]


def test_boxes_and_like_names_in_a_folder(cli):
    truths = photos_with_marks(2)
    PIL.Image.fromarray(pixels("photos/p1.png")).save("photos/p1.bmp")
    Path("boxes.csv").write_text(
        "Name;X0;Y0;X1;Y1\np0;5;10;45;50,000\np1.png;55;10;95;50\np1.bmp;5;10;45;50\n"
    )
    assert cli("figure", "photos", "--box", "boxes.csv", "--decimal", ",", "-o", "masks")[0] == 0
    assert_masks({"p0": truths["p0"], "p1.png": truths["p1"], "p1.bmp": truths["p0"]})


@pytest.mark.parametrize("output", ["photos/", "marks", "photos/{name}.tif", "one.png"])
def test_results_never_go_among_the_inputs(cli, output):
    photos_with_marks(2)
    before = sorted(Path().rglob("*"))
    assert cli("figure", "photos", "--marks", "marks", "-o", output)[0] == 2
    assert sorted(Path().rglob("*")) == before


def test_a_killed_run_resumes(cli):
    truths = photos_with_marks(30)
    command = ["figure", "photos", "--marks", "marks", "-o", "masks/"]
    with subprocess.Popen(
        [sys.executable, "-m", "popout", *command], stdout=subprocess.DEVNULL
    ) as process:
        while len(list(Path().glob("masks/p*.png"))) < 8:
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    Path("masks/.0123abcd-p29.png").write_text("half a file")
    status, out, _ = cli(*command)
    assert status == 0 and "of 30 inputs are done already" in out
    assert_masks(truths)
    assert not list(Path("masks").glob(".*.png"))


def test_a_folder_on_a_cluster(cli, cluster):
    truths = photos_with_marks(4)
    assert (
        cli(
            "figure",
            "photos",
            "--marks",
            "marks",
            "-o",
            "masks",
            "--scheduler",
            cluster.scheduler.address,
        )[0]
        == 0
    )
    assert_masks(truths)


def test_a_model_counts_objects_in_chunks_on_a_cluster(tmp_path, cluster):
    (first, marked), (other, truth) = examples.slide(0), examples.slide(1)
    marks = np.zeros(marked.shape, int)
    marks[20::40] = np.where(marked[20::40], 1, 2)
    model = po.learn(po.Image(first), po.Marks(marks))
    zarr.save_array(tmp_path / "in.zarr", np.tile(other, (1, 11, 1)))
    paths = tmp_path / "in.zarr", tmp_path / "out.zarr"
    found = po.in_chunks("objects", *paths, model, scheduler=cluster)
    assert found.labels.nchunks > 1 and abs(len(found.table()) - 11 * truth.max()) <= 11
    assert examples.iou(found.labels[:], np.tile(truth, (1, 11))) > 0.85


def test_workers_hold_little_of_a_volume_and_one_may_be_killed(tmp_path, cluster):
    """A mark at one end labels a bar through every chunk, and not its unmarked twin."""
    paths = [tmp_path / f"{name}.zarr" for name in ("volume", "labels", "marks")]
    shape, bar = (240, 240, 640), np.s_[51:97, 60:105, 33:601]
    volume = zarr.create_array(paths[0], shape=shape, chunks=(60, 100, 128), dtype="f8")
    marks = zarr.create_array(paths[2], shape=shape, chunks=(100,) * 3, dtype="u1")
    volume[bar] = volume[170:210, 170:210, 33:601] = 1
    marks[70, 80, 50:60], marks[230, 20, 20:60] = 1, 2
    pixels, seeds = (array[40:120, 40:120, :80] for array in (volume, marks))
    seeds[-1] = 2
    small = stored(tmp_path / "part.zarr", pixels), stored(tmp_path / "seeds.zarr", seeds)
    (survivor, _), (_, victim) = cluster.run(os.getpid).items()
    killed = []

    def trace_memory():
        # Loading the modules and kernels is not measured.
        po.in_chunks("figure", small[0], tmp_path / "warm.zarr", marks=small[1])
        tracemalloc.start()

    def kill_one(step):
        if step.startswith("following pixel edges:") and int(step.split()[-3]) > 20 and not killed:
            os.kill(victim, signal.SIGKILL)
            killed.append(victim)

    cluster.run(trace_memory, workers=[survivor])
    found = po.in_chunks("figure", *paths[:2], marks=paths[2], scheduler=cluster, progress=kill_one)
    peak = cluster.run(lambda: tracemalloc.get_traced_memory()[1])[survivor]
    cluster.run(tracemalloc.stop)
    inside = found.labels[bar]
    assert killed and inside.mean() > 0.999 and found.sizes[1] < 1.001 * inside.size
    assert 0 < peak < volume.nbytes / 3
    cluster.wait_for_workers(2)


def assert_like_memory(cli, verb, *options):
    for output in ("chunks.zarr", "whole.npy"):
        status, out, err = cli(verb, "scene.zarr", *options, "-o", output)
        assert status == 0, err
        assert ("pixels" in out) == (output == "whole.npy")  # Only that one read the scene whole.
    node, whole = zarr.open("chunks.zarr"), np.load("whole.npy")
    labels = node[...] if isinstance(node, zarr.Array) else written_ome("chunks.zarr")[3].squeeze()
    assert (labels == whole).mean() > 0.9999 and iou(labels, whole) > 0.999
    assert not list(Path().glob(".*"))
    return labels


def test_a_photo_in_chunks(cli):
    image, marks, truth = spider((1300, 2100), 2)
    stored("scene.zarr", image, zarr_format=2)
    labels = assert_like_memory(cli, "figure", "--marks", stored("marks.zarr", marks))
    assert labels[truth == 2].mean() > 0.97
    assert iou(assert_like_memory(cli, "figure", "--box", "800,400,1300,900"), truth == 1) > 0.95
    assert assert_like_memory(cli, "figure").max() == 1
    assert assert_like_memory(cli, "groups", "-k", "4").max() == 4


def test_ome_zarr_with_nan_and_marked_groups(cli):
    volume, marks, truth = ball_volume((60, 130, 130), 0.2)
    volume[:, :9] = np.nan
    axes = [
        {"name": "t", "type": "time"},
        {"name": "c", "type": "channel"},
        *({"name": name, "type": "space"} for name in "zyx"),
    ]
    level = {
        "path": "0",
        "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 2, 1, 1]}],
    }
    group = zarr.create_group(
        "scene.zarr", attributes={"ome": {"multiscales": [{"axes": axes, "datasets": [level]}]}}
    )
    group.create_array("0", data=volume[None, None])
    stored("marks.zarr", marks * np.uint16(300))
    assert "--mask-nan" in cli("groups", "scene.zarr", "-o", "chunks.zarr")[2]
    labels = assert_like_memory(cli, "groups", "--marks", "marks.zarr", "--mask-nan")
    assert iou(labels == 300, truth) > 0.98 and not labels[:, :9].any()
    assert written_ome("chunks.zarr")[1] == [1, 1, 2, 1, 1]


@pytest.mark.parametrize("shape", [(1100, 1200), (100, 110, 120)])
def test_nuclei_keep_one_id_across_chunks(cli, shape):
    random = np.random.default_rng(0)
    truth = ndimage.distance_transform_edt(random.random(shape) > 1e-4) < 6
    stored("scene.zarr", np.float32(truth + random.normal(0, 0.1, shape)))
    labels = assert_like_memory(cli, "figure")
    parts, count = ndimage.label(labels > 0, np.ones((3, 3)) if len(shape) == 2 else None)
    assert (
        iou(labels, truth) > 0.95
        and labels.max() == count == len(np.unique(parts * (count + 1) + labels)) - 1
    )


def test_every_hint_in_chunks(cli):
    places = (200, 300, 120, 1.0), (620, 300, 110, 0.6), (820, 90, 40, 0.8)
    image, truth = examples.discs(0, places, (600, 900), 0.05)
    stored("scene.zarr", np.float32(image))
    stored("empty.zarr", np.float32(np.where(truth == 2, image - 0.6, image)))
    stored("prefer.zarr", np.float32(np.where(truth == 2, 1, -1)))
    stored("marks.zarr", np.uint8(marks_at(truth.shape, np.s_[300, 600:640])))
    PIL.Image.fromarray(truth[150:450, 470:770] == 2).save("disc.png")
    for options in (
        ["--prefer", "prefer.zarr"],
        ["--background", "empty.zarr"],
        ["--attend", "620,300,100"],
    ):
        assert iou(assert_like_memory(cli, "figure", *options), truth == 2) > 0.95
    assert (
        iou(
            assert_like_memory(cli, "figure", "--shape", "disc.png", "--box", "450,130,800,470"),
            truth == 2,
        )
        > 0.95
    )
    linked = assert_like_memory(
        cli, "figure", "--marks", "marks.zarr", "--must-link", "620,300,820,90"
    )
    assert iou(linked, truth > 1) > 0.95
    boxed = assert_like_memory(cli, "figure", "--box", "480,160,760,440", "--box", "50,150,350,450")
    assert (boxed == np.array([0, 2, 1, 0])[truth]).mean() > 0.99
    links = "--must-link", "200,300,820,90", "--cannot-link", "200,300,620,300"
    assert (
        agreement(
            assert_like_memory(cli, "groups", "-k", "3", *links), np.where(truth == 3, 1, truth)
        )
        > 0.97
    )


def test_zarr_mistakes_are_refused_and_nothing_is_lost(cli):
    image, marks, _ = spider((100, 150), 2)
    for name, array in (
        ("scene", image),
        ("marks", marks),
        ("theirs", marks),
        ("short", marks[1:]),
    ):
        stored(f"{name}.zarr", array)
    for options, cause in [
        (["-o", "scene.zarr"], "is an input"),
        (["-o", "scene.zarr/labels.zarr"], "inside an input"),
        (["-o", "theirs.zarr"], "popout did not write it"),
        (["-o", "out.zarr", "--marks", "short.zarr"], "shape is (99, 150)"),
        (["-o", "out.zarr", "--marks", "marks.zarr", "--box", "0,0,20,20"], "contradictory"),
        (["-o", "out.zarr", "--box", "200,0,300,20"], "holds nothing"),
        (["-o", "out.png", "--scheduler", "tcp://127.0.0.1:1"], "--scheduler is for"),
    ]:
        status, _, err = cli("figure", "scene.zarr", *options)
        assert status == 2 and cause in err
    assert len(list(Path().iterdir())) == 4 and np.array_equal(zarr.open("theirs.zarr")[...], marks)
    assert assert_like_memory(cli, "figure", "--marks", "marks.zarr")[50, 75] == 1


def test_a_real_photo_in_chunks(cli):
    stored("scene.zarr", np.asarray(PIL.Image.fromarray(skimage.data.coffee()).resize((900, 600))))
    marks = np.zeros((600, 900), np.uint8)
    marks[120:480, 400:404], marks[50:500, 40:44], marks[50:500, 820:824] = 1, 2, 2
    assert assert_like_memory(cli, "figure", "--marks", stored("marks.zarr", marks)).mean() > 0.1
    sizes = np.bincount(assert_like_memory(cli, "groups", "-k", "25").ravel())[1:]
    assert (np.diff(sizes) <= 0).all()
    marks[300, 400], marks[301, 401] = 3, 4
    assert assert_like_memory(cli, "groups", "--marks", stored("four.zarr", marks)).max() == 4
    options = "--marks", "marks.zarr", "--mask", stored("mask.zarr", marks != 2), "-o", "out.zarr"
    assert "id 2 lies outside the mask" in cli("groups", "scene.zarr", *options)[2]


def test_files_of_the_user_are_not_replaced_by_implied_names(cli):
    photos_with_marks(2)
    Path("marks/P0.png").write_text("mine")
    Path("summary.csv").write_text("mine")
    assert "holds inputs" in cli("figure", "marks/P0.tif", "marks/P1.tif", "-o", "marks/")[2]
    assert "would be replaced" in cli("figure", "photos", "-o", "{name}-mask.png")[2]
    assert Path("marks/P0.png").read_text() == Path("summary.csv").read_text() == "mine"


def test_a_folder_of_results_is_listed_once_for_the_drafts_of_a_killed_run(tmp_path, monkeypatch):
    outputs, listed, glob = [tmp_path / f"{k}.PNG" for k in range(50)], [], Path.glob
    monkeypatch.setattr(Path, "glob", lambda *given: listed.append(given) or glob(*given))
    own, other = draft_of(outputs[7]), draft_of(tmp_path / "other.png")
    for draft in (own, other):
        draft.touch()
    remove_drafts(outputs)
    assert len(listed) == 1 and list(tmp_path.iterdir()) == [other]


def test_a_folder_s_inputs_are_run_or_said_to_be_left_out(cli):
    truths = photos_with_marks(2)
    PIL.Image.fromarray(pixels("photos/p1.png")).save("photos/p1.jfif", "JPEG", quality=95)
    os.remove("photos/p1.png")
    for name in ("p2.heic", "p0.xmp", "p0.png.popout.json", "~$book.npy"):
        Path("photos", name).write_text("other")
    status, out, _ = cli("figure", "photos", "--marks", "marks", "-o", "masks/")
    assert status == 0 and "other formats are left out (1, such as p2.heic)" in out
    assert_masks(truths)


def test_inputs_of_one_name_are_told_apart_by_their_folders(cli):
    truths = photos_with_marks(2)
    for day in ("mon", "tue"):
        shutil.copytree("photos", f"days/{day}")
    os.remove("days/tue/p1.png")
    outputs = "-o", "masks/", "--table", "new/all.csv"
    assert cli("figure", "days/*", "days/mon/p1.png", "--marks", "marks", *outputs)[0] == 0
    assert_masks({"mon_p0": truths["p0"], "tue_p0": truths["p0"], "p1": truths["p1"]})
    assert pd.read_csv("new/all.csv")["file"].nunique() == 3


@pytest.mark.parametrize("hint", ["--marks marks", "--box boxes.csv", "--box coco.json"])
def test_hints_find_a_name_whose_accents_macos_stores_apart(cli, hint):
    truth, typed, on_disk = photos_with_marks(1)["p0"], "caf\u00e9", "cafe\u0301"
    os.rename("photos/p0.png", f"photos/{on_disk}.png")
    os.rename("marks/P0.tif", f"marks/{typed}.tif")
    Path("boxes.csv").write_text(f"name,x0,y0,x1,y1\n{typed},5,10,45,50\n", "utf-8")
    coco = {
        "images": [{"id": 1, "file_name": f"{typed}.png"}],
        "categories": [{"id": 1, "name": "disc"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [5, 10, 40, 40]}],
    }
    Path("coco.json").write_text(json.dumps(coco))
    assert cli("figure", "photos", *hint.split(), "-o", "masks/")[0] == 0
    assert_masks({on_disk: truth})


def test_a_zarr_output_that_cannot_be_moved_into_place_leaves_the_old_one(cli, monkeypatch):
    photos_with_marks(1)
    command = "figure", "photos/p0.png", "-o", "out.zarr"
    assert cli(*command)[0] == 0
    before = zarr.open("out.zarr")[...]
    monkeypatch.setattr(Path, "replace", mock.Mock(side_effect=OSError("busy")))
    assert cli(*command)[0] == 1 and not list(Path().glob(".*"))
    assert before.any() and np.array_equal(zarr.open("out.zarr")[...], before)


@pytest.mark.parametrize("source", ["photos", "photos/p0.png"])
def test_a_table_of_boxes_is_an_input_too(cli, source):
    photos_with_marks(1)
    Path("boxes.csv").write_text(boxes := "name,x0,y0,x1,y1\np0,5,10,45,50\n")
    status, _, err = cli("figure", source, "--box", "boxes.csv", "--table", "boxes.csv")
    assert status == 2 and "is an input" in err and Path("boxes.csv").read_text() == boxes
