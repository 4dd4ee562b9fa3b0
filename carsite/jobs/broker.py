"""Wakes workers. A message is only a job's id, so losing or doubling one does no harm."""

import logging
from typing import Any

from django.utils import timezone

from carsite.jobs.models import Job, JobQuerySet, Queue, State

TASK = "carsite.run_job"

logger = logging.getLogger(__name__)


def send(jobs: JobQuerySet) -> None:
    """Never fails: the jobs are safe in the database, and the sweeper sends what is left."""
    try:
        for job_id, queue in jobs.order_by("pk").values_list("pk", "queue"):
            _celery().send_task(TASK, [job_id], queue=queue)
            Job.objects.filter(pk=job_id).update(sent_at=timezone.now())
    except Exception as error:
        logger.warning("The broker took no message (%s). The jobs stay queued.", error)


def send_unsent() -> None:
    send(Job.objects.filter(state=State.QUEUED, sent_at=None))


def backlog() -> dict[Queue, int]:
    """The messages waiting in each queue. Declares the queues, if they are new."""
    with _celery().connection_for_write() as connection, connection.channel() as channel:
        return {queue: channel.queue_declare(queue.value).message_count for queue in Queue}


def _celery() -> Any:
    from carsite.celery import app  # slow to import, and most commands send nothing

    return app
