"""The clusters of cars that have no model."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from carsite.jobs.models import ACTIVE
from recognition import clusters
from reconstruction.models import Build
from reconstruction.web import curator_action, page_of


def cluster_list(request: HttpRequest) -> HttpResponse:
    page, job = page_of(request, clusters.sizes()), clusters.latest_job()
    shown = clusters.shown(page)
    builds = Build.objects.serving().filter(sequence__car_model__in={c.nearest for c in shown})
    build_of = {build.sequence.car_model_id: build for build in builds.select_related("sequence")}
    context = {
        "page": page,
        "clusters": [(each, each.nearest and build_of.get(each.nearest.pk)) for each in shown],
        "job": job,
        "unsorted": clusters.unsorted(job).count(),
        "unseen": 0 if clusters.rerun_is_queued() else clusters.unseen().count(),
        "waiting": clusters.rerun_is_queued()
        or clusters.unknown_cars().filter(job__state__in=ACTIVE).exists(),
        "least": clusters.MIN_PHOTOS,
    }
    return render(request, "recognition/clusters.html", context)


@curator_action
def sort(request: HttpRequest) -> HttpResponse:
    clusters.request_sorting()
    return redirect("recognition:clusters")


@curator_action
def rerun(request: HttpRequest) -> HttpResponse:
    clusters.request_rerun()
    return redirect("recognition:clusters")
