"""Ordinary files and bad ones, sent in by each way that people have."""

import shutil
import struct
import zlib
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import cv2
import numpy as np
import PIL.Image
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from carsite.accounts import tokens
from carsite.jobs.models import Job
from recognition.models import Photo
from reconstruction import files, pictures
from reconstruction.models import CarModel, Frame
from tests.files.test_locations import PLACE, gps
from tests.recognition.toys import zipped
from tests.reconstruction.commands import run
from tests.vision.test_images import SCENE, assert_shows, oriented, saved

JUNK = dict.fromkeys([".DS_Store", "Thumbs.db", "__MACOSX/._1.jpg"], b"junk")
ORDINARY = {
    "1 progressive.JPG": saved(SCENE, "JPEG", progressive=True),
    "2 печать.jpeg": saved(SCENE, "JPEG", mode="CMYK"),
    "3 phone.jpg": saved(SCENE, "MPO", save_all=True, append_images=[PIL.Image.new("L", (9, 9))]),
    "4 車.PNG": saved(SCENE, "PNG", mode="P"),
    "5 deep.png": cv2.imencode(".png", SCENE[..., ::-1].astype(np.uint16) * 257)[1].tobytes(),
    "6 really webp.jpg": saved(SCENE, "WEBP"),
    "7 سيارة.avif": saved(SCENE, "AVIF"),
    "8 IMG.HEIC": oriented(SCENE, "HEIF", 6),
    "9 scan.TIFF": oriented(SCENE, "TIFF", 3),
    "10 old.bmp": saved(SCENE, "BMP"),
    "11 located.jpg": saved(SCENE, "JPEG", exif=gps()),
}


def vast_png():
    data = bytearray(saved(SCENE, "PNG"))
    data[16:24] = struct.pack(">II", 20_000, 10_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


BAD = {
    "empty.jpg": (b"", "empty"),
    "cut short.jpg": (saved(SCENE, "JPEG")[:-300], "cut short"),
    "page.jpg": (b"<html>Not found</html>", "Not a picture"),
    "vast.png": (vast_png(), "200 megapixels; the limit is 120"),
    "heavy.png": (saved(SCENE, "PNG") + bytes(10**6), "over the limit of 1 MB"),
}


@pytest.fixture
def doors(curator, built, matcher, run_jobs, tmp_path, monkeypatch):
    """Each takes files by name, has them recognised, and returns what it says of those refused."""
    built()
    monkeypatch.setattr(pictures, "MAX_PICTURE_MB", 1)
    bearer = {"Authorization": f"Bearer {tokens.issue(curator.user, 'tests')}"}

    def command(sent):
        lines = run("recognize", as_folder(tmp_path / "lot", sent | JUNK), "--json").lines
        return {line["photo"].rsplit("/")[-1]: line["error"] for line in lines if line["error"]}

    def one_a_request(url, sent, **options):
        replies = {
            name: curator.post(url, {"file": SimpleUploadedFile(name, data)}, **options)
            for name, data in sent.items()
        }
        run_jobs()
        return {name: reply.text for name, reply in replies.items() if reply.status_code >= 400}

    def in_a_zip(sent):
        wrapped = {f"lot/{name}": data for name, data in (sent | JUNK).items()}
        assert not one_a_request("/photos/add/", {"lot.ZIP": zipped(wrapped)})
        page = curator.get("/photos/").text
        return {name: page.split(f"lot/{name}: ")[1] for name in sent if f"lot/{name}: " in page}

    return SimpleNamespace(
        command=command,
        page=lambda sent: one_a_request("/photos/add/", sent),
        api=lambda sent: one_a_request("/api/photos", sent, headers=bearer),
        zip=in_a_zip,
    )


def as_folder(folder, members):
    for name, data in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize("door", ["command", "page", "api", "zip"])
def test_bad_photos_are_named_and_ordinary_ones_are_answered_and_kept_untouched(doors, door):
    refused = getattr(doors, door)({name: data for name, (data, _) in BAD.items()} | ORDINARY)

    assert {name for name, (_, cause) in BAD.items() if cause in refused[name]} == set(refused)
    assert {photo.name: files.read(photo.file) for photo in Photo.objects.all()} == ORDINARY
    for photo in Photo.objects.all():
        assert photo.answer.car_model.name == "Kia K9"
        assert_shows(photo.load(), SCENE)


def test_photos_are_shown_and_exported_with_no_location(doors, curator):
    doors.page({"a.jpg": ORDINARY["11 located.jpg"], "b.heic": saved(SCENE, "HEIF", exif=gps())})
    exported = ZipFile(BytesIO(curator.get("/photos.zip").getvalue()))
    copies = [exported.read(name) for name in exported.namelist() if name.endswith(".jpg")]
    copies += [curator.get(f"/photos/{p.pk}/large.jpg").getvalue() for p in Photo.objects.all()]
    assert [(copy[:2], PLACE.encode() in copy) for copy in copies] == [(b"\xff\xd8", False)] * 4


@pytest.mark.parametrize("door", ["folder", "zip", "upload"])
def test_a_turn_of_ordinary_files_is_built_in_order(door, pipeline, curator, run_jobs, tmp_path):
    members = {f"자동차 1/{name}": data for name, data in (ORDINARY | JUNK).items()}
    if door == "upload":
        sent = [SimpleUploadedFile(name, data) for name, data in reversed(ORDINARY.items())]
        bearer = {"Authorization": f"Bearer {tokens.issue(curator.user, 'tests')}"}
        curator.post("/api/uploads", {"name": "자동차 1", "file": sent}, headers=bearer)
        run_jobs()
    elif door == "zip":
        run("build_models", as_folder(tmp_path, {"자동차 1.ZIP": zipped(members)}) / "자동차 1.ZIP")
    else:
        run("build_models", as_folder(tmp_path, members) / "자동차 1")

    assert (CarModel.objects.get().name, Job.objects.last().state) == ("자동차 1", "done")
    assert pipeline.names == list(ORDINARY)
    assert [files.read(frame.file) for frame in Frame.objects.all()] == list(ORDINARY.values())


def test_label_folders_in_another_case_or_with_stray_spaces_give_the_same_figures(folder):
    (clean,) = run("evaluate", folder, "--json", "--method", "paper").lines
    untidy = as_folder(shutil.copytree(folder, folder.with_name("untidy")), JUNK)
    (untidy / "Kia K9").rename(untidy / " kia  k9 ")
    (untidy / "other").rename(untidy / "OTHER ")
    done = run("evaluate", untidy, "--json", "--method", "paper")
    assert done.failure is None
    for key in ("mean_ap", "top1", "labels", "confusion"):
        assert done.lines[0][key] == clean[key]


def test_a_name_stays_text_in_the_header_of_a_download(built, viewer):
    name = 'Kia "K9"; filename=x.exe 車/..'
    bearer = {"Authorization": f"Bearer {tokens.issue(viewer.user, 'tests')}"}
    reply = viewer.get(f"/api/builds/{built(name).build_id}/export/glb", headers=bearer)
    kind, parameter = reply["Content-Disposition"].split("; ")
    assert (kind, parameter[-4:], parameter.isascii()) == ("attachment", ".glb", True)
