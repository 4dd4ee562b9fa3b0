"""Runs one attempt at one job. Every write is conditional on that attempt still being current."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from textwrap import shorten
from typing import NoReturn

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from carsite import disk
from carsite.jobs import broker, scraps
from carsite.jobs.models import HEARTBEAT, Job, JobQuerySet, Queue, State
from carsite.jobs.pulse import repeat
from carsite.vision.progress import Progress, silent

REPORT_INTERVAL_S = 0.5  # pages ask once a second, so more writes would show nothing more
REASON_LENGTH = 200  # a line in the queue; the log has the rest
TURN_S = 120  # about a build, which is as long as any other job holds a worker
LONGEST_TURN_S = 3600  # with nobody waiting; well within a worker's time limit

logger = logging.getLogger(__name__)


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
        self._worker = job.worker
        self._ledger = scraps.Ledger(job.worker)
        self._echo = echo
        self._resumable: str | None = None
        self._stage_began = 0.0
        self._stage = ""
        self._written_at = 0.0

    def report(self, stage: str, done: int, total: int) -> None:
        """A `Progress`. Raises `Superseded` once this attempt is no longer wanted."""
        self._echo(stage, done, total)
        if stage != self._stage:
            self._stage_began = time.monotonic()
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
        if stage == self._resumable and done < total and self._turn_is_over():
            self.start_again("Gave way to other jobs")

    def take_turns_in(self, stage: str) -> None:
        """Say that this stage stores its work as it goes, so it can stop for others and resume."""
        self._resumable = stage if self._worker else None  # a command holds nobody up

    def start_again(self, why: str) -> NoReturn:
        """End this attempt, and put the job at the back of its queue."""
        self._current().requeue(f"{why}; queued again", crashes=0)
        broker.send(Job.objects.filter(pk=self.job_id))
        raise Superseded

    @contextmanager
    def commit(self) -> Iterator[None]:
        """One transaction for the results and for the job's end. Compute before it, not in it."""
        with transaction.atomic():
            if not self._current().finish(State.DONE, "Done"):
                raise Superseded
            yield
            self._ledger.keep()

    def perform(self, prepare: Callable[[Progress], None] | None = None) -> None:
        """Call the handler, once `prepare` has returned, and record how it ended."""
        stop_beating = repeat(self.beat, HEARTBEAT)
        try:
            if prepare:
                prepare(self.report)
            with scraps.noted_in(self._ledger):
                import_string(self._handler)(self)
            self._ledger.keep()
            self._current().finish(State.DONE, "Done")  # a handler may have nothing to commit
        except Superseded:
            pass
        except JobError as error:
            self._current().finish(State.FAILED, f"Failed: {error}", str(error))
        except Exception as error:
            said = traceback.format_exc().rstrip()
            if not self._current().finish(State.FAILED, said, _reason(error)):
                logger.exception("Job %s raised an error after it had ended", self.job_id)
        finally:
            stop_beating.set()
            self._ledger.discard()

    def beat(self) -> None:
        self._current().update(heartbeat_at=timezone.now())

    def _turn_is_over(self) -> bool:
        held_s = time.monotonic() - self._stage_began
        waiting = Job.objects.filter(state=State.QUEUED).exclude(queue=Queue.INTERACTIVE)
        return held_s > LONGEST_TURN_S or (held_s > TURN_S and waiting.exists())

    def _current(self) -> JobQuerySet:
        return Job.objects.filter(pk=self.job_id, attempt=self._attempt, state=State.RUNNING)


def _reason(error: Exception) -> str:
    if disk.means_full(error):
        return disk.DISK_FULL
    return shorten(f"Unexpected {type(error).__name__}: {error}", REASON_LENGTH)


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
