import json
import os
import re
import shutil
import subprocess
from threading import BoundedSemaphore

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from carsite.accounts import tokens
from carsite.accounts.models import Role, User
from carsite.dashboard.api import photos as photo_routes
from carsite.jobs import broker
from carsite.jobs.models import Job, Queue, State, Worker
from carsite.jobs.runner import execute
from carsite.vision.box import Box
from recognition import services
from recognition.models import Listing, Photo
from reconstruction.models import CarModel, Upload
from tests.live import ROOT
from tests.reconstruction.commands import run
from tests.reconstruction.toys import noise, sources, write_turn, write_video
from tests.walk.addresses import address

JSON = "application/json"


@pytest.fixture
def api(curator):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(curator.user, 'tests')}"})


@pytest.fixture
def worker(run_jobs, monkeypatch):
    """The jobs run while a call waits."""
    Worker.objects.create(name="test", queue=Queue.INTERACTIVE)
    waiting = services.await_answer
    monkeypatch.setattr(services, "await_answer", lambda *given: run_jobs() and waiting(*given))


def recognize(api, data=None, **fields):
    file = SimpleUploadedFile("car.png", data or noise(0))
    return api.post("/api/recognize", {"file": file, **fields})


def test_every_operation_needs_a_token_and_only_curators_write(client, api, admin):
    paths = client.get("/api/openapi.json").json()["paths"]
    User.objects.filter(role=Role.CURATOR).update(role=Role.VIEWER)
    assert len(paths) > 15
    for path, methods in paths.items():
        url = address("", path.replace("{", "<").replace("}", ">"))
        for method in methods:
            assert client.generic(method, url).status_code == 401
            assert admin.generic(method, url).status_code == 401  # a cookie is no token
            assert api.generic(method, url).status_code in (
                {200, 404} if method == "get" else {403}
            )


def test_the_reference_page_loads_nothing_from_elsewhere(client, viewer):
    assert client.get("/api/docs").status_code == 302
    links = re.findall(r'(?:src|href)="([^"]+)"', viewer.get("/api/docs").text)
    assert links
    assert all(re.match("/(?!/)", link) for link in links)


@pytest.mark.parametrize("cars", [0, 2])
def test_a_photo_gets_the_line_that_the_command_prints(
    api, worker, built, matcher, tmp_path, monkeypatch, cars
):
    built("Kia K9"), built("Omoda C5")
    matcher.boxes = [Box(10, 10, 90, 60), Box(0, 0, 20, 10)][:cars]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "car.png").write_bytes(noise(0))

    reply = recognize(api, claim="omoda c5", method="curves")
    assert api.get(reply["Location"]).json()["job"]["queue"] == "interactive"
    (line,) = run("recognize", "car.png", "--claim=omoda c5", "--method=curves", "--json").lines

    assert json.dumps(reply.json() | {"seconds": 0}) == json.dumps(line | {"seconds": 0})


def test_a_photo_that_cannot_be_answered_gets_the_cause(api, built, matcher, monkeypatch):
    def refusal(*data, **fields):
        reply = recognize(api, *data, **fields)
        return f"{reply.status_code} {reply.json()['detail']}"

    assert refusal().startswith("503 No worker")
    Worker.objects.create(name="test", queue=Queue.INTERACTIVE)
    assert refusal().startswith("409 No model")
    built()
    assert refusal(b"hello").startswith("422 Not a picture")
    assert refusal(method="magic").startswith("422 method:")
    assert refusal(listing=" ").startswith("422 A listing needs a name")
    assert not Photo.objects.exists()
    monkeypatch.setattr(photo_routes, "PATIENCE_S", 0)
    assert refusal() == "503 /api/photos/1 has no new answer. Its job is queued."
    monkeypatch.setattr(photo_routes, "waiting_room", BoundedSemaphore(0))
    assert refusal().startswith("429")


def test_frames_or_a_video_are_uploaded_and_built(api, pipeline, run_jobs, tmp_path):
    frames = [SimpleUploadedFile(source.name, source.data) for source in sources()]
    video = SimpleUploadedFile("turn.mp4", write_video(tmp_path / "turn.mp4").read_bytes())
    for sent in (frames, video):
        upload = api.post("/api/uploads", {"name": "Kia K9", "length_m": 5, "file": sent}).json()
        assert upload["state"] == "queued"
        run_jobs()
        sequence = api.get(f"/api/uploads/{upload['id']}").json()["sequence"]
        build = api.get(f"/api/builds/{sequence['build']}").json()
        assert (len(build["frames"]), build["length_m"]) == (8, 5)
    (model,) = api.get("/api/models").json()["items"]
    assert [each["name"] for each in model["sequences"]] == ["Kia K9", "turn.mp4"]


