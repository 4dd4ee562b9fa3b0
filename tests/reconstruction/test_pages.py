import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from carsite.jobs.models import Job
from reconstruction import services
from reconstruction.geometry.frames import WalkAroundError
from reconstruction.geometry.sources import SourceFile
from reconstruction.models import Build, CarModel, Sequence, UploadPart
from reconstruction.templatetags.builds import stages
from tests.reconstruction.toys import located, mask_png, sources, write_turn


def upload(curator, name, parts, **fields):
    steps = curator.post("/uploads/", {"name": name, **fields}).json()
    for part in parts:
        curator.post(steps["add_part"], {"file": SimpleUploadedFile(part.name, part.data)})
    return curator.post(steps["commit"])


def test_uploaded_frames_are_ordered_and_built(curator, pipeline, run_jobs, data_dir):
    frames = [*sources(), SourceFile("10.png", located(1)), SourceFile("notes.txt", b"hello")]
    assert "Waiting for a worker" in upload(curator, "Kia K9", frames[::-1], length_m=5).text

    run_jobs()

    assert pipeline.names == [frame.name for frame in frames[:-1]]
    assert Build.objects.serving().get().length_m == 5
    assert "Open model" in curator.get("/models/add/").text
    assert list((data_dir / "files/uploads").iterdir()) == []


def test_an_uploaded_zip_is_unpacked(curator, pipeline, run_jobs, tmp_path):
    shutil.make_archive(tmp_path / "turn", "zip", write_turn(tmp_path / "frames"))
    upload(curator, "Kia K9", [SourceFile("turn.zip", (tmp_path / "turn.zip").read_bytes())])
    run_jobs()
    assert Build.objects.serving().get().sequence.car_model.name == "Kia K9"


def test_a_file_or_a_commit_sent_twice_counts_once(curator):
    steps = curator.post("/uploads/", {"name": "Kia K9"}).json()
    for _ in range(2):
        curator.post(steps["add_part"], {"file": SimpleUploadedFile("1.png", b"x")})
    for _ in range(2):
        curator.post(steps["commit"])
    assert (UploadPart.objects.count(), Job.objects.count()) == (1, 1)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"name": "OTHER"}, "another name"),
        ({}, "needs a name"),
        ({"name": "A", "length_m": 4500}, "metres"),
    ],
)
def test_a_bad_upload_is_refused_before_any_file_is_sent(curator, fields, reason):
    response = curator.post("/uploads/", fields)
    assert response.status_code == 400
    assert reason in response.text


def test_an_upload_that_is_no_sequence_says_so(curator, run_jobs):
    upload(curator, "Kia K9", [SourceFile("turn.zip", b"not a zip at all")])
    run_jobs()
    assert "Not a folder, a zip or a video" in curator.get("/models/add/").text
    assert not CarModel.objects.exists()


def test_a_refused_walk_around_links_to_the_capture_guide(curator, pipeline, run_jobs):
    pipeline.error = WalkAroundError("This is a walk-around.")
    upload(curator, "Kia K9", sources())
    run_jobs()
    page = curator.get(CarModel.objects.get().get_absolute_url()).text
    assert "This is a walk-around." in page
    assert 'href="/capture/"' in page
    assert "<td>Half a turn</td>" in curator.get("/capture/").text


def test_the_stages_before_the_present_one_show_as_done():
    shares = dict(stages(Job(stage="hull", done=1, total=4)))
    assert (shares["silhouettes"], shares["hull"], shares["curves"]) == (1, 0.25, 0)


def test_search_finds_models_by_any_of_their_words(viewer, built):
    built("Kia K9"), built("Škoda Octavia Estate")
    page = viewer.get("/models/", {"q": "wagon šKODA"}).text
    assert "Škoda Octavia" in page
    assert "Kia K9" not in page


def test_the_model_page_shows_the_serving_build_or_an_earlier_one(viewer, built):
    built()
    url = built().get_absolute_url()
    assert "<h2>Build 2</h2>" in viewer.get(url).text
    assert "This is an earlier build" in viewer.get(url + "&build=1").text


def test_a_corrected_mask_rebuilds_and_can_be_undone(curator, built, pipeline, run_jobs):
    url = built().frames.get(name="2.png").get_absolute_url()
    for left in (20, 30):
        curator.post(url + "mask/", {"file": SimpleUploadedFile("m.png", mask_png(left))})
    run_jobs()
    assert pipeline.masks["2.png"].sum() == 32 * 50
    assert Build.objects.count() == 2  # the second correction replaced the first one's job

    curator.post(url + "mask/undo/")
    run_jobs()
    assert pipeline.masks["2.png"].sum() == 32 * 60


def test_a_mask_that_is_no_picture_changes_nothing(curator, built):
    frame = built().frames.first()
    sent = {"file": SimpleUploadedFile("m.png", b"no")}
    assert "Not a picture" in curator.post(f"/frames/{frame.pk}/mask/", sent, follow=True).text
    assert frame.mask is None


def test_exclusion_and_a_flipped_front_outlive_rebuilds(curator, built, pipeline, run_jobs):
    sequence = built()
    curator.post(f"/frames/{sequence.frames.first().pk}/exclude/", {"excluded": ""})
    curator.post(f"/sequences/{sequence.pk}/flip/", {"flipped": ""})
    run_jobs()
    built()
    assert pipeline.flip_front
    assert "1.png" not in pipeline.names


def test_a_build_that_began_before_a_correction_is_not_published(built, pipeline, run_jobs):
    sequence = built()
    services.request_build(sequence)
    pipeline.meanwhile = lambda: services.set_flip_front(sequence, True)
    assert [job.state for job in run_jobs()] == ["cancelled", "done"]
    assert Sequence.objects.get().build.number == 2


def test_a_rename_keeps_what_another_curator_changed_meanwhile(curator, built):
    model = built().car_model
    CarModel.objects.update(make="KIA")
    seen = {"initial-name": "Kia K9", "initial-make": "Kia"}
    curator.post(f"/models/{model.pk}/edit/", {"name": " Kia  K900 ", "make": "Kia", **seen})
    assert services.find_model("kia k900").make == "KIA"
    assert not Job.objects.active()


def test_a_name_that_is_taken_is_refused(curator, built):
    model, _ = built().car_model, built("Omoda C5")
    response = curator.post(f"/models/{model.pk}/edit/", {"name": "omoda c5"})
    assert "already named “Omoda C5”" in response.text


def test_a_new_length_rebuilds_the_model_in_metres(curator, built, run_jobs):
    curator.post(f"/models/{built().car_model_id}/edit/", {"name": "Kia K9", "length_m": 5.12})
    run_jobs()
    assert Build.objects.serving().get().length_m == 5.12


def test_a_download_is_named_after_the_model(viewer, built):
    build = built('Kia "K9"/GT').build
    response = viewer.get(f"/builds/{build.pk}/model.glb")
    assert response["Content-Disposition"] == r'attachment; filename="Kia \"K9\"-GT.glb"'
    assert response.getvalue().startswith(b"glTF")
