"""Hand poses, one by one and as files.

A file is JSON Lines: {"photo": path, "sha256": optional, "camera": {"K", "R", "t"}}.
"""

import json
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from carsite.vision.camera import Camera
from recognition.models import Photo
from recognition.sheets import PathIndex
from recognition.studies.models import HandPose, Member

MAX_FILE_MB = 20  # some 40,000 poses
ROTATION_TOLERANCE = 0.01  # allows for figures typed to three places
DISTANCE_RANGE = (0.5, 1000)  # car lengths; any nearer, and the camera is inside the car
FOCAL_RANGE_PX = (1, 1e7)
MISSHAPEN = (
    json.JSONDecodeError, UnicodeError, RecursionError,
    AttributeError, KeyError, OverflowError, TypeError,
)  # fmt: skip


def kept_poses() -> QuerySet[HandPose]:
    return (
        HandPose.objects.filter(photo__deleted_at=None).select_related("photo").order_by("photo_id")
    )


def set_pose(photo: Photo, camera: Any) -> None:
    _replace({photo.pk: checked_camera(camera)})


def remove_pose(photo: Photo) -> None:
    _replace({photo.pk: None})


def checked_camera(camera: Any) -> dict[str, Any]:
    """`camera` is an object of "K", "R" and "t", or its JSON text."""
    try:
        return _checked(json.loads(camera) if isinstance(camera, str) else camera)
    except MISSHAPEN as error:
        raise ValidationError("A camera is JSON with “K”, “R” and “t”.") from error
    except ValueError as error:
        raise ValidationError(str(error)) from error


def dump_poses(poses: Iterable[tuple[Photo, dict[str, Any]]]) -> bytes:
    lines = ({"photo": p.name, "sha256": p.digest, "camera": camera} for p, camera in poses)
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def export_poses() -> bytes:
    return dump_poses((row.photo, row.camera) for row in kept_poses())


def import_poses(stream: IO[bytes]) -> int:
    """Set every pose in the file, or none. A null camera removes a photo's pose."""
    data = stream.read(MAX_FILE_MB * 10**6 + 1)
    if len(data) > MAX_FILE_MB * 10**6:
        raise ValidationError(f"The file is over the limit of {MAX_FILE_MB} MB. Split it.")
    by_digest = dict(Photo.objects.values_list("digest", "pk"))
    members = Member.objects.filter(photo__deleted_at=None).values_list("path", "photo")
    by_path = PathIndex([*members, *Photo.objects.values_list("name", "pk")])
    cameras = {}
    for number, text in enumerate(data.splitlines(), 1):
        if not text.strip():
            continue
        try:
            line = json.loads(text)
            photo = by_digest.get(line.get("sha256")) or by_path.find(line["photo"])
            cameras[photo] = None if line["camera"] is None else _checked(line["camera"])
        except MISSHAPEN as error:
            raise ValidationError(
                f"Line {number} is not JSON with a “photo” and a “camera” of “K”, “R” and “t”."
            ) from error
        except ValueError as error:
            raise ValidationError(f"Line {number}: {error}") from error
    _replace(cameras)
    return len(cameras)


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    camera = Camera.from_json(fields)
    K, R, t = camera.K, camera.R, camera.t
    if (K.shape, R.shape, t.shape) != ((3, 3), (3, 3), (3,)) or not np.isfinite([*K, *R, t]).all():
        raise ValueError("K and R must each be 3 × 3 numbers, and t must be 3.")
    if np.abs(R @ R.T - np.eye(3)).max() > ROTATION_TOLERANCE or np.linalg.det(R) < 0:
        raise ValueError("R is not a rotation.")
    if not FOCAL_RANGE_PX[0] < K[0, 0] < FOCAL_RANGE_PX[1] or K[2].tolist() != [0, 0, 1]:
        raise ValueError("K must have a focal length in pixels, and a last row of 0, 0, 1.")
    if not DISTANCE_RANGE[0] < t[2] < DISTANCE_RANGE[1] or np.abs(t).max() > DISTANCE_RANGE[1]:
        raise ValueError("The car must stand before the camera. Give t in car lengths.")
    return camera.to_json()


@transaction.atomic
def _replace(cameras: dict[int, dict[str, Any] | None]) -> None:
    HandPose.objects.filter(photo__in=cameras).delete()
    HandPose.objects.bulk_create(
        HandPose(photo_id=photo, camera=camera) for photo, camera in cameras.items() if camera
    )
