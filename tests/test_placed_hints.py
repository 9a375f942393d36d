"""Hint files are laid on the scene by their geometry."""

from pathlib import Path

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pytest
import tifffile
from answers import marks_at
from ome_files import ome_zarr, written_ome

import popout as po
from popout.examples import iou
from popout.files.hints.values import read_background, read_preference
from popout.files.write import palette_picture

SHAPE = (20, 24, 28)
AFFINE = np.array([[2, 0, 0, -30], [0, 1, 0, 11], [0, 0, 1.5, 4], [0, 0, 0, 1]])
MARKS = np.uint8(marks_at(SHAPE, np.s_[4:7, 6:9, 8:14], np.s_[12, 15:18, 9:20]))
VOLUME = np.random.default_rng(0).random(SHAPE, np.float32)
LAS, TURNED = [[0, -1], [1, 1], [2, 1]], [[2, -1], [0, 1], [1, -1]]


@pytest.fixture
def scan(cli):
    nibabel.Nifti1Image(VOLUME, AFFINE).to_filename("scan.nii")
    return po.read("scan.nii")


def stored(values, how):
    image = nibabel.Nifti1Image(values, AFFINE)
    if how == "shifted":
        image = image.slicer[2:, 3:, 1:]
        image = nibabel.Nifti1Image(np.pad(image.dataobj, [(0, 2), (0, 3), (0, 1)]), image.affine)
    elif how == "cropped":
        image = image.slicer[3:15, 5:20, 7:22].as_reoriented(TURNED)
    elif how == "metres":
        image = nibabel.Nifti1Image(values, np.diag([1e-3] * 3 + [1]) @ AFFINE).slicer[1:]
        image.header.set_xyzt_units("meter")
        scan = nibabel.Nifti1Image(VOLUME, AFFINE)
        scan.header.set_xyzt_units("mm")
        scan.to_filename("scan.nii")
    elif how in ("bare", "bare from ITK"):
        image = nibabel.Nifti1Image(
            values, np.diag([1.0] * 4 if how == "bare" else [-1.0, -1, 1, 1])
        )
    elif how == "nrrd":
        part, lps = image.slicer[3:15, 5:20, 7:22], np.diag([-1, -1, 1])
        where = {
            "space directions": (lps @ AFFINE[:3, :3]).T,
            "space origin": lps @ part.affine[:3, 3],
        }
        nrrd.write("hint.seg.nrrd", np.asarray(part.dataobj), {"space": "LPS"} | where)
        return Path("hint.seg.nrrd")
    else:
        image = image.as_reoriented(LAS if how == "LAS" else TURNED)
    image.to_filename("hint.nii.gz")
    return Path("hint.nii.gz")


@pytest.mark.parametrize(
    "how", ["LAS", "turned", "shifted", "cropped", "metres", "bare", "bare from ITK", "nrrd"]
)
def test_every_hint_file_is_placed_by_its_geometry(scan, how):
    path, scan = stored(MARKS, how), po.read("scan.nii")
    np.testing.assert_array_equal(po.read_marks(path, scan).labels, MARKS)
    np.testing.assert_array_equal(po.read("scan.nii", mask=path).mask, MARKS > 0)
    leaning = np.float32([0, 1, -1])[MARKS]
    np.testing.assert_array_equal(read_preference(stored(leaning, how), scan), leaning)
    if how in ("shifted", "cropped", "metres", "nrrd"):
        assert read_preference(stored(np.uint8(255 * (MARKS == 1)), how), scan)[0, 0, 0] == 0
        with pytest.raises(po.InputError, match="uncovered"):
            read_background(stored(VOLUME, how), scan, "auto", False)
    else:
        frame = read_background(stored(VOLUME, how), scan, "auto", False)
        np.testing.assert_array_equal(frame.pixels, scan.pixels)


def test_a_mirrored_mask_on_the_command_line(cli, scan):
    kept = np.uint8(np.indices(SHAPE)[0] < 7)
    assert (
        cli("groups", "scan.nii", "-k", 2, "--mask", stored(kept, "LAS"), "-o", "out.nii")[0] == 0
    )
    np.testing.assert_array_equal(nibabel.load("out.nii").get_fdata() > 0, kept)


def test_thin_marks_in_a_finer_file_are_not_lost(scan):
    fine = np.zeros((60, 24, 28), np.uint8)
    fine[13, 5, 5:9], fine[29, 9, 5:9] = 1, 2
    nibabel.Nifti1Image(fine, AFFINE @ np.diag([1 / 3, 1, 1, 1])).to_filename("fine.nii")
    expected = marks_at(SHAPE, np.s_[4, 5, 5:9], np.s_[10, 9, 5:9])
    np.testing.assert_array_equal(po.read_marks("fine.nii", scan).labels, expected)


