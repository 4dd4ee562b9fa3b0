"""The queues in Prometheus's format. All comes from the database, so any web process may answer."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Min
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from carsite.accounts import tokens
from carsite.jobs.models import SILENCE, Job, Queue, State, Worker

RECENT = timedelta(hours=1)  # long enough to hold a build, short enough to show a slowdown
MOST_TIMED = 1000  # of a queue: the newest stand for a busy hour
QUANTILES = (0.5, 0.95, 1.0)
NO_TOKEN = "Send “Authorization: Bearer TOKEN”, with a token from the dashboard's API page.\n"


@login_not_required
@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    """For whoever is signed in, or sends an API token."""
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if not (request.user.is_authenticated or tokens.owner_of(token)):
        challenge = {"WWW-Authenticate": "Bearer"}
        return HttpResponse(NO_TOKEN, "text/plain; charset=utf-8", 401, headers=challenge)
    return HttpResponse(generate_latest(QueueCollector()), CONTENT_TYPE_PLAIN_0_0_4)


class QueueCollector:
    def collect(self) -> Iterator[Metric]:
        yield from (_jobs(), _durations(), _workers(), _oldest_wait())


def _jobs() -> Metric:
    family = GaugeMetricFamily("carsite_jobs", "Jobs on record.", labels=["queue", "state"])
    rows = Job.objects.values_list("queue", "state").annotate(Count("pk"))
    counts = {(queue, state): count for queue, state, count in rows}
    for queue in Queue.values:
        for state in State.values:
            family.add_metric([queue, state], counts.get((queue, state), 0))
    return family


def _durations() -> Metric:
    family = Metric("carsite_job_duration_seconds", "Of the jobs done in the last hour.", "summary")
    recent = Job.objects.filter(state=State.DONE, finished_at__gt=timezone.now() - RECENT)
    for queue in Queue.values:
        times = recent.filter(queue=queue).values_list("started_at", "finished_at")
        times = times.order_by("-pk")[:MOST_TIMED]
        seconds = [(end - start).total_seconds() for start, end in times if start and end]
        for quantile in QUANTILES:
            value = float(np.quantile(seconds or [np.nan], quantile))
            family.add_sample(family.name, {"queue": queue, "quantile": str(quantile)}, value)
    return family


def _workers() -> Metric:
    alive = Worker.objects.filter(seen_at__gt=timezone.now() - SILENCE)
    counts = dict(alive.values_list("queue").annotate(Count("name", distinct=True)))
    return _by_queue("carsite_workers", "Live workers.", counts)


def _oldest_wait() -> Metric:
    """A retried job has waited since it was last sent, not since it was made."""
    queued = Job.objects.filter(state=State.QUEUED).values_list("queue")
    oldest = queued.annotate(since=Min(Coalesce("sent_at", "created_at")))
    waits = {queue: (timezone.now() - since).total_seconds() for queue, since in oldest}
    return _by_queue("carsite_oldest_wait_seconds", "Of the longest-queued job.", waits)


def _by_queue(name: str, meaning: str, values: dict[str, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=["queue"])
    for queue in Queue.values:
        family.add_metric([queue], values.get(queue, 0))
    return family
