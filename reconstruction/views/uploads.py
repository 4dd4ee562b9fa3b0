"""Adding a model from the browser. static/js/sequences.js calls these in turn."""

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from carsite.accounts.roles import curator_required
from reconstruction import uploads
from reconstruction.forms import UploadForm
from reconstruction.models import CarModel, Upload
from reconstruction.web import PAGE_SIZE, cleaned, curator_action, refusing_in_text, sent_file

STEPS = ("add_part", "commit", "discard")


@curator_required
def add_page(request: HttpRequest) -> HttpResponse:
    context = {
        "uploads": uploads.committed().order_by("-pk")[:PAGE_SIZE],
        "names": CarModel.objects.values_list("name", flat=True),
    }
    return render(request, "reconstruction/add.html", context)


@curator_action
@refusing_in_text
def start(request: HttpRequest) -> HttpResponse:
    """Says what has arrived already, so that a reloaded page sends only the rest."""
    token = forms.UUIDField(required=False).clean(request.POST.get("token"))
    upload = uploads.start(cleaned(UploadForm(request.POST)), token)
    steps = {step: reverse(f"reconstruction:{step}", args=[upload.pk]) for step in STEPS}
    arrived = list(upload.parts.values_list("name", flat=True))
    return JsonResponse(steps | {"arrived": arrived, "complete": upload.job_id is not None})


@curator_action
@refusing_in_text
def add_part(request: HttpRequest, pk: int) -> HttpResponse:
    uploads.add_part(get_object_or_404(Upload, pk=pk), sent_file(request))
    return HttpResponse(status=204)


@curator_action
@refusing_in_text
def commit(request: HttpRequest, pk: int) -> HttpResponse:
    uploads.commit(get_object_or_404(Upload, pk=pk))
    return status(request, pk)


@curator_action
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    if upload := Upload.objects.filter(pk=pk).first():
        uploads.forget(upload)
    return HttpResponse()  # which takes its row off the page


@curator_required
def status(request: HttpRequest, pk: int) -> HttpResponse:
    upload = uploads.committed().filter(pk=pk).first()
    if upload is None:
        return HttpResponse()  # the row of a deleted model leaves the page
    return render(request, "reconstruction/_upload.html", {"upload": upload})
