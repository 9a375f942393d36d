"""Axes, sizes and origins agree between TIFF, NIfTI and NRRD."""

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pytest
import tifffile
from answers import marks_at

import popout as po
from popout.files.write import palette_picture

pytestmark = pytest.mark.usefixtures("cli")  # For its scratch folder.


def noise(shape):
    return np.random.default_rng(0).random(shape, np.float32)


def marked(shape):
    """Marks that no turn or mirror leaves as they are."""
    return np.uint8(marks_at(shape, np.s_[..., 2:6, 10:14], np.s_[..., 8:10, 2:8]))


def save_scan(name, values):
    if name.endswith(".nrrd"):
        nrrd.write(name, values)
    else:
        nibabel.Nifti1Image(values, np.eye(4)).to_filename(name)


def load_scan(name):
    return nrrd.read(name)[0] if name.endswith(".nrrd") else nibabel.load(name).get_fdata()


def imagej(name, values, density=5, unit="um", **said):
    said |= {"axes": "ZYX"[-values.ndim :]} | ({"unit": unit} if unit else {})
    tifffile.imwrite(name, values, imagej=True, resolution=(density, density), metadata=said)


@pytest.mark.parametrize("style", [{}, {"metadata": None}, {"software": "mine"}])
def test_a_boolean_tiff_keeps_its_values(style):
    kept = marked((16, 20)) == 1
    tifffile.imwrite("mask.tif", kept, **style)
    tifffile.imwrite("in.tif", noise(kept.shape))
    np.testing.assert_array_equal(po.read("mask.tif").pixels[..., 0], kept)
    np.testing.assert_array_equal(po.read("in.tif", mask="mask.tif").mask, kept)
    np.testing.assert_array_equal(po.read_marks("mask.tif", po.read("in.tif")).labels, kept)


def test_a_scanned_page_is_read_as_it_shows():
    ink = marked((16, 20)) == 1
    tifffile.imwrite("page.tif", ink, photometric="miniswhite", metadata=None, software="scanner")
    np.testing.assert_array_equal(po.read("page.tif").pixels[..., 0], ~ink)


@pytest.mark.parametrize("name", ["scan.nii", "scan.nrrd"])
@pytest.mark.parametrize("shape", [(16, 16), (16, 20), (5, 16, 20), (16, 16, 16)])
def test_x_stays_x_between_tiff_and_scans(name, shape):
    marks = marked(shape)
    imagej("in.tif", noise(shape))
    save_scan(name, marks.T)
    np.testing.assert_array_equal(po.read_marks(name, po.read("in.tif")).labels, marks)
    found = po.groups(po.read("in.tif"), k=2)
    found.save(name)
    np.testing.assert_array_equal(load_scan(name), found.labels.T)

    save_scan(name, noise(shape).T)
    imagej("marks.tif", marks)
    np.testing.assert_array_equal(po.read_marks("marks.tif", po.read(name)).labels, marks.T)
    found = po.groups(po.read(name), k=2)
    found.save("out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), found.labels.T)


def test_hints_made_from_the_scene_s_array_keep_its_order():
    imagej("in.tif", noise((5, 16, 20)))
    save_scan("marks.nii", marks := marked((5, 16, 20)))
    np.testing.assert_array_equal(po.read_marks("marks.nii", po.read("in.tif")).labels, marks)
    for shape, name in (((16, 16, 16), "marks.tif"), ((16, 16), "marks.png")):
        save_scan("in.nii", noise(shape))
        marks = marked(shape)
        tifffile.imwrite(name, marks) if marks.ndim == 3 else PIL.Image.fromarray(marks).save(name)
        np.testing.assert_array_equal(po.read_marks(name, po.read("in.nii")).labels, marks)


def test_a_bare_array_is_written_in_its_own_order():
    found = po.groups(po.Image(noise((5, 16, 20)), None), k=2)
    found.save("out.nii")
    np.testing.assert_array_equal(load_scan("out.nii"), found.labels)


@pytest.mark.parametrize("origin", [19, 90])
def test_a_mask_with_no_position_is_never_mirrored(origin):
    marks, affine = marked((20, 16, 18)), np.diag([-1.0, 1, 1, 1]) + np.eye(4, k=3) * origin
    marks[8:] = 0
    nibabel.Nifti1Image(noise(marks.shape), affine).to_filename("in.nii")
    save_scan("marks.nii", marks)
    if origin == 19:
        with pytest.raises(po.InputError, match=r"mirrored.*the image's own affine"):
            po.read_marks("marks.nii", po.read("in.nii"))
        nibabel.Nifti1Image(marks, affine).to_filename("marks.nii")
    np.testing.assert_array_equal(po.read_marks("marks.nii", po.read("in.nii")).labels, marks)


def test_each_axis_has_its_own_unit():
    values, steps, units = noise((8, 9, 10)), [200, 200, 1.0], ["nm", "nm", "um"]
    nrrd.write("a.nrrd", values, {"spacings": steps, "units": units})
    space = {"space": "RAS", "space directions": np.diag(steps), "space origin": [400, 0, 3]}
    nrrd.write("b.nrrd", values, space | {"space units": units})
    for name in ("a.nrrd", "b.nrrd"):
        assert (po.read(name).spacing, po.read(name).source.unit) == ((0.2, 0.2, 1), "um")
    np.testing.assert_allclose(po.read("b.nrrd").source.affine[:3, 3], [0.4, 0, 3])


def test_ome_s_thickness_joins_the_resolution_tags():
    tags = {"resolution": (5e4, 5e4), "resolutionunit": "centimeter"}
    said = {"axes": "ZYX", "PhysicalSizeZ": 2}
    tifffile.imwrite("in.ome.tif", noise((8, 9, 10)), metadata=said, **tags)
    scene = po.read("in.ome.tif")
    assert (scene.spacing, scene.source.unit) == ((2, 0.2, 0.2), "um")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda marks: np.roll(marks, -2, 1), {"xorigin": -2}),
        (lambda marks: np.roll(marks, -2, 1), {"xorigin": -2, "density": 1, "unit": None}),
        (lambda marks: marks[::2, ::2], {"density": 2.5}),
        (lambda marks: marks[::2, ::2], {"density": 2500, "unit": "mm"}),
        (lambda marks: marks.repeat(2, 0).repeat(2, 1), {"density": 10}),
    ],
)
def test_an_imagej_hint_lies_by_its_calibration(change, said):
    imagej("in.tif", noise((16, 20)))
    imagej("marks.tif", change(marks := marked((16, 20))), **said)
    np.testing.assert_array_equal(po.read_marks("marks.tif", po.read("in.tif")).labels, marks)


