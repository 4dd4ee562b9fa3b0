"""A model's page, with its sequences and builds."""

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import get_template
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt

from reconstruction import exports, files, services
from reconstruction.listing import frame_cards, models_with_sequences
from reconstruction.models import Build, Sequence
from reconstruction.web import curator_action, query_id, restore_url


def model_page(request: HttpRequest, pk: int) -> HttpResponse:
    model = models_with_sequences().filter(pk=pk).first()
    if model is None:  # a job's link leads on to the model that its sequence was merged into
        return redirect(kept_sequence(query_id(request, "sequence") or 0))
    sequences, wanted = list(model.sequences.all()), query_id(request, "sequence")
    sequence = max(sequences, key=lambda s: (s.pk == wanted, bool(s.build)), default=None)
    builds = list(sequence.builds.all()) if sequence else []
    build = max(builds, key=lambda b: b.number == query_id(request, "build"), default=None)
    context = {
        "model": model,
        "sequences": sequences,
        "sequence": sequence,
        "builds": builds,
        "build": build,
        "frames": frame_cards(sequence, build) if sequence else [],
    }
    return render(request, "reconstruction/model.html", context)


def kept_sequence(pk: int) -> Sequence:
    sequences = Sequence.objects.filter(car_model__deleted_at=None)
    return get_object_or_404(sequences.select_related("car_model", "job"), pk=pk)


def sequence_status(request: HttpRequest, pk: int) -> HttpResponse:
    sequence = Sequence.objects.select_related("job").filter(pk=pk).first()
    if not (sequence and sequence.job and sequence.job.is_active):
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return render(request, "reconstruction/_status.html", {"sequence": sequence})


@curator_action
def rebuild(request: HttpRequest, pk: int) -> HttpResponse:
    services.request_build(sequence := kept_sequence(pk))
    messages.success(request, f"Queued a build of {sequence.car_model}.")
    return redirect(sequence)


@curator_action
def flip_front(request: HttpRequest, pk: int) -> HttpResponse:
    services.set_flip_front(sequence := kept_sequence(pk), flipped := "flipped" in request.POST)
    deed = "Flipped the front" if flipped else "Undid the flip"
    messages.success(request, f"{deed} of {sequence.car_model}.")
    return redirect(sequence)


@curator_action
def delete_sequence(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_sequence(sequence := kept_sequence(pk))
    said = f"Moved a sequence of {sequence.car_model} to the bin."
    messages.success(request, said, extra_tags=restore_url("sequence", pk))
    return redirect(sequence.car_model)


def scene(request: HttpRequest, pk: int) -> FileResponse:
    return files.serve(get_object_or_404(Build, pk=pk).scene, "application/octet-stream")


def thumbnail(request: HttpRequest, pk: int) -> FileResponse:
    return files.serve(get_object_or_404(Build, pk=pk).thumbnail, "image/jpeg")


def download(request: HttpRequest, pk: int, suffix: str) -> FileResponse:
    build = get_object_or_404(Build.objects.kept(), pk=pk)
    if suffix not in exports.WRITERS:
        raise Http404
    return exports.download(build, suffix)


def capture_guide(request: HttpRequest) -> HttpResponse:
    source = get_template("reconstruction/capture.md").render()  # a link to docs/capture.md
    guide = mark_safe(MarkdownIt("js-default").render(source))
    return render(request, "reconstruction/capture.html", {"guide": guide})
