"""Mattes against a dense solve and planted alpha, and the cut-outs that use them."""

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile
from scipy import ndimage

import popout as po
from popout.engine.linear import solve
from popout.engine.sparse import from_pairs
from popout.engine.system import System
from popout.fitted.mattes import FITTED
from popout.methods import matting
from popout.verbs import matte

Y, X = np.mgrid[:120, :160]
RADII = np.hypot(X - 80, Y - 60)
SOFT, HARD = np.clip((42 - RADII) / 12, 0, 1), 1.0 * (RADII < 36)
RED = np.dstack([200 + Y / 4, 40 + X / 8, np.full(X.shape, 30)])
GREEN = np.dstack([20 + X / 4, 190 - Y / 4, 60 + Y / 3])
TRIMAP = (RADII < 27) + 2 * (RADII > 46)
STROKES = (RADII < 4) + 2 * (X < 3)


def blend(alpha, noise=0.0):
    mixed = alpha[..., None] * RED + (1 - alpha[..., None]) * GREEN
    return np.uint8(np.random.default_rng(0).normal(mixed, noise).round().clip(0, 255))


def test_the_solve_is_that_of_the_dense_matting_laplacian(monkeypatch):
    monkeypatch.setattr(matting, "_TOLERANCE", 1e-5)
    random = np.random.default_rng(1)
    colours = random.random((20, 24, 3), np.float32)
    places, matrix = np.arange(480).reshape(20, 24), np.zeros((480, 480))
    for window in np.lib.stride_tricks.sliding_window_view(places, (3, 3)).reshape(-1, 9):
        own = colours.reshape(-1, 3)[window].astype(float)
        own -= own.mean(axis=0)
        inverse = np.linalg.inv(own.T @ own + FITTED.flatness * np.eye(3))
        matrix[np.ix_(window, window)] += np.eye(9) - 1 / 9 - own @ inverse @ own.T
    known, band = np.float32(places % 24 > 12), abs(places % 24 - 12) < 9
    wanted, pull, free = random.random(band.sum()), random.random(band.sum()) / 9, band.ravel()
    sources = pull * wanted - matrix[free][:, ~free] @ known[~band]
    exact = np.linalg.solve(matrix[free][:, free] + np.diag(pull), sources)
    found = matting.solve_alpha(colours, np.ones_like(band), known, band, wanted, pull)
    np.testing.assert_allclose(found[band], exact.clip(0, 1), atol=1e-3)


def test_the_engine_solves_nodes_that_have_only_negative_weights():
    weights = np.where(np.arange(999) % 5 < 2, -0.3, 1.0)
    chain = from_pairs(1000, np.arange(999), np.arange(1, 1000), weights)
    system, b = System(chain, np.ones(1000), np.full(1000, 1.3)), np.cos(np.arange(1000))[:, None]
    exact = np.linalg.solve(system.matrix().toarray(), b)
    np.testing.assert_allclose(solve(system, b).x, exact, atol=1e-3)


@pytest.mark.parametrize("working", [matte.WORKING_PIXELS, 6000])
@pytest.mark.parametrize("hints", [[po.Marks(TRIMAP)], [po.Marks(STROKES)], []])
def test_a_matte_finds_planted_alpha(monkeypatch, hints, working):
    monkeypatch.setattr(matte, "WORKING_PIXELS", working)
    found = po.figure(po.Image(blend(SOFT, 1)), *hints)
    alpha = found.matte()
    assert alpha.dtype == np.float32 and (alpha.min(), alpha.max()) == (0, 1)
    assert abs(alpha - SOFT).sum() < 0.3 * abs((SOFT > 0.5) - SOFT).sum()


@pytest.mark.parametrize("working", [matte.WORKING_PIXELS, 6000])
@pytest.mark.parametrize("noise", [0, 6])
def test_a_hard_edge_stays_hard(monkeypatch, noise, working):
    monkeypatch.setattr(matte, "WORKING_PIXELS", working)
    found = po.figure(po.Image(blend(HARD, noise)), po.Box(30, 10, 130, 110))
    np.testing.assert_array_equal(found.matte(), HARD)


@pytest.mark.parametrize("working", [matte.WORKING_PIXELS, 6000])
def test_marks_boxes_and_the_mask_hold_in_a_matte(monkeypatch, working):
    monkeypatch.setattr(matte, "WORKING_PIXELS", working)
    marks = STROKES.copy()
    marks[60, 40:50], marks[60, 112:120] = 1, 2
    found = po.figure(po.Image(blend(SOFT), mask=Y < 95), po.Marks(marks), po.Box(9, 23, 150, 119))
    alpha = found.matte()
    assert (alpha[marks == 1] == 1).all() and not alpha[(marks == 2) | (Y >= 95) | (Y < 23)].any()
    masked = po.figure(found.scene, po.Marks(STROKES)).matte()
    assert abs(masked - SOFT)[70:95].mean() < 0.02


def test_marks_hold_in_the_matte_of_objects():
    discs = np.clip((12 - np.hypot(X % 40 - 20, Y % 40 - 20)) / 4, 0, 1)
    marks = np.zeros(X.shape, int)
    marks[20, 18:31], marks[60, 30:36] = 1, 2
    alpha = po.objects(po.Image(blend(discs)), po.Marks(marks)).matte()
    assert (alpha[marks == 1] == 1).all() and not alpha[marks == 2].any()
    assert ((alpha > 0) & (alpha < 1)).any()


