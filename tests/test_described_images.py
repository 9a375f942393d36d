"""What image files say about themselves is believed, and written back."""

import struct
from pathlib import Path

import imagecodecs
import nibabel
import nrrd
import numpy as np
import PIL.Image
import PIL.ImageCms
import pytest
import tifffile
import zarr
from ome_files import ome_zarr, written_ome

import popout as po
from popout.examples import iou
from popout.files import write

RANDOM = np.random.default_rng(0)
DISC = np.hypot(*(np.indices((40, 48)).T - (20, 26)).T) < 10
FILM = np.uint8(40 + 150 * np.stack([DISC] * 6))
NAMES = ("DAPI", "GFP", "Cy5 α")  # noqa: RUF001
SRGB = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()

pytestmark = pytest.mark.usefixtures("cli")  # For its scratch folder.


def save(scene, name, labels=None):
    labels = np.int32(np.broadcast_to(DISC, scene.shape) if labels is None else labels)
    write.write_labels(scene, labels, labels, {}, Path(name))


def cut_out(source, name):
    scene = po.read(source)
    write.write_cutout(scene, np.broadcast_to(DISC, scene.shape), Path(name))


def fluorescence(kind):
    """The disc shows only in a dim channel."""
    planes = np.stack([np.full(DISC.shape, 30000), 100 + 200 * DISC, np.full(DISC.shape, 9000)])
    planes = np.uint16(planes + RANDOM.normal(size=planes.shape) * [[[900]], [[5]], [[300]]])
    if kind == "imagej.tif":
        tifffile.imwrite(kind, planes, imagej=True, metadata={"axes": "CYX", "Labels": NAMES})
    elif kind == "in.ome.tif":
        tifffile.imwrite(kind, planes, metadata={"axes": "CYX", "Channel": {"Name": NAMES}})
    elif kind == "in.nii":
        nibabel.Nifti1Image(np.moveaxis(planes, 0, -1)[:, :, None], np.eye(4)).to_filename(kind)
    elif kind == "in.nrrd":
        nrrd.write(kind, planes, {"kinds": ["list", "domain", "domain"]})
    else:
        ome_zarr(kind, planes, "cyx", omero={"channels": [{"label": name} for name in NAMES]})
    return kind


@pytest.mark.parametrize("kind", ["imagej.tif", "in.ome.tif", "in.nii", "in.nrrd", "in.zarr"])
def test_three_fluorescence_channels_are_not_colour(kind):
    scene = po.read(fluorescence(kind))
    marks = np.zeros(DISC.shape, int)
    marks[20, 22:30], marks[2, 2:40] = 1, 2
    found = po.figure(scene, po.Marks(marks.reshape(scene.shape)))
    assert not scene.is_colour and iou(found.labels.reshape(DISC.shape), DISC) > 0.98
    assert scene.source.channel_names == (() if kind in ("in.nii", "in.nrrd") else NAMES)
    assert po.read(kind, rgb=True).is_colour


@pytest.mark.parametrize("name", ["cut.tif", "cut.ome.tif"])
def test_a_cutout_keeps_the_names_of_its_channels(name):
    cut_out(fluorescence("in.zarr"), name)
    with tifffile.TiffFile(name) as tiff:
        assert tiff.series[0].axes == "CYX" and tiff.is_ome == ("ome" in name)
        assert tiff.is_ome or 300 < tiff.imagej_metadata["Ranges"][3] < 330  # The dim one shows.
    assert po.read(name).source.channel_names == NAMES


def test_a_scan_that_says_it_is_colour_is_colour():
    rgb = RANDOM.integers(256, size=(*DISC.shape, 1, 3), dtype=np.uint8)
    fields = rgb.view([(band, "u1") for band in "RGB"])[..., 0]
    nibabel.Nifti1Image(fields, np.eye(4)).to_filename("in.nii")
    scene = po.read("in.nii")
    assert scene.is_colour and np.array_equal(scene.pixels, rgb)
    for name in ("cut.nii", "cut.nrrd"):
        write.write_cutout(scene, np.ones(scene.shape), Path(name))
        assert po.read(name).is_colour and np.array_equal(po.read(name).pixels, rgb)


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize(("extra", "is_colour"), [("unspecified", False), ("unassalpha", True)])
def test_a_fourth_band_is_opacity_only_if_the_tiff_says_so(planar, extra, is_colour):
    bands = RANDOM.integers(256, size=(9, 8, 4), dtype=np.uint8)
    stored = bands if planar == "contig" else np.moveaxis(bands, -1, 0)
    tifffile.imwrite("in.tif", stored, photometric="rgb", planarconfig=planar, extrasamples=[extra])
    scene = po.read("in.tif")
    assert scene.is_colour == is_colour and np.array_equal(scene.pixels, bands)


