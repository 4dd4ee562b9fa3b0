import pytest

from recognition import services, sets
from recognition.models import Photo
from recognition.studies import photo_sets
from recognition.studies.models import Member, PhotoSet
from tests.reconstruction.toys import noise


@pytest.fixture
def ids(db):
    return [services.add_photo(f"{seed}.png", noise(seed))[0].pk for seed in range(3)]


def members(name):
    return sorted(Member.objects.filter(photo_set__name=name).values_list("photo", flat=True))


def test_photos_are_added_to_moved_between_and_taken_out_of_sets(curator, ids):
    curator.post("/photos/bulk/", {"photo": ids, "add": "", "set": " Train "})
    in_train = f"/photos/bulk/?set={PhotoSet.objects.get().pk}"
    curator.post(in_train, {"photo": ids[0], "add": "", "set": "test"})
    curator.post(in_train, {"photo": ids[:2], "move": "", "set": "TEST"})
    assert (members("Train"), members("test")) == (ids[2:], ids[:2])

    page = curator.post(in_train, {"everything": "on", "remove": ""}, follow=True)
    assert "Took 1 photo out of Train" in page.text
    assert (page.context["cards"], members("test"), Photo.objects.count()) == ([], ids[:2], 3)


def test_a_moved_photo_keeps_the_label_of_its_subfolder(db):
    photo_sets.add_upload("train/Fiat Panda/1.png", noise(0))
    sets.move(Photo.objects.all(), PhotoSet.objects.get(), sets.named("test"))
    assert [*Member.objects.values_list("photo_set__name", "label")] == [("test", "Fiat Panda")]


@pytest.mark.parametrize(
    ("is_open", "name", "reason"),
    [(True, "", "Type a set"), (True, "Train", "already"), (False, "test", "Open the set")],
)
def test_a_move_that_leads_nowhere_is_refused(curator, ids, is_open, name, reason):
    sets.add(Photo.objects.all(), train := sets.named("train"))
    url = f"/photos/bulk/?set={train.pk if is_open else ''}"
    assert reason in curator.post(url, {"photo": ids, "move": "", "set": name}, follow=True).text
    assert (members("train"), PhotoSet.objects.count()) == (ids, 1)
