from datetime import timedelta

from django.db import models
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.urls import reverse
from django.utils import timezone

HEARTBEAT = timedelta(seconds=5)
SILENCE = timedelta(seconds=30)  # six missed beats: dead, and still rerun within a minute
TITLE_LENGTH = 300


class Queue(models.TextChoices):
    BUILDS = "builds"
    BATCH = "batch"
    INTERACTIVE = "interactive"


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
RETRIABLE = (State.FAILED, State.CANCELLED)


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> "JobQuerySet":
        return self.filter(state__in=ACTIVE)

    def record(self, line: str, **changes: object) -> int:
        """Change these jobs and say so in their logs, in one UPDATE. Returns how many matched."""
        entry = Value(f"{timezone.now():%H:%M:%S} {line}\n")
        log = Concat(F("log"), entry, output_field=models.TextField())
        return self.update(log=log, **changes)

    def finish(self, state: State, line: str, error: str = "") -> int:
        return self.record(line, state=state, error=error, finished_at=timezone.now())

    def requeue(self, line: str, **changes: object) -> int:
        blank = {"stage": "", "done": 0, "total": 0, "error": "", "worker": ""}
        times = {"sent_at": None, "started_at": None, "finished_at": None}
        return self.record(line, state=State.QUEUED, **blank, **times, **changes)


class Job(models.Model):
    """One call of `handler` on `subject`. Rows change by conditional UPDATE, never by `save`."""

    State = State

    handler = models.CharField(max_length=200)
    subject = models.BigIntegerField()
    title = models.CharField(max_length=TITLE_LENGTH)
    url = models.CharField(max_length=300, blank=True)
    queue = models.CharField(max_length=20, choices=Queue)
    batch = models.CharField(max_length=100, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    crashes = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=100, blank=True)  # blank while a command runs the job
    stage = models.CharField(max_length=200, blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    error = models.TextField(blank=True)
    log = models.TextField(blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    stage_started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["state", "queue", "crashes"]),
            models.Index(fields=["batch", "state"]),  # all that the queue page's summary reads
            models.Index(fields=["state", "batch"]),  # and its tab for one state
            models.Index(fields=["handler", "subject"]),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("jobs:detail", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def can_retry(self) -> bool:
        return self.state in RETRIABLE

    @property
    def duration(self) -> timedelta | None:
        return (self.finished_at or timezone.now()) - self.started_at if self.started_at else None

    @property
    def time_left(self) -> timedelta | None:
        """In the present stage, at its pace so far."""
        if self.state != State.RUNNING or not self.stage_started_at:
            return None
        return extrapolate(timezone.now() - self.stage_started_at, self.done, self.total)


def extrapolate(spent: timedelta, done: int, total: int) -> timedelta | None:
    return spent * (total - done) / done if 0 < done < total else None


class Worker(models.Model):
    """A sign of life from a worker, for one of its queues."""

    name = models.CharField(max_length=100)
    queue = models.CharField(max_length=20, choices=Queue)
    seen_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.name} on {self.queue}"


class Scrap(models.Model):
    """A file that may belong to no row, or such a folder if its name ends in a slash."""

    name = models.CharField(max_length=300)
    worker = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


def unserved_queues() -> list[Queue]:
    alive = Worker.objects.filter(seen_at__gt=timezone.now() - SILENCE)
    served = set(alive.values_list("queue", flat=True))
    return [queue for queue in Queue if queue not in served]
