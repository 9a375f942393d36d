import nibabel
import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import skimage.data
import tifffile
from answers import marks_at
from imagecodecs import png_encode

import popout as po
from popout import examples
from popout.files.write import palette_picture

PHOTO = skimage.data.chelsea()[::3, :450:3]
BALL = (
    np.linalg.norm(np.indices((10, 24, 28)).T * (3, 1, 1) - (15, 12, 14), axis=-1).T < 9
).astype(np.uint16)


def opened(path):
    with PIL.Image.open(path) as image:
        return image.copy()


@pytest.mark.parametrize(
    ("mode", "suffix", "tolerance"),
    [
        ("RGB", "bmp", 0),
        ("RGBA", "png", 0),
        ("RGB", "webp", 5),
        ("CMYK", "jpg", 5),
        ("CMYK", "tif", 0),
        ("LAB", "tif", 3),
        ("P", "png", 16),
        ("P", "gif", 16),
        ("P", "tif", 16),
    ],
)
def test_colour_modes_read_as_the_photo(tmp_path, mode, suffix, tolerance):
    PIL.Image.fromarray(PHOTO).convert(mode).save(path := tmp_path / f"photo.{suffix}")
    assert np.abs(po.read(path).pixels - PHOTO.astype(int)).mean() <= tolerance


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_rotation_is_applied(tmp_path, orientation, suffix):
    undo = {
        2: "FLIP_LEFT_RIGHT",
        3: "ROTATE_180",
        4: "FLIP_TOP_BOTTOM",
        5: "TRANSPOSE",
        6: "ROTATE_90",
        7: "TRANSVERSE",
        8: "ROTATE_270",
    }
    image, exif = PIL.Image.fromarray(PHOTO), PIL.Image.Exif()
    exif[274] = orientation
    stored = image.transpose(PIL.Image.Transpose[undo[orientation]]) if orientation > 1 else image
    stored.save(path := tmp_path / f"photo.{suffix}", exif=exif)
    assert np.abs(po.read(path).pixels - PHOTO.astype(int)).mean() < 5


@pytest.mark.parametrize("channels", [0, slice(None)])
def test_twelve_bits_in_a_sixteen_bit_png_are_kept(tmp_path, channels):
    deep = PHOTO[..., channels].astype(np.uint16) * 16
    (path := tmp_path / "deep.png").write_bytes(png_encode(deep))
    np.testing.assert_array_equal(po.read(path).pixels.squeeze(), deep)


def test_tiff_pages_and_channels(tmp_path):
    pages = [PIL.Image.fromarray(page) for page in BALL]
    pages[0].save(
        path := tmp_path / "pages.tif",
        save_all=True,
        append_images=pages[1:],
        compression="tiff_lzw",
    )
    np.testing.assert_array_equal(po.read(path).pixels[..., 0], BALL)
    np.testing.assert_array_equal(po.read(path, page=5).pixels[..., 0], BALL[4])
    tifffile.imwrite(
        path, np.stack([BALL, 1 - BALL], axis=1), imagej=True, metadata={"axes": "ZCYX"}
    )
    np.testing.assert_array_equal(po.read(path).pixels, np.stack([BALL, 1 - BALL], axis=-1))
    pages[4].save(path, save_all=True, append_images=[pages[0].resize((5, 5))])
    assert po.read(path).shape == (24, 28) and "unlike" in po.read(path).source.notes[0]
    tifffile.imwrite(path, np.stack([BALL, BALL]), imagej=True, metadata={"axes": "TZYX"})
    with pytest.raises(po.InputError, match="one time point"):
        po.read(path)


