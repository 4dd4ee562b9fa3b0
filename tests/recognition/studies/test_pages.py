import csv
import json
import re
from html import unescape
from io import StringIO
from xml.etree import ElementTree

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string
from sklearn.metrics import average_precision_score, confusion_matrix

from carsite.vision.progress import silent
from recognition import services
from recognition.evaluation.methods import METHODS
from recognition.models import Photo
from recognition.studies import photo_sets, stored, verifiers
from recognition.studies.matrix import Matrix
from recognition.studies.models import HandPose, Measurement, PhotoSet, Study
from recognition.studies.stored import summary_of
from reconstruction.models import CarModel
from tests.reconstruction.toys import toy_view


def export(client, study, name):
    return client.get(f"/studies/{study.pk}/export/{name}").getvalue().decode("utf-8-sig")


def shown(client, study, page="photos", **query):
    cards = client.get(f"/studies/{study.pk}/{page}/", query).context["cards"]
    return {exhibit.name: [side.name for side in sides] for exhibit, sides in cards}


@pytest.fixture
def mislabelled(folder):
    (folder / "Kia K9/0-0.png").rename(folder / "Omoda C5/0-0.png")


def test_a_folder_uploaded_in_the_browser_gives_the_commands_figures(
    curator, folder, mislabelled, run_jobs, studied
):
    for path in sorted(folder.rglob("*.png")):
        fields = {"file": path.open("rb"), "path": path.relative_to(folder.parent).as_posix()}
        assert curator.post("/studies/sets/add/", fields).status_code == 201
    fields = {"photo_set": PhotoSet.objects.get().pk, "methods": list(METHODS)}
    url = curator.post("/studies/new/evaluation/", fields).url
    assert "Under way" in curator.get(url).text
    run_jobs()
    assert "Average precision" in curator.get(url).text
    in_browser = summary_of(Study.objects.get())
    assert in_browser == summary_of(studied())


def test_a_refused_form_keeps_the_ticked_models(curator, bench):
    model = CarModel.objects.get(name="Kia K9").pk
    page = curator.post("/studies/new/evaluation/", {"models": [model]}).text
    assert re.findall(r'name="models" value="(\d+)" checked', page) == [str(model)]
    assert page.count('name="models"') == 3


def test_every_link_of_a_study_and_of_a_model_works(viewer, mislabelled, studied):
    studied("train")
    pages = [studied().get_absolute_url(), "/studies/", CarModel.objects.first().get_absolute_url()]
    found = "".join(viewer.get(page).text for page in pages)
    assert "<b>Rio" not in found
    links = {unescape(link) for link in re.findall(r'href="(/studies/[^"#]*)', found)}
    assert len(links) > 30
    assert {viewer.get(link).status_code for link in links} == {200}


def test_the_figures_are_scikit_learns_on_the_exported_scores(viewer, mislabelled, studied):
    study = studied()
    rows = list(csv.DictReader(StringIO(export(viewer, study, "scores.csv"))))
    labels = [*list(rows[0])[5:], "other"]
    assert labels[0] == "'=Kia <b>Rio"
    for line in json.loads(export(viewer, study, "record.json"))["results"]:
        own = [row for row in rows if row["method"] == line["method"]]
        truth, answers = (np.array([row[key] for row in own]) for key in ("label", "answer"))
        precisions = [
            average_precision_score(truth == model, [float(row[model]) for row in own])
            for model in labels[:-1]
        ]
        assert 1 > line["mean_ap"] == pytest.approx(np.mean(precisions))
        assert line["confusion"] == confusion_matrix(truth, answers, labels=labels).tolist()
    for name in ("curves.svg", "confusion.svg"):
        assert "=Kia <b>Rio" in ElementTree.fromstring(export(viewer, study, name)).itertext()


def test_a_cell_opens_its_photos_with_both_models(viewer, mislabelled, studied):
    study, expected = studied(), {"Omoda C5/0-0.png": ["Omoda C5", "Kia K9"]}
    assert shown(viewer, study, label=2, answer=1) == expected
    assert shown(viewer, study, only="Likely wrong labels") == expected
    assert len(shown(viewer, study, only="Front quarter", label=3)) == 7
    assert ' d="M' in viewer.get(f"/studies/{study.pk}/paper/0-1.svg").text


