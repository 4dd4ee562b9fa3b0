"""A quota on the size of files, which fails writes as a full disk does and needs no root."""

import resource
from contextlib import contextmanager

import pytest

from carsite.disk import DISK_FULL
from tests.faults.site import new_photo
from tests.reconstruction.toys import sources

pytestmark = pytest.mark.slow

LIMIT_BYTES = 10 * 10**6  # above the database and its log


@contextmanager
def limited(pid):
    _, most = before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (LIMIT_BYTES, most))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def test_an_upload_is_refused_with_the_reason_and_taken_once_there_is_room(site):
    name, data = new_photo()["file"]
    files = {"file": (name, data + bytes(LIMIT_BYTES))}
    with limited(site.process.pid):
        reply = site.api.post("/photos", files=files)
    assert (reply.status_code, reply.text) == (507, DISK_FULL)
    site.assert_tidy()
    assert site.post("/recognize", files=files)["label"] == "other"


def test_a_job_fails_with_the_reason_and_succeeds_once_there_is_room(site):
    frames = [("file", (frame.name, frame.data)) for frame in sources(seed=10**6)]
    frames.append(("file", ("9.png", new_photo()["file"][1] + bytes(LIMIT_BYTES))))
    with site.gate("stored 4") as gate:
        upload = site.post("/uploads", data={"name": "Kia K9"}, files=frames)
        job = f"/jobs/{upload['job']['id']}"
        with limited(gate.held_process()):
            gate.open()
            assert site.ended(job)["error"] == DISK_FULL
    site.assert_tidy()
    site.post(f"{job}/retry")
    assert site.build_numbers(site.ended(f"/uploads/{upload['id']}")["sequence"]) == [1]
