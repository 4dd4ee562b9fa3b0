from recognition import predictions, services
from recognition.models import Photo
from recognition.studies.models import Study
from reconstruction.models import Build, CarModel


def stored_files(data_dir):
    return [path for path in (data_dir / "files").rglob("*") if path.is_file()]


def test_a_deleted_model_stops_serving_until_it_is_restored(curator, built):
    model = built().car_model
    curator.post(f"/models/{model.pk}/delete/")
    assert curator.get(model.get_absolute_url()).status_code == 404
    assert not Build.objects.serving()
    assert "Kia K9" in curator.get("/bin/").text

    curator.post(f"/bin/model/{model.pk}/restore/")
    assert Build.objects.serving().count() == 1


def test_a_model_is_not_restored_over_a_newer_one_of_its_name(curator, built):
    old = built().car_model
    curator.post(f"/models/{old.pk}/delete/")
    new = built().car_model
    assert "added again since" in curator.post(f"/bin/model/{old.pk}/restore/", follow=True).text
    assert list(CarModel.objects.all()) == [new]


def test_emptying_the_bin_frees_every_file(curator, built, recognised, data_dir):
    sequence, photo = built(), recognised()
    curator.get(f"/photos/{photo.pk}/small.jpg")
    curator.post(f"/photos/{photo.pk}/delete/")
    curator.post(f"/sequences/{sequence.pk}/delete/")
    assert stored_files(data_dir)

    curator.post("/bin/purge/")

    assert stored_files(data_dir) == []
    assert not Photo.with_deleted.exists()


def test_photos_outlive_a_purged_model_and_wait_for_a_new_answer(curator, built, recognised):
    model, _, photo = built().car_model, built("Omoda C5"), recognised()
    curator.post(f"/models/{model.pk}/delete/")
    curator.post("/bin/purge/")
    assert "No answer yet" in curator.get(photo.get_absolute_url()).text
    assert list(services.stale_photos()) == [photo]


def test_old_builds_are_freed_once_no_answer_refers_to_them(curator, built, recognised, data_dir):
    def numbers():
        assert len(list(data_dir.glob("files/sequences/*/builds/*"))) == Build.objects.count()
        return [build.number for build in Build.objects.all()]

    built(), recognised()
    built(), built(), built()
    assert numbers() == [4, 3, 1]

    recognised()
    curator.post("/bin/purge/")
    assert numbers() == [4, 3]


def test_a_build_that_a_study_used_is_kept(built):
    built()
    Study.objects.create(settings={}, builds=predictions.serving_builds(), photos=[])
    built(), built(), built()
    assert [build.number for build in Build.objects.all()] == [4, 3, 1]
