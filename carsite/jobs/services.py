"""What pages and commands do with jobs."""

from django.db import transaction
from django.utils.text import Truncator

from carsite.jobs import broker
from carsite.jobs.models import RETRIABLE, TITLE_LENGTH, Job, JobQuerySet, Queue, State
from carsite.jobs.runner import claim
from carsite.vision.progress import Progress, silent

__all__ = ["Queue", "cancel", "cancel_all", "enqueue", "retry", "retry_all", "run_now"]


def enqueue(
    handler: str, subject: int, *, title: str, queue: Queue, url: str = "", batch: str = ""
) -> Job:
    """Have a worker call `handler`, a dotted path, once the present transaction commits."""
    job = _create(handler, subject, title, queue=queue, url=url, batch=batch)
    transaction.on_commit(lambda: broker.send(Job.objects.filter(pk=job.pk)))
    return job


def run_now(
    handler: str,
    subject: int,
    *,
    title: str,
    url: str = "",
    batch: str = "",
    report: Progress = silent,
) -> Job:
    """Run a job in this process, with no broker, and return it as it ended."""
    with transaction.atomic():  # so that no sweeper ever sees it queued
        job = _create(handler, subject, title, queue=Queue.BATCH, url=url, batch=batch)
        run = claim(job.pk, worker="", echo=report)
    assert run is not None
    try:
        run.perform()
    except KeyboardInterrupt:
        cancel(job)
        raise
    job.refresh_from_db()
    return job


def cancel(job: Job) -> None:
    cancel_all(Job.objects.filter(pk=job.pk))
    job.refresh_from_db()


def retry(job: Job) -> None:
    retry_all(Job.objects.filter(pk=job.pk))
    job.refresh_from_db()


def cancel_all(jobs: JobQuerySet) -> int:
    """Running handlers stop at their next report, and can commit nothing from now on."""
    return jobs.active().finish(State.CANCELLED, "Cancelled")


def retry_all(jobs: JobQuerySet) -> int:
    """Queue again those that failed or were cancelled."""
    count = jobs.filter(state__in=RETRIABLE).requeue("Queued again", crashes=0)
    transaction.on_commit(lambda: broker.send(Job.objects.all()))
    return count


def _create(handler: str, subject: int, title: str, **fields: str) -> Job:
    title = Truncator(title).chars(TITLE_LENGTH)
    return Job.objects.create(handler=handler, subject=subject, title=title, **fields)
