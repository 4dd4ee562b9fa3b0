from typing import Any

from django import template
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from reconstruction.models import Build, Frame, Sequence
from reconstruction.web import query_id

register = template.Library()


@register.simple_tag
def corrected_frames(sequence: Sequence) -> list[Frame]:
    frames: QuerySet[Frame] = sequence.frames.prefetch_related("masks", "erasures")
    return [f for f in frames if f.excluded or f.erasures.all() or (f.mask and f.mask.corrected)]


@register.simple_tag
def compared_build(request: HttpRequest) -> Build | None:
    builds = Build.objects.kept().select_related("sequence__car_model")
    return builds.filter(pk=query_id(request, "with") or 0).first()


@register.simple_tag
def frames_of_views(build: Build) -> list[dict[str, Any]]:
    """What the viewer needs to look through each camera, in the order of the scene's views."""
    views = build.views.select_related("frame").prefetch_related("frame__erasures")
    return [
        {
            "size": [view.width, view.height],
            "box": view.box,
            "page": view.frame.get_absolute_url(),
            "picture": preview_url(view.frame),
            "save": reverse("corrections:save", args=[view.frame_id]),
            "lassos": [erasure.svg_points for erasure in view.frame.erasures.all()],
        }
        for view in views.defer("outline")
    ]


@register.filter
def preview_url(frame: Frame) -> str:
    version = {"v": frame.digest[:12]}
    return reverse("reconstruction:preview", args=[frame.pk, "large"], query=version)


@register.filter
def scene_url(build: Build) -> str:
    return reverse("reconstruction:scene", args=[build.pk], query={"v": build.digest[:12]})


@register.filter
def mask_corrections(frame: Frame) -> int:
    return sum(mask.corrected for mask in frame.masks.all())
