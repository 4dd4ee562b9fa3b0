import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from carsite.jobs import services as jobs
from recognition import cards, services
from recognition.models import Photo


@pytest.fixture
def photos(built, recognised):
    built("Kia K9"), built("Omoda C5")
    return [
        recognised(0, "set/kia k9/sure.png", {"Kia K9": 0.99}),
        recognised(1, "set/Omoda C5/torn.png", {"Kia K9": 0.9, "Omoda C5": 0.88}),
        recognised(2, "set/Other/faint.png", {"Omoda C5": 0.4}),
        recognised(3, "misc/loose.png", {"Omoda C5": 0.8}),
    ]


def labels():
    return [photo.label for photo in Photo.objects.order_by("pk")]


def test_the_grid_refreshes_if_a_job_ends_while_it_is_made(viewer, photos, run_jobs, monkeypatch):
    def read_too_soon(page, read=cards.photo_cards):
        shown = read(page)
        run_jobs()
        return shown

    services.request_recognition(photos[0])
    monkeypatch.setattr(cards, "photo_cards", read_too_soon)
    page = viewer.get("/photos/").text
    assert "badge running" in page
    assert "every 1s" in page


def test_folder_names_are_previewed_and_then_label_the_unlabelled(curator, photos):
    services.set_label(photos[1], "Kia K9")
    preview = curator.get("/photos/import/?folders").text
    assert "2 photos matched. 1 file will be skipped." in preview
    assert "No model is named “misc”" in preview
    assert labels() == [None, "Kia K9", None, None]

    curator.post("/photos/import/?folders", {"apply": ""})
    assert labels() == ["Kia K9", "Kia K9", "other", None]


def test_a_photo_in_two_models_folders_takes_one_label_and_names_the_other(curator, photos):
    for path in ("more\\KIA K9\\sure.png", "more/Omoda C5/sure.png", "sure.png"):
        photos[0].arrivals.create(path=path)
    plan = curator.get("/photos/import/?folders").context["plan"]
    given = {match.label for match in plan.matches if photos[0].pk in match.photos}
    assert (plan.photo_count, len(given)) == (3, 1)
    assert any(reason.endswith("Keep one.") for _, reason in plan.problems)


def test_a_photos_first_named_folder_gives_its_label(curator, photos, recognised):
    late = recognised(9, " /late.png")
    for path in ("Omoda C5/late.png", "Kia K9/late.png"):
        late.arrivals.create(path=path)
    plan = curator.get("/photos/import/?folders").context["plan"]
    assert [match.label for match in plan.matches if late.pk in match.photos] == ["Omoda C5"]


def test_the_grid_is_filtered_by_answer_label_folder_and_probability(viewer, photos):
    services.set_label(photos[3], "other")
    for query, places in [
        ("answer=kia+k9", [1, 0]),
        ("answer=other", [2]),
        ("label=Other", [3]),
        ("show=unlabelled", [2, 1, 0]),
        ("folder=set&least=50&most=95", [1]),
        ("folder=omoda+c5", [1]),
        ("least=many", []),
    ]:
        cards = viewer.get(f"/photos/?{query}").context["cards"]
        assert [card.photo for card in cards] == [photos[place] for place in places], query


def test_the_grid_is_filtered_by_the_kind_of_error(viewer, photos, matcher, recognised):
    for photo, label in zip(photos, ["Kia K9", "Omoda C5", "Kia K9", "other"], strict=True):
        services.set_label(photo, label)
    matcher.boxes = []
    photos += [recognised(4), recognised(5)]
    services.request_recognition(photos[5])
    jobs.cancel(photos[5].job)
    for error, places in [
        ("none", [0]),
        ("wrong", [3, 2, 1]),
        ("confused", [1]),
        ("missed", [2]),
        ("invented", [3]),
        ("no-car", [5, 4]),
        ("failed", [5]),
    ]:
        cards = viewer.get("/photos/", {"error": error}).context["cards"]
        assert [card.photo for card in cards] == [photos[place] for place in places], error


@pytest.mark.parametrize(
    ("query", "places"),
    [
        ("", [3, 2, 1, 0]),
        ("sort=oldest", [0, 1, 2, 3]),
        ("sort=name", [2, 3, 0, 1]),
        ("sort=unsure&folder=set", [1, 2, 0]),
        ("sort=sure", [0, 1, 3, 2]),
    ],
)
def test_previous_and_next_keep_to_the_grid_s_order_and_filters(viewer, photos, query, places):
    order = [card.photo for card in viewer.get(f"/photos/?{query}").context["cards"]]
    pages = [viewer.get(f"/photos/{photo.pk}/?{query}").context for photo in order]
    assert order == [photos[place] for place in places]
    assert [page["next"] for page in pages] == [*order[1:], None]
    assert [page["previous"] for page in pages] == [None, *order[:-1]]


