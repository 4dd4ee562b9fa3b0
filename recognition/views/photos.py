from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from carsite.jobs.models import Job
from carsite.vision.box import Box
from recognition import cards, listings, services
from recognition.filters import PhotoFilter
from recognition.forms import BoxForm, MethodForm, NameForm, PhotoForm
from recognition.models import METHODS, Photo
from reconstruction.models import Build, CarModel
from reconstruction.pictures import serve_preview
from reconstruction.web import (
    cleaned,
    curator_action,
    page_of,
    query_id,
    refusing_in_text,
    sent_picture,
)

LISTINGS_SHOWN = 5  # a dealer's banner may be in thousands


def photo_list(request: HttpRequest) -> HttpResponse:
    filters = PhotoFilter(request.GET)
    photos = filters.photos() if filters.is_valid() else Photo.objects.none()
    page = page_of(request, photos)
    context = {
        "page": page,
        "cards": cards.photo_cards(page),
        "tabs": {key: title for key, (title, _) in cards.FILTERS.items()},
        "show": request.GET.get("show", ""),
        "filters": filters,
        "narrowed": bool({"answer", "label", "folder", "least", "most"} & {*filters.changed_data}),
        "model": CarModel.objects.filter(pk=query_id(request, "model")).first(),
        "names": CarModel.objects.values_list("name", flat=True),
        "waiting": Job.objects.active().filter(handler__in=services.HANDLERS).count(),
        "stale": services.count_stale(),
        "has_models": Build.objects.serving().exists(),
    }
    return render(request, "recognition/photos.html", context)


def photo_page(request: HttpRequest, pk: int) -> HttpResponse:
    photo = get_object_or_404(cards.photos(), pk=pk)
    context = {
        "photo": photo,
        "card": cards.photo_cards([photo], best_only=False)[0],
        "listings": photo.listings.all()[:LISTINGS_SHOWN],
        "drawn_boxes": photo.drawn_boxes.all(),
        "stale": services.stale_photos().filter(pk=pk).exists(),
        "names": CarModel.objects.values_list("name", flat=True),
        "methods": METHODS,
        "newer": Photo.objects.filter(pk__gt=pk).last(),
        "older": Photo.objects.filter(pk__lt=pk).first(),
    }
    return render(request, "recognition/photo.html", context)


def status(request: HttpRequest, pk: int) -> HttpResponse:
    """Reloads a photo's page once its answer has come."""
    waiting = Job.objects.active().filter(handler=services.RECOGNISE_HANDLER, subject=pk).exists()
    return HttpResponse(status=204, headers={} if waiting else {"HX-Refresh": "true"})


def preview(request: HttpRequest, pk: int, size: str) -> FileResponse:
    return serve_preview(get_object_or_404(Photo.with_deleted, pk=pk), size)


@curator_action
@refusing_in_text
def add(request: HttpRequest) -> HttpResponse:
    fields = cleaned(PhotoForm(request.POST))
    claim = services.claimable(fields["claim"]) if fields["claim"] else None
    name, data = sent_picture(request)
    photo, _ = services.add_photo(fields["path"] or name, data, claim=claim)
    if fields["by_folder"] and (folder := listings.folder_of(fields["path"])):
        listings.file_under(photo, folder, claim)
    services.request_recognition(photo, fields["batch"])
    return HttpResponse(status=201, headers={"Location": photo.get_absolute_url()})


@curator_action
def rerun_stale(request: HttpRequest) -> HttpResponse:
    services.request_rerun()
    return redirect("recognition:photos")


def photo_action(act: Callable[[HttpRequest, Photo], None]) -> Callable[..., HttpResponse]:
    """A view that changes one photo and returns to its page, with the reason if it could not."""

    @curator_action
    @wraps(act)
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        photo = get_object_or_404(Photo, pk=pk)
        try:
            act(request, photo)
        except ValidationError as error:
            messages.error(request, error.messages[0])
        return redirect(photo)

    return view


@photo_action
def rerun(request: HttpRequest, photo: Photo) -> None:
    services.rerun(photo, cleaned(MethodForm(request.POST))["method"] or "fused")


@photo_action
def label(request: HttpRequest, photo: Photo) -> None:
    services.set_label(photo, cleaned(NameForm(request.POST))["name"])


@photo_action
def claim(request: HttpRequest, photo: Photo) -> None:
    services.set_claim(photo, cleaned(NameForm(request.POST))["name"])


@photo_action
def draw_box(request: HttpRequest, photo: Photo) -> None:
    services.draw_box(photo, Box(**cleaned(BoxForm(request.POST))))


@photo_action
def erase_box(request: HttpRequest, photo: Photo) -> None:
    services.erase_last_box(photo)


@curator_action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_photo(photo := get_object_or_404(Photo, pk=pk))
    messages.success(request, f"Deleted {photo}. You can restore it from the bin.")
    return redirect("recognition:photos")
