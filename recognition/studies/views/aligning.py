"""The page that aligns a model with a photo by hand, and what its script calls."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from carsite.accounts.roles import curator_required
from recognition import predictions
from recognition.models import Photo
from recognition.studies import aligning, poses
from recognition.studies.forms import PairForm
from recognition.studies.models import HandPose, PhotoSet, Refinement
from reconstruction import names
from reconstruction.models import Build, View
from reconstruction.stored import view_box
from reconstruction.web import as_id, cleaned, curator_action, query_id, refusing_in_text

CAR_MARGIN = 0.25  # round the car's box, so that a rough pose stays in sight


@curator_required
def page(request: HttpRequest, pk: int) -> HttpResponse:
    photo, photo_set = get_object_or_404(Photo, pk=pk), _set_of(request)
    models = {each.model: each.name for each in predictions.serving_builds()}
    automatic = aligning.automatic_poses(photo)
    likely = [query_id(request, "model"), photo.label_model_id, *automatic, *models]
    chosen = next((model for model in likely if model in models), None)
    saved = HandPose.objects.filter(photo=photo).values_list("camera", flat=True).first()
    car = photo.answer.detection.rectangle if photo.answer else photo.box
    guess = automatic.get(chosen or 0) or next(iter(automatic.values()), None)
    context = {
        "photo": photo,
        "photo_set": photo_set,
        "models": sorted(models.items(), key=lambda model: names.name_key(model[1])),
        "chosen": chosen,
        "saved": saved,
        "view_box": view_box(car.padded(CAR_MARGIN), (photo.width, photo.height)),
        "left": aligning.unposed(photo_set).count(),
        "min_pairs": aligning.MIN_PAIRS,
        "start": {"camera": saved or guess, "box": car, "size": [photo.width, photo.height]},
    }
    return render(request, "studies/align.html", context)


@curator_required
def next_photo(request: HttpRequest) -> HttpResponse:
    return _onwards(request, query_id(request, "after") or 0)


@curator_action
def save(request: HttpRequest, pk: int) -> HttpResponse:
    photo = get_object_or_404(Photo, pk=pk)
    had_one = HandPose.objects.filter(photo=photo).exists()
    try:
        poses.set_pose(photo, request.POST.get("camera", ""))
    except ValidationError as error:
        messages.error(request, error.messages[0])
        return _back(request, pk)
    undo = "" if had_one else reverse("studies:remove_pose", args=[pk], query=request.GET)
    messages.success(request, f"Saved the pose of {photo.name}.", extra_tags=undo)
    return _onwards(request, pk) if "onwards" in request.POST else _back(request, pk)


@curator_action
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    photo = get_object_or_404(Photo, pk=pk)
    poses.remove_pose(photo)
    messages.success(request, f"Removed the pose of {photo.name}.")
    return _back(request, pk)


@curator_required
def model(request: HttpRequest, pk: int) -> HttpResponse:
    """A model's scene and frames, and the photo's pairs on them."""
    photo, build = get_object_or_404(Photo, pk=pk), _build(request.GET.get("model", ""))
    views = build.views.select_related("frame").defer("outline")
    scene = reverse("reconstruction:scene", args=[build.pk], query={"v": build.digest[:12]})
    frames = list(map(_frame, views))
    return JsonResponse({"scene": scene, "frames": frames, "pairs": _pairs(photo, build)})


@curator_action
@refusing_in_text
def add_pair(request: HttpRequest, pk: int) -> HttpResponse:
    photo, build = get_object_or_404(Photo, pk=pk), _build(request.POST.get("model", ""))
    sent = cleaned(PairForm(request.POST))
    view = get_object_or_404(build.views, frame=sent["frame"])
    pixels = ((sent[f"{side}_x"], sent[f"{side}_y"]) for side in ("photo", "frame"))
    aligning.add_pair(photo, view, *pixels)
    return JsonResponse({"pairs": _pairs(photo, build)})


@curator_action
def remove_pair(request: HttpRequest, pk: int) -> HttpResponse:
    photo, build = get_object_or_404(Photo, pk=pk), _build(request.POST.get("model", ""))
    photo.point_pairs.filter(pk=as_id(request.POST.get("pair", "")) or 0).delete()
    return JsonResponse({"pairs": _pairs(photo, build)})


@curator_action
@refusing_in_text
def refine(request: HttpRequest, pk: int) -> HttpResponse:
    photo, build = get_object_or_404(Photo, pk=pk), _build(request.POST.get("model", ""))
    asked = aligning.request_refinement(photo, build, request.POST.get("camera"))
    return JsonResponse({"url": reverse("studies:refinement", args=[asked.pk])}, status=202)


@curator_required
def refinement(request: HttpRequest, pk: int) -> HttpResponse:
    asked = get_object_or_404(Refinement.objects.select_related("job"), pk=pk)
    job = asked.job
    ended = not asked.result and not (job and job.is_active)
    error = (job and job.error) or "The refinement was cancelled."
    return JsonResponse({"result": asked.result, "error": error if ended else None})


def _set_of(request: HttpRequest) -> PhotoSet | None:
    return PhotoSet.objects.filter(pk=query_id(request, "set") or 0).first()


def _build(car_model: str) -> Build:
    if build := aligning.build_of(as_id(car_model)):
        return build
    raise Http404


def _frame(view: View) -> dict[str, object]:
    version = {"v": view.frame.digest[:12]}
    return {
        "id": view.frame_id,
        "name": view.name,
        "url": reverse("reconstruction:preview", args=[view.frame_id, "large"], query=version),
        "size": [view.width, view.height],
        "viewBox": view.view_box,
    }


def _pairs(photo: Photo, build: Build) -> list[object]:
    return list(aligning.pairs_on(photo, build).values("id", "frame", "in_photo", "in_frame"))


def _back(request: HttpRequest, pk: int) -> HttpResponse:
    asked = {"set": query_id(request, "set"), "model": as_id(request.POST.get("model", ""))}
    query = {name: value for name, value in asked.items() if value}
    return redirect(reverse("studies:align", args=[pk], query=query))


def _onwards(request: HttpRequest, after: int) -> HttpResponse:
    photo_set = _set_of(request)
    if photo := aligning.next_unposed(photo_set, after):
        query = {"set": photo_set.pk} if photo_set else None
        return redirect(reverse("studies:align", args=[photo.pk], query=query))
    among = f"photo of “{photo_set}”" if photo_set else "labelled photo"
    messages.info(request, f"No further {among} lacks a pose.")
    return redirect("studies:sets")
