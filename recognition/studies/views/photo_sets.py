"""Photo sets and hand poses."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from carsite.vision.images import ImageError
from recognition.studies import photo_sets, poses
from recognition.studies.models import HandPose, PhotoSet
from recognition.studies.views.common import download
from reconstruction.web import curator_action, refusing_in_text, sent_file, sent_picture


def set_list(request: HttpRequest) -> HttpResponse:
    kept = Q(members__photo__deleted_at=None)
    sets = PhotoSet.objects.annotate(
        photos=Count("members", filter=kept),
        labels=Count("members__label", filter=kept, distinct=True),
        poses=Count("members__photo__hand_pose", filter=kept),
    ).order_by("name")
    context = {"sets": sets, "poses": HandPose.objects.filter(photo__deleted_at=None).count()}
    return render(request, "studies/sets.html", context)


@curator_action
@refusing_in_text
def add(request: HttpRequest) -> HttpResponse:
    photo_sets.add_upload(request.POST.get("path", ""), sent_picture(request)[1])
    return HttpResponse(status=201)


@curator_action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(PhotoSet, pk=pk).delete()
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
    rows = HandPose.objects.filter(photo__deleted_at=None).select_related("photo").order_by("pk")
    return download(None, "poses.jsonl", poses.dump_poses((row.photo, row.camera) for row in rows))