@pytest.mark.parametrize(("part", "density"), [(np.s_[:, 1:], 5), (np.s_[::2, 4::2], 2.5)])
def test_a_crop_with_no_origin_is_refused(part, density):
    imagej("in.tif", noise((16, 20)))
    imagej("marks.tif", marked((16, 20))[part], density)
    with pytest.raises(po.InputError, match="no geometry says where"):
        po.read_marks("marks.tif", po.read("in.tif"))


@pytest.mark.parametrize("name", ["out.tif", "out.ome.tif"])
@pytest.mark.parametrize("shape", [(20, 16, 1), (20, 1, 16), (1, 20, 16)])
def test_one_slice_of_a_scan_as_tiff(name, shape):
    save_scan("in.nii", noise(shape))
    found = po.groups(scene := po.read("in.nii"), k=2)
    found.save(name)
    np.testing.assert_array_equal(tifffile.imread(name).squeeze(), found.labels.T.squeeze())
    np.testing.assert_array_equal(po.read_marks(name, scene, "groups").labels, found.labels)


@pytest.mark.parametrize("name", ["out.nii.gz", "out.nrrd"])
@pytest.mark.parametrize("interval", [None, 2])
def test_a_time_series_comes_back_from_a_scan(name, interval):
    said = {"axes": "TYX"} | ({"finterval": interval} if interval else {})
    tifffile.imwrite("in.tif", noise((5, 16, 20)), imagej=True, metadata=said)
    found = po.groups(scene := po.read("in.tif"), k=2)
    found.save(name)
    back = po.read(name)
    assert back.source.axis_names == "txy" and back.source.time.step == interval
    np.testing.assert_array_equal(back.pixels[..., 0], found.labels.swapaxes(1, 2))
    np.testing.assert_array_equal(po.read_marks(name, scene, "groups").labels, found.labels)
    again = po.groups(back, k=2)
    for other in ("again.nii", "again.nrrd", "again.tif"):
        again.save(other)
        np.testing.assert_array_equal(po.read_marks(other, back, "groups").labels, again.labels)


def test_a_fourth_axis_marks_the_frames_of_a_time_series():
    tifffile.imwrite("in.tif", noise((5, 16, 20)), imagej=True, metadata={"axes": "TYX"})
    save_scan("marks.nii", (marks := marked((5, 16, 20))).T[:, :, None])
    np.testing.assert_array_equal(po.read_marks("marks.nii", po.read("in.tif")).labels, marks)


@pytest.mark.parametrize(
    ("density", "unit", "dpi"), [(72, "inch", 72), (96, "inch", 96), (28.35, "centimeter", 72)]
)
def test_a_screen_s_dpi_is_no_measure(density, unit, dpi):
    tifffile.imwrite("in.tif", noise((16, 20)), resolution=(density,) * 2, resolutionunit=unit)
    po.groups(po.read("in.tif"), k=2).save("out.tif")
    for scene in map(po.read, ("in.tif", "out.tif")):
        assert (scene.spacing, scene.source.unit) == ((1, 1), None)
        np.testing.assert_allclose(scene.source.dpi, dpi, atol=0.05)


def test_a_scanner_s_dpi_is_a_measure():
    tifffile.imwrite("in.tif", noise((16, 20)), resolution=(300, 300), resolutionunit="inch")
    assert (po.read("in.tif").spacing, po.read("in.tif").source.unit) == ((1 / 300,) * 2, "inch")


def test_a_palette_keeps_its_ids_when_it_is_turned_onto_a_scan():
    save_scan("in.nrrd", noise((20, 16)))
    palette_picture(ids := np.uint8([0, 7, 3])[marked((16, 20))]).save("marks.png")
    marks = po.read_marks("marks.png", po.read("in.nrrd"), "groups")
    np.testing.assert_array_equal(marks.labels, ids.T)
