from collections.abc import Callable
from functools import wraps
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import Prefetch, prefetch_related_objects
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from carsite.jobs.models import Job
from carsite.vision.box import Box
from recognition import cards, duplicates, intake, services
from recognition.filters import ORDERS, PhotoFilter
from recognition.forms import BoxForm, LabelForm, MethodForm, NameForm, PhotoForm
from recognition.models import METHODS, Look, Photo, PhotoZip
from recognition.studies.models import PhotoSet
from recognition.views.common import filters_of, grid_url, refusals_shown, undo_url
from reconstruction.files import YEAR_S
from reconstruction.models import Build, CarModel
from reconstruction.pictures import serve_preview
from reconstruction.web import (
    cleaned,
    curator_action,
    page_of,
    query_id,
    refusing_in_text,
    sent_file,
    sent_picture,
)

LISTINGS_SHOWN = 5  # a dealer's banner may be in thousands
IN_THE_PANEL = {"answer", "label", "error", "folder", "least", "most"}
WITH_NO_FIELD = {"show", "model", "cluster", "copies"}  # links set these, and the form keeps them


def photo_list(request: HttpRequest) -> HttpResponse:
    seen, filters = timezone.now(), PhotoFilter(request.GET)
    waiting = services.count_active_jobs()
    page = page_of(request, filters.paged() if filters.is_valid() else Photo.objects.none())
    context = {
        "page": page,
        "cards": cards.photo_cards(page),
        "tabs": {key: title for key, (title, _) in cards.FILTERS.items()},
        "errors": {key: title for key, (title, _) in cards.ERRORS.items()},
        "orders": {key: title for key, (title, _) in ORDERS.items()},
        "show": request.GET.get("show", ""),
        "filters": filters,
        "query": _query(request),
        "kept": WITH_NO_FIELD,
        "narrowed": bool(IN_THE_PANEL & {*filters.changed_data}),
        "model": CarModel.objects.filter(pk=query_id(request, "model")).first(),
        "photo_set": filters.photo_set(),
        "sets": PhotoSet.objects.all(),
        "names": CarModel.objects.values_list("name", flat=True),
        "waiting": waiting,
        "zips": intake.recent_zips(),
        "stale": services.count_stale(),
        "conflicts": duplicates.tallies("conflicts").count(),
        "has_models": Build.objects.serving().exists(),
        "seen": seen,
    }
    return render(request, "recognition/photos.html", context)


def _query(request: HttpRequest) -> str:
    return f"?{urlencode(filters)}" if (filters := filters_of(request)) else ""


def photo_page(request: HttpRequest, pk: int) -> HttpResponse:
    """The grid's filters come along in the URL, so that Previous and Next keep to them."""
    seen, photo = timezone.now(), get_object_or_404(cards.photos(), pk=pk)
    [card] = cards.photo_cards([photo], best_only=False)
    detections = [car.prediction.detection for car in card.cars]
    prefetch_related_objects(detections, Prefetch("look", Look.objects.only("edge_box")))
    has_edges = any(hasattr(each, "look") and each.look.edge_box for each in detections)
    previous, following = PhotoFilter(request.GET).neighbours(photo)
    context = {
        "photo": photo,
        "card": card,
        "has_edges": has_edges and not card.waiting,  # a re-run may free them before they load
        "listings": photo.listings.all()[:LISTINGS_SHOWN],
        "memberships": photo.memberships.select_related("photo_set").order_by("photo_set__name"),
        "copies": duplicates.groups([card.copies])[0] if card.copies else None,
        "drawn_boxes": photo.drawn_boxes.all(),
        "stale": services.stale_photos().filter(pk=pk).exists(),
        "names": CarModel.objects.values_list("name", flat=True),
        "methods": METHODS,
        "previous": previous,
        "next": following,
        "query": _query(request),
        "seen": seen,
    }
    return render(request, "recognition/photo.html", context)


