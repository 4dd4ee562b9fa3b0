"""The files of attempts that do not finish."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from carsite import disk
from carsite.jobs import scraps
from carsite.jobs.models import Scrap
from carsite.jobs.services import run_now
from carsite.jobs.sweeper import clear_up_after, sweep
from recognition.models import Photo
from reconstruction import files

pytestmark = pytest.mark.django_db


def write_two_files():
    Photo.objects.create(file=files.write("named", b"x"), width=1, height=1)
    files.write("unnamed", b"x")


def fail_in_the_commit(run):
    write_two_files()
    with run.commit():
        raise ValueError


def fail_after_the_commit(run):
    write_two_files()
    with run.commit():
        pass
    raise ValueError


def commit_nothing(run):
    write_two_files()


def perform(handler):
    return run_now(f"{__name__}.{handler.__name__}", 1, title="A toy")


def stored():
    return sorted(default_storage.listdir("")[1])


@pytest.mark.parametrize(
    ("handler", "kept"),
    [
        (fail_in_the_commit, ["named"]),
        (fail_after_the_commit, ["named", "unnamed"]),
        (commit_nothing, ["named", "unnamed"]),
    ],
)
def test_a_file_is_kept_if_its_job_is_done_or_a_row_names_it(handler, kept):
    perform(handler)
    assert (stored(), Scrap.objects.count()) == (kept, 0)


def test_a_dead_worker_s_files_are_freed_and_no_other_s():
    for worker in ("dead", "alive"):
        with scraps.noted_in(scraps.Ledger(worker)):
            files.write(worker, b"x")
    files.write("uploaded", b"x")
    clear_up_after("dead")
    assert stored() == ["alive", "uploaded"]


def test_a_silent_worker_s_files_are_freed_after_a_day():
    with scraps.noted_in(scraps.Ledger("far away")):
        write_two_files()
    sweep()
    assert stored() == ["named", "unnamed"]
    Scrap.objects.update(created_at=timezone.now() - timedelta(hours=25))
    sweep()
    assert stored() == ["named"]


def test_a_job_that_would_leave_the_database_no_room_fails_with_the_reason(monkeypatch):
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    assert (perform(commit_nothing).error, stored()) == (disk.DISK_FULL, [])
