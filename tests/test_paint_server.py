"""What the page's server opens, whom it answers, and what it refuses."""

import io
import socket
from urllib.parse import urlsplit

import nibabel
import numpy as np
import PIL.Image
import pytest
from easels import (
    DISCS,
    LEFT,
    Refused,
    Tab,
    pixels,
    save_photo,
    saved,
    serving,
)

import popout as po
from popout import examples
from popout.paint import networks


def test_a_stale_tab_reaches_its_own_photo_or_waits(folder):
    with serving(folder) as url:
        stale = Tab(url, "b.png")
    port = urlsplit(url).port
    with serving(folder / "c.png", port), pytest.raises(Refused, match="503"):
        stale.edit("draw", stroke={"tool": "mark", "points": [LEFT]})
    (folder / "a.png").unlink()
    with serving(folder, port):
        stale.draw(LEFT)
    assert [path.name for path in folder.glob("*.json")] == ["b.png.popout.json"]


def test_a_scan_has_three_planes_to_scale_and_automatic_contrast(tmp_path, cli):
    x, y, z = np.indices((40, 48, 16))
    ball = (x - 14) ** 2 + (y - 28) ** 2 + (3 * (z - 9)) ** 2 < 121
    values = 500 + 300 * ball + np.random.default_rng(0).normal(0, 20, ball.shape)
    values[2:5, 2:4, 9] = 65535
    scan = nibabel.Nifti1Image(values.astype(np.uint16), np.diag([-1, 1, 3, 1]))
    nibabel.save(scan, path := tmp_path / "scan.nii.gz")
    with serving(path) as url:
        tab = Tab(url)
        planes = {each["name"]: (each["across"], each["down"]) for each in tab.scene["planes"]}
        assert next(iter(planes)) == "Axial" and tab.shown["verb"] == "figure"
        assert planes["Axial"] == ([0, -1], [-1, 0])
        assert planes["Coronal"] == ([0, -1], pytest.approx([-1 / 3, 0]))
        shown = pixels(io.BytesIO(tab.ask(f"{tab.path}/backdrop", axis=2, slice=9)))
        assert np.median(shown[ball[..., 9]]) > 180 > 80 > np.median(shown)
        tab.draw((28, 12), (28, 16), axis=2, slice=9)
        tab.draw((2, 30), (13, 30), axis=1, slice=28, label=2, radius=0.5)
        tab.draw((12, 0), (44, 28), tool="box", axis=2, slice=9)
        labels = nibabel.load(tab.export("labels", tmp_path)).get_fdata()
    marks = saved(path).biases(po.read(path))[0].labels
    assert marks[14, 28, 9] == 1 and marks[30, 28, 8] == marks[20, 46, 0] == 2
    assert examples.iou(labels, ball) > 0.9


def test_features_that_are_asked_for_override_saved_hints(photo, tmp_path, cli, monkeypatch):
    def discs_alike(picture, name):
        assert name == "dinov2" and loaded == [name]
        return 1.0 * (DISCS[2::4, 2::4, None] > 0)

    loaded = []
    stand_in = networks.NETWORKS["dinov2"]._replace(load=loaded.append)
    monkeypatch.setitem(networks.NETWORKS, "dinov2", stand_in)
    monkeypatch.setattr(networks, "_loads", {})
    monkeypatch.setattr("popout.scenes.image.network_features", discs_alike)
    po.Painting(DISCS.shape).add(po.Stroke("mark", [LEFT], 3)).save(f"{photo}.popout.json")
    with serving(photo, features="dinov2") as url:
        tab = Tab(url)
        labels, scene = tab.labels(tmp_path), po.read(photo, features="dinov2")
        assert tab.shown["guide"] == saved(photo).features == "dinov2"
        assert np.array_equal(labels, po.figure(scene, *saved(photo).biases(scene)).labels)
        arguments = ("--hints", photo.parent, "--device", "torch:cpu", "-o", "a.png")
        assert cli("figure", photo, *arguments)[0] == 0
        assert tab.edit("go_by", guide="colour")["painting"]["guide"] == "colour"
    assert (pixels("a.png") == labels).mean() > 0.999


def test_the_page_opens_on_what_suits_the_scene(tmp_path):
    save_photo(tmp_path / "photo.png")
    PIL.Image.fromarray(examples.slide(0, 45).data).save(tmp_path / "slide.png")
    np.save(tmp_path / "many.npy", np.random.default_rng(0).normal(size=(60, 6)))
    with serving(tmp_path) as url:
        tabs = {name: Tab(url, name) for name in ("photo.png", "slide.png", "many.npy")}
        assert [tab.shown["verb"] for tab in tabs.values()] == ["figure", "objects", "groups"]
        many = tabs["many.npy"]
        assert not many.scene["axes"] and len(many.scene["columns"]) == 6
        assert np.isfinite(np.frombuffer(many.ask(f"{many.path}/places"))).sum() == 120
        assert all(tab.ask(f"{tab.path}/thumbnail").startswith(b"\x89PNG") for tab in tabs.values())


def test_only_its_own_page_is_served(photo):
    photo.with_name("secret.txt").write_text("secret")
    with serving(photo) as url:
        tab, port = Tab(url), urlsplit(url).port
        undo = f"{tab.path}/edit/undo"
        assert tab.ask(undo, {}, {"Origin": url[:-1]}, id="1")["painting"]
        with pytest.raises(Refused, match="403"):
            tab.ask("/inputs", None, {"Host": f"example.com:{port}"})
        for origin in ("http://example.com", "null", "http://127.0.0.1:1"):
            with pytest.raises(Refused, match="403"):
                tab.ask(undo, {}, {"Origin": origin}, id="2")
        for path in ("/secret.txt", "/../server.py", f"/{photo}", "/docs", "/inputs/0"):
            with pytest.raises(Refused, match=r"404|503"):
                tab.ask(path)
        for action, given in [
            ("draw", {"stroke": {"tool": "mark"}}),
            ("draw", {"stroke": {"tool": "mark", "elements": [10**9]}}),
            ("draw", {"stroke": {"tool": "mark", "points": [LEFT], "slice": 4}}),
            ("pick", {"element": -1}),
            ("count", {"k": 0}),
            ("go_by", {"guide": "../model"}),
            ("fly", {}),
        ]:
            with pytest.raises(Refused, match="400"):
                tab.edit(action, **given)
    assert not list(photo.parent.glob("*.json"))


def test_bad_input_is_refused_before_serving(cli, photo):
    po.Painting((3, 3)).save("other.json")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in [
            (["missing.png"], "no such file"),
            ([photo, "--hints", "other.json"], "painted on shape"),
            ([photo.parent, "--hints", "other.json"], "needs a folder"),
            ([photo, "--features", "vit"], "colour or dinov2"),
            ([photo, "--port", taken.getsockname()[1]], "cannot be used"),
        ]:
            status, out, err = cli("paint", "--no-browser", *arguments)
            assert (status, out) == (2, "") and cause in err