def test_premultiplied_colour_is_undone():
    pixels = np.uint8([[[100, 50, 0, 128], [200, 100, 0, 255], [0, 0, 0, 0]]] * 2)
    tifffile.imwrite("in.tif", pixels, photometric="rgb", extrasamples=["assocalpha"])
    assert po.read("in.tif").pixels[0, 0].tolist() == [199, 100, 0, 128]


@pytest.mark.parametrize("shape", [(30, 20, 2), (6, 30, 20, 2)])
@pytest.mark.parametrize("style", [{}, {"planarconfig": "contig"}])
def test_a_short_last_axis_is_channels(shape, style):
    tifffile.imwrite("in.tif", bands := RANDOM.random(shape), **style)
    np.testing.assert_array_equal(po.read("in.tif").pixels, bands)


def test_axes_that_cannot_be_told_apart_are_refused():
    zarr.create_array("in.zarr", data=np.zeros((2, 6, 20, 30)))
    with pytest.raises(po.InputError, match="--channel-axis"):
        po.read("in.zarr")
    assert po.read("in.zarr", channel_axis=0).pixels.shape == (6, 20, 30, 2)


def film(kind):
    if kind == "imagej.tif":
        said = {"axes": "TYX", "finterval": 2.5, "tunit": "min", "unit": "um"}
        tifffile.imwrite(kind, FILM, imagej=True, resolution=(2, 2), metadata=said)
    elif kind == "in.ome.tif":
        said = {"TimeIncrement": 2.5, "TimeIncrementUnit": "min", "axes": "TYX"}
        tifffile.imwrite(kind, FILM, metadata=said | {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5})
    else:
        units = ["minute", None, *["micrometer"] * 3]
        ome_zarr(kind, FILM[:, None, None], "tczyx", [2.5, 1, 3, 0.5, 0.5], units=units)
    return kind


@pytest.mark.parametrize("kind", ["imagej.tif", "in.ome.tif", "in.zarr"])
def test_time_stays_time(kind):
    scene = po.read(film(kind))
    assert scene.source.axis_names == "tyx" and scene.spacing == (0.5, 0.5, 0.5)
    for name in ("out.tif", "out.ome.tif", "out.zarr", "out.nii", "out.nrrd"):
        save(scene, name)
    with tifffile.TiffFile("out.tif") as tiff, tifffile.TiffFile("out.ome.tif") as ome:
        said = tiff.imagej_metadata
        assert tiff.series[0].axes == ome.series[0].axes == "TYX" and "spacing" not in said
        assert (said["finterval"], said["tunit"]) == (2.5, "min")
        assert 'TimeIncrement="150' in ome.ome_metadata
    axes, scale, _, labels = written_ome("out.zarr")
    assert (axes[0], scale[0]) == ({"name": "t", "type": "time", "unit": "minute"}, 2.5)
    assert labels.shape == ((6, 1, 1, 40, 48) if kind == "in.zarr" else FILM.shape)
    header = nibabel.load("out.nii").header
    assert header.get_data_shape() == (48, 40, 1, 6) and header.get_zooms()[3] == 150
    assert header.get_xyzt_units() == ("micron", "sec")
    assert nrrd.read_header("out.nrrd")["kinds"] == ["domain", "domain", "time"]


def test_channel_axis_keeps_the_spacing():
    said = {"axes": "ZYX", "spacing": 3, "unit": "um"}
    tifffile.imwrite("in.tif", FILM, imagej=True, resolution=(2, 4), metadata=said)
    nibabel.Nifti1Image(FILM, np.diag([3, 0.25, 0.5, 1])).to_filename("in.nii")
    for name in ("in.tif", "in.nii"):
        assert po.read(name, channel_axis=None).spacing == (3, 0.25, 0.5)
        plane = po.read(name, channel_axis=0)
        assert plane.spacing == (0.25, 0.5) and plane.pixels.shape == (40, 48, 6)
    assert po.read("in.nii", channel_axis=-1).spacing == (3, 0.25, 0.5)
    save(plane, "out.nii")
    assert nibabel.load("out.nii").header.get_zooms() == (0.25, 0.5)


@pytest.mark.parametrize(
    ("said", "spacing", "unit"),
    [
        ({"unit": "nm", "zunit": "um", "spacing": 2}, (2, 0.0005, 0.0005), "um"),
        ({"unit": "um", "yunit": "nm", "spacing": 2}, (2, 0.0005, 0.5), "um"),
        ({"unit": r"\u00B5m", "spacing": 2}, (2, 0.5, 0.5), "um"),
        ({"unit": "microns"}, (1, 0.5, 0.5), "um"),
        ({"unit": r"\u00C5", "spacing": 2}, (2, 0.5, 0.5), "angstrom"),
        ({"unit": "pixel", "spacing": 2}, (2, 0.5, 0.5), None),
    ],
)
def test_imagej_s_units(said, spacing, unit):
    said = said | {"axes": "ZYX"}
    tifffile.imwrite("in.tif", FILM, imagej=True, resolution=(2, 2), metadata=said)
    for name in ("out.tif", "out.zarr", "out.nrrd"):
        save(po.read("in.tif"), name)
    for name in ("in.tif", "out.tif", "out.zarr"):
        assert (po.read(name).spacing, po.read(name).source.unit) == (spacing, unit)
    assert (po.read("out.nrrd").spacing, po.read("out.nrrd").source.unit) == (spacing[::-1], unit)


