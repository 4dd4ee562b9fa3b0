"""Nothing that is exported says where a picture was taken, wherever the file keeps that."""

import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

from reconstruction.pictures import without_location
from tests.vision.test_images import GREY, SCENE, assert_shows, decoded, oriented, saved

PLACE = "Harbour Street"
XMP = f"<x:xmpmeta><exif:GPSAreaInformation>{PLACE}</exif:GPSAreaInformation></x:xmpmeta>".encode()
TAGGED = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"]


def gps():
    exif = PIL.Image.Exif()
    exif[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0), 18: PLACE}
    return exif.tobytes()


def with_segment(marker, content):
    jpeg = saved(SCENE, "JPEG")
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content + jpeg[2:]


def with_late_text():
    png, chunk = saved(SCENE, "PNG"), b"tEXtLocation\0" + PLACE.encode()
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:-12] + framed + png[-12:]


def in_second_picture():
    second = PIL.Image.fromarray(SCENE)
    second.encoderinfo = {"exif": gps()}
    return saved(SCENE, "MPO", save_all=True, append_images=[second])


HIDING_PLACES = {
    **{f"{kind} EXIF": lambda kind=kind: saved(SCENE, kind, exif=gps()) for kind in TAGGED},
    **{f"{k} XMP": lambda k=k: saved(SCENE, k, xmp=XMP) for k in ("JPEG", "WEBP", "AVIF", "HEIF")},
    "a comment": lambda: saved(SCENE, "JPEG", comment=PLACE),
    "content credentials": lambda: with_segment(0xEB, b"JP" + XMP),
    "damaged EXIF": lambda: saved(SCENE, "PNG", exif=b"Exif\0\0" + PLACE.encode()),
    "text after the pixels": with_late_text,
    "a second picture": in_second_picture,
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_the_location_goes_and_the_picture_stays(place):
    original = HIDING_PLACES[place]()
    cleaned = without_location(original)
    assert (PLACE.encode() in original, PLACE.encode() in cleaned) == (True, False)
    assert_shows(decoded(cleaned), SCENE)


def test_a_damaged_file_gives_no_location_either():
    assert without_location(saved(SCENE, "JPEG", exif=gps())[:-200]) == b""


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP"])
def test_a_file_with_no_metadata_is_left_as_it_is(kind):
    assert without_location(saved(SCENE, kind)) == saved(SCENE, kind)


def test_a_cleaned_picture_is_upright_and_of_full_size():
    large = cv2.resize(GREY, (4400, 4100))
    assert decoded(without_location(oriented(large, "JPEG", 6))).size == (4400, 4100)


def test_a_cleaned_picture_keeps_its_transparency_and_its_sixteen_bit_shades():
    cut_out = decoded(without_location(saved(np.dstack([SCENE, GREY]), "PNG", exif=gps())))
    assert_array_equal(cut_out.alpha, GREY)
    deep = saved(GREY.astype(np.uint16) * 257, "PNG", exif=gps())
    assert_shows(decoded(without_location(deep)), GREY)