def test_a_lower_recall_calls_more_cars_other(viewer, studied):
    url = f"/studies/{studied().pk}/answers/"
    queries = [{"recall": 30, "own": "on"}, {"recall": 100}, {"recall": 30}]
    own, high, low = (viewer.get(url, query).context["wrong"] for query in queries)
    assert own == 0 < high < low


def test_a_study_says_what_changed_and_can_be_repeated_or_rerun(curator, studied, run_jobs, built):
    study = studied("evaluate", "--method", "fused")
    assert curator.get(study.get_absolute_url()).context["changes"] == []
    services.set_label(Photo.objects.get(name="0-0.png"), "other")
    built("Kia K9")
    assert curator.get(study.get_absolute_url()).context["changes"] == [
        "1 label changed",
        "1 model added, rebuilt, renamed or deleted",
    ]
    curator.post(f"/studies/{study.pk}/repeat/"), curator.post(f"/studies/{study.pk}/rerun/")
    run_jobs()
    rerun, repeated, _ = Study.objects.all()
    assert summary_of(repeated) == summary_of(study) != summary_of(rerun)
    assert list(shown(curator, rerun, "compare", **{"with": study.pk})) == ["Kia K9/0-0.png"]


def test_a_training_names_the_models_with_too_few_photos(viewer, folder, studied):
    for path in sorted((folder / "Kia K9").iterdir())[4:]:
        path.unlink()
    page = viewer.get(studied("train").get_absolute_url()).text
    assert "keep the default verifier: Kia K9." in page


def test_a_study_explains_figures_below_chance(viewer, studied):
    study = studied("evaluate", "--method", "chamfer_2d")
    assert "Below chance" not in viewer.get(study.get_absolute_url()).text
    summary_of(study)[0]["mean_ap"] = 0.2  # each model has a quarter of the photos
    assert "Below chance: chamfer_2d." in viewer.get(study.get_absolute_url()).text


def test_a_comparison_offers_another_method_and_owns_up_to_a_missing_one(viewer, studied):
    url = studied("evaluate", "--method", "fused", "--method", "curves").get_absolute_url()
    assert "<option selected>curves" in viewer.get(url).text
    assert "did not run that method" in viewer.get(f"{url}compare/?against=paper").text


def test_a_study_outlives_a_purged_photo(curator, studied):
    study = studied("evaluate", "--method", "fused")
    services.delete_photo(Photo.objects.get(name="0-0.png"))
    services.purge_deleted()
    assert "has been purged" in curator.get(f"/studies/{study.pk}/photos/?label=1").text
    assert "has been purged" in curator.post(f"/studies/{study.pk}/repeat/", follow=True).text


def test_a_verifier_is_activated_and_rolled_back_step_by_step(curator, studied, recognised):
    first, second = studied("train"), studied("train")
    photo = recognised()
    assert "Better than the default verifier" in curator.get(first.get_absolute_url()).text
    curator.post(f"/studies/{first.pk}/activate/")
    assert photo in services.stale_photos()
    assert f"{first} was trained on 28" in curator.get(second.get_absolute_url()).text
    curator.post(f"/studies/{second.pk}/activate/")
    assert "Roll it back" in curator.post(f"/studies/{second.pk}/delete/", follow=True).text
    for _ in "a double click":
        curator.post(f"/studies/{second.pk}/roll-back/")
    assert verifiers.active_training() == first
    assert "trained on 28 of these 28" in curator.get(studied().get_absolute_url()).text
    curator.post(f"/studies/{first.pk}/roll-back/")
    assert photo not in services.stale_photos()


def test_a_models_page_shows_its_leave_one_out_results(viewer, studied):
    url = CarModel.objects.get(name="Kia K9").get_absolute_url()
    assert "The default verifier judges" in viewer.get(url).text
    studied("train")
    page = viewer.get(url).text
    for words in ["The path of λ", "Dc against Dθ", "Coefficients", "Its hardest photos"]:
        assert words in page