def test_ome_s_angstroms_reach_a_nifti_file():
    said = {f"PhysicalSize{axis}": size for axis, size in zip("ZYX", (40, 20, 20), strict=True)}
    tifffile.imwrite(
        "in.ome.tif", FILM, metadata=said | {f"{key}Unit": "Å" for key in said} | {"axes": "ZYX"}
    )
    scene = po.read("in.ome.tif")
    assert (scene.spacing, scene.source.unit) == ((0.004, 0.002, 0.002), "um")
    ome_zarr("in.zarr", FILM, "zyx", [4, 2, 2], units=["nanometer"] * 3)
    for each in (scene, po.read("in.zarr")):
        save(each, "out.nii")
        header = nibabel.load("out.nii").header
        assert (
            np.allclose(header.get_zooms(), scene.spacing[::-1])
            and header.get_xyzt_units()[0] == "micron"
        )


@pytest.mark.parametrize("version", ["0.4", "0.5", "0.6"])
@pytest.mark.parametrize("chunked", [False, True])
def test_ome_zarr_labels_have_the_input_s_axes_units_and_offset(cli, version, chunked):
    units = [None, "micrometer", "nanometer", "nanometer"]
    shared = [{"type": "scale", "scale": [1, 0.5, 100, 100]}]
    ome_zarr("in.zarr", FILM[None], "czyx", [1, 2, 5, 5], [0, 8, -3, 7], units, version, shared)
    scene = po.read("in.zarr")
    assert (scene.spacing, scene.source.unit) == ((1, 0.5, 0.5), "um")
    options = "--box", "12,6,42,36", "--must-link", "26,20,0,26,20,5", "-o", "out.zarr"
    for _ in range(2):  # The second run replaces the first one's labels.
        assert cli("figure", "in.zarr", *options, *([] if chunked else ["-o", "out.npy"]))[0] == 0
    axes, scale, offset, labels = written_ome("out.zarr")
    assert [(axis["name"], axis.get("unit")) for axis in axes] == [*zip("czyx", units, strict=True)]
    assert (scale, offset) == ([1, 1, 500, 500], [0, 4, -300, 700])
    assert iou(labels[0], FILM > 100) > 0.95


def test_a_plain_zarr_array_gives_a_plain_one_with_its_axes():
    zarr.create_array(
        "in.zarr", data=FILM, dimension_names="tyx", attributes={"spacing": [9, 2, 2]}
    )
    save(po.read("in.zarr"), "out.zarr")
    labels = zarr.open_array("out.zarr")
    assert labels.metadata.dimension_names == ("t", "y", "x") and labels.attrs["spacing"] == [
        9,
        2,
        2,
    ]


def test_each_image_of_a_bioformats2raw_root_and_of_an_ome_tiff():
    zarr.create_group("in.zarr", zarr_format=2, attributes={"bioformats2raw.layout": 3})
    with tifffile.TiffWriter("in.ome.tif") as tiff:
        for k, volume in enumerate([FILM, FILM[:5, :30]]):
            ome_zarr(f"in.zarr/{k}", volume, "zyx", [k + 1] * 3, version="0.4")
            tiff.write(volume, metadata={"axes": "ZYX", "PhysicalSizeX": k + 1})
    for name in ("in.zarr", "in.ome.tif"):
        first, second = po.read(name), po.read(name, page=2)
        assert first.shape == FILM.shape and "first of 2 images" in first.source.notes[0]
        assert (second.shape, second.spacing, second.source.notes) == ((5, 30, 48), (2, 2, 2), ())
        with pytest.raises(po.InputError, match="from 1 to 2"):
            po.read(name, page=3)


def test_nrrd_is_read_and_written_with_its_geometry():
    directions = np.array([[0, 0, 3.0], [-1, 0, 0], [0, 2, 0]])
    header = {"space": "left-posterior-superior", "space directions": directions}
    nrrd.write("in.nrrd", FILM, header | {"space origin": [5, 6, 7], "space units": ["mm"] * 3})
    scene = po.read("in.nrrd")
    assert (scene.spacing, scene.source.unit) == ((3, 1, 2), "mm")
    save(scene, "out.nrrd")
    save(scene, "out.nii")
    labels, written = nrrd.read("out.nrrd")
    assert np.array_equal(labels, FILM > 100) and written["space origin"].tolist() == [5, 6, 7]
    np.testing.assert_array_equal(written["space directions"], directions)
    assert nibabel.load("out.nii").affine[:3].tolist() == [
        [0, 1, 0, -5],
        [0, 0, -2, -6],
        [3, 0, 0, 7],
    ]


