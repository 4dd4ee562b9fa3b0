"""The queue page, a page for each job, and their buttons."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from carsite.accounts.roles import curator_required
from carsite.jobs import overview, services
from carsite.jobs.models import Job, JobQuerySet, State

PAGE_SIZE = 50


@require_safe
def queue(request: HttpRequest) -> HttpResponse:
    # PostgreSQL refuses text with a NUL in it.
    batch, state = (request.GET.get(key, "").replace("\0", "") for key in ("batch", "state"))
    jobs = Job.objects.filter(batch=batch) if batch else Job.objects.all()
    counts = {each.value: jobs.filter(state=each).count() for each in State}
    shown = jobs.filter(state=state) if state else jobs
    groups = overview.groups(shown, fold=not batch)
    page = Paginator(groups, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "batch": batch,
        "state": state,
        "counts": counts,
        "busy": counts[State.QUEUED] or counts[State.RUNNING],
        "page": page,
        "rows": overview.rows(shown, page),
    }
    return render(request, "jobs/list.html", context)


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "jobs/detail.html", {"job": get_object_or_404(Job, pk=pk)})


@require_safe
def banner(request: HttpRequest) -> HttpResponse:
    return render(request, "jobs/_banner.html")


@require_POST
@curator_required
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    services.cancel_all(_chosen(request, pk))
    return _back(request)


@require_POST
@curator_required
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    services.retry_all(_chosen(request, pk))
    return _back(request)


def _chosen(request: HttpRequest, pk: int) -> JobQuerySet:
    job = get_object_or_404(Job, pk=pk)
    if job.batch and "whole_batch" in request.POST:
        return Job.objects.filter(batch=job.batch)
    return Job.objects.filter(pk=pk)


def _back(request: HttpRequest) -> HttpResponse:
    """To the page that held the button, which any app may show."""
    origin = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(origin, request.get_host())
    return redirect(origin if is_ours and "/" in origin else "jobs:list")
