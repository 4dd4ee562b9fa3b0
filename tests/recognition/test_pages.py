from io import BytesIO
from types import SimpleNamespace

import PIL.Image
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from numpy.testing import assert_array_equal

from carsite.jobs.models import Job
from carsite.vision.box import Box
from recognition import predictions, services
from recognition.models import Look, Photo
from recognition.studies.models import HandPose
from reconstruction import files
from reconstruction.models import CarModel
from tests.recognition.toys import EDGES
from tests.reconstruction.toys import located, noise, toy_view


@pytest.fixture(autouse=True)
def models(built, matcher):
    built("Kia K9"), built("Omoda C5")


def upload(curator, data, **fields):
    return curator.post("/photos/add/", {"file": SimpleUploadedFile("car.jpg", data), **fields})


def shown(client, **query):
    return [card.photo for card in client.get("/photos/", query).context["cards"]]


def test_an_uploaded_photo_gets_its_answer_and_its_curves(curator, run_jobs):
    url = upload(curator, noise(0))["Location"]
    assert "Waiting for an answer" in curator.get("/photos/").text

    (job,) = run_jobs()

    assert job.queue == "interactive"
    for page in (curator.get("/photos/").text, curator.get(url).text):
        assert "Kia K9" in page
        assert '<path class="fit-good telling" d="M10.5 20.5 50.5 20.5"/>' in page
        assert '<path class="fit-poor"' in page


def test_a_photo_s_page_has_the_edge_map_that_recognition_saw(viewer, recognised):
    photo = recognised()
    url = f"/photos/{photo.pk}/edges/{photo.detections.get().pk}.png"
    assert f'href="{url}" x="10.0" y="10.0" width="80.0"' in viewer.get(f"/photos/{photo.pk}/").text
    assert_array_equal(PIL.Image.open(BytesIO(viewer.get(url).content)), EDGES > 0)

    Look.objects.all().delete()
    assert "A re-run makes one" in viewer.get(f"/photos/{photo.pk}/").text


def test_a_page_does_not_ask_for_an_edge_map_that_a_rerun_is_about_to_free(curator, recognised):
    page = curator.post(f"/photos/{recognised().pk}/rerun/", follow=True).text
    assert ("Looking at the photo" in page, "/edges/" in page) == (True, False)


def test_many_photos_wait_in_the_batch_queue(curator):
    upload(curator, noise(0), batch="photos-1")
    assert Job.objects.active().get().queue == "batch"


def test_a_file_that_is_no_picture_is_refused_with_the_cause(curator):
    response = upload(curator, b"hello")
    assert (response.status_code, response.text[:13]) == (400, "Not a picture")
    assert not Photo.objects.exists()


def test_the_original_is_kept_and_what_is_shown_has_no_metadata(curator):
    preview = curator.get(upload(curator, located(0))["Location"] + "large.jpg")
    assert not PIL.Image.open(BytesIO(preview.getvalue())).getexif()
    assert "private" in preview["Cache-Control"]
    assert files.read(Photo.objects.get().file) == located(0)


def test_an_other_car_still_shows_its_closest_model(viewer, matcher, recognised):
    matcher.probabilities = {"Omoda C5": 0.2}
    page = viewer.get(recognised().get_absolute_url()).text
    assert "The closest is Omoda C5, at 20.0%" in page
    assert "fit-good telling" in page


def test_an_answer_that_is_not_the_likeliest_shows_its_own_probability(viewer, matcher, recognised):
    matcher.thresholds = {"Kia K9": 0.99}
    photo = recognised(probabilities={"Kia K9": 0.9, "Omoda C5": 0.7})

    assert "Probability 70.0%" in viewer.get(photo.get_absolute_url()).text
    [card] = viewer.get("/photos/").context["cards"]
    assert str(card.main.best) == "Omoda C5"


def test_a_hand_pose_starts_the_main_car_alone(matcher, recognised, run_jobs):
    photo, box = recognised(), Box(0, 0, 40, 30)
    HandPose.objects.create(photo=photo, camera=toy_view("1.png", 40).camera.to_json())
    recognised()
    services.draw_box(photo, box)
    run_jobs()
    assert matcher.posed == [(None, False), (None, True), (box, True), (None, False)]


def test_a_sliver_is_refused_as_a_box(curator, db):
    photo = Photo.objects.create(name="wide.jpg", digest="0", width=900, height=600)
    sides = {"left": 0, "top": 100, "right": 900, "bottom": 140}
    assert "too narrow" in curator.post(f"/photos/{photo.pk}/box/", sides, follow=True).text
    assert not photo.drawn_boxes.exists()


