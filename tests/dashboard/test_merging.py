import pytest
from django.apps import apps
from django.core.exceptions import ValidationError

from carsite.dashboard import bin
from carsite.dashboard.editing import edit_some
from carsite.dashboard.merging import merge_models
from recognition import listings
from recognition import services as photos
from recognition.models import Listing, Photo
from recognition.studies.models import Member, PhotoSet
from reconstruction import services
from reconstruction.models import Build, CarModel, Sequence


def every_row():
    tables = [table for table in apps.get_models() if table._meta.app_label != "jobs"]
    return {table: list(table._base_manager.order_by("pk").values()) for table in tables}


def restore(model):
    bin.restore(CarModel.with_deleted.get(pk=model.pk))


@pytest.fixture
def twins(built, recognised):
    """Two models of one car. All kinds of row refer to the first."""
    source, target = built("Kia K9 Sedan 2012").car_model, built("Kia K900", seed=1).car_model
    photo = recognised(probabilities={source.name: 0.9})
    photos.set_label(photo, source.name)
    Photo.objects.update(claim=source)
    listings.file_under(photo, "Lot 1", source)
    cars = PhotoSet.objects.create(name="cars")
    Member.objects.create(photo_set=cars, photo=photo, path="a.png", label=source.name.upper())
    photos.delete_photo(binned := recognised(seed=1))
    Photo.with_deleted.filter(pk=binned.pk).update(label_model=source)
    return source, target


def test_nothing_is_lost_in_a_merge_even_once_the_bin_is_emptied(twins):
    source, target = twins
    merge_models(source, target)
    assert [photo.label for photo in Photo.with_deleted.all()] == [target.name] * 2

    bin.empty()

    photo = Photo.objects.get()
    assert {photo.label_model, photo.claim, photo.answer.car_model} == {target}
    assert (Listing.objects.get().claim, Member.objects.get().label) == (target, target.name)
    assert Build.objects.serving().filter(sequence__car_model=target).count() == 2
    assert CarModel.with_deleted.get().summary == "Kia · Sedan · 2012"


def test_answers_are_stale_after_a_merge(twins):
    assert not photos.stale_photos()
    merge_models(*twins)
    assert photos.stale_photos().count() == 1


def test_undo_puts_every_row_back(twins, built):
    source, target = twins
    built(source.name, seed=1)  # the same frames as the target's
    before = every_row()
    merge_models(source, target)
    assert (target.sequences.count(), Sequence.with_deleted.count()) == (2, 3)
    restore(source)
    assert every_row() == before


def test_undo_leaves_later_decisions_alone(twins, recognised):
    source, target = twins
    merge_models(source, target)
    photos.set_label(Photo.objects.get(), "other")
    photos.set_label(recognised(seed=2), target.name)
    restore(source)
    assert [photo.label for photo in Photo.objects.all()] == [target.name, "other"]


def test_undo_gives_subfolders_their_names_back_though_the_target_was_renamed(twins):
    source, target = twins
    merge_models(source, target)
    target.refresh_from_db()
    assert edit_some(target, {"name": "Kia K9 and K900"}).is_valid()
    restore(source)
    assert Member.objects.get().label == source.name.upper()


def test_a_chain_of_merges_is_undone_from_its_end(twins, built):
    (first, second), third = twins, built("Kia Quoris", seed=2).car_model
    before = every_row()
    merge_models(first, second), merge_models(second, third)
    with pytest.raises(ValidationError, match="Restore that first"):
        restore(first)
    restore(second), restore(first)
    assert every_row() == before


def test_an_undo_that_the_name_forbids_changes_nothing(twins):
    merge_models(*twins)
    services.model_named(twins[0].name)
    before = every_row()
    with pytest.raises(ValidationError, match="added again since"):
        restore(twins[0])
    assert every_row() == before


def test_two_curators_cannot_merge_two_models_into_each_other(twins):
    merge_models(*twins)
    with pytest.raises(ValidationError, match="just deleted or merged"):
        merge_models(*twins[::-1])


@pytest.mark.parametrize(
    ("into", "reason"), [("kia k9 sedan 2012", "into itself"), ("Kia K8", "No model is named")]
)
def test_a_merge_needs_another_model(curator, twins, into, reason):
    assert reason in curator.post(f"/models/{twins[0].pk}/merge/", {"into": into}).text
    assert CarModel.objects.count() == 2


def test_a_link_to_a_merged_sequence_leads_to_its_new_model(viewer, twins):
    link = twins[0].sequences.get().get_absolute_url()
    merge_models(*twins)
    assert " Kia K900</h1>" in viewer.get(link, follow=True).text
