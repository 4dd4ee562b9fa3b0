import io
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from carsite.vision.box import Box
from carsite.vision.images import ImageError, Picture, decode_image, size_for_area, transform

seeded = settings(derandomize=True, deadline=None, database=None)
SIZE = (96, 64)
COLUMNS, ROWS = np.meshgrid(*map(np.arange, SIZE))
SCENE = np.dstack([30 + 2 * COLUMNS, 20 + 3 * ROWS, 220 - COLUMNS - ROWS]).astype(np.uint8)
GREY = SCENE[..., 0]
KINDS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"]
ORIENTATION = 0x0112
STORED_AS = {  # how a camera lays out an upright picture, for each EXIF orientation
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: np.rot90(upright, 2),
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: np.rot90(upright, 2).swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


def saved(pixels, kind, mode=None, **options):
    image, stream = PIL.Image.fromarray(pixels), io.BytesIO()
    if mode:
        image = image.convert(mode, palette=PIL.Image.Palette.ADAPTIVE)
    image.save(stream, kind, **options)
    return stream.getvalue()


def oriented(pixels, kind, orientation):
    exif = PIL.Image.Exif()
    exif[ORIENTATION] = orientation
    return saved(STORED_AS[orientation](pixels), kind, exif=exif.tobytes())


def decoded(data):
    return decode_image(io.BytesIO(data))


def assert_shows(picture, pixels):
    assert (picture.size, picture.pixels.shape) == (SIZE, SCENE.shape)
    assert picture.pixels.dtype == np.uint8
    assert np.abs(picture.pixels - np.atleast_3d(pixels).astype(int)).mean() < 4


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in KINDS),
        ("JPEG", {"progressive": True}),
        ("JPEG", {"mode": "CMYK"}),
        ("MPO", {"save_all": True, "append_images": [PIL.Image.new("RGB", (20, 30))]}),
        ("PNG", {"mode": "P"}),
        ("PNG", {"mode": "RGBA"}),
        ("TIFF", {"mode": "CMYK", "compression": "tiff_lzw"}),
    ],
)
def test_every_format_gives_the_same_picture(kind, options):
    assert_shows(decoded(saved(SCENE, kind, **options)), SCENE)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_grey_becomes_three_equal_channels(kind):
    assert_shows(decoded(saved(GREY, kind)), GREY)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("pixels", [GREY, SCENE], ids=["grey", "colour"])
def test_sixteen_bits_are_scaled_to_eight(suffix, pixels):
    _, data = cv2.imencode(suffix, np.atleast_3d(pixels)[..., ::-1].astype(np.uint16) * 257)
    assert_shows(decoded(data.tobytes()), pixels)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_transparency_is_kept_and_laid_over_white(kind):
    alpha = np.where(COLUMNS < 48, 255, 0).astype(np.uint8)
    picture = decoded(saved(np.dstack([SCENE, alpha]), kind))
    assert_shows(picture, np.where(alpha[..., None], SCENE, 255))
    assert_array_equal(picture.alpha > 127, alpha > 127)


def test_a_palette_may_have_a_transparent_colour():
    data = saved(SCENE, "PNG", mode="P", transparency=0)
    assert_array_equal(decoded(data).alpha == 0, np.asarray(PIL.Image.open(io.BytesIO(data))) == 0)


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_every_orientation_comes_out_upright(kind, orientation):
    assert_shows(decoded(oriented(SCENE, kind, orientation)), SCENE)


@pytest.mark.parametrize("size", [(4400, 4100), (4002, 4001)])
@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_decodes_smaller_and_keeps_its_size(size, orientation):
    picture = decoded(oriented(cv2.resize(GREY, size), "JPEG", orientation))
    assert picture.size == size
    assert picture.pixels.shape[1] < 0.6 * size[0]
    assert_shows(Picture.of(picture.crop(picture.box, SIZE).pixels), GREY)


@pytest.mark.parametrize(
    "exif",
    [
        b"rubbish",
        b"II*\0",
        b"II*\0\xff\xff\xff\x7f",
        b"II*\0" + struct.pack("<IHHHIII", 8, 1, ORIENTATION, 3, 0, 6, 0),  # a tag with no value
        b"II*\0" + struct.pack("<IHHHIII", 8, 1, ORIENTATION, 3, 99, 999, 0),  # or a lost one
    ],
)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_damaged_metadata_does_not_spoil_a_sound_picture(kind, exif):
    assert_shows(decoded(saved(SCENE, kind, exif=b"Exif\0\0" + exif)), SCENE)


def test_a_wrong_suffix_does_not_matter(tmp_path):
    (tmp_path / "車 1.JPG").write_bytes(saved(SCENE, "PNG"))
    assert_shows(decode_image(tmp_path / "車 1.JPG"), SCENE)


@pytest.mark.parametrize("data", [b"", b"<html>Not found</html>", b"%!PS-Adobe-3.0 EPSF-3.0\n"])
def test_other_files_are_not_pictures(data):
    with pytest.raises(ImageError, match="Not a picture"):
        decoded(data)


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_file_says_so(kind):
    data = saved(SCENE, kind)
    with pytest.raises(ImageError, match="cut short"):
        decoded(data[: len(data) // 2])


def test_a_108_megapixel_phone_photo_is_within_the_limit():
    PIL.Image.new("L", (12_000, 9_000), 128).save(stream := io.BytesIO(), "JPEG")
    assert decoded(stream.getvalue()).size == (12_000, 9_000)


def test_an_oversized_picture_is_refused_by_its_header():
    data = bytearray(saved(SCENE, "PNG"))
    data[16:24] = struct.pack(">II", 20_000, 10_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ImageError, match="200 megapixels; the limit is 120"):
        decoded(data)


@settings(seeded, max_examples=200)
@given(st.sampled_from(KINDS), st.integers(0, 400), st.integers(0, 255))
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_a_picture_or_a_clear_error(kind, position, byte):
    data = bytearray(oriented(SCENE[:16, :24], kind, 6))
    data[position % len(data)] = byte
    with suppress(ImageError):
        assert decoded(data).pixels.shape[2] == 3


@seeded
@given(
    st.tuples(*[st.floats(0, 0.35)] * 2, *[st.floats(0.65, 1)] * 2),
    st.tuples(st.integers(8, 150), st.integers(8, 150)),
    st.sampled_from([1, 2, 4]),
)
def test_a_crop_knows_where_its_pixels_came_from(shares, size, shrink):
    # Each pixel's value is its own place in the upload.
    places = (np.dstack([COLUMNS, ROWS, ROWS]).astype(np.float32) + 0.5) * shrink - 0.5
    picture = Picture(places, (SIZE[0] * shrink, SIZE[1] * shrink))
    crop = picture.crop(Box(*np.multiply(shares, picture.size * 2)), size)
    grid = np.dstack(np.meshgrid(*map(np.arange, size)))
    error = crop.pixels[..., :2] - transform(np.linalg.inv(crop.from_upload), grid)
    assert crop.size == size
    assert np.abs(error).max() < 0.6 * shrink
    assert_allclose(error.mean(axis=(0, 1)), 0, atol=0.1 * shrink)


@pytest.mark.parametrize("box", [Box(96, 64, 96, 64), Box(0, 0, 0, 0), Box(5.1, 5.1, 5.2, 5.2)])
def test_an_empty_box_crops_one_pixel(box):
    assert Picture.of(SCENE).crop(box, (4, 4)).box.area == 1


def test_a_working_size_keeps_the_shape_in_whole_patches():
    assert size_for_area(Box(10, 10, 410, 110), 224**2, multiple=16) == (448, 112)
