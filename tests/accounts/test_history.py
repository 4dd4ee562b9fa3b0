import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.db.models import F
from django.test import Client

from carsite.accounts import tokens
from carsite.accounts.history import changes, wording
from carsite.accounts.history.things import Thing, thing_at
from carsite.accounts.models import Change
from recognition.models import Photo
from tests.live import PASSWORD
from tests.reconstruction.toys import noise

pytestmark = pytest.mark.django_db(transaction=True)  # only what is committed is recorded
JSON = "application/json"


def api_of(client):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(client.user, 'tests')}"})


def sentences(client, **filters):
    return [str(each) for each in client.get("/accounts/history/", filters).context["page"]]


def upload(client, seed, url="/photos/add/"):
    return client.post(url, {"file": SimpleUploadedFile(f"{seed}.png", noise(seed))})


def test_a_change_is_a_sentence_with_a_link_and_the_old_value(curator, viewer, built, recognised):
    built()
    url = recognised().get_absolute_url()
    curator.post(f"{url}label/", {"name": "kia k9"})

    assert sentences(viewer) == ["curator labelled street.png"]
    page = viewer.get("/accounts/history/").text
    assert f'<a href="{url}">street.png</a>' in page
    assert "Label: none → Kia K9" in page


def test_a_call_to_the_api_is_its_token_s_owner_s(curator, admin, built):
    api, model = api_of(curator), built().car_model_id
    api.cookies = admin.cookies
    api.patch(f"/api/models/{model}", {"name": "Kia K900"}, JSON)
    photo = upload(api, 0, "/api/photos").json()["id"]

    added, edited = api.get("/api/changes").json()["items"]
    assert (added["sentence"], added["kind"], added["thing"]) == (
        "curator added 0.png",
        "photo",
        photo,
    )
    assert (edited["sentence"], edited["by_api"]) == ("curator edited Kia K900", True)
    assert edited["detail"] == "name: Kia K9 → Kia K900"


def test_what_changed_nothing_is_not_recorded(client, curator, viewer, built, recognised):
    job, photo = built().job_id, recognised().pk
    sheet = SimpleUploadedFile("stock.csv", b"photo,label\nstreet.png,Kia K9\n")

    client.post(f"/photos/{photo}/delete/")
    client.post("/accounts/sign-in/", {"username": "viewer", "password": PASSWORD})
    viewer.post(f"/photos/{photo}/delete/")
    curator.post(f"/photos/{photo}/label/", {"name": "No such car"})
    curator.post(f"/jobs/{job}/cancel/")  # it has ended
    assert api_of(curator).post("/api/sheets?preview=true", {"file": sheet}).json()["matched"]
    api_of(curator).patch(f"/api/photos/{photo}", {"label": "other", "claim": "Kia K8"}, JSON)

    assert not Change.objects.exists()


def test_an_upload_of_many_photos_is_one_line_that_opens(curator, built):
    model = built().car_model_id
    for seed in range(4):
        upload(curator, seed)
        if seed == 1:
            curator.post(f"/models/{model}/delete/")

    added, deleted = curator.get("/accounts/history/").context["page"]
    assert (str(added), added.more, str(deleted)) == (
        "curator added 3.png",
        3,
        "curator deleted Kia K9",
    )
    assert len(sentences(curator, run=added.run)) == 4
    assert sentences(curator, kind="photo", thing=Photo.objects.get(name="1.png").pk) == [
        "curator added 1.png"
    ]


def test_an_upload_that_did_not_fit_on_the_disk_is_not_recorded(curator, built, monkeypatch):
    built()
    monkeypatch.setattr("carsite.disk.RESERVE_BYTES", float("inf"))
    curator.raise_request_exception = False
    assert upload(curator, 0).status_code == 507
    assert not Change.objects.exists()


def test_a_pause_or_another_person_starts_a_new_line(curator, admin, built):
    built()
    upload(curator, 0), upload(admin, 1)
    Change.objects.update(made_at=F("made_at") - changes.RUN_GAP)
    upload(curator, 2)
    assert sentences(admin) == ["curator added 2.png", "admin added 1.png", "curator added 0.png"]
    assert sentences(admin, person="admin") == sentences(admin, q="1.PNG") == ["admin added 1.png"]


def test_files_that_arrive_at_once_make_one_run(curator):
    def record(_):
        changes.record(curator.user, "recognition:add", "added", Thing())
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(record, range(20)))
    assert [change.more for change in changes.find(curator.user)] == [19]


