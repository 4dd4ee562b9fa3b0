"""Photo sets and hand poses."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from carsite.vision.images import ImageError
from recognition.services import label_spellings
from recognition.studies import photo_sets, poses
from recognition.studies.models import PhotoSet
from recognition.studies.views.common import download
from reconstruction.names import name_key
from reconstruction.web import curator_action, refusing_in_text, sent_file, sent_picture


def set_list(request: HttpRequest) -> HttpResponse:
    context = {"sets": photo_sets.counted_sets(), "poses": poses.kept_poses().count()}
    return render(request, "studies/sets.html", context)


def preview(request: HttpRequest) -> HttpResponse:
    """What the subfolders of a dropped folder would be taken for."""
    spellings = label_spellings()
    folders = request.GET.get("folders", "").split("/")  # which no folder's name can hold
    readings = {folder: spellings.get(name_key(folder)) for folder in folders if folder}
    return render(request, "studies/_set_preview.html", {"readings": readings.items()})


@curator_action
@refusing_in_text
def add(request: HttpRequest) -> HttpResponse:
    photo_sets.add_upload(request.POST.get("path", ""), sent_picture(request)[1])
    return HttpResponse(status=201)


@curator_action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    photo_set = get_object_or_404(PhotoSet, pk=pk)
    photo_set.delete()
    messages.success(request, f"Deleted the set “{photo_set}”. Its photos stay.")
    return redirect("studies:sets")


@curator_action
def import_poses(request: HttpRequest) -> HttpResponse:
    try:
        count = poses.import_poses(sent_file(request).open())
        messages.success(request, f"Imported {count} pose{pluralize(count)}.")
    except ValidationError as error:
        messages.error(request, f"{error.messages[0]} Nothing was imported.")
    except ImageError as error:
        messages.error(request, str(error))
    return redirect("studies:sets")


def export_poses(request: HttpRequest) -> FileResponse:
    return download(None, "poses.jsonl", poses.export_poses())