def test_a_bulk_deletion_is_undone_but_for_files_that_came_again(curator, photos, recognised):
    services.delete_photo(photos[3])
    page = curator.post("/photos/bulk/?folder=set", {"everything": "on", "delete": ""}, follow=True)
    again = recognised(0)
    [message] = page.context["messages"]
    assert "Restored 2 photos" in curator.post(message.extra_tags, follow=True).text
    assert set(Photo.objects.all()) == {again, photos[1], photos[2]}


@pytest.mark.parametrize("action", ["label", "decide"])
def test_a_label_given_since_the_page_was_made_is_not_replaced_unseen(curator, photos, action):
    def label_from_a_page(meanwhile):
        seen = curator.get(photos[0].get_absolute_url()).context["seen"].isoformat()
        services.set_label(photos[0], meanwhile)
        url = f"/photos/{photos[0].pk}/{action}/"
        return curator.post(url, {"name": "Kia K9", "seen": seen}, follow=True).text

    assert "Someone labelled sure.png as Omoda C5 meanwhile" in label_from_a_page("Omoda C5")
    assert labels()[0] == "Omoda C5"
    assert "meanwhile" not in label_from_a_page("Omoda C5")
    assert labels()[0] == "Kia K9"


def test_a_bulk_label_spares_only_the_labels_that_came_meanwhile_and_differ(curator, photos):
    services.set_label(photos[0], "other")
    seen = curator.get("/photos/").context["seen"].isoformat()
    services.set_label(photos[1], "other")
    services.set_label(photos[2], "Kia K9")
    fields = {"everything": "on", "name": "Kia K9", "seen": seen}
    page = curator.post("/photos/bulk/", fields, follow=True).text
    assert "Labelled 3 photos" in page
    assert "changed the label of 1 photo meanwhile" in page
    assert labels() == ["Kia K9", "other", "Kia K9", "Kia K9"]


def test_a_sheet_s_preview_counts_what_it_replaces_and_spares_what_came_after(curator, photos):
    def send(**fields):
        sheet = SimpleUploadedFile("labels.csv", b"photo,label\nsure,Kia K9\ntorn,Kia K9")
        return curator.post("/photos/import/", {"file": sheet, **fields}, follow=True)

    services.set_label(photos[0], "other")
    preview = send()
    services.set_label(photos[1], "other")
    assert "1 label will be replaced" in preview.text
    assert "meanwhile" in send(apply="", seen=preview.context["seen"].isoformat()).text
    assert labels()[:2] == ["Kia K9", "other"]


def test_the_review_queue_keeps_to_the_grid_s_filters(curator, photos):
    page = curator.post(
        f"/photos/{photos[1].pk}/decide/?answer=Kia+K9", {"name": "other"}, follow=True
    )
    assert (page.context["card"].photo, page.context["left"]) == (photos[0], 1)


def test_ticked_photos_or_all_that_pass_the_filters_are_changed_together(curator, photos):
    curator.post("/photos/bulk/", {"photo": [photos[0].pk, photos[3].pk], "name": "omoda c5"})
    assert labels() == ["Omoda C5", None, None, "Omoda C5"]
    curator.post("/photos/bulk/?folder=misc", {"everything": "on", "unlabel": ""})
    curator.post("/photos/bulk/?answer=Kia+K9", {"everything": "on", "delete": ""})
    assert labels() == [None, None]
    assert Photo.with_deleted.count() == 4


def test_a_bulk_action_with_a_bad_filter_or_no_label_changes_nothing(curator, photos):
    services.set_label(photos[0], "other")
    for query, fields in [("?least=x", {"delete": ""}), ("", {"name": ""}), ("", {"name": "K8"})]:
        page = curator.post(f"/photos/bulk/{query}", {"everything": "on", **fields}, follow=True)
        assert 'error" role="status"' in page.text
    assert labels() == ["other", None, None, None]


def test_the_review_queue_starts_with_the_least_certain_and_can_skip_and_undo(curator, photos):
    def shown(response):
        return response.context["card"].photo

    order = [shown(curator.get("/photos/review/", {"skip": n})) for n in range(4)]
    assert order == [photos[1], photos[2], photos[3], photos[0]]
    assert "Nothing left" in curator.get("/photos/review/?skip=4").text

    decide = f"/photos/{photos[2].pk}/decide/?skip=1"
    assert shown(curator.post(decide, {"name": "other"}, follow=True)) == photos[3]
    assert labels()[2] == "other"
    assert shown(curator.post(decide, follow=True)) == photos[2]
