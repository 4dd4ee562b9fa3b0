from datetime import timedelta
from math import isnan

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from carsite.accounts import tokens
from carsite.jobs.models import Job, Worker


def ago(seconds):
    return timezone.now() - timedelta(seconds=seconds)


def job(queue, state, **times):
    Job.objects.create(handler="toy", subject=1, queue=queue, state=state, **times)


def scraped(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_an_outsider_learns_nothing(client, db, headers):
    response = client.get("/metrics", headers=headers)
    assert response.status_code == 401
    assert "carsite_jobs" not in response.text


def test_a_viewer_s_token_is_enough(client, viewer):
    token = tokens.issue(viewer.user, "Prometheus")
    response = client.get("/metrics", headers={"Authorization": f"Bearer {token}"})
    assert 'carsite_jobs{queue="batch",state="queued"} 0.0' in response.text


def test_jobs_are_counted_by_queue_and_state(viewer):
    for queue, state in [("batch", "queued"), ("batch", "queued"), ("builds", "failed")]:
        job(queue, state)
    counts = {key[1:]: n for key, n in scraped(viewer).items() if key[0] == "carsite_jobs" and n}
    assert counts == {("batch", "queued"): 2, ("builds", "failed"): 1}


def test_durations_are_those_of_jobs_done_lately(viewer):
    end, long_ago = timezone.now(), ago(7200)
    for seconds in (1, 2, 9):
        job("batch", "done", started_at=end - timedelta(seconds=seconds), finished_at=end)
    job("batch", "failed", started_at=long_ago, finished_at=end)
    job("builds", "done", started_at=long_ago, finished_at=long_ago)
    found, name = scraped(viewer), "carsite_job_duration_seconds"
    assert (found[name, "0.5", "batch"], found[name, "1.0", "batch"]) == (2, 9)
    assert isnan(found[name, "0.5", "builds"])


def test_silent_workers_are_not_counted(viewer):
    for name, silent_s in [("a", 0), ("b", 0), ("c", 3600)]:
        Worker.objects.create(name=name, queue="batch", seen_at=ago(silent_s))
    found = scraped(viewer)
    assert (found["carsite_workers", "batch"], found["carsite_workers", "builds"]) == (2, 0)


def test_a_retried_job_has_waited_since_it_was_sent_again(viewer):
    job("batch", "queued", created_at=ago(9000), sent_at=ago(1000))
    job("batch", "queued", created_at=ago(2000))
    job("builds", "running", created_at=ago(9000))
    found = scraped(viewer)
    assert 2000 <= found["carsite_oldest_wait_seconds", "batch"] < 3000
    assert found["carsite_oldest_wait_seconds", "builds"] == 0
