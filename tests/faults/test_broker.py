"""The broker loses messages, doubles them, or goes away."""

import pytest

from tests.faults.site import FaultSite, kill_worker, new_photo

pytestmark = pytest.mark.slow

SEND_AGAIN = """
from carsite.celery import app
from carsite.jobs.broker import TASK
from carsite.jobs.models import Job
for job in Job.objects.order_by("pk"):
    app.send_task(TASK, [job.pk], queue=job.queue)
"""


@pytest.fixture
def redis_site(tmp_path, redis_env):
    with FaultSite(tmp_path / "disk", **redis_env) as site:
        site.build()
        yield site


@pytest.mark.parametrize("broker", ["site", "redis_site"])
def test_messages_that_come_twice_to_two_workers_run_each_job_once(broker, request):
    site = request.getfixturevalue(broker)
    with site.gate("matching") as gate:
        jobs = [site.queue_photo()[1] for _ in range(8)]
        gate.held_process()
        assert site.manage("shell", "-v0", "-c", SEND_AGAIN).returncode == 0
        with site.worker("builds", "batch"):
            site.drain()  # so it has had the message of the job that the first worker holds
    assert list(map(site.done_once, jobs)) == [1] * 8
    assert site.get("/builds")["count"] == 1


def test_every_job_ends_once_though_redis_comes_back_empty(redis_site, redis):
    site = redis_site
    with site.gate("matching") as gate:
        running, waiting = site.queue_photo()[1], site.queue_photo()[1]
        gate.held_process()
        redis.stop()
        meanwhile, build = site.queue_photo()[1], site.upload_turn()
        redis.start()
    assert list(map(site.done_once, [running, waiting, meanwhile])) == [1, 1, 1]
    assert site.ended(build)["state"] == "done"
    assert site.post("/recognize", files=new_photo())["label"] == "other"


def test_on_redis_a_job_ends_once_after_its_worker_is_killed(redis_site):
    site = redis_site
    with site.gate("matched") as gate:
        killed, following = site.queue_photo()[1], site.queue_photo()[1]
        kill_worker(gate.held_process())
    assert (site.done_once(killed), site.done_once(following)) == (2, 1)