@pytest.mark.parametrize(
    "style",
    [
        {
            "imagej": True,
            "resolution": (2, 2),
            "metadata": {"axes": "ZYX", "spacing": 1.5, "unit": "um"},
        },
        {
            "ome": True,
            "metadata": {
                "axes": "ZYX",
                "PhysicalSizeZ": 1500,
                "PhysicalSizeZUnit": "nm",
                "PhysicalSizeY": 0.5,
                "PhysicalSizeX": 0.5,
            },
        },
    ],
)
def test_a_tiff_s_voxel_size_is_used_and_kept(tmp_path, style):
    tifffile.imwrite(tmp_path / "in.tif", BALL, **style)
    scene = po.read(tmp_path / "in.tif")
    po.figure(scene).save(tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as written:
        np.testing.assert_array_equal(written.asarray(), BALL)
        assert scene.spacing == (1.5, 0.5, 0.5) and written.pages[0].resolution == (2, 2)
        assert (written.imagej_metadata["spacing"], written.imagej_metadata["unit"]) == (1.5, "um")


def test_nifti_keeps_its_geometry_and_marks_are_turned_to_match(tmp_path):
    affine = np.array([[0, 0, -1, 9], [3, 0, 0, -4], [0, 1, 0, 2], [0, 0, 0, 1.0]])
    nibabel.Nifti1Image(BALL, affine).to_filename(tmp_path / "in.nii.gz")
    marks = marks_at(BALL.shape, (5, 12, 14), (0, 0, 3)).astype(np.uint8)
    nibabel.as_closest_canonical(nibabel.Nifti1Image(marks, affine)).to_filename(
        tmp_path / "marks.nii"
    )
    scene = po.read(tmp_path / "in.nii.gz")
    read = po.read_marks(tmp_path / "marks.nii", scene)
    po.figure(scene, read).save(tmp_path / "out.nii.gz")
    written = nibabel.load(tmp_path / "out.nii.gz")
    np.testing.assert_array_equal(read.labels, marks)
    np.testing.assert_array_equal(written.get_fdata(), BALL)
    np.testing.assert_allclose(written.affine, affine)
    assert scene.spacing == written.header.get_zooms() == (3, 1, 1)


def painted(ground):
    """Anti-aliased red and blue strokes over `ground`, and where their cores are."""
    canvas = PIL.Image.new("RGBA", (600, 400))
    draw = PIL.ImageDraw.Draw(canvas)
    draw.line([(100, 100), (300, 210)], "red", 22)
    draw.line([(450, 30), (560, 350)], "blue", 22)
    strokes = canvas.resize((150, 100), PIL.Image.Resampling.LANCZOS)
    rgba = np.asarray(strokes)
    return PIL.Image.alpha_composite(ground.convert("RGBA"), strokes), (
        rgba[..., 3] > 20
    ) * np.where(rgba[..., 0] > rgba[..., 2], 1, 2)


@pytest.mark.parametrize(
    ("ground", "suffix"),
    [((0, 0, 0, 0), "png"), ("white", "png"), ("black", "png"), ("photo", "png"), ("photo", "jpg")],
)
def test_painted_strokes(tmp_path, ground, suffix):
    image, truth = painted(
        PIL.Image.fromarray(PHOTO)
        if ground == "photo"
        else PIL.Image.new("RGBA", (150, 100), ground)
    )
    (image.convert("RGB") if suffix == "jpg" else image).save(
        path := tmp_path / f"marks.{suffix}", quality=90
    )
    marks = po.read_marks(path, po.Image(PHOTO), "groups")
    assert (marks.labels == truth)[marks.labels > 0].all() and (
        np.bincount(marks.labels.ravel())[1:] > 150
    ).all()
    assert "class 2" in marks.description
    with pytest.raises(po.InputError, match="--figure-colour"):
        po.read_marks(path, po.Image(PHOTO))
    np.testing.assert_array_equal(
        po.read_marks(path, po.Image(PHOTO), figure_colour="blue").labels,
        -marks.labels.astype(int) % 3,
    )


@pytest.mark.parametrize("verb", ["figure", "groups"])
def test_a_trimap_with_soft_edges(tmp_path, verb):
    radii = np.hypot(*(np.indices((100, 150)).T - (50, 75)).T)
    tones = np.interp(radii, [20, 22, 38, 40], [253, 127, 127, 2])
    PIL.Image.fromarray(tones.astype(np.uint8)).convert("RGB").save(tmp_path / "trimap.png")
    labels = po.read_marks(tmp_path / "trimap.png", po.Image(PHOTO), verb).labels
    assert (
        (labels[radii < 20] == 1).all()
        and (labels[radii > 40] == 2).all()
        and not labels[abs(radii - 30) < 9].any()
    )


def test_palette_indices_beat_colours_and_sizes_must_match(tmp_path):
    marks = marks_at((100, 150), np.s_[5:9], np.s_[50])
    palette_picture(marks).save(tmp_path / "marks.png")
    np.testing.assert_array_equal(
        po.read_marks(tmp_path / "marks.png", po.Image(PHOTO)).labels, marks
    )
    with pytest.raises(po.InputError, match=r"150 x 100.*150 x 90"):
        po.read_marks(tmp_path / "marks.png", po.Image(PHOTO[:90]))


def test_a_label_png_is_visible_and_exact(tmp_path):
    found = po.groups(po.Image(examples.stripes().data), k=3)
    found.save(tmp_path / "labels.png")
    np.testing.assert_array_equal(opened(tmp_path / "labels.png"), found.labels)
    assert np.asarray(opened(tmp_path / "labels.png").convert("RGB")).max(axis=-1).min() > 150
    many = np.arange(600).reshape(20, 30)
    palette_picture(many).save(tmp_path / "many.png")
    np.testing.assert_array_equal(opened(tmp_path / "many.png"), many)


def smooth_strokes(first="red", second="blue"):
    large = PIL.Image.new("RGBA", (960, 640))
    pen = PIL.ImageDraw.Draw(large)
    pen.line([(380, 200), (480, 420), (620, 470)], first, 20)
    pen.line([(40, 600), (60, 60), (200, 30)], second, 20)
    pen.line([(900, 60), (910, 580)], second, 20)
    return large.resize((240, 160), PIL.Image.Resampling.LANCZOS)


@pytest.mark.parametrize("kind", ["translucent", "quantised", "jpeg", "gif", "grey", "dark"])
def test_smooth_strokes_are_two_classes_however_they_were_saved(tmp_path, kind):
    photo = PIL.Image.fromarray(skimage.data.coffee()).resize((240, 160))
    path = tmp_path / {"jpeg": "marks.jpg", "gif": "marks.gif"}.get(kind, "marks.png")

    def on(ground, *colours):
        return PIL.Image.alpha_composite(ground.convert("RGBA"), smooth_strokes(*colours))

    if kind == "translucent":
        smooth_strokes((255, 0, 0, 110)).save(path)
    elif kind == "quantised":
        smooth_strokes().quantize(64).save(path)
    elif kind == "jpeg":
        on(photo).convert("RGB").save(path, quality=85)
    elif kind == "gif":
        on(PIL.Image.new("RGB", photo.size, "white")).convert("RGB").quantize(32).save(path)
    elif kind == "grey":
        photo = photo.convert("L")
        on(photo, "white", "black").convert("L").save(path)
    else:
        photo = photo.point(lambda value: value * (value > 230))
        on(PIL.Image.new("RGB", photo.size)).convert("RGB").save(path)
    labels = po.read_marks(path, po.Image(np.array(photo)), "groups").labels
    assert labels.max() == 2 and {labels[111, 137], labels[80, 226]} == {1, 2}
    assert not labels[np.array(smooth_strokes())[..., 3] == 0].any()


def test_a_trimap_may_have_a_light_grey(tmp_path):
    tones = np.repeat(np.array([[0, 192, 255]], np.uint8), 8, axis=1).repeat(8, axis=0)
    PIL.Image.fromarray(tones).save(tmp_path / "trimap.png")
    marks = po.read_marks(tmp_path / "trimap.png", po.Image(np.zeros(tones.shape)))
    assert marks.labels[0, ::8].tolist() == [2, 0, 1]
