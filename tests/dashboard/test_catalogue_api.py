from django.core.files.uploadedfile import SimpleUploadedFile

from recognition import services as photos
from tests.dashboard.test_api import JSON, api  # noqa: F401
from tests.dashboard.test_bin import stored_files
from tests.reconstruction.toys import noise

# ruff: noqa: F811 (the fixture)


def names(api, **query):
    return [model["name"] for model in api.get("/api/models", query).json()["items"]]


def test_models_come_with_their_accuracy_and_can_be_archived(api, built, recognised):
    model, _ = built().car_model, built("Omoda C5")
    photos.set_label(recognised(), model.name)
    url = f"/api/models/{model.pk}"
    assert api.get(url).json()["accuracy"] == {"answered": 1, "right": 1}
    assert names(api, order="photos") == ["Omoda C5", "Kia K9"]

    assert api.put(f"{url}/archive").json()["archived"]
    assert names(api, show="serving") == ["Omoda C5"]
    assert not api.delete(f"{url}/archive").json()["archived"]


def test_a_change_to_a_value_that_has_moved_on_is_a_conflict(api, built):
    url = f"/api/models/{built().car_model_id}"
    first, second = (
        api.patch(url, {"name": name, "seen": {"name": "Kia K9"}}, JSON) for name in ("A", "B")
    )
    assert (first.status_code, second.status_code) == (200, 409)
    assert "changed the name to “A”" in second.json()["detail"]
    assert names(api) == ["A"]


def test_a_merge_waits_in_the_bin_and_is_undone_from_there(api, built, data_dir):
    source, target = built().car_model_id, built("Kia K900", seed=1).car_model_id
    merged = api.post(f"/api/models/{source}/merge", {"into": target}, JSON).json()
    assert (merged["name"], len(merged["sequences"])) == ("Kia K900", 2)
    (entry,) = api.get("/api/bin").json()["items"]
    assert (entry["kind"], entry["id"], entry["merged_into"]) == ("model", source, target)

    assert api.post(f"/api/bin/model/{source}/restore").status_code == 204
    assert names(api) == ["Kia K9", "Kia K900"]

    api.delete(f"/api/models/{source}"), api.delete(f"/api/models/{target}")
    assert [entry["merged_into"] for entry in api.get("/api/bin").json()["items"]] == [None] * 2
    api.delete("/api/bin")
    assert stored_files(data_dir) == []


def test_frames_are_arranged_between_the_upload_and_the_build(api, pipeline, run_jobs):
    frames = [SimpleUploadedFile(f"{n}.png", noise(n)) for n in range(1, 10)]
    upload = api.post("/api/uploads", {"name": "Kia K9", "preview": True, "file": frames}).json()
    run_jobs()
    sequence = api.get(f"/api/uploads/{upload['id']}").json()["sequence"]
    assert (sequence["build"], sequence["job"]) == (None, None)

    url = f"/api/sequences/{sequence['id']}/frames"
    order = [frame["id"] for frame in api.get(url).json()][::-1]
    assert api.put(url, {"order": order[1:]}, JSON).status_code == 422
    assert api.put(url, {"order": order, "excluded": order[:1]}, JSON).status_code == 202
    run_jobs()
    assert pipeline.names == [f"{n}.png" for n in range(8, 0, -1)]


def test_a_discarded_upload_is_never_unpacked(api, run_jobs, data_dir):
    sent = {"name": "Kia K9", "file": SimpleUploadedFile("turn.zip", b"PK")}
    api.delete(f"/api/uploads/{api.post('/api/uploads', sent).json()['id']}")
    assert (run_jobs(), stored_files(data_dir)) == ([], [])