def test_a_photo_that_has_only_a_label_shows_it_in_the_grid(viewer):
    services.set_label(services.add_photo("car.png", noise(0))[0], "Kia K9")
    assert "Label: Kia K9" in viewer.get("/photos/").text


def test_a_new_build_makes_answers_stale_and_one_click_reruns_them(
    curator, built, matcher, recognised, run_jobs
):
    photo = recognised()
    services.set_label(photo, "Other")
    assert services.count_stale() == 0
    built("Kia K8")
    matcher.probabilities = {"Kia K8": 0.99}
    assert "1 photo has not been matched against the present models" in curator.get("/photos/").text

    curator.post("/photos/rerun-stale/")
    run_jobs()

    photo.refresh_from_db()
    assert (photo.answer.label, photo.label, services.count_stale()) == ("Kia K8", "other", 0)


def test_a_new_verifier_makes_answers_stale(recognised, monkeypatch):
    recognised()
    monkeypatch.setattr(predictions, "active_verifier", lambda: SimpleNamespace(version="new"))
    assert services.count_stale() == 1


def test_a_rename_shows_in_answers_and_leaves_them_fresh(viewer, recognised):
    photo = recognised()
    CarModel.objects.filter(name="Kia K9").update(name="Kia K900")
    assert "Kia K900" in viewer.get(photo.get_absolute_url()).text
    assert services.count_stale() == 0


def test_a_photo_with_no_car_does_not_go_stale(built, matcher, recognised):
    matcher.boxes = []
    recognised()
    built("Kia K8")
    assert services.count_stale() == 0


def test_a_drawn_box_replaces_the_car_under_it_until_it_is_undone(curator, recognised, run_jobs):
    photo = recognised()
    url = photo.get_absolute_url()
    curator.post(url + "box/", {"left": 5, "top": 5, "right": 500, "bottom": 60})
    curator.post(url + "rerun/")
    run_jobs()
    assert [car.box for car in photo.detections.all()] == [[5, 5, 96, 60]]

    curator.post(url + "box/undo/")
    run_jobs()
    assert [car.box for car in photo.detections.all()] == [[10, 10, 90, 60]]


@pytest.mark.parametrize("right", [7, -40, "nan", ""])
def test_a_box_with_no_room_for_a_car_is_refused(curator, recognised, right):
    photo = recognised()
    box = {"left": 5, "top": 5, "right": right, "bottom": 60}
    assert 'error" role="status"' in curator.post(f"/photos/{photo.pk}/box/", box, follow=True).text
    assert not photo.drawn_boxes.exists()


def test_a_failed_claim_is_shown_and_listed(curator, recognised, run_jobs):
    photo, _ = recognised(0), recognised(1)
    curator.post(photo.get_absolute_url() + "claim/", {"name": "omoda c5"})
    run_jobs()
    assert "Claim fails" in curator.get(photo.get_absolute_url()).text
    assert shown(curator, show="claims") == [photo]


def test_a_close_call_is_listed_until_someone_labels_it(curator, matcher, recognised):
    recognised(0)
    matcher.close_call = True
    photo = recognised(1)
    assert shown(curator, show="close") == [photo]
    curator.post(photo.get_absolute_url() + "label/", {"name": "Kia K9"})
    assert shown(curator, show="close") == []


def test_photos_whose_label_differs_from_their_answer_are_listed(viewer, matcher, recognised):
    named = [recognised(seed) for seed in range(4)]
    matcher.probabilities = {}
    others = [recognised(seed) for seed in range(4, 8)]
    for photo, label in zip(named + others, ["", "Kia K9", "Omoda C5", "other"] * 2, strict=True):
        services.set_label(photo, label)
    assert set(shown(viewer, show="disputed")) == {named[2], named[3], others[1], others[2]}


def test_a_label_that_names_no_model_is_refused(curator, recognised):
    photo = recognised()
    response = curator.post(f"/photos/{photo.pk}/label/", {"name": "Kia K8"}, follow=True)
    assert "No model is named “Kia K8”" in response.text
    assert Photo.objects.get().label is None


def test_a_photo_can_be_rerun_by_another_method(curator, matcher, recognised, run_jobs):
    url = recognised().get_absolute_url()
    curator.post(url + "rerun/", {"method": "curves"})
    run_jobs()
    assert matcher.method == "curves"
    assert "by curves alone" in curator.get(url).text