def test_small_and_thin_things_survive_a_matte():
    things = (X % 20 < 3) & (Y % 20 < 3) & (Y > 30) | (Y == 10) & (X > 20)
    found = po.figure(po.Image(blend(1.0 * things, 2)), po.Marks(things * (X < 25) + 2 * (Y == 28)))
    np.testing.assert_allclose(found.matte(), found.labels, atol=0.05)
    assert found.labels[10, 100]


def test_a_matte_needs_a_picture():
    assert (po.groups(po.Image(blend(SOFT)), k=2).matte() == 1).all()
    assert not po.figure(po.Image(np.zeros((9, 9)))).matte().any()
    line = po.figure(po.Image([[0, 0, 0.5, 1, 1]]), po.Marks([[2, 2, 0, 1, 1]])).matte()
    np.testing.assert_allclose(line, [[0, 0, 0.5, 1, 1]], atol=0.05)
    with pytest.raises(po.InputError, match="2-D image"):
        po.figure(po.Image(np.zeros((5, 6, 7)), None)).matte()


def test_a_cutout_s_fringe_has_the_figure_s_own_colour():
    found = po.figure(po.Image(photo := blend(SOFT)), po.Marks(TRIMAP))
    cutout, fringe = found.cutout(), (SOFT > 0.15) & (SOFT < 0.85)
    assert abs(cutout[..., :3] - RED)[fringe].mean() < 8 < 50 < abs(photo - RED)[fringe].mean()
    assert np.array_equal(cutout[cutout[..., 3] == 255, :3], photo[cutout[..., 3] == 255])
    assert not cutout[cutout[..., 3] == 0].any()
    on_blue = SOFT[..., None] * RED + (1 - SOFT[..., None]) * (0, 0, 255)
    assert abs(found.cutout("blue") - on_blue)[fringe].mean() < 5
    np.testing.assert_array_equal(found.cutout(hard_edges=True)[..., 3], 255 * found.labels)


def test_cutouts_on_the_command_line(cli):
    PIL.Image.fromarray(photo := blend(SOFT)).save("in.png", dpi=(300, 300))
    np.save("marks.npy", TRIMAP)

    def cut(name, *options):
        assert cli("figure", "in.png", "--marks", "marks.npy", "--cutout", name, *options)[0] == 0
        with PIL.Image.open(name) as picture:
            assert np.allclose(picture.info["dpi"], 300, atol=0.1)
            return np.asarray(picture)

    assert abs(cut("soft.png")[..., 3] / 255 - SOFT).mean() < 0.01
    hard = cut("hard.png", "--hard-edges")
    assert set(np.unique(hard[..., 3])) == {0, 255}
    np.testing.assert_array_equal(cut("exact.tif"), hard[..., :3])
    assert cut("white.jpg")[0, 0].tolist() == [255] * 3
    blue = cut("blue.png", "--backdrop", "#0000ff")
    assert blue[0, 0].tolist() == [0, 0, 255] and (blue[60, 80] == photo[60, 80]).all()
    for options in (
        "--cutout a.png --backdrop nocolour",
        "--cutout a.tif --backdrop red",
        "--hard-edges",
    ):
        status, _, errors = cli("figure", "in.png", *options.split())
        assert status == 2 and errors.count("\n") == 1


def test_sixteen_bits_stay_and_measurements_stay_exact(tmp_path):
    deep = np.uint16(ndimage.gaussian_filter(blend(SOFT) * 250.0, (1, 1, 0)))
    tifffile.imwrite(tmp_path / "photo.tif", deep)
    tifffile.imwrite(tmp_path / "signal.tif", deep[..., 0])
    found = po.figure(po.read(tmp_path / "photo.tif"), po.Marks(TRIMAP))
    found.save_cutout(tmp_path / "cut.png", backdrop="white")
    pixels = imagecodecs.png_decode((tmp_path / "cut.png").read_bytes())
    assert np.array_equal(pixels[TRIMAP == 1], deep[TRIMAP == 1]) and (pixels[0] == 65535).all()
    found = po.figure(po.read(tmp_path / "signal.tif"), po.Marks(TRIMAP))
    np.testing.assert_array_equal(found.cutout()[..., 0], deep[..., 0] * found.labels)


def test_a_thin_rim_between_the_figure_s_and_the_ground_s_tones_stays_opaque():
    radii = np.hypot(*np.mgrid[-80:80, -100:100])
    alpha = np.clip(50.5 - radii, 0, 1)
    grey = alpha * np.where(radii > 47, 150, 30) + (1 - alpha) * 245
    photo = np.uint8(np.random.default_rng(0).normal(np.dstack([grey] * 3), 1.5).clip(0, 255))
    result = po.figure(po.Image(photo), po.Box(40, 20, 160, 140))
    assert result.matte()[alpha == 1].min() > 0.8
    assert abs(result.matte() - alpha).sum() < abs(result.labels - alpha).sum()


def test_cut_outs_of_floats_and_of_twelve_bits_look_like_their_pictures(cli):
    red, is_red = np.uint8([230, 40, 40]), HARD > 0
    photo = np.where(is_red[..., None], red, np.uint8(30))
    tifffile.imwrite("float.tif", np.float32(photo / 255), photometric="rgb")
    PIL.Image.fromarray(np.uint16(photo[..., 0]) * 16).save("deep.png")
    for name, wanted in (("float.tif", red), ("deep.png", red[0])):
        assert cli("figure", name, "--box", "30,10,130,110", "--cutout", "cut.png")[0] == 0
        with PIL.Image.open("cut.png") as cut:
            assert (np.asarray(cut)[is_red, :3] == wanted).all()
