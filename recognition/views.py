from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from carsite.jobs.models import Job
from carsite.vision.box import Box
from recognition import listing, services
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
    search_words,
    sent_picture,
)


def photo_list(request: HttpRequest) -> HttpResponse:
    show, photos = request.GET.get("show", ""), listing.photos()
    if show in listing.FILTERS:
        photos = photos.filter(listing.FILTERS[show][1])
    if model := CarModel.objects.filter(pk=query_id(request, "model")).first():
        photos = photos.filter(answer__car_model=model)
    for word in search_words(request):
        photos = photos.filter(Q(name__icontains=word) | Q(answer__car_model__name__icontains=word))
    page = page_of(request, photos)
    handlers = [services.RECOGNISE_HANDLER, services.RERUN_HANDLER]
    context = {
        "page": page,
        "cards": listing.photo_cards(page),
        "tabs": {key: title for key, (title, _) in listing.FILTERS.items()},
        "show": show,
        "model": model,
        "waiting": Job.objects.active().filter(handler__in=handlers).count(),
        "stale": services.count_stale(),
        "has_models": Build.objects.serving().exists(),
    }
    return render(request, "recognition/photos.html", context)


def photo_page(request: HttpRequest, pk: int) -> HttpResponse:
    photo = get_object_or_404(listing.photos(), pk=pk)
    context = {
        "photo": photo,
        "card": listing.photo_cards([photo], best_only=False)[0],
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
    photo, _ = services.add_photo(*sent_picture(request), claim=claim)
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