@pytest.mark.parametrize(("shift", "cause"), [(500, "mostly outside"), (18, "every mark 2 lies")])
def test_marks_that_lie_elsewhere_are_refused(cli, scan, shift, cause):
    nibabel.Nifti1Image(MARKS, AFFINE + np.eye(4, k=3) * shift).to_filename("far.nii")
    status, _, err = cli("figure", "scan.nii", "--marks", "far.nii")
    assert status == 2 and "far.nii" in err and cause in err


def test_cropped_hints_on_ome_zarr_in_memory_and_in_chunks(cli):
    y, x = np.indices((800, 900))
    left, right = (np.hypot(x - middle, y - 720) < 60 for middle in (300, 780))
    units = ["micrometer"] * 2
    ome_zarr("in.zarr", np.uint8(50 + 100 * (left | right)), "yx", [2, 2], [10, 20], units)
    marks = np.uint8(marks_at(left.shape, np.s_[720, 750:800], np.s_[720, 290:310]))
    corner = [1000 * (10 + 2 * 650), 1000 * (20 + 2 * 200)]
    ome_zarr("marks.zarr", marks[650:, 200:], "yx", [2000] * 2, corner, ["nanometer"] * 2)
    halved = np.uint8(255 * right[600::2, 200::2].T)
    ome_zarr("prefer.zarr", halved, "xy", [4, 4], [20 + 2 * 200, 10 + 2 * 600], units)
    np.testing.assert_array_equal(po.read_marks("marks.zarr", po.read("in.zarr")).labels, marks)
    for hint in (("--marks", "marks.zarr"), ("--prefer", "prefer.zarr")):
        assert cli("figure", "in.zarr", *hint, "-o", "out.zarr")[0] == 0
        assert iou(written_ome("out.zarr")[3], right) > 0.98
    ome_zarr("moved.zarr", marks, "yx", [2, 2], [10, 20 + 2 * 200], units)
    status, _, err = cli("figure", "in.zarr", "--marks", "moved.zarr", "-o", "out.zarr")
    assert status == 2 and "every mark 1 lies outside" in err


def test_imagej_s_origin_places_marks_and_is_written_back(cli):
    def imagej(name, values, x, y, z):
        said = {"axes": "ZYX", "unit": "um", "xorigin": x, "yorigin": y, "zorigin": z}
        tifffile.imwrite(name, values, imagej=True, resolution=(2, 2), metadata=said)

    imagej("in.tif", VOLUME, 10, 0, 0)
    imagej("marks.tif", MARKS[3:, 5:, 7:], 3, -5, -3)
    marks = po.read_marks("marks.tif", scene := po.read("in.tif"))
    np.testing.assert_array_equal(marks.labels, MARKS)
    po.figure(scene, marks).save("out.tif")
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.imagej_metadata["xorigin"] == 10
    tifffile.imwrite("marks.tif", MARKS[3:], imagej=True, metadata={"axes": "ZYX"})
    with pytest.raises(po.InputError, match="no geometry says where"):
        po.read_marks("marks.tif", scene)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("top", [2, 70])
def test_nifti_labels_that_were_scaled_are_whole_again(scan, dtype, top):
    ids = np.float32([0, 1, top])[MARKS]
    values = ids * np.float32([1, 0.996, 1.0000001])[MARKS] if dtype == np.float32 else ids
    nibabel.Nifti1Image(values, AFFINE, dtype=dtype).to_filename("marks.nii")
    np.testing.assert_array_equal(po.read_marks("marks.nii", scan, "groups").labels, ids)
    np.testing.assert_array_equal(po.read("scan.nii", mask="marks.nii").mask, ids > 0)


def test_a_palette_s_ignore_index_is_unmarked(cli):
    ids = marks_at((30, 255), np.s_[2:9], np.s_[12:19])
    scene = po.Image(np.zeros(ids.shape))
    palette_picture(np.where(np.indices(ids.shape)[0] > 25, 255, ids)).save("marks.png")
    np.testing.assert_array_equal(po.read_marks("marks.png", scene, "groups").labels, ids)
    white = PIL.Image.fromarray(np.uint8(255 * (ids == 1)))
    white.convert("P").save("white.png")
    np.testing.assert_array_equal(po.read_marks("white.png", scene).labels, ids == 1)
    every = np.arange(1, 256).repeat(4)[None].repeat(4, axis=0)
    palette_picture(every).save("every.png")
    np.testing.assert_array_equal(
        po.read_marks("every.png", po.Image(every), "groups").labels, every
    )
