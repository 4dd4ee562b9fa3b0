from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema

from carsite.dashboard.api.shapes import Id, Page, Paging, Text, replies
from carsite.jobs import services
from carsite.jobs.models import Job, Queue, State

router = Router(tags=["Jobs"])


class JobOut(Schema):
    id: int
    title: str
    queue: Queue
    batch: str
    state: State
    stage: str
    done: int
    total: int
    error: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobWithLog(JobOut):
    log: str


class JobQuery(Paging):
    state: State | None = None
    queue: Queue | None = None
    batch: Text | None = None


@router.get("/jobs", response=replies(Page[JobOut]))
def list_jobs(request: HttpRequest, query: Query[JobQuery]) -> Any:
    """The newest first."""
    wanted = query.model_dump(include={"state", "queue", "batch"}, exclude_none=True)
    ids = Job.objects.filter(**wanted).order_by("-pk").values("pk")  # these sort quickest
    jobs = Job.objects.defer("log").order_by("-pk")
    return query.page(ids, lambda shown: list(jobs.filter(pk__in=shown)))


@router.get("/jobs/{id}", response=replies(JobWithLog))
def get_job(request: HttpRequest, id: Id) -> Job:
    return get_object_or_404(Job, pk=id)


@router.post("/jobs/{id}/cancel", response=replies(JobOut))
def cancel_job(request: HttpRequest, id: Id) -> Job:
    """A job that has ended stays as it is."""
    services.cancel(job := get_job(request, id))
    return job


@router.post("/jobs/{id}/retry", response=replies(JobOut))
def retry_job(request: HttpRequest, id: Id) -> Job:
    """Queues a job again if it failed or was cancelled."""
    services.retry(job := get_job(request, id))
    return job
