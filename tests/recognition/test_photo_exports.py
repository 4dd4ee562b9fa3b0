import csv
from io import BytesIO, StringIO
from zipfile import ZipFile

import PIL.Image
import pytest
from PIL.PngImagePlugin import PngInfo

from carsite.jobs import scraps
from recognition import imports, services
from recognition.models import Photo
from recognition.sheets import read_sheet
from recognition.studies import photo_sets
from recognition.studies.models import PhotoSet
from recognition.zipping import Namer, safe_name
from reconstruction import files
from reconstruction.services import model_named
from tests.reconstruction.toys import located, noise


def add(path, data, label=""):
    if label not in ("", "other"):
        model_named(label)
    services.set_label(photo := services.add_photo(path, data)[0], label)
    return photo


def exported(client, **query):
    return ZipFile(BytesIO(client.get("/photos.zip", query).getvalue()))


def rows(data):
    return list(csv.DictReader(StringIO(data.decode("utf-8-sig"))))


def test_the_zip_has_a_folder_for_each_label_and_a_sheet(viewer):
    add("a/car.png", noise(0), "Kia K9"), add("b/CAR.jpg", noise(1), "Kia K9")
    add("c.png", noise(2, "JPEG"), "other"), add("d", noise(3))
    archive = exported(viewer, sort="oldest")
    pictures = ["Kia K9/car.png", "Kia K9/CAR (2).png", "other/c.jpg", "No label/d.png"]
    assert archive.namelist() == [*pictures, "photos.csv"]
    assert archive.read(pictures[0]) == noise(0)
    assert [row["photo"] for row in rows(archive.read("photos.csv"))] == pictures
    assert exported(viewer, label="other").namelist() == ["other/c.jpg", "photos.csv"]


def test_a_set_s_export_is_named_after_it_and_keeps_labels_that_name_no_model(viewer):
    photo_sets.add_upload("Straße/Fiat Panda/1.png", noise(0))
    add("outside.png", noise(1))
    response = viewer.get("/photos.zip", {"set": PhotoSet.objects.get().pk})
    assert response["Content-Disposition"].endswith("Stra%C3%9Fe.zip")
    assert ZipFile(BytesIO(response.getvalue())).namelist() == ["Fiat Panda/1.png", "photos.csv"]


def test_no_exported_picture_says_where_it_was_taken(viewer):
    text, place = PngInfo(), b"51.5N 0.1W"
    text.add_text("Location", place.decode())
    exif = PIL.Image.open(BytesIO(located(0))).getexif()
    originals = [noise(1, kind, exif=exif.tobytes()) for kind in ("JPEG", "WEBP", "HEIF", "PNG")]
    originals += [
        noise(2, pnginfo=text),
        noise(3, "JPEG", comment=place),
        noise(4, "JPEG", xmp=place),
    ]
    photos = [add("car.jpg", data) for data in originals]
    archive = exported(viewer)
    pictures = [archive.read(name) for name in archive.namelist()[:-1]]
    assert len(pictures) == len(originals)
    assert not any(PIL.Image.open(BytesIO(data)).getexif() or place in data for data in pictures)
    assert [files.read(photo.file) for photo in photos] == originals


def test_labels_that_would_share_a_folder_get_one_each(viewer):
    for seed, label in enumerate(["../x", ".._x", "No label", ""]):
        add("car.png", noise(seed), label)
    folders = [name.split("/")[0] for name in exported(viewer, sort="oldest").namelist()[:-1]]
    assert folders == ["_x", "_x (2)", "No label", "No label (2)"]


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("..", "_"),
        ("C:\\a/b?", "C__a_b_"),
        ("nul.tar", "_nul.tar"),
        (".hidden. ", "hidden"),
        ("車" * 100, "車" * 40),
        ("Škoda 1.4", "Škoda 1.4"),
    ],
)
def test_names_are_made_safe_on_any_system(name, safe):
    assert safe_name(name) == safe


def test_a_numbered_name_does_not_take_one_that_is_in_use():
    namer = Namer()
    assert [namer.unique(stem) for stem in ("a (2)", "a", "A")] == ["a (2)", "a", "A (2) (2)"]


def test_the_zip_is_sent_a_photo_at_a_time_and_outlives_a_purge(viewer):
    photos = [add(f"{seed}.png", noise(seed)) for seed in range(3)]
    chunks = iter(viewer.get("/photos.zip").streaming_content)
    first = next(chunks)
    scraps.delete_folder(photos[1].folder)
    names = ZipFile(BytesIO(first + b"".join(chunks))).namelist()
    assert names == ["No label/2.png", "No label/0.png", "photos.csv"]


def test_the_sheet_runs_no_formula_and_gives_the_labels_back(viewer, built, recognised):
    built("Kia K9")
    services.set_label(recognised(0, "=cmd/1.png"), "other")
    add("b/1.png", noise(1), "+Plus")
    data = viewer.get("/photos.csv").getvalue()
    said = [(row["photo"], row["label"], row["answer"], row["probability"]) for row in rows(data)]
    assert said == [("b/1.png", "'+Plus", "", ""), ("'=cmd/1.png", "other", "Kia K9", "0.97")]

    services.label_photos(Photo.objects.all(), "")
    imports.apply(imports.match_sheet(read_sheet(BytesIO(data))))
    assert [photo.label for photo in Photo.objects.all()] == ["+Plus", "other"]


@pytest.mark.parametrize("url", ["/photos.zip", "/photos.csv"])
def test_a_bad_filter_is_refused_rather_than_ignored(viewer, url):
    assert "cannot be used" in viewer.get(url, {"least": "many"}, follow=True).text
