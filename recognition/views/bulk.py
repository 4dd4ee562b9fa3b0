"""Actions on many photos of the grid, and its exports."""

from datetime import datetime

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from recognition import exports, services, sets
from recognition.filters import PhotoFilter
from recognition.forms import BulkForm, UndoForm
from recognition.models import Photo
from recognition.studies.models import PhotoSet
from recognition.views.common import counted, grid_url, refusals_shown, say_labelled, undo_url
from reconstruction.web import as_id, cleaned, curator_action


@curator_action
def bulk(request: HttpRequest) -> HttpResponse:
    """Acts on the ticked photos, or on all that pass the filters in the URL."""
    with refusals_shown(request):
        filters, fields = PhotoFilter(request.GET), cleaned(BulkForm(request.POST))
        photos = _chosen(request, filters)
        if "delete" in request.POST:
            _delete(request, photos)
        elif {"add", "move", "remove"} & request.POST.keys():
            messages.success(request, _file(request, photos, filters.photo_set(), fields["set"]))
        else:
            _label(request, photos, fields["name"], fields["seen"])
    return redirect(reverse("recognition:photos", query=request.GET))


def _chosen(request: HttpRequest, filters: PhotoFilter) -> QuerySet[Photo]:
    if "everything" in request.POST:
        return Photo.objects.filter(pk__in=filters.photos().values("pk"))
    if ticked := list(filter(None, map(as_id, request.POST.getlist("photo")))):
        return Photo.objects.filter(pk__in=ticked)
    raise ValidationError("No photo is selected. Tick some first.")


def _delete(request: HttpRequest, photos: QuerySet[Photo]) -> None:
    count = services.delete_photos(photos, now := timezone.now())
    messages.success(request, f"Moved {counted(count)} to the bin.", undo_url(request, now))


def _label(request: HttpRequest, photos: QuerySet[Photo], name: str, seen: datetime | None) -> None:
    label = "" if "unlabel" in request.POST else services.label_named(name)
    if not label and "unlabel" not in request.POST:
        raise ValidationError("Type a model's name, or “other”.")
    say_labelled(request, services.label_photos(photos, label, seen), label)


def _file(request: HttpRequest, photos: QuerySet[Photo], source: PhotoSet | None, name: str) -> str:
    if "add" in request.POST:
        target = sets.named(name)
        return f"Added {counted(sets.add(photos, target))} to {target}."
    if source is None:
        raise ValidationError("Open the set that they should leave.")
    if "remove" in request.POST:
        return f"Took {counted(sets.remove(photos, source))} out of {source}."
    target = sets.named(name)
    return f"Moved {counted(sets.move(photos, source, target))} from {source} to {target}."


@curator_action
def restore(request: HttpRequest) -> HttpResponse:
    with refusals_shown(request):
        count = services.restore_photos(cleaned(UndoForm(request.GET))["deleted"])
        messages.success(request, f"Restored {counted(count)}.")
    return redirect(grid_url(request))


def export(request: HttpRequest, zipped: bool) -> HttpResponseBase:
    """A filter that cannot be used leads back to the grid, which says why."""
    filters = PhotoFilter(request.GET)
    if not filters.is_valid():
        return redirect(grid_url(request))
    respond = exports.zip_response if zipped else exports.csv_response
    return respond(filters.photos(), filters.photo_set())
