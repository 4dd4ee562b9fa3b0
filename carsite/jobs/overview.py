"""The queue as people read it: one row a job, or one row for a whole batch."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, Count, F, Max, Min, Q, QuerySet, When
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
    alone = Case(When(batch="", then=F("pk")), default=None) if fold else F("pk")
    counts = {state.value + "_count": Count("pk", filter=Q(state=state)) for state in State}
    return (
        jobs.values("batch", alone=alone)
        .annotate(first=Min("pk"), last=Max("pk"), **counts)
        .alias(
            rank=Case(
                When(running_count__gt=0, then=0), When(queued_count__gt=0, then=1), default=2
            )
        )
        .order_by("rank", "-last")
    )


def rows(page: Iterable[dict[str, Any]]) -> list[Job | Batch]:
    summaries = list(page)
    firsts = Job.objects.defer("log").in_bulk([summary["first"] for summary in summaries])
    return [_row(firsts[summary["first"]], summary) for summary in summaries]


def _row(first: Job, summary: dict[str, Any]) -> Job | Batch:
    if summary["first"] == summary["last"]:
        return first
    return Batch(first, {state: summary[state.value + "_count"] for state in State})