@cache_control(private=True, max_age=YEAR_S, immutable=True)  # a re-run makes new detections
def edge_map(request: HttpRequest, pk: int, car: int) -> HttpResponse:
    looks = Look.objects.filter(detection__photo=get_object_or_404(Photo.with_deleted, pk=pk))
    look = get_object_or_404(looks, pk=car, edge_map__isnull=False)
    return HttpResponse(look.edge_map, content_type="image/png")


def status(request: HttpRequest, pk: int) -> HttpResponse:
    """Reloads a photo's page once its answer has come."""
    waiting = Job.objects.active().filter(handler=services.RECOGNISE_HANDLER, subject=pk).exists()
    return HttpResponse(status=204, headers={} if waiting else {"HX-Refresh": "true"})


@require_safe
def preview(request: HttpRequest, pk: int, size: str) -> FileResponse:
    return serve_preview(get_object_or_404(Photo.with_deleted, pk=pk), size)


@curator_action
@refusing_in_text
def add(request: HttpRequest) -> HttpResponse:
    fields = cleaned(PhotoForm(request.POST))
    claim = services.claimable(fields["claim"]) if fields["claim"] else None
    filing = intake.Filing(
        batch=fields["batch"],
        claim=claim.pk if claim else None,
        by_folder=fields["by_folder"],
        photo_set=fields["set"],
    )
    file = sent_file(request)
    path = fields["path"] or str(file.name)
    if intake.is_zip(file):
        intake.take_zip(path, file, filing)
        return HttpResponse(status=202)
    photo = intake.take_photo(path, sent_picture(request)[1], filing)
    return HttpResponse(status=201, headers={"Location": photo.get_absolute_url()})


@curator_action
def dismiss_zip(request: HttpRequest, pk: int) -> HttpResponse:
    intake.forget(row := get_object_or_404(PhotoZip, pk=pk))
    return redirect(row.job.url if row.job else "recognition:photos")


@curator_action
def rerun_stale(request: HttpRequest) -> HttpResponse:
    services.request_rerun()
    messages.success(request, "Queued the photos to be matched against the present models.")
    return redirect("recognition:photos")


def photo_action(act: Callable[[HttpRequest, Photo], str]) -> Callable[..., HttpResponse]:
    """A view that changes one photo and returns to its page, which says how it went."""

    @curator_action
    @wraps(act)
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        photo = get_object_or_404(Photo, pk=pk)
        with refusals_shown(request):
            messages.success(request, act(request, photo))
        return redirect(reverse("recognition:photo", args=[pk], query=filters_of(request)))

    return view


@photo_action
def rerun(request: HttpRequest, photo: Photo) -> str:
    services.rerun(photo, cleaned(MethodForm(request.POST))["method"] or "fused")
    return f"Queued {photo} again."


@photo_action
def label(request: HttpRequest, photo: Photo) -> str:
    fields = cleaned(LabelForm(request.POST))
    services.set_label(photo, fields["name"], fields["seen"])
    return f"Labelled {photo} as {photo.label}." if photo.label else f"Took the label off {photo}."


@photo_action
def claim(request: HttpRequest, photo: Photo) -> str:
    services.set_claim(photo, cleaned(NameForm(request.POST))["name"])
    return f"Claimed {photo} as {photo.claim}." if photo.claim else "Dropped the claim."


@photo_action
def draw_box(request: HttpRequest, photo: Photo) -> str:
    services.draw_box(photo, Box(**cleaned(BoxForm(request.POST))))
    return f"Drew a box on {photo}."


@photo_action
def erase_box(request: HttpRequest, photo: Photo) -> str:
    services.erase_last_box(photo)
    return f"Took the last box off {photo}."


@curator_action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_photo(photo := get_object_or_404(Photo, pk=pk), now := timezone.now())
    messages.success(request, f"Moved {photo} to the bin.", undo_url(request, now))
    return redirect(grid_url(request))
