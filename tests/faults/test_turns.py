"""Who waits for whom."""

import pytest

from tests.faults.site import new_photo

pytestmark = pytest.mark.slow


def test_one_photo_waits_behind_neither_a_build_nor_a_batch(site):
    with site.gate("hull") as gate:
        build = site.upload_turn()
        gate.held_process()
        batch = [site.queue_photo()[1] for _ in range(5)]
        assert site.post("/recognize", files=new_photo())["label"] == "other"
        assert site.get(build)["state"] == "running"
        assert {site.get(job)["state"] for job in batch} == {"queued"}
    assert list(map(site.done_once, batch)) == [1] * 5


def test_builds_and_a_batch_take_turns(site):
    sequences = [site.build() for _ in range(3)]
    with site.gate("matching") as gate:
        site.queue_photo()
        gate.held_process()
        jobs = [site.queue_photo()[1] for _ in sequences] + list(map(site.rebuild, sequences))
    in_turn = sorted(map(site.ended, jobs), key=lambda job: job["started_at"])
    assert [job["queue"] for job in in_turn] == ["builds", "batch"] * 3
