"""Wakes workers. A message is only a job's id, so losing or doubling one does no harm."""

import logging
from typing import Any

from django.utils import timezone

from carsite.jobs.models import JobQuerySet, Queue, State

TASK = "carsite.run_job"

logger = logging.getLogger(__name__)


def send(jobs: JobQuerySet) -> None:
    """Send those that are queued and unsent. A failure is left to the sweeper to make good."""
    unsent = jobs.filter(state=State.QUEUED, sent_at=None)
    try:
        for job_id, queue in unsent.order_by("pk").values_list("pk", "queue"):
            if unsent.filter(pk=job_id).update(sent_at=timezone.now()):
                _celery().send_task(TASK, [job_id], queue=queue)
    except Exception as error:
        logger.warning("The broker took no message (%s). The jobs stay queued.", error)


def backlog() -> dict[Queue, int]:
    """The messages waiting in each queue. Declares the queues, if they are new."""
    with _celery().connection_for_write() as connection, connection.channel() as channel:
        return {queue: channel.queue_declare(queue.value).message_count for queue in Queue}


def _celery() -> Any:
    from carsite.celery import app  # slow to import, and most commands send nothing

    return app