@pytest.mark.parametrize(("names", "cause"), [("aa", "same name"), (range(101), "as one zip")])
def test_an_upload_that_would_lose_frames_is_refused(api, names, cause):
    sent = [SimpleUploadedFile(f"{name}.png", b"x") for name in names]
    assert cause in api.post("/api/uploads", {"name": "Kia", "file": sent}).json()["detail"]
    assert not Upload.objects.exists()


def test_a_change_to_a_model_touches_only_the_given_keys(api, built):
    url = f"/api/models/{built('Kia K9 2021').car_model_id}"
    model = api.patch(url, {"name": "Kia  K900", "length_m": None}, JSON).json()
    assert (model["name"], model["first_year"]) == ("Kia K900", 2021)
    assert not Job.objects.active()
    for wrong in ({"name": "other"}, {"name": None}, {"length_m": 4800}, {"lenght_m": 4.8}):
        assert api.patch(url, wrong, JSON).status_code == 422
    assert api.patch(url, {"length_m": 5}, JSON).json()["sequences"][0]["job"]["state"] == "queued"
    assert api.delete(url).status_code == 204
    assert CarModel.with_deleted.get().deleted_at


def test_a_rebuild_can_be_cancelled_and_retried(api, built):
    job = api.post(f"/api/sequences/{built().pk}/build").json()
    assert api.post(f"/api/jobs/{job['id']}/cancel").json()["state"] == "cancelled"
    assert api.get("/api/jobs?state=cancelled").json()["count"] == 1
    assert api.post(f"/api/jobs/{job['id']}/retry").json()["state"] == "queued"


def test_a_change_to_a_photo_is_made_whole_or_not_at_all(api, built, recognised):
    built()
    url = f"/api/photos/{recognised().pk}"
    assert api.patch(url, {"label": "other", "claim": "Kia K8"}, JSON).status_code == 422
    assert api.get(url).json()["label"] is None
    assert api.patch(url, {"label": "kia k9"}, JSON).json()["label"] == "Kia K9"
    assert api.patch(url, {"claim": "Kia K9"}, JSON).json()["label"] == "Kia K9"
    assert api.patch(url, {"label": None}, JSON).json()["label"] is None


def test_a_listing_is_made_whole_or_not_at_all(api, built, recognised):
    built()
    for wrong in ({"claim": "Kia K8"}, {"photos": [recognised().pk, 99]}):
        assert api.post("/api/listings", {"listing": "A", **wrong}, JSON).status_code >= 400
    assert not Listing.objects.exists()


def fits(reply, shown):
    if isinstance(shown, dict):
        return all(fits(reply[key], value) for key, value in shown.items())
    if isinstance(shown, list):
        return len(reply) == len(shown) and all(map(fits, reply, shown))
    return reply == shown


@pytest.mark.django_db(transaction=True, reset_sequences=True)
def test_the_examples_in_the_docs_give_the_replies_shown(
    live_server, curator, pipeline, matcher, tmp_path, monkeypatch
):
    def run_at_once(jobs):
        for job in jobs.filter(state=State.QUEUED):
            execute(job.pk, worker="test")

    monkeypatch.setattr(broker, "send", run_at_once)
    Worker.objects.create(name="test", queue=Queue.INTERACTIVE)
    shutil.make_archive(tmp_path / "turn", "zip", write_turn(tmp_path / "frames"))
    for seed, name in enumerate(["front.jpg", "rear.jpg"]):
        (tmp_path / name).write_bytes(noise(seed, "JPEG"))
    env = {"PATH": os.environ["PATH"], "API": f"{live_server.url}/api"}
    env["TOKEN"] = tokens.issue(curator.user, "docs")
    page = (ROOT / "docs/api.md").read_text()

    for script, shown in re.findall(r"```sh\n(.*?)```\n(?:```json\n(.*?)```)?", page, re.S):
        reply = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env)
        assert not shown or reply.startswith(b"{"), (script, reply)
        assert not shown or fits(json.loads(reply), json.loads(shown)), (script, reply)

    assert (tmp_path / "k9.glb").read_bytes().startswith(b"glTF")
    assert (tmp_path / "flagged.csv").read_text("utf-8-sig").startswith('"listing","verdict"')
