"""A Celery worker with one child. Only the child computes: thread pools do not survive a fork."""

import warnings
from collections.abc import Sequence
from datetime import timedelta

from celery import signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning
from django.db import connection
from django.utils import timezone

from carsite import memory
from carsite.celery import app
from carsite.jobs import broker, runner, scratch, sweeper
from carsite.jobs.models import HEARTBEAT, Job, Queue, State, Worker
from carsite.jobs.pulse import attempt, repeat
from carsite.jobs.warmup import WarmUp

TRIM_INTERVAL = timedelta(seconds=15)


class Shift:
    """What the child does, from its start to its end."""

    def __init__(self, name: str, queues: Sequence[Queue]) -> None:
        self.name = name
        self.queues = queues
        self.warm_up = WarmUp()

    def begin(self, **signal: object) -> None:
        repeat(self.show_presence, HEARTBEAT, at_once=True)
        repeat(memory.give_back, TRIM_INTERVAL)
        attempt(self.take_over)
        if Queue.INTERACTIVE in self.queues:
            self.warm_up.start()

    def take_over(self) -> None:
        """From the child before this one, which may have been killed."""
        sweeper.clear_up_after(self.name)
        scratch.use_own_folder(self.name)

    def show_presence(self) -> None:
        seen = {"seen_at": timezone.now()}
        for queue in self.queues:
            Worker.objects.update_or_create(name=self.name, queue=queue, defaults=seen)

    def run(self, job_id: int) -> None:
        """Recovered jobs go first: their new messages may be behind thousands of others."""
        recovered = Job.objects.filter(state=State.QUEUED, queue__in=self.queues, crashes__gt=0)
        for each in [*recovered.order_by("pk").values_list("pk", flat=True), job_id]:
            runner.execute(each, self.name, self.warm_up.wait)


def work(name: str, queues: Sequence[Queue]) -> None:
    """Take jobs from these queues until told to stop."""
    shift = Shift(name, queues)
    signals.worker_process_init.connect(shift.begin)

    @app.task(name=broker.TASK)
    def run_job(job_id: int) -> None:
        shift.run(job_id)

    # Celery warns root about pickled messages, and this app accepts only JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    # And of a change to a default that this app sets for itself.
    warnings.filterwarnings("ignore", r"\s*In Celery 5.1", CPendingDeprecationWarning)
    connection.close()  # it must not cross the fork
    names = [queue.value for queue in queues]
    app.Worker(hostname=name, queues=names, concurrency=1, loglevel="WARNING", quiet=True).start()
    Worker.objects.filter(name=name).delete()
    scratch.free(name)
