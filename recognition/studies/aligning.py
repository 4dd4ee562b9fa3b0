"""Aligning a model with a photo by hand: where to start, point pairs, and refinement."""

from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from carsite.jobs import services as jobs
from carsite.jobs.models import Job, Queue
from carsite.jobs.runner import JobError
from carsite.vision.camera import Camera
from recognition.models import Candidate, Photo
from recognition.studies import inputs, poses
from recognition.studies.models import PhotoSet, PointPair, Refinement
from reconstruction.builds import load_build
from reconstruction.models import Build, View

HANDLER = "recognition.studies.handlers.refine_pose"
MIN_PAIRS = 3  # for six of the pose's seven numbers; the lens has a prior
MAX_PAIRS = 40  # in a photo; more would hide the car

Pixel = tuple[float, float]


def unposed(photo_set: PhotoSet | None) -> QuerySet[Photo]:
    return inputs.photos_of(photo_set).filter(hand_pose=None).order_by("pk")


def next_unposed(photo_set: PhotoSet | None, after: int) -> Photo | None:
    """Photos that were skipped come round again."""
    others = unposed(photo_set).exclude(pk=after)
    return others.filter(pk__gt=after).first() or others.first()


def build_of(car_model: int | None) -> Build | None:
    return Build.objects.serving().filter(sequence__car_model=car_model).order_by("pk").last()


def automatic_poses(photo: Photo) -> dict[int, dict[str, Any]]:
    """Recognition's cameras for the main car, at a length of 1. By model, the likeliest first."""
    aligned = Candidate.objects.filter(prediction=photo.answer_id, alignment__isnull=False)
    rows = aligned.values_list("build__sequence__car_model", "build__length_m", "alignment__camera")
    return {model: _at_length_one(camera, metres or 1) for model, metres, camera in rows}


def pairs_on(photo: Photo, build: Build) -> QuerySet[PointPair]:
    return photo.point_pairs.filter(frame__views__build=build)


def add_pair(photo: Photo, view: View, in_photo: Pixel, in_frame: Pixel) -> None:
    for (x, y), picture in ((in_photo, photo), (in_frame, view)):
        if not (-1 < x < picture.width and -1 < y < picture.height):
            raise ValidationError("That point is outside the picture. Click on the car.")
    if pairs_on(photo, view.build).count() >= MAX_PAIRS:
        raise ValidationError(f"A photo can have {MAX_PAIRS} pairs. Remove one first.")
    photo.point_pairs.create(frame_id=view.frame_id, in_photo=in_photo, in_frame=in_frame)


@transaction.atomic
def request_refinement(photo: Photo, build: Build, camera: str | None) -> Refinement:
    """From a camera, or else from the photo's point pairs. It replaces any earlier request."""
    start = poses.checked_camera(camera) if camera else None
    if not start:
        _check_enough(pairs_on(photo, build).count())
    jobs.cancel_all(Job.objects.filter(pk__in=photo.refinements.values("job")))
    photo.refinements.all().delete()
    refinement = photo.refinements.create(build=build, start=start)
    refinement.job = jobs.enqueue(
        HANDLER,
        refinement.pk,
        title=f"Refine the pose of {photo.name}",
        queue=Queue.INTERACTIVE,
        url=photo.get_absolute_url(),
    )
    refinement.save(update_fields=["job"])
    return refinement


def refined(refinement: Refinement) -> dict[str, Any]:
    """A `Refinement.result`. For workers only."""
    from recognition.evaluation.snapping import Pair, PoseError, pose_from_pairs, snap

    photo, build = refinement.photo, refinement.build
    picture, model = photo.load(), load_build(str(build.archive))
    try:
        if refinement.start:
            rough = Camera.from_json(refinement.start)
        else:
            rows = pairs_on(photo, build).values_list("frame__views__name", "in_frame", "in_photo")
            _check_enough(len(rows))
            rough = pose_from_pairs(model, list(map(Pair._make, rows)), picture.size)
        camera, fit = snap(picture, model, rough)
    except PoseError as error:
        raise JobError(str(error)) from error
    except ValidationError as error:
        raise JobError(error.messages[0]) from error
    return {"cameras": [rough.to_json(), camera.to_json()], "fit": fit}


def _at_length_one(camera: dict[str, Any], length: float) -> dict[str, Any]:
    return Camera.from_json(camera).in_frame(np.eye(3), np.zeros(3), 1 / length).to_json()


def _check_enough(pairs: int) -> None:
    if pairs < MIN_PAIRS:
        raise ValidationError(f"Click at least {MIN_PAIRS} point pairs, far apart on the car.")
