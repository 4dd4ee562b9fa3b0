"""What the editors call."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.cache import never_cache

from reconstruction.corrections import services
from reconstruction.corrections.forms import ClickForm, EditsForm
from reconstruction.corrections.models import MaskClick
from reconstruction.views.frames import MASK_CHANGED, after_correcting, described, kept_frame
from reconstruction.web import as_id, cleaned, curator_action, refusing_in_text, sent_picture


@never_cache
def mask(request: HttpRequest, pk: int) -> HttpResponse:
    frame = kept_frame(pk)
    # The version is read first: if the mask changes in between, a save is refused, not lost.
    headers = {"Mask-Version": str(services.mask_version(frame))}
    data = services.present_mask(frame)
    return HttpResponse(data or b"", "image/png", 200 if data else 204, headers=headers)


@curator_action
@refusing_in_text
def save(request: HttpRequest, pk: int) -> HttpResponse:
    frame, edits = kept_frame(pk), cleaned(EditsForm(request.POST))
    drawn = sent_picture(request)[1] if request.FILES else None
    if drawn is None and not edits["regions"]:
        raise ValidationError("There is nothing to save. Paint the mask or draw a lasso.")
    try:
        services.correct_frame(frame, drawn, edits["regions"], seen=edits["seen"])
    except services.MaskChangedError as error:
        raise ValidationError(MASK_CHANGED) from error
    done = ["corrected the mask"] * bool(drawn) + ["erased curves"] * bool(edits["regions"])
    messages.success(request, f"{' and '.join(done).capitalize()} in {described(frame)}.")
    return HttpResponse(status=204)


@curator_action
def undo_erasure(request: HttpRequest, pk: int) -> HttpResponse:
    frame = kept_frame(pk)
    if erasure := frame.erasures.filter(pk=as_id(request.POST.get("lasso", "")) or 0).first():
        services.undo_erasure(erasure)
        messages.success(request, f"Undid a lasso in {described(frame)}.")
    else:
        messages.info(request, "That lasso has been undone already.")
    return after_correcting(request, frame)


@curator_action
@refusing_in_text
def click(request: HttpRequest, pk: int) -> HttpResponse:
    frame, place = kept_frame(pk), cleaned(ClickForm(request.POST))
    asked = services.ask_about_click(frame, sent_picture(request)[1], **place)
    return JsonResponse({"answer": reverse("corrections:answer", args=[asked.pk])})


@never_cache
def answer(request: HttpRequest, pk: int) -> JsonResponse:
    asked = get_object_or_404(MaskClick.objects.select_related("job").defer("mask"), pk=pk)
    job = asked.job
    assert job is not None
    error = (job.error or "The job was cancelled.") if job.can_retry else None
    return JsonResponse({"patch": asked.patch, "stage": job.stage, "error": error})
