import pytest

from recognition import services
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


def test_folder_names_are_previewed_and_then_label_the_unlabelled(curator, photos):
    services.set_label(photos[1], "Kia K9")
    preview = curator.get("/photos/import/?folders").text
    assert "2 photos matched. 1 photo will be skipped." in preview
    assert "No model is named “misc”" in preview
    assert labels() == [None, "Kia K9", None, None]

    curator.post("/photos/import/?folders", {"apply": ""})
    assert labels() == ["Kia K9", "Kia K9", "other", None]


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
        assert "notice error" in page.text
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
