"""One site on several machines: processes that share Redis, PostgreSQL and S3, and no folder."""

import subprocess
import sys
from contextlib import ExitStack

import httpx2
import pytest

from tests.faults.site import FaultSite
from tests.live import ROOT

pytestmark = pytest.mark.slow
PURGE = """
from recognition import services as photos
from reconstruction import services as models
photos.purge_deleted(), models.purge_deleted()
"""


@pytest.fixture
def machine(tmp_path, cluster_env):
    def new(name, variables=cluster_env, options=("--no-workers",)):
        settings = {"DJANGO_SETTINGS_MODULE": "tests.project.toy_settings"}
        return FaultSite(tmp_path / name, options, **settings, **variables)

    return new


@pytest.fixture
def bucket(s3, s3_env):
    return s3.bucket(s3_env["CARSITE_S3_URL"].rpartition("/")[2])


def label_of(site, photo):
    return site.get(photo)["answer"]["candidates"][0]["model"]


def test_an_upload_becomes_an_answer_on_machines_that_share_no_disk(machine, bucket):
    web, builder, matcher = machine("web"), machine("builder"), machine("matcher")
    with web, builder.worker("builds"):
        sequence = web.build()
        model = web.get("/models")["items"][0]
        photo, job = web.queue_photo()
        health = httpx2.get(f"{web.url}/health", trust_env=False).json()
        assert health["workers"] == {"builds": True, "batch": False, "interactive": False}
        assert web.get(job)["state"] == "queued"

        with matcher.worker("batch", "interactive"):
            assert web.done_once(job) == 1
            assert label_of(web, photo) == model["name"]
            assert web.build_numbers(sequence) == [1]
            metrics = web.api.get(f"{web.url}/metrics").text
            assert 'carsite_jobs{queue="builds",state="done"} 2.0' in metrics

        stored = list(bucket.objects.all())
        grants = {grant["Grantee"]["Type"] for each in stored for grant in each.Acl().grants}
        assert grants == {"CanonicalUser"}  # the owner, and no group such as everybody
        for each in (web, builder, matcher):
            assert [path.name for path in each.data_dir.iterdir()] == []

        for path in (photo, f"/models/{model['id']}"):
            web.api.delete(path).raise_for_status()
        assert builder.manage("shell", "-v0", "-c", PURGE).stderr == ""
        assert list(bucket.objects.all()) == []


def test_a_backup_taken_while_jobs_write_finishes_its_jobs_elsewhere(machine, tmp_path):
    web, worker, out = machine("web"), machine("worker"), tmp_path / "site.zip"
    worker.env["TOY_MATCHING_S"] = "0.5"
    with ExitStack() as running:
        running.enter_context(web)
        running.enter_context(worker.worker("builds", "batch"))
        web.build()
        queued = [web.queue_photo() for _ in range(40)]
        web.ended(queued[0][1])
        assert machine("keeper").manage("backup", out).returncode == 0

    single = machine("single", variables={}, options=())
    assert single.manage("restore", out).returncode == 0
    single.tokens = web.tokens
    with single:
        for photo, job in queued:
            single.done_once(job)
            assert label_of(single, photo).startswith("Car")
        assert len(single.column("SELECT id FROM recognition_detection")) == len(queued)


def test_machines_that_start_together_migrate_once(machine):
    command = [sys.executable, ROOT / "manage.py", "clearsessions"]
    environments = [machine(f"machine{number}").env for number in range(3)]
    started = [subprocess.Popen(command, env=env, stderr=subprocess.PIPE) for env in environments]
    assert [(each.communicate()[1], each.returncode) for each in started] == [(b"", 0)] * 3


def test_transactions_on_postgresql_take_turns(machine):
    script = """
import time
from concurrent.futures import ThreadPoolExecutor
from django.db import transaction
from carsite import schema
from carsite.jobs.models import Worker

@transaction.atomic
def add_the_next(_):
    count = Worker.objects.count()
    time.sleep(0.1)
    Worker.objects.create(name=count)

schema.migrate()
list(ThreadPoolExecutor(4).map(add_the_next, range(4)))
print(*sorted(Worker.objects.values_list("name", flat=True)))
"""
    assert machine("web").manage("shell", "-v0", "-c", script).stdout == "0 1 2 3\n"
