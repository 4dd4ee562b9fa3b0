"""The queue as people read it: one row a job, or one row for a whole batch."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, Count, F, Max, Min, QuerySet, When
from django.utils import timezone

from carsite.jobs.models import Job, JobQuerySet, State, extrapolate

PACE_WINDOW = 20  # latest jobs; enough to even out, and to forget a pause or a retry


@dataclass(frozen=True)
class Batch:
    first: Job
    counts: dict[State, int]

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def left(self) -> int:
        return self.counts[State.QUEUED] + self.counts[State.RUNNING]

    @property
    def done(self) -> int:
        return self.total - self.left

    @property
    def is_active(self) -> bool:
        return self.left > 0

    @property
    def can_retry(self) -> bool:
        return self.counts[State.FAILED] + self.counts[State.CANCELLED] > 0

    @property
    def state(self) -> State:
        """The one that most deserves attention."""
        if self.left:
            return State.QUEUED if self.counts[State.QUEUED] == self.total else State.RUNNING
        return next(s for s in (State.FAILED, State.CANCELLED, State.DONE) if self.counts[s])

    @property
    def time_left(self) -> timedelta | None:
        finished = Job.objects.filter(batch=self.first.batch, state=State.DONE)
        latest = finished.order_by("-finished_at").values_list("started_at", flat=True)
        starts: list[datetime] = [start for start in latest[:PACE_WINDOW] if start]
        if not starts:
            return None
        return extrapolate(timezone.now() - min(starts), len(starts), len(starts) + self.left)


def groups(jobs: JobQuerySet, *, fold: bool) -> QuerySet[Job, Any]:
    """One summary a row, for paging: running first, then queued, then the newest."""
    rank = Case(When(state=State.RUNNING, then=0), When(state=State.QUEUED, then=1), default=2)
    alone = (jobs.filter(batch="") if fold else jobs).values("batch")
    batches = (jobs.filter(batch__gt="") if fold else jobs.none()).values("batch")
    return (
        alone.annotate(first=F("pk"), last=F("pk"), rank=rank)
        .union(batches.annotate(first=Min("pk"), last=Max("pk"), rank=Min(rank)), all=True)
        .order_by("rank", "-last")
    )


def rows(jobs: JobQuerySet, page: Iterable[dict[str, Any]]) -> list[Job | Batch]:
    """For a page of the `groups` of those jobs."""
    summaries = list(page)
    firsts = Job.objects.defer("log").in_bulk([summary["first"] for summary in summaries])
    counts = {s["batch"]: dict.fromkeys(State, 0) for s in summaries if s["first"] != s["last"]}
    folded = jobs.filter(batch__in=counts).values_list("batch", "state")
    for batch, state, count in folded.annotate(Count("pk")):
        counts[batch][state] = count
    shown = [firsts[summary["first"]] for summary in summaries]
    # A whole batch may have left the state that is asked for since the page was counted.
    batches = {batch for batch, each in counts.items() if any(each.values())}
    return [Batch(job, counts[job.batch]) if job.batch in batches else job for job in shown]
