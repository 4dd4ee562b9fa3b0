import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from carsite.accounts import tokens
from recognition.studies.models import Study
from recognition.studies.stored import summary_of
from reconstruction.models import CarModel
from tests.recognition.studies.toys import bench, folder, studied  # noqa: F401
from tests.reconstruction.toys import toy_view

JSON = "application/json"
CAMERA = toy_view("", 30).camera.to_json()


@pytest.fixture
def api(curator):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(curator.user, 'tests')}"})


@pytest.fixture
def lot(api, folder):  # noqa: F811
    """The folder as a set, uploaded through the API."""
    made = api.post("/api/sets", {"name": "uploaded"}, JSON).json()["id"]
    for path in sorted(folder.rglob("*.png")):
        fields = {
            "file": SimpleUploadedFile(path.name, path.read_bytes()),
            "label": path.parent.name,
        }
        assert api.post(f"/api/sets/{made}/photos", fields).status_code == 201
    return made


def finished(api, run_jobs, kind, **asked):
    reply = api.post(f"/api/{kind}", asked, JSON)
    assert reply.status_code == 202, reply.text
    url = f"/api/studies/{reply.json()['id']}"
    assert api.get(url).json()["results"] is None
    run_jobs()
    return api.get(url).json()


def test_an_evaluation_gives_the_commands_lines(api, lot, run_jobs, studied):  # noqa: F811
    study = finished(api, run_jobs, "evaluations", set=lot, methods=["paper", "fused"])
    assert (study["photos"], study["job"]["state"], study["changes"]) == (28, "done", [])
    by_command = studied("evaluate", "--method", "fused", "--method", "paper")
    assert study["results"] == summary_of(by_command)
    url = f"/api/studies/{study['id']}"
    assert api.get(f"{url}/export/scores.csv").getvalue().count(b"\n") == 1 + 2 * 28
    assert api.post(f"{url}/rerun?on=pinned").json()["set"] == lot
    assert api.delete(url).status_code == 204
    assert api.get("/api/studies?kind=evaluation").json()["count"] == 2


def test_a_training_is_compared_activated_and_rolled_back(api, lot, run_jobs):
    study = finished(api, run_jobs, "trainings")
    assert study["contest"]["verdict"] == "Better than the default verifier"
    url = f"/api/studies/{study['id']}"
    api.post(f"{url}/activate")
    assert api.get("/api/verifier").json()["training"] == study["id"]
    assert "Roll it back" in api.delete(url).json()["detail"]
    assert api.post(f"{url}/roll-back").json()["training"] is None


def test_a_keypoint_study_takes_the_models_asked_for(api, lot, run_jobs):
    models = list(CarModel.objects.values_list("pk", flat=True)[:2])
    study = finished(api, run_jobs, "keypoint-studies", pairs=["BRISK/ORB"], models=models)
    assert (list(study["results"]["pairs"]), len(study["results"]["photos"])) == (["BRISK/ORB"], 14)


def test_a_wrong_request_starts_nothing_and_says_why(api, lot):
    for kind, asked, words in [
        ("evaluations", {"methods": ["best"]}, "no method “best”"),
        ("evaluations", {"models": [999]}, "No built model"),
        ("trainings", {"recall": 95}, "Give a recall"),
        ("keypoint-studies", {"pairs": ["ORB"]}, "no pair “ORB”"),
    ]:
        assert words in api.post(f"/api/{kind}", asked, JSON).json()["detail"]
    assert api.post("/api/trainings", {"set": 999}, JSON).status_code == 404
    assert not Study.objects.exists()


def test_photos_join_and_leave_a_set_and_stay_on_the_site(api, lot):
    member = api.get(f"/api/sets/{lot}/photos").json()["items"][0]
    assert member["path"] == f"{member['subfolder']}/1-0.png"
    other = api.post("/api/sets", {"name": "few", "photos": [member["photo"]]}, JSON).json()
    api.delete(f"/api/sets/{lot}/photos/{member['photo']}")
    assert [each["photos"] for each in api.get("/api/sets").json()["items"]] == [1, 27]
    assert api.delete(f"/api/sets/{other['id']}").status_code == 204
    assert api.get(f"/api/photos/{member['photo']}").json()["label"] == member["subfolder"]


def test_a_hand_pose_is_set_exported_removed_and_imported(api, lot):
    photo = api.get(f"/api/sets/{lot}/photos").json()["items"][0]["photo"]
    url = f"/api/photos/{photo}/pose"
    assert "not a rotation" in api.put(url, CAMERA | {"R": CAMERA["K"]}, JSON).json()["detail"]
    assert api.put(url, CAMERA, JSON).json() == {"photo": photo, "camera": CAMERA}
    assert api.post("/api/evaluations", {"hand_poses": True}, JSON).json()["hand_poses"] == 1
    file = SimpleUploadedFile("poses.jsonl", api.get("/api/poses.jsonl").getvalue())
    api.delete(url)
    assert api.get(url).status_code == 404
    assert api.post("/api/poses", {"file": file}).json() == {"poses": 1}
    assert api.get("/api/poses").json()["items"] == [{"photo": photo, "camera": CAMERA}]
