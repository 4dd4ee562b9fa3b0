"""One frame, and its corrections."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from carsite.vision.images import ImageError
from reconstruction import services
from reconstruction.builds import load_build
from reconstruction.masks import silhouette_png
from reconstruction.models import Frame, View
from reconstruction.pictures import serve_preview
from reconstruction.web import curator_action, sent_picture


def kept_frame(pk: int) -> Frame:
    frames = Frame.objects.filter(sequence__deleted_at=None, sequence__car_model__deleted_at=None)
    return get_object_or_404(frames.select_related("sequence__car_model", "sequence__job"), pk=pk)


def frame_page(request: HttpRequest, pk: int) -> HttpResponse:
    frame = kept_frame(pk)
    ring = list(frame.sequence.frames.values_list("pk", flat=True))
    place = ring.index(frame.pk)
    context = {
        "frame": frame,
        "sequence": frame.sequence,
        "view": frame.views.filter(build__serves__isnull=False).first(),
        "mask": frame.mask,
        "previous": ring[place - 1],
        "next": ring[(place + 1) % len(ring)],
    }
    return render(request, "reconstruction/frame.html", context)


def preview(request: HttpRequest, pk: int, size: str) -> FileResponse:
    return serve_preview(get_object_or_404(Frame, pk=pk), size)


def silhouette(request: HttpRequest, pk: int) -> HttpResponse:
    view = get_object_or_404(View.objects.select_related("build"), pk=pk)
    data = silhouette_png(load_build(str(view.build.archive)).views[view.position])
    return HttpResponse(data, content_type="image/png")


@curator_action
def replace_mask(request: HttpRequest, pk: int) -> HttpResponse:
    frame = kept_frame(pk)
    try:
        services.correct_mask(frame, sent_picture(request)[1])
    except ImageError as error:
        messages.error(request, f"The mask was not used. {error}")
    return redirect(frame)


@curator_action
def undo_mask(request: HttpRequest, pk: int) -> HttpResponse:
    services.undo_mask(frame := kept_frame(pk))
    return redirect(frame)


@curator_action
def exclude(request: HttpRequest, pk: int) -> HttpResponse:
    services.set_excluded(frame := kept_frame(pk), "excluded" in request.POST)
    return redirect(frame)
