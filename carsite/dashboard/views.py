from django.contrib import messages
from django.db import IntegrityError, transaction
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from carsite.accounts.roles import curator_required
from carsite.dashboard import samples
from carsite.jobs.models import Job
from recognition import cards
from recognition import services as photos
from recognition.models import Photo
from reconstruction import services as models
from reconstruction.builds import free_unused_builds
from reconstruction.listing import ModelCard, models_with_sequences
from reconstruction.models import CarModel, Deletable, Sequence
from reconstruction.web import curator_action

RECENT_MODELS = 4
RECENT_PHOTOS = 8
BIN_ROWS = 200  # of each kind, the latest first
DELETABLE: dict[str, type[Deletable]] = {"model": CarModel, "sequence": Sequence, "photo": Photo}


def home(request: HttpRequest) -> HttpResponse:
    recent_models = models_with_sequences().order_by("-pk")[:RECENT_MODELS]
    counts = {key: Count("pk", filter=cards.FILTERS[key][1]) for key in ("other", "close")}
    context = {
        "model_count": CarModel.objects.count(),
        "photo_counts": Photo.objects.aggregate(all=Count("pk"), **counts),
        "busy": Job.objects.active().count(),
        "stale": photos.count_stale(),
        "samples": samples.latest_job(),
        "model_cards": [ModelCard.of(model) for model in recent_models],
        "photo_cards": cards.photo_cards(cards.photos()[:RECENT_PHOTOS]),
    }
    return render(request, "dashboard/home.html", context)


@curator_action
def load_samples(request: HttpRequest) -> HttpResponse:
    samples.request_samples()
    return redirect("dashboard:home")


@curator_required
def bin_page(request: HttpRequest) -> HttpResponse:
    rows = [
        (kind, row)
        for kind, table in DELETABLE.items()
        for row in table.with_deleted.exclude(deleted_at=None).order_by("-deleted_at")[:BIN_ROWS]
    ]
    return render(request, "dashboard/bin.html", {"rows": rows})


@curator_action
def restore(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    if kind not in DELETABLE:
        raise Http404
    rows = DELETABLE[kind].with_deleted.filter(pk=pk)
    row = get_object_or_404(rows)
    try:
        with transaction.atomic():
            rows.update(deleted_at=None)
        messages.success(request, f"Restored {row}.")
    except IntegrityError:
        messages.error(request, f"{row} has been added again since. Delete that {kind} first.")
    return redirect("dashboard:bin")


@curator_action
def purge(request: HttpRequest) -> HttpResponse:
    photos.purge_deleted()
    models.purge_deleted()
    free_unused_builds()
    return redirect("dashboard:bin")
