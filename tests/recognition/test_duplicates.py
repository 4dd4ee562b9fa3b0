from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from carsite.jobs.models import Job
from carsite.vision.box import Box
from carsite.vision.progress import silent
from recognition import duplicates, prints, services
from recognition.models import Photo, Print
from tests.recognition.toys import picture_of


@pytest.fixture(autouse=True)
def models(built, matcher):
    built("Kia K9"), built("Omoda C5")


def add(data, label=""):
    services.set_label(photo := services.add_photo("car.jpg", data)[0], label)
    return photo


def copies(seed, *labels):
    """One picture at rising sizes and qualities."""
    photos = [
        add(picture_of(seed, (96 * n, 64 * n), "JPEG", quality=30 + 5 * n), label)
        for n, label in enumerate(labels, 1)
    ]
    prints.compare(silent)
    return Photo.objects.filter(pk__in=[photo.pk for photo in photos]).order_by("pk")


def groups(tab="all"):
    found = duplicates.groups(duplicates.tallies(tab))
    return [sorted(photo.pk for photo in group.photos) for group in found]


def ids(photos):
    return [photo.pk for photo in photos]


def test_recognition_finds_a_copy_by_itself(run_jobs):
    photos = [add(picture_of(0)), add(picture_of(1)), add(picture_of(0, kind="JPEG", quality=30))]
    for photo in photos:
        services.request_recognition(photo)
        run_jobs()
    assert groups() == [ids(photos[::2])]
    assert not prints.uncompared().exists()


def test_many_new_photos_are_compared_by_one_job_after_their_batch(run_jobs, monkeypatch):
    monkeypatch.setattr(prints, "FEW_NEW", 1)
    for photo in (photos := [add(picture_of(0, kind=kind)) for kind in ("PNG", "JPEG", "WEBP")]):
        services.request_recognition(photo, "batch")
    assert [job.handler for job in run_jobs()][3:] == [prints.HANDLER]
    assert groups() == [ids(photos)]


def test_a_batch_is_compared_though_its_last_photo_fails(run_jobs):
    photos = [add(picture_of(0)), add(picture_of(0, kind="JPEG")), add(picture_of(1))]
    Path(photos[-1].file.path).write_text("no longer a picture")
    for photo in photos:
        services.request_recognition(photo, "batch")
    assert [job.state for job in run_jobs()] == ["done", "done", "failed"]
    assert groups() == [ids(photos[:2])]


def test_only_different_labels_conflict(viewer):
    copies(0, "Kia K9", "Kia K9", "")
    first, second = copies(1, "Kia K9", "Omoda C5"), copies(2, "other", "Kia K9", "")
    assert (len(groups()), groups("conflicts")) == (3, [ids(second), ids(first)])
    page = viewer.get("/photos/").text
    assert "2 conflicts" in page
    assert page.count("copies, labels conflict") == 5
    assert "Labels conflict" in viewer.get(first[0].get_absolute_url()).text


def test_one_label_for_all_settles_a_conflict(curator):
    photos = copies(0, "Kia K9", "other", "")
    curator.post(f"/photos/duplicates/{photos[0].copy_group}/label/", {"name": "other"})
    assert ([photo.label for photo in photos], groups("conflicts")) == (["other"] * 3, [])


def test_the_photo_that_is_kept_takes_the_label_of_its_copies(curator):
    small, large = copies(0, "Kia K9", "")
    alone = add(picture_of(1))
    curator.post(f"/photos/{alone.pk}/keep/")
    page = curator.post(f"/photos/{large.pk}/keep/", follow=True)
    assert [(photo, photo.label) for photo in Photo.objects.all()] == [
        (alone, None),
        (large, "Kia K9"),
    ]
    assert groups() == []

    curator.post([*page.context["messages"]][-1].extra_tags)
    assert groups() == [ids([small, large])]


def test_a_copy_that_was_labelled_meanwhile_is_not_binned_unseen(curator):
    kept, other = copies(0, "Kia K9", "")
    seen = curator.get("/photos/duplicates/").context["seen"].isoformat()
    services.set_label(other, "Omoda C5")
    assert "meanwhile" in curator.post(f"/photos/{kept.pk}/keep/", {"seen": seen}, follow=True).text
    assert Photo.objects.count() == 2


def test_an_accepted_group_is_flagged_again_when_a_copy_joins(curator):
    photos = copies(0, "Kia K9", "other")
    curator.post(f"/photos/duplicates/{photos[0].copy_group}/accept/")
    assert (groups("conflicts"), groups("accepted")) == ([], [ids(photos)])
    late = add(picture_of(0))
    prints.compare(silent)
    assert groups("conflicts") == [ids([*photos, late])]


def test_a_photo_whose_main_car_changes_leaves_its_group(run_jobs):
    first, *rest = copies(0, "", "", "")
    services.draw_box(first, Box(50, 30, 96, 64))
    run_jobs()
    assert groups() == [ids(rest)]


def test_older_photos_are_compared_on_request(curator, run_jobs):
    photos = list(copies(0, "", ""))
    Print.objects.all().delete()
    Photo.objects.update(copy_group=None)
    assert "2 photos have not been compared" in curator.get("/photos/duplicates/").text
    curator.post("/photos/duplicates/compare/"), curator.post("/photos/duplicates/compare/")
    assert Job.objects.active().count() == 1
    run_jobs()
    assert groups() == [ids(photos)]


@pytest.mark.parametrize("url", ["/photos/", "/photos/duplicates/"])
def test_more_groups_take_no_more_queries(viewer, url):
    counts = set()
    for seed in range(3):
        copies(seed, "Kia K9", "other")
        with CaptureQueriesContext(connection) as queries:
            viewer.get(url)
        counts.add(len(queries))
    assert len(counts) == 1