@pytest.mark.parametrize("name", ["raw.ppm", "plain.ppm", "in.jp2", "in.j2k"])
@pytest.mark.parametrize("top", [4095, 65535])
def test_deep_colour_keeps_its_depth(tmp_path, name, top):
    deep = RANDOM.integers(top + 1, size=(9, 8, 3), dtype=np.uint16)
    if name == "raw.ppm":
        content = b"P6\n# a comment\n8 9\n%d\n" % top + deep.astype(">u2").tobytes()
    elif name == "plain.ppm":
        content = f"P3 8 9 {top} {' '.join(map(str, deep.flat))}".encode()
    else:
        bits = top.bit_length()
        content = imagecodecs.jpeg2k_encode(deep, codecformat=name[3:], bitspersample=bits)
    (tmp_path / name).write_bytes(content)
    scene = po.read(name)
    assert scene.is_colour and np.array_equal(scene.pixels, deep)


def test_a_picture_is_limited_by_popout_and_not_by_pillow(tmp_path):
    theirs = PIL.Image.MAX_IMAGE_PIXELS
    PIL.Image.new("1", (13500, 13500)).save("large.png")
    assert po.read("large.png").shape == (13500, 13500) and theirs == PIL.Image.MAX_IMAGE_PIXELS
    (tmp_path / "vast.pgm").write_bytes(b"P5 30000 30000 255 ")
    with pytest.raises(po.InputError, match="limit of 500,000,000"):
        po.read("vast.pgm")


@pytest.mark.parametrize("count", [3, 600])
def test_tiff_labels_are_visible_and_exact(count):
    labels = np.arange(DISC.size).reshape(DISC.shape) % count
    save(scene := po.Image(DISC), "out.tif", labels)
    with tifffile.TiffFile("out.tif") as tiff:
        assert (
            np.array_equal(tiff.asarray(), labels) and tiff.imagej_metadata.get("max", 255) == 255
        )
        assert tiff.pages[0].colormap.max(axis=0)[1:].min() > 40000
    np.testing.assert_array_equal(po.read("out.tif").pixels[..., 0], labels)
    if count < 256:
        with PIL.Image.open("out.tif") as picture:
            assert np.asarray(picture.convert("RGB")).max(axis=-1)[labels > 0].min() > 150
        np.testing.assert_array_equal(po.read_marks("out.tif", scene).labels, labels)


@pytest.mark.parametrize("name", ["cut.png", "cut.webp", "cut.tif"])
def test_a_cutout_has_the_input_s_pixels_profile_and_dpi(name):
    rgba = np.full((*DISC.shape, 4), (88, 88, 88, 255), np.uint8)
    rgba[:, :22, 3], rgba[:, 22:24, 3] = 0, 100
    PIL.Image.fromarray(rgba).save("in.png", icc_profile=SRGB, dpi=(300, 150))
    cut_out("in.png", name)
    with PIL.Image.open(name) as picture:
        pixels, shown = np.asarray(picture), DISC & (rgba[..., 3] > 0)
        assert np.array_equal(pixels[shown], rgba[shown]) and not pixels[~shown, 3].any()
        assert picture.info["icc_profile"] == SRGB
        assert name == "cut.webp" or np.allclose(picture.info["dpi"], (300, 150), atol=0.1)


@pytest.mark.parametrize(("top", "shift"), [(65535, 0), (4095, 4)])
def test_a_cutout_of_sixteen_bits_keeps_them_and_can_be_seen(tmp_path, top, shift):
    deep = RANDOM.integers(top // 2, top, size=(*DISC.shape, 3), dtype=np.uint16)
    tifffile.imwrite("in.tif", deep, iccprofile=SRGB, resolution=(300, 300), resolutionunit="inch")
    for name in ("cut.png", "cut.tif", "cut.webp"):
        cut_out("in.tif", name)
        with PIL.Image.open(name) as picture:
            assert picture.info["icc_profile"] == SRGB
            assert name == "cut.webp" or np.allclose(picture.info["dpi"], 300, atol=0.1)
            assert name == "cut.tif" or np.asarray(picture)[DISC].min() > 120
    content = (tmp_path / "cut.png").read_bytes()
    assert struct.pack("4s4B", b"sBIT", *[16 - shift] * 3, 16) in content
    np.testing.assert_array_equal(imagecodecs.png_decode(content)[DISC, :3] >> shift, deep[DISC])
    np.testing.assert_array_equal(tifffile.imread("cut.tif"), deep * DISC[..., None])
