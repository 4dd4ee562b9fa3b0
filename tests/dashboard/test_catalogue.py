import pytest
from django.contrib.messages import get_messages

from carsite.dashboard.catalogue import ModelFilter
from carsite.jobs.models import Job
from recognition import services as photos
from recognition.studies.models import Member, PhotoSet
from reconstruction import services
from reconstruction.models import Build, CarModel


def listed(**asked):
    by_id = CarModel.objects.in_bulk()
    return [by_id[pk].name for pk in ModelFilter(asked).ids()]


def undo(curator, response):
    *_, notice = get_messages(response.wsgi_request)
    return curator.post(notice.extra_tags, follow=True)


def edit(curator, model, seen, **typed):
    """Save from a page that was opened when the model had the values `seen`."""
    initial = {f"initial-{name}": value for name, value in seen.items()}
    return curator.post(f"/models/{model.pk}/edit/", seen | typed | initial)


@pytest.fixture
def three(built):
    return [built(name).car_model for name in ("Kia K9 Sedan", "Kia Soul", "Omoda C5 SUV")]


def test_search_and_filters_narrow_together(three):
    assert listed(make="Kia") == ["Kia K9 Sedan", "Kia Soul"]
    assert listed(make="Kia", body_style="sedan") == ["Kia K9 Sedan"]
    assert listed(q="soul", body_style="sedan") == []


def test_a_filter_that_makes_no_sense_matches_nothing(viewer, three):
    assert "No such models" in viewer.get("/models/", {"order": "price"}).text


@pytest.mark.parametrize("trouble", ["warning", "failure", "network", "no build"])
def test_a_model_in_trouble_needs_attention(three, trouble):
    sequences = three[1].sequences.all()
    builds = Build.objects.filter(sequence__in=sequences)
    match trouble:
        case "warning":
            builds.update(warnings=["Blurred."])
        case "failure":
            Job.objects.filter(pk=sequences[0].job_id).update(state="failed")
        case "network":
            builds.update(networks=dict.fromkeys(builds[0].networks, "older"))
        case "no build":
            builds.delete()
    assert listed(show="attention") == ["Kia Soul"]
    assert ModelFilter({}).tab_counts()["attention"] == 1


def test_the_largest_residual_comes_first_and_no_build_last(three):
    Build.objects.filter(sequence__car_model=three[2]).update(tangency_px=3)
    services.model_named("Audi A1")
    assert listed(order="residual") == ["Omoda C5 SUV", "Kia K9 Sedan", "Kia Soul", "Audi A1"]


def test_accuracy_counts_the_labelled_photos_that_are_kept(viewer, three, recognised):
    answers = [("Kia Soul", "Kia Soul")] * 2 + [("Omoda C5 SUV", "Omoda C5 SUV")] * 2
    answers += [("Omoda C5 SUV", "Kia Soul"), ("Kia Soul", "Omoda C5 SUV")]
    for seed, (label, answer) in enumerate(answers):
        photos.set_label(photo := recognised(seed, probabilities={answer: 0.9}), label)
    photos.delete_photo(photo)

    page = viewer.get("/models/").text
    assert "2 of 3 were recognised" in page
    assert "66% right" in page
    assert "100% right" in page
    assert listed(order="accuracy") == ["Omoda C5 SUV", "Kia Soul", "Kia K9 Sedan"]
    assert listed(order="photos") == ["Kia K9 Sedan", "Kia Soul", "Omoda C5 SUV"]


def test_an_archived_model_is_listed_and_names_no_photo(curator, built, recognised, run_jobs):
    model, _, photo = built().car_model, built("Omoda C5"), recognised()
    archived = curator.post(f"/models/{model.pk}/archive/")
    assert list(photos.stale_photos()) == [photo]
    assert recognised().answer.label == "other"
    assert (listed(show="archived"), listed(show="serving")) == (["Kia K9"], ["Omoda C5"])
    assert curator.get(f"/builds/{model.sequences.get().build_id}/model.glb").status_code == 200

    undo(curator, archived)
    assert recognised().answer.label == "Kia K9"


def test_a_rename_takes_its_subfolders_along_and_can_be_undone(curator, built, recognised):
    model, cars = built().car_model, PhotoSet.objects.create(name="cars")
    Member.objects.create(photo_set=cars, photo=recognised(), path="a.png", label="kia  k9")

    renamed = edit(curator, model, {"name": "Kia K9", "make": "Kia"}, name="Kia K900", length_m=5)
    assert Member.objects.get().label == "Kia K900"

    assert "Undid the edit" in undo(curator, renamed).text
    assert CarModel.objects.values_list("name", "make", "length_m").get() == ("Kia K9", "Kia", None)
    assert Member.objects.get().label == "Kia K9"


def test_an_undo_leaves_a_later_edit_alone(curator, built):
    model = built().car_model
    first = edit(curator, model, {"name": "Kia K9"}, name="Kia K900")
    edit(curator, model, {"name": "Kia K900"}, name="Kia Quoris")
    assert "has been changed again" in undo(curator, first).text
    assert CarModel.objects.get().name == "Kia Quoris"


def test_the_second_of_two_editors_is_told_and_keeps_what_they_typed(curator, built):
    model, seen = built().car_model, {"name": "Kia K9", "make": "Kia", "first_year": ""}
    edit(curator, model, seen, name="Kia K900", make="KIA")

    page = edit(curator, model, seen, name="Kia Quoris", first_year="2012").text

    assert "Another curator changed the name to “Kia K900”" in page
    assert all(f'value="{text}"' in page for text in ("Kia Quoris", "2012", "KIA"))
    assert CarModel.objects.values_list("name", "first_year").get() == ("Kia K900", None)


def test_two_editors_who_agree_are_in_no_conflict(curator, built):
    model = built().car_model
    edits = [edit(curator, model, {"name": "Kia K9"}, name="Kia K900") for _ in range(2)]
    assert [response.status_code for response in edits] == [302, 302]


def test_an_edit_of_a_model_deleted_meanwhile_keeps_what_was_typed(curator, built):
    services.delete_model(model := built().car_model)
    page = edit(curator, model, {"name": "Kia K9"}, name="Kia K900").text
    assert "has been deleted" in page
    assert 'value="Kia K900"' in page
    assert CarModel.with_deleted.get().name == "Kia K9"


def test_undoing_a_deletion_resumes_the_build_that_it_cut_short(curator, built, run_jobs):
    services.request_build(sequence := built())
    undo(curator, curator.post(f"/models/{sequence.car_model_id}/delete/"))
    run_jobs()
    assert Build.objects.serving().get().number == 2


def test_a_sequence_is_not_restored_into_a_deleted_model(curator, built):
    deleted = curator.post(f"/sequences/{(sequence := built()).pk}/delete/")
    services.delete_model(sequence.car_model)
    assert "Restore that first" in undo(curator, deleted).text