def test_deleting_the_last_study_frees_its_measurements(curator, studied):
    for study in [studied("train"), studied("train")]:
        assert Measurement.objects.exists()
        curator.post(f"/studies/{study.pk}/delete/")
    assert not Measurement.objects.exists()


def send_poses(client, text):
    file = SimpleUploadedFile("poses.jsonl", text.encode())
    return client.post("/studies/poses/import/", {"file": file}, follow=True).text


def test_fitted_poses_import_as_hand_poses_and_export_again(curator, studied):
    fitted = export(curator, studied("train"), "poses.jsonl")
    assert "Imported 28 poses" in send_poses(curator, fitted)
    assert curator.get("/studies/poses.jsonl").getvalue().decode() == fitted
    send_poses(curator, '{"photo": "0-0.png", "camera": null}')
    assert HandPose.objects.count() == 27


def test_a_file_with_one_bad_pose_imports_nothing(curator, studied):
    studied("train")
    good = {"photo": "0-0.png", "camera": toy_view("", 30).camera.to_json()}
    for line, words in [
        ([], "Line 2 is not JSON with"),
        (good | {"photo": "lost.png"}, "No photo is named"),
        (good | {"camera": good["camera"] | {"R": good["camera"]["K"]}}, "not a rotation"),
        (good | {"camera": good["camera"] | {"t": [0, 0, -2]}}, "before the camera"),
        (good | {"camera": good["camera"] | {"t": [0, None, 2]}}, "t must be 3"),
    ]:
        assert words in send_poses(curator, f"{json.dumps(good)}\n{json.dumps(line)}")
    assert not HandPose.objects.exists()


def test_a_keypoint_study_runs_and_draws_its_matches(curator, folder, run_jobs):
    photo_sets.read_folder(folder, silent)
    CarModel.objects.exclude(name="Omoda C5").update(make="Kia")
    fields = {"pairs": ["ORB/ORB"], "rims": "masked"}
    url = curator.post("/studies/new/keypoints/", fields).url
    assert [job.error for job in run_jobs()] == [""]
    page = curator.get(url, {"make": "Kia", "vote": "on"})
    assert len(page.context["found"]["photos"]) == 14
    for picture in re.findall(r'src="(/studies/[^"]*)', page.text)[-2:]:
        assert curator.get(unescape(picture)).getvalue()[:2] == b"\xff\xd8"
    assert curator.get(f"{url}keypoints/99.jpg").status_code == 404
    assert export(curator, Study.objects.first(), "scores.csv").count("ORB/ORB") == 3

    study = Study.objects.first()
    whole = json.loads(export(curator, study, "record.json"))["results"]
    assert np.shape(whole["pairs"]["ORB/ORB"]["matches"]) == (
        len(whole["photos"]),
        len(whole["frames"]),
    )
    cards = curator.get(url).context["cards"]
    Study.objects.filter(pk=study.pk).update(results=stored.write(study, whole))  # as it once was
    assert curator.get(url).context["cards"] == cards


def test_viewers_change_nothing_and_bad_addresses_are_not_found(viewer, studied):
    pk = studied("train").pk
    actions = [f"{pk}/{name}" for name in ("rerun", "repeat", "activate", "roll-back", "delete")]
    for action in [*actions, "new/training", "sets/add", "sets/1/delete", "poses/import"]:
        assert viewer.post(f"/studies/{action}/").status_code == 403
    for page in ["models/9/", "photos/?label=9", "photos/?only=x", "export/x", "paper/0-0.svg"]:
        assert viewer.get(f"/studies/{pk}/{page}").status_code == 404


def test_a_matrix_of_200_models_is_sparse_and_narrows_to_the_confused(rf):
    counts, labels = np.eye(201, dtype=int) * 20, [*map(str, range(200)), "other"]
    counts[7, 150] = 3
    context = {"matrix": Matrix(counts, labels)}
    assert render_to_string("studies/_matrix.html", context, rf.get("/")).count("<td") < 700
    assert Matrix(counts, labels, only_confused=True).columns == ["7", "150", "other"]
