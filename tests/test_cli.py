import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from answers import agreement, marks_at

import popout as po
from popout import examples
from popout.examples import iou
from popout.files import write

IMAGE, TRUTH = examples.discs(0, ((26, 32, 15, 0.55), (72, 32, 17, 1.0)), (64, 100), 0.05)


def save(array, name):
    PIL.Image.fromarray(np.clip(array, 0, 255).astype(np.uint8)).save(name)


def load(name):
    with PIL.Image.open(name) as image:
        return np.asarray(image)


@pytest.fixture(autouse=True)
def inputs(cli):
    save(40 + 180 * IMAGE, "in.png")
    save(marks_at(TRUTH.shape, np.s_[30:34, 20:30], np.s_[32, 45:95]), "marks.png")
    save(np.where(TRUTH == 1, 230, 60), "prefer.png")
    save(40 + 180 * IMAGE * (TRUTH != 1), "empty.png")
    pd.DataFrame(examples.clusters().data, columns=["a", "b"]).to_csv("points.csv")


@pytest.mark.parametrize(
    "hint",
    [
        "--marks marks.png",
        "--box 6,12,46,52",
        "--prefer prefer.png",
        "--background empty.png",
        "--attend 26,32,16",
        "--marks marks.png --method mrf",
        "--box 0,0,50,64 --shape shapes",
        "--marks marks.png --must-link 26,32,20,25 --cannot-link 26,32,72,32",
    ],
)
def test_each_hint_finds_the_faint_disc(cli, hint):
    Path("shapes").mkdir()
    save(255 * (TRUTH != 2), "shapes/disc.png")
    status, out, _ = cli(
        "figure",
        "in.png",
        *hint.split(),
        "-o",
        "mask.png",
        "-o",
        "mask.npy",
        "--overlay",
        "look.jpg",
        "--cutout",
        "cut.png",
    )
    mask = load("mask.png")
    assert status == 0 and "1 figure" in out and iou(mask, TRUTH == 1) > 0.9
    np.testing.assert_array_equal(np.load("mask.npy"), mask)
    np.testing.assert_array_equal(load("cut.png")[..., 3], 255 * mask)
    np.testing.assert_array_equal(load("cut.png")[..., 0], load("in.png") * mask)
    assert load("look.jpg").shape == (64, 100, 3)


def test_groups_of_a_table(cli):
    assert (
        cli(
            "groups",
            "points.csv",
            "--columns",
            "a,b",
            "-k",
            3,
            "-o",
            "out.csv",
            "--overlay",
            "out.png",
        )[0]
        == 0
    )
    written = pd.read_csv("out.csv")
    pd.testing.assert_frame_equal(written.iloc[:, :3], pd.read_csv("points.csv"))
    assert (
        agreement(written["label"], examples.clusters().truth) == 1
        and written["confidence"].between(0, 1).all()
    )


def test_embed_matches_python(cli):
    assert (
        cli(
            "embed",
            "in.png",
            "-n",
            4,
            "-o",
            "v.npy",
            "-o",
            "v.png",
            "-o",
            "v.tif",
            "--scale",
            "floor=0.01",
        )[0]
        == 0
    )
    np.testing.assert_array_equal(
        np.load("v.npy"), po.embed(po.read("in.png", floor=0.01), n=4).vectors
    )
    np.testing.assert_allclose(po.read("v.tif").pixels.reshape(-1, 4), np.load("v.npy"), rtol=1e-6)


