"""No file outlives what it belonged to."""

from contextlib import suppress
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from carsite.dashboard import bin
from carsite.dashboard.merging import merge_models
from carsite.jobs import scraps, sweeper
from carsite.jobs.models import Job, Scrap
from recognition import intake
from recognition import services as photos
from recognition.models import Photo
from reconstruction import files, services, uploads
from reconstruction.geometry.sources import SourceFile
from reconstruction.models import CarModel, Sequence, Upload
from tests.dashboard.test_bin import stored_files
from tests.recognition.toys import zipped
from tests.reconstruction.toys import mask_png, noise, sources


def begin(curator, name="Kia K9", parts=None, **fields):
    steps = curator.post("/uploads/", {"name": name, **fields}).json()
    for part in sources()[:2] if parts is None else parts:
        curator.post(steps["add_part"], {"file": SimpleUploadedFile(part.name, part.data)})
    return steps


def grow_old():
    Upload.objects.update(created_at=timezone.now() - uploads.UPLOAD_LIFE)


def test_a_purged_model_leaves_no_file_of_any_kind(curator, built, run_jobs, data_dir):
    curator.post(begin(curator, parts=sources() * 2)["commit"])
    run_jobs()
    source, other = CarModel.objects.get(), built("Kia K900", seed=1)
    frame = source.sequences.get().frames.first()
    curator.get(f"/frames/{frame.pk}/small.jpg")
    services.add_mask(frame, mask_png(), corrected=True)
    built(other.car_model.name)
    merge_models(source, other.car_model)

    curator.post(f"/models/{other.car_model_id}/delete/")
    curator.post("/bin/purge/")

    assert stored_files(data_dir) == []
    assert not CarModel.with_deleted.exists()


def test_a_cancelled_upload_is_freed_at_once(curator, data_dir):
    steps = begin(curator)
    assert stored_files(data_dir)
    curator.post(steps["discard"])
    assert stored_files(data_dir) == []


def test_a_part_that_arrives_after_the_cancel_is_freed(transactional_db, data_dir):
    upload = uploads.start({"name": "Kia K9"})
    uploads.forget(Upload.objects.get())
    with pytest.raises(ValidationError, match="was cancelled"):
        uploads.add_part(upload, SimpleUploadedFile("1.png", b"late"))
    assert stored_files(data_dir) == []


@pytest.mark.parametrize("occasion", ["/bin/purge/", "/uploads/"])
def test_abandoned_and_failed_uploads_are_freed_in_time(curator, run_jobs, data_dir, occasion):
    begin(curator)
    curator.post(begin(curator, "Broken", [SourceFile("a.zip", b"no")])["commit"])
    run_jobs()
    curator.post(occasion, {"name": "Next"})
    assert len(stored_files(data_dir)) == 3

    grow_old()
    curator.post(occasion, {"name": "Next"})
    assert stored_files(data_dir) == []


def test_an_upload_that_waits_for_a_worker_is_not_abandoned(curator, pipeline, run_jobs):
    curator.post(begin(curator, parts=sources())["commit"])
    grow_old()
    curator.post("/bin/purge/")
    assert [job.state for job in run_jobs()] == ["done", "done"]


def test_an_upload_taken_up_again_keeps_its_parts_and_takes_the_new_name(curator):
    begin(curator, token=(token := uuid4().hex))
    assert sorted(begin(curator, "Kia K900", [], token=token)["arrived"]) == ["1.png", "2.png"]
    assert Upload.objects.get().name == "Kia K900"


def test_a_sequence_that_is_half_stored_leaves_no_file(db, monkeypatch, data_dir):
    def until_full(path, data, write=files.write):
        if path.endswith("/5"):
            raise OSError("No space left on device")
        return write(path, data)

    monkeypatch.setattr(files, "write", until_full)
    with pytest.raises(OSError, match="No space"):
        services.add_sequence(services.model_named("Kia K9"), "turn", sources())
    assert stored_files(data_dir) == []


def add_photo(seed=0):
    return photos.add_photo("street.png", noise(seed))[0]


def add_sequence(seed=0):
    return services.add_sequence(services.model_named(f"Car {seed}"), "turn", sources(seed))


def add_zip(seed=0):
    file = SimpleUploadedFile("lot.zip", zipped({"1.png": noise(seed)}))
    return intake.take_zip("lot.zip", file, intake.Filing())


def die(*args, **kwargs):
    raise SystemExit


def sweep_next_day():
    Scrap.objects.update(created_at=timezone.now() - sweeper.SCRAP_LIFE)
    sweeper.sweep()


@pytest.mark.parametrize("add", [add_photo, add_sequence, add_zip])
def test_a_kill_between_a_file_and_its_row_leaves_the_file_for_a_day(db, data_dir, add):
    add(seed=1)
    whole = set(stored_files(data_dir))
    with pytest.MonkeyPatch.context() as dying, suppress(SystemExit):
        dying.setattr(scraps.Ledger, "keep", die)
        dying.setattr(scraps.Ledger, "discard", die)
        add(seed=2)
    sweeper.sweep()
    assert set(stored_files(data_dir)) > whole

    sweep_next_day()
    assert set(stored_files(data_dir)) == whole


def bin_all():
    for table in Photo, Sequence:
        table.objects.update(deleted_at=timezone.now())


@pytest.mark.parametrize("add", [add_photo, add_sequence])
def test_the_sweeper_finishes_a_purge_that_was_killed(db, data_dir, add):
    add()
    bin_all()
    with pytest.MonkeyPatch.context() as dying, suppress(SystemExit):
        dying.setattr(scraps, "delete_folder", die)
        bin.empty()
    assert (bin.count(), bool(stored_files(data_dir))) == (0, True)

    sweep_next_day()
    assert stored_files(data_dir) == []


def empty_bin_and_meanwhile(act):
    def delete_folder(path, delete=scraps.delete_folder):
        delete(path)
        act()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scraps, "delete_folder", delete_folder)
        bin.empty()


@pytest.mark.parametrize("add", [add_photo, add_sequence])
def test_what_is_restored_while_the_bin_is_emptied_stays(db, data_dir, add):
    rows = type(add(seed=1)).with_deleted
    add(seed=2)
    bin_all()
    empty_bin_and_meanwhile(lambda: rows.update(deleted_at=None))
    assert list(files.walk(rows.get().folder))


def test_a_model_that_is_deleted_while_the_bin_is_emptied_waits_for_next_time(db, data_dir):
    services.delete_model(add_sequence(seed=1).car_model)
    late = add_sequence(seed=2).car_model
    empty_bin_and_meanwhile(lambda: services.delete_model(late))
    assert list(CarModel.with_deleted.all()) == [late]

    bin.empty()
    assert stored_files(data_dir) == []


def test_emptying_the_bin_frees_an_old_zip_that_was_never_unpacked(db, data_dir):
    add_zip()
    Job.objects.update(state="failed", finished_at=timezone.now() - intake.REPORT_LIFE)
    bin.empty()
    assert stored_files(data_dir) == []
