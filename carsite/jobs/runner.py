"""Runs one attempt at one job. Every write is conditional on that attempt still being current."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from textwrap import shorten

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from carsite.jobs.models import HEARTBEAT, Job, JobQuerySet, State
from carsite.jobs.pulse import repeat
from carsite.vision.progress import Progress, silent

REPORT_INTERVAL_S = 0.5  # pages ask once a second, so more writes would show nothing more
REASON_LENGTH = 200  # a line in the queue; the log has the rest


class JobError(Exception):
    """Fails the job with this message, which people read as it stands."""


class Superseded(BaseException):
    """The job was cancelled or handed on. No `except Exception` in a handler may swallow that."""


class Run:
    """What a handler is given: its subject, and the only ways to report and to finish."""

    def __init__(self, job: Job, echo: Progress = silent) -> None:
        self.job_id = job.pk
        self.subject = job.subject
        self._handler = job.handler
        self._attempt = job.attempt
        self._echo = echo
        self._stage = ""
        self._written_at = 0.0

    def report(self, stage: str, done: int, total: int) -> None:
        """A `Progress`. Raises `Superseded` once this attempt is no longer wanted."""
        self._echo(stage, done, total)
        if stage != self._stage:
            matched = self._current().record(
                stage, stage=stage, done=done, total=total, stage_started_at=timezone.now()
            )
        elif done == total or time.monotonic() - self._written_at >= REPORT_INTERVAL_S:
            matched = self._current().update(done=done, total=total)
        else:
            return
        if not matched:
            raise Superseded
        self._stage, self._written_at = stage, time.monotonic()

    @contextmanager
    def commit(self) -> Iterator[None]:
        """One transaction for the results and for the job's end. Compute before it, not in it."""
        with transaction.atomic():
            if not self._current().finish(State.DONE, "Done"):
                raise Superseded
            yield

    def perform(self, prepare: Callable[[Progress], None] | None = None) -> None:
        """Call the handler, once `prepare` has returned, and record how it ended."""
        stop_beating = repeat(self.beat, HEARTBEAT)
        try:
            if prepare:
                prepare(self.report)
            import_string(self._handler)(self)
            self._current().finish(State.DONE, "Done")  # a handler may have nothing to commit
        except Superseded:
            pass
        except JobError as error:
            self._current().finish(State.FAILED, f"Failed: {error}", str(error))
        except Exception as error:
            reason = shorten(f"Unexpected {type(error).__name__}: {error}", REASON_LENGTH)
            self._current().finish(State.FAILED, traceback.format_exc().rstrip(), reason)
        finally:
            stop_beating.set()

    def beat(self) -> None:
        self._current().update(heartbeat_at=timezone.now())

    def _current(self) -> JobQuerySet:
        return Job.objects.filter(pk=self.job_id, attempt=self._attempt, state=State.RUNNING)


def claim(job_id: int, worker: str, echo: Progress = silent) -> Run | None:
    """Start the next attempt, unless the job is taken, finished or gone."""
    now = timezone.now()
    with transaction.atomic():
        won = Job.objects.filter(pk=job_id, state=State.QUEUED).record(
            f"Started by {worker or 'a command'}",
            state=State.RUNNING,
            attempt=F("attempt") + 1,
            worker=worker,
            started_at=now,
            heartbeat_at=now,
        )
        return Run(Job.objects.get(pk=job_id), echo) if won else None


def execute(job_id: int, worker: str, prepare: Callable[[Progress], None] | None = None) -> None:
    if run := claim(job_id, worker):
        run.perform(prepare)
