"""One frame, and its corrections."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from carsite.vision.images import ImageError
from reconstruction import services
from reconstruction.corrections import services as corrections
from reconstruction.models import Frame
from reconstruction.pictures import serve_preview
from reconstruction.web import as_id, curator_action, sent_picture

MASK_CHANGED = "The mask has changed since you opened the page. Look at it, then try again."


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
        "view": corrections.serving_view(frame),
        "mask": frame.mask,
        "place": place + 1,
        "frames": len(ring),
        "previous": ring[place - 1],
        "next": ring[(place + 1) % len(ring)],
    }
    return render(request, "reconstruction/frame.html", context)


@require_safe
def preview(request: HttpRequest, pk: int, size: str) -> FileResponse:
    return serve_preview(get_object_or_404(Frame, pk=pk), size)


@curator_action
def replace_mask(request: HttpRequest, pk: int) -> HttpResponse:
    frame = kept_frame(pk)
    try:
        corrections.correct_frame(frame, sent_picture(request)[1], seen=_seen(request))
    except ImageError as error:
        messages.error(request, f"The mask was not used. {error}")
    except corrections.MaskChangedError:
        messages.error(request, f"The mask was not used. {MASK_CHANGED}")
    else:
        messages.success(request, f"Replaced the mask of {described(frame)}.")
    return redirect(frame)


@curator_action
def undo_mask(request: HttpRequest, pk: int) -> HttpResponse:
    frame = kept_frame(pk)
    try:
        corrections.undo_mask(frame, seen=_seen(request))
    except corrections.MaskChangedError:
        messages.error(request, f"Nothing was undone. {MASK_CHANGED}")
    else:
        messages.success(request, f"Undid the last mask of {described(frame)}.")
    return after_correcting(request, frame)


@curator_action
def exclude(request: HttpRequest, pk: int) -> HttpResponse:
    frame, excluded = kept_frame(pk), "excluded" in request.POST
    services.set_excluded(frame, excluded)
    messages.success(request, f"{'Excluded' if excluded else 'Included'} {described(frame)}.")
    return after_correcting(request, frame)


def described(frame: Frame) -> str:
    return f"frame {frame} of {frame.sequence.car_model}"


def after_correcting(request: HttpRequest, frame: Frame) -> HttpResponse:
    """Corrections are undone from the frame's page or from the model's."""
    return redirect(frame.sequence if "from_model" in request.POST else frame)


def _seen(request: HttpRequest) -> int | None:
    return as_id(request.POST.get("seen", ""))
