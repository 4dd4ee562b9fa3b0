import json

import pytest

from carsite.jobs.models import Job, Queue, State
from recognition import services
from recognition.models import Photo
from recognition.studies.models import HandPose, PhotoSet, PointPair, Refinement
from reconstruction.models import Build, CarModel
from tests.recognition.studies.toys import SNAPPED
from tests.reconstruction.toys import toy_view

CAMERA = toy_view("", 30).camera.to_json()


@pytest.fixture
def photo(built, recognised):
    built()
    return recognised()


def post(client, photo, action, **fields):
    fields = {"model": CarModel.objects.get().pk} | fields
    return client.post(f"/studies/photos/{photo.pk}/{action}/", fields)


def add_pair(client, photo, **fields):
    frame = Build.objects.serving().get().views.first().frame_id
    pixels = {"photo_x": 10, "photo_y": 20, "frame_x": 30, "frame_y": 40}
    return post(client, photo, "pairs", **{"frame": frame} | pixels | fields)


def test_the_page_starts_from_the_saved_pose_or_else_from_recognitions(curator, photo):
    def start():
        return curator.get(f"/studies/photos/{photo.pk}/align/").context["start"]["camera"]

    automatic = start()
    assert automatic["t"] == pytest.approx(photo.answer.candidates.get().alignment.camera["t"])
    post(curator, photo, "pose", camera=json.dumps(CAMERA))
    assert start() == CAMERA
    post(curator, photo, "pose/remove")
    assert start() == automatic


@pytest.mark.parametrize("camera", ["{", "[]", json.dumps(CAMERA | {"t": [0, 0, -1]})])
def test_a_bad_camera_is_neither_saved_nor_refined(curator, photo, camera):
    refused = post(curator, photo, "pose/refine", camera=camera)
    assert refused.status_code == 400
    assert refused.text in curator.get(post(curator, photo, "pose", camera=camera).url).text
    assert not HandPose.objects.exists()


def test_a_refinement_is_an_interactive_job_that_replaces_the_last(
    curator, photo, snapping, run_jobs
):
    first, second = (
        post(curator, photo, "pose/refine", camera=json.dumps(CAMERA)).json()["url"] for _ in "12"
    )
    assert curator.get(second).json() == {"result": None, "error": None}
    assert [job.queue for job in run_jobs()] == [Queue.INTERACTIVE]
    assert curator.get(first).status_code == 404
    assert curator.get(second).json()["result"]["cameras"] == [CAMERA, SNAPPED.to_json()]
    assert not HandPose.objects.exists()


def test_a_refinement_that_fails_or_is_cancelled_says_so(curator, photo, snapping, run_jobs):
    snapping.error = snapping.PoseError("The model is off the photo.")
    url = post(curator, photo, "pose/refine", camera=json.dumps(CAMERA)).json()["url"]
    run_jobs()
    assert curator.get(url).json()["error"] == "The model is off the photo."
    Job.objects.update(state=State.CANCELLED, error="")
    assert "cancelled" in curator.get(url).json()["error"]


def test_point_pairs_outlive_a_rebuild(curator, photo, built, snapping, run_jobs):
    add_pair(curator, photo), add_pair(curator, photo)
    assert "at least 3" in post(curator, photo, "pose/refine").text
    add_pair(curator, photo)
    built()
    post(curator, photo, "pose/refine")
    run_jobs()
    assert Refinement.objects.get().build.number == 2
    assert snapping.pairs == [("1.png", [30, 40], [10, 20])] * 3
    left = post(curator, photo, "pairs/remove", pair=PointPair.objects.first().pk).json()
    assert len(left["pairs"]) == 2


@pytest.mark.parametrize("wrong", [{"photo_x": 96}, {"frame_y": -3}, {"photo_y": "nan"}])
def test_a_point_outside_its_picture_is_refused(curator, photo, wrong):
    assert add_pair(curator, photo, **wrong).status_code == 400
    assert not PointPair.objects.exists()


def test_saving_goes_on_through_a_set_and_comes_back_for_skipped_photos(curator, recognised, photo):
    photos, chosen = [photo, recognised(1), recognised(2)], PhotoSet.objects.create(name="lot")
    services.label_photos(Photo.objects.all(), "Kia K9")
    for each in (photos[0], photos[2]):
        chosen.members.create(photo=each)

    def save(each):
        url = f"/studies/photos/{each.pk}/pose/?set={chosen.pk}"
        return curator.post(url, {"camera": json.dumps(CAMERA), "onwards": ""}).url

    assert save(photos[2]) == f"/studies/photos/{photo.pk}/align/?set={chosen.pk}"
    assert save(photo) == "/studies/sets/"
    assert curator.get("/studies/align/").url == f"/studies/photos/{photos[1].pk}/align/"


def test_viewers_cannot_align(viewer, photo):
    assert viewer.get(f"/studies/photos/{photo.pk}/align/").status_code == 403
    for action in ("pose", "pose/remove", "pose/refine", "pairs", "pairs/remove"):
        assert post(viewer, photo, action).status_code == 403
