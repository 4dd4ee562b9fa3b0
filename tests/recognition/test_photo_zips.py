import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from carsite.jobs import services as jobs
from recognition import intake, sets
from recognition.models import Arrival, Listing, Photo, PhotoZip
from tests.recognition.toys import zipped
from tests.reconstruction.toys import noise


@pytest.fixture(autouse=True)
def models(built, matcher):
    built("Kia K9")


def upload(curator, data, name="day one.zip", **fields):
    return curator.post("/photos/add/", {"file": SimpleUploadedFile(name, data), **fields})


def test_a_zip_s_photos_are_answered_and_its_folders_give_labels(curator, run_jobs):
    members = {"kia k9/1.png": noise(0), "Other/2.PNG": noise(1), "Other/bad.jpg": b"hello"}
    junk = {"__MACOSX/Other/._2.PNG": b"", "Other/Thumbs.db": b"", "notes.txt": b""}
    assert upload(curator, zipped(members | junk), set=sets.named("test").pk).status_code == 202
    assert "Unpacking day one.zip" in curator.get("/photos/").text

    assert {job.state for job in run_jobs()} == {"done"}
    page = curator.get("/photos/").text
    assert "gave 2 photos. 1 file was left out" in page
    assert "Other/bad.jpg: Not a picture" in page
    assert default_storage.listdir("photo-zips") == ([], [])

    curator.post("/photos/import/?folders", {"apply": ""})
    found = [(p.label, p.answer.label, p.memberships.count()) for p in Photo.objects.all()]
    assert found == [("other", "Kia K9", 1), ("Kia K9", "Kia K9", 1)]


@pytest.mark.parametrize(
    ("inside", "path"),
    [("1.png", "lot/Kia K9/1.png"), ("wrapping/A/1.png", "lot/wrapping/A/1.png")],
)
def test_a_zip_stands_for_a_folder_unless_it_wraps_one(curator, run_jobs, inside, path):
    upload(curator, zipped({inside: noise(0)}), path="lot/Kia K9.zip", by_folder="on")
    run_jobs()
    assert Arrival.objects.get().path == path
    assert Listing.objects.get().name == path.removesuffix("/1.png")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zipped({"1.png": noise(0)})[:-30], "damaged"),
        (zipped({"../1.png": noise(0)}), "leads out"),
        (zipped({"notes.txt": b"hello"}), "no pictures"),
        (zipped({"1.png": bytes(2 * 10**6)}), "unpacks to over"),
    ],
    ids=["cut", "escaping", "empty", "vast"],
)
def test_a_bad_zip_is_refused_before_it_is_stored(curator, monkeypatch, data, reason):
    monkeypatch.setattr(intake, "MAX_UNPACKED_GB", 0.001)
    response = upload(curator, data)
    assert (response.status_code, reason in response.text) == (400, True)
    assert not PhotoZip.objects.exists()


def test_a_zip_that_is_stopped_frees_its_file(curator, run_jobs):
    upload(curator, zipped({"1.png": noise(0)}))
    row = PhotoZip.objects.get()
    job = row.job
    curator.post(f"/photo-zips/{row.pk}/dismiss/")
    assert (run_jobs(), default_storage.exists(row.file.name)) == ([], False)
    jobs.retry(job)
    assert "dismissed" in run_jobs()[0].error
