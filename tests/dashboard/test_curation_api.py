from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from carsite.accounts import tokens
from tests.recognition.toys import picture_of, zipped
from tests.reconstruction.toys import noise

JSON = "application/json"


@pytest.fixture
def api(curator, built, matcher):
    built("Kia K9")
    return Client(headers={"Authorization": f"Bearer {tokens.issue(curator.user, 'tests')}"})


def items(api, path, **query):
    return api.get(f"/api/{path}", query).json()["items"]


def test_a_zip_goes_into_a_set_is_labelled_and_comes_out_again(api, run_jobs):
    data = zipped({"kia k9/1.png": noise(0), "other/2.png": noise(1), "other/3.png": b""})
    wrong_door = api.post("/api/photos", {"file": SimpleUploadedFile("a.zip", data)})
    assert "/api/photo-zips" in wrong_door.json()["detail"]
    sent = api.post("/api/photo-zips", {"file": SimpleUploadedFile("a.zip", data), "set": "test"})
    run_jobs()
    report = api.get(f"/api/photo-zips/{sent.json()['id']}").json()
    assert (report["added"], len(report["problems"]), report["job"]["state"]) == (2, 1, "done")

    assert api.post("/api/folder-labels").json()["matched"] == 2
    [test] = items(api, "sets")
    archive = ZipFile(BytesIO(api.get("/api/photos.zip", {"set": test["id"]}).getvalue()))
    assert archive.namelist() == ["other/2.png", "Kia K9/1.png", "photos.csv"]
    assert len(api.get("/api/photos.csv?error=invented").getvalue().splitlines()) == 2


def test_photos_are_moved_between_sets(api, recognised):
    ids = [recognised(seed).pk for seed in range(3)]
    train = api.post("/api/sets", {"name": "train", "photos": ids}, JSON).json()
    move = {"photos": ids[:2], "source": train["id"], "target": "test"}
    test = api.post("/api/bulk/move", move, JSON).json()["set"]
    found = [photo["sets"] for photo in items(api, "photos", sort="oldest")]
    assert found == [[test], [test], [train["id"]]]


def test_bulk_changes_spare_newer_labels_and_refuse_unknown_photos(api, recognised):
    ids, seen = [recognised(seed).pk for seed in range(2)], timezone.now().isoformat()
    api.patch(f"/api/photos/{ids[0]}", {"label": "other"}, JSON)
    labelled = api.post("/api/bulk/label", {"photos": ids, "label": "kia k9", "seen": seen}, JSON)
    assert labelled.json() == {"done": 1, "spared": 1}
    assert api.post("/api/bulk/delete", {"photos": [*ids, 999]}, JSON).status_code == 404
    assert api.post("/api/bulk/delete", {"photos": ids}, JSON).json() == {"deleted": 2}


def test_a_label_is_replaced_only_if_it_is_what_the_caller_saw(api, recognised):
    url = f"/api/photos/{recognised().pk}"
    for label, was, status in [("other", None, 200), ("Kia K9", None, 409), (None, "Other", 200)]:
        assert api.patch(url, {"label": label, "label_was": was}, JSON).status_code == status


def test_near_duplicates_are_listed_and_settled(api, run_jobs):
    for kind, label in [("PNG", "other"), ("JPEG", "Kia K9")]:
        file = SimpleUploadedFile("car", picture_of(0, kind=kind))
        url = f"/api/photos/{api.post('/api/photos', {'file': file}).json()['id']}"
        api.patch(url, {"label": label}, JSON)
    assert api.post("/api/duplicates").status_code == 202
    run_jobs()
    [group] = items(api, "duplicates", show="conflicts")
    assert (group["labels"], api.get(url).json()["copies"]) == (["Kia K9", "other"], group["id"])
    settled = api.patch(f"/api/duplicates/{group['id']}", {"label": "other"}, JSON).json()
    assert (settled["conflict"], settled["labels"]) == (False, ["other"])
    assert api.delete(f"{url}/copies").json() == {"deleted": 1}
    assert items(api, "duplicates") == []


def test_other_cars_are_clustered(api, recognised, run_jobs):
    for seed in range(3):
        recognised(seed, probabilities={"Kia K9": 0.1})
    assert api.post("/api/clusters").status_code == 202
    run_jobs()
    [cluster] = items(api, "clusters")
    assert (cluster["size"], cluster["nearest"]) == (3, "Kia K9")
    assert len(items(api, "photos", cluster=cluster["id"])) == 3
