"""The clusters of cars that have no model."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from carsite.jobs.models import ACTIVE
from recognition import clusters
from reconstruction.models import Build
from reconstruction.web import curator_action, page_of


def cluster_list(request: HttpRequest) -> HttpResponse:
    # The jobs first, so that one which ends meanwhile still has the page refreshed.
    job, rerunning = clusters.latest_job(), clusters.rerun_is_queued()
    waiting = rerunning or clusters.unknown_cars().filter(job__state__in=ACTIVE).exists()
    page = page_of(request, clusters.sizes())
    shown = clusters.shown(page)
    builds = Build.objects.serving().filter(sequence__car_model__in={c.nearest for c in shown})
    build_of = {build.sequence.car_model_id: build for build in builds.select_related("sequence")}
    context = {
        "page": page,
        "clusters": [(each, each.nearest and build_of.get(each.nearest.pk)) for each in shown],
        "job": job,
        "unsorted": clusters.unsorted(job).count(),
        "unseen": 0 if rerunning else clusters.unseen().count(),
        "waiting": waiting,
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
