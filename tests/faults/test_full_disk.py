"""The disk under the data and the temporary files fills up, and is then given room."""

import os
import subprocess
from contextlib import contextmanager, suppress

import pytest

from carsite.disk import DISK_FULL, RESERVE_BYTES
from tests.faults.site import FaultSite, new_photo
from tests.live import wait_for

pytestmark = pytest.mark.slow

DISK_BYTES = 2 * RESERVE_BYTES


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    disk = tmp_path_factory.mktemp("faults") / "disk"
    disk.mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", disk]
    if subprocess.run(mounting).returncode:
        pytest.skip("Mounting a small disk needs root. test_file_size_limit.py stands in.")
    try:
        with FaultSite(disk) as site:
            site.build()
            yield site
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def filled(site, but_for=0):
    ballast = site.data_dir.parent / "ballast"
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**20))
    os.truncate(ballast, ballast.stat().st_size - but_for)
    try:
        yield
    finally:
        ballast.unlink()


def test_a_build_fails_with_the_reason_and_succeeds_once_there_is_room(site):
    sequence = site.build()
    with site.gate("stored model.npz") as gate:
        job = site.rebuild(sequence)
        gate.held_process()
        with filled(site, but_for=RESERVE_BYTES // 2):
            gate.open()
            assert site.ended(job)["error"] == DISK_FULL
            assert site.build_numbers(sequence) == [1]
            site.assert_tidy()
    site.post(f"{job}/retry")
    assert (site.done_once(job), site.build_numbers(sequence)) == (2, [2, 1])


@pytest.mark.parametrize("room", [0, RESERVE_BYTES // 2], ids=["no room", "little room"])
@pytest.mark.parametrize("padding", [0, 2 * 10**6, 30 * 10**6], ids=["small", "2 MB", "30 MB"])
def test_an_upload_is_refused_with_the_reason_and_taken_once_there_is_room(site, room, padding):
    name, data = new_photo()["file"]
    files, before = {"file": (name, data + bytes(padding))}, site.get("/photos")["count"]
    with filled(site, but_for=room):
        reply = site.api.post("/photos", files=files)
    assert (reply.status_code, DISK_FULL in reply.text) == (507, True)
    assert site.get("/photos")["count"] == before
    site.assert_tidy()
    assert site.done_once(f"/jobs/{site.post('/photos', files=new_photo())['job']['id']}") == 1


def test_jobs_go_on_by_themselves_after_even_the_database_had_no_room(site):
    with site.gate("matched") as gate:
        running, waiting = site.queue_photo()[1], site.queue_photo()[1]
        gate.held_process()
        with filled(site):
            gate.open()
            wait_for(lambda: "raised unexpected" in site.log.read_text(), "the job to trip")
    assert (site.done_once(running), site.done_once(waiting)) == (2, 1)
    site.assert_tidy()