def test_a_frame_s_changes_are_filed_under_its_model(curator, built):
    sequence, other = built(), built("Omoda C5", seed=1)
    curator.post(f"/frames/{sequence.frames.first().pk}/exclude/", {"excluded": ""})
    curator.post(f"/sequences/{other.pk}/rebuild/")
    assert sentences(curator, kind="model", thing=sequence.car_model_id) == [
        "curator excluded frame 1.png of Kia K9"
    ]


def test_a_thing_that_is_gone_keeps_its_name_and_loses_its_link(curator, built, recognised):
    built()
    url = recognised(name="<b>.png").get_absolute_url()
    curator.post(f"{url}delete/", follow=True)
    curator.post("/bin/purge/", follow=True)

    assert sentences(curator) == ["curator emptied the bin", "curator deleted <b>.png"]
    page = curator.get("/accounts/history/").text
    assert url not in page
    assert "&lt;b&gt;.png" in page


def test_a_bulk_action_is_told_as_it_was_confirmed(curator, built, recognised):
    built()
    ticked = {"photo": [recognised(seed).pk for seed in range(2)], "name": "other"}
    assert "Labelled 2 photos as other." in curator.post("/photos/bulk/", ticked, follow=True).text
    assert sentences(curator, kind="photo") == ["curator labelled 2 photos as other"]


def test_an_action_with_no_wording_and_no_confirmation_is_still_recorded(
    curator, built, monkeypatch
):
    monkeypatch.delitem(wording.DEEDS, "api:DELETE models/<id>")
    api_of(curator).delete(f"/api/models/{built().car_model_id}")
    assert sentences(curator) == ["curator used “DELETE models/<id>” on Kia K9"]


def test_no_secret_is_stored(admin, client):
    link = admin.post("/accounts/people/", {"note": "Grace", "role": "viewer"}).context["link"]
    token = admin.post("/accounts/tokens/", {"name": "Stock"}).context["token"]
    client.post(link, {"username": "grace", "password1": PASSWORD, "password2": PASSWORD})
    new = dict.fromkeys(["new_password1", "new_password2"], "nine red estates")
    client.post("/accounts/password/", {"old_password": PASSWORD, **new})

    assert sentences(admin) == [
        "grace changed their password",
        "grace joined",
        "admin made the token “Stock”",
        "admin invited Grace, with the viewer role",
    ]
    secrets = [link.split("/")[-2], token, tokens.digest_of(token), PASSWORD, "estates", r"md5\$"]
    assert not re.search("|".join(secrets), str(list(Change.objects.values())))


def test_changes_to_accounts_show_only_to_admins_and_to_who_made_them(admin, curator, viewer):
    admin.post(f"/accounts/people/{viewer.user.pk}/", {"role": "curator", "is_active": "on"})
    curator.post("/accounts/tokens/", {"name": "Stock"})

    assert Change.objects.last().detail == "role: viewer → curator"
    assert len(sentences(admin)) == 2
    assert sentences(curator) == ["curator made the token “Stock”"]
    assert api_of(viewer).get("/api/changes").json()["count"] == 0


def test_a_change_succeeds_though_it_cannot_be_recorded(curator, built, monkeypatch, caplog):
    def fail(*_):
        raise OperationalError("disk full")

    monkeypatch.setattr(changes, "record", fail)
    assert curator.post(f"/sequences/{built().pk}/rebuild/").status_code == 302
    assert "missing from the history" in caplog.text


def test_the_history_is_paged(curator):
    Change.objects.bulk_create(Change(person=curator.user, deed=f"did {n}") for n in range(51))
    assert sentences(curator, page=2) == ["curator did 0"]
    assert (
        api_of(curator).get("/api/changes?offset=50").json()["items"][0]["sentence"]
        == "curator did 0"
    )


@pytest.mark.parametrize("wrong", [{"thing": "9" * 30}, {"run": "x"}, {"q": "\0"}, {"kind": "x"}])
def test_a_wrong_filter_finds_nothing(curator, wrong):
    changes.record(curator.user, "dashboard:purge", "emptied the bin", Thing())
    assert sentences(curator, **wrong) == []


def test_an_address_with_no_row_names_only_a_kind():
    assert thing_at("/studies/sets/add/") == Thing("set")
    assert thing_at(f"/photos/{'9' * 30}/label/") == Thing("photo")
    assert thing_at("/accounts/join/12/") == Thing()
