"""schemathesis on the OpenAPI schema. `TEST_DATABASE=postgresql` runs it on PostgreSQL."""

import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from carsite.accounts import tokens
from carsite.jobs.models import Queue, Worker
from carsite.jobs.runner import execute
from recognition.models import Photo
from recognition.services import await_answer
from tests.walk.site import on_a_fresh_database

OPTIONS = [
    "--checks=not_a_server_error,status_code_conformance,response_schema_conformance",
    "--phases=coverage,fuzzing",
    "--max-examples=10",
    "--seed=1",
    "--generation-allow-x00=true",
    "--generation-database=none",
    "--request-timeout=120",
    "--suppress-health-check=all",
    "--no-color",
]


@pytest.mark.slow
@on_a_fresh_database
def test_no_call_gets_a_server_error_or_a_reply_outside_the_schema(
    site, live_server, tmp_path, monkeypatch
):
    def answer_now(photo, patience_s):
        execute(Photo.objects.get(pk=photo.pk).job_id, worker="test")
        return await_answer(photo, patience_s)

    monkeypatch.setattr("recognition.services.await_answer", answer_now)
    tomorrow = timezone.now() + timedelta(days=1)
    Worker.objects.create(name="test", queue=Queue.INTERACTIVE, seen_at=tomorrow)
    token = tokens.issue(site.curator.user, "schemathesis")
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run"),
        *(f"{live_server.url}/api/openapi.json", f"--header=Authorization: Bearer {token}"),
        *OPTIONS,
    ]
    for methods in ("--exclude-method=DELETE", "--include-method=DELETE"):  # while there are rows
        ran = subprocess.run([*command, methods], cwd=tmp_path, env={"PATH": os.environ["PATH"]})
        assert ran.returncode == 0