def test_graphs_and_edgels_are_written_and_drawn(cli):
    Path("edges.csv").write_text("source,target\n$a^,b\nb,c\n$a^,c\nc,d\nd,e\ne,f\nd,f\n")
    assert cli("groups", "edges.csv", "-o", "out.csv", "--overlay", "out.svg")[0] == 0
    assert pd.read_csv("out.csv").groupby("label")["node"].sum().tolist() == ["$a^bc", "def"]
    assert (
        cli("figure", "in.png", "--as", "edgels", "-o", "out.csv", "--overlay", "out.png")[0] == 0
    )
    assert pd.read_csv("out.csv")["label"].max() == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("figure gone.png -o o.png", "gone.png: no such file"),
        ("figure cut.png -o o.png", "cut.png cannot be read"),
        ("figure in.png -o in.png", "is an input"),
        ("figure in.png --marks marks.png --overlay ./marks.png", "is an input"),
        ("figure in.png -o o.png --overlay o.png", "two outputs"),
        ("figure in.png -o nowhere/o.png", "no folder"),
        ("figure in.png -o in.png/masks/", "in.png/masks cannot be made"),
        ("groups old.xls -o o.csv", "a table as .csv or .xlsx"),
        ("figure in.png -o o.jpg", "--overlay draws"),
        ("figure in.png --box 1,2,3 -o o.png", "X0,Y0,X1,Y1"),
        ("figure in.png --box 200,0,300,9 -o o.png", "holds nothing"),
        ("groups in.png --box 0,0,9,9 -o o.png", "Box works with figure"),
        ("groups points.csv --columns a,z -o o.csv", "no column 'z'"),
        ("groups points.csv --features dinov2 -o o.csv", "not an option for points"),
        ("groups points.csv -k many", "-k"),
        ("groups points.csv -k 0", "at least 1"),
        ("embed in.png", "-o"),
        ("divide in.png", "divide"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, command, message):
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:200])
    Path("old.xls").write_bytes(b"\xd0\xcf\x11")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = cli(*command.split())
    assert status == 2 and err.count("\n") == 1 and message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("failure", [OSError("disk full"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_outputs(cli, monkeypatch, failure):
    def fail(scene, labels, names, path):
        path.write_text("half")
        raise failure

    monkeypatch.setattr(write, "write_overlay", fail)
    Path("o.png").write_text("old")
    before = set(Path().iterdir())
    status, _, err = cli("figure", "in.png", "-o", "o.png", "--overlay", "look.png")
    assert status == 1 and err.count("\n") == 1
    assert set(Path().iterdir()) == before and Path("o.png").read_text() == "old"


@pytest.mark.parametrize(
    "name", ["o.png", "o.tif", "o.nii", "o.nrrd", "o.zarr", "o.npy", "o.csv", "o.json"]
)
def test_a_write_that_fails_names_the_file(cli, name):
    resource = pytest.importorskip("resource")
    assert cli("figure", "in.png")[0] == 0  # Kernels are cached before the limit.
    before, usual = set(Path().iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    try:
        status, _, err = cli("figure", "in.png", "-o", name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert status == 1 and err.startswith(f"popout: {name} cannot be written: ")
    assert set(Path().iterdir()) == before


def test_a_picture_too_long_for_its_format_is_refused(cli):
    save(np.zeros((2, 16384)), "long.png")
    status, _, err = cli("figure", "long.png", "--cutout", "cut.webp")
    assert status == 2 and "cut.webp: its format holds 16,383" in err


def test_a_name_that_standard_output_cannot_spell(cli, monkeypatch):
    Path("in.png").rename("细胞.png")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
        assert cli("figure", "细胞.png", "-o", "masks/")[0] == 0
    assert load("masks/细胞.png").any()


def test_patterns_that_the_shell_left_are_expanded(cli):
    save(load("in.png"), "in[1].png")
    assert cli("figure", "in*.png", "-o", "masks/")[0] == 0
    assert sorted(path.name for path in Path("masks").glob("*.png")) == ["in.png", "in[1].png"]
    assert cli("figure", "in[1].png")[0] == 0
    assert "*.gif: no such file" in cli("figure", "*.gif")[2]


def test_a_private_output_stays_private_when_it_is_replaced(cli):
    Path("o.png").touch(0o600)
    assert cli("figure", "in.png", "-o", "o.png")[0] == 0 and load("o.png").any()
    assert Path("o.png").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("options", "table"),
    [
        ("--marks", "x;y;label\n26,000;32;1\n72;32;2\n"),
        ("--box 0,0,50,64 --prefer", "x;y;preference\n26;32;1,000\n"),
        ("--marks marks.png --must-link", "x1;y1;x2;y2\n26,000;32;20;25\n"),
    ],
)
def test_the_decimal_mark_serves_the_hints_of_a_picture(cli, options, table):
    Path("hints.csv").write_text(table)
    command = "figure", "in.png", *options.split(), "hints.csv", "-o", "o.png"
    assert "--decimal" in cli(*command)[2]
    assert cli(*command, "--decimal", ",")[0] == 0 and iou(load("o.png"), TRUTH == 1) > 0.9
