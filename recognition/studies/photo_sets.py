"""Folders of labelled photos."""

from collections.abc import Iterator
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from natsort import natsorted

from carsite.vision.images import ImageError
from carsite.vision.progress import Progress, reported
from recognition import services as photos
from recognition import sets
from recognition.matching.answers import OTHER
from recognition.models import Photo
from recognition.studies import inputs
from recognition.studies.models import Member, PhotoSet
from reconstruction import files, names
from reconstruction.geometry.file_names import is_picture_name, path_of
from reconstruction.pictures import check_file_size, storable_name
from reconstruction.services import find_model

LAYOUT = "Put each model's photos in a subfolder with its name, and other cars in “other”."


def set_named(name: str) -> PhotoSet:
    return PhotoSet.objects.get_or_create(name=storable_name(name) or "photos")[0]


def counted_sets() -> QuerySet[PhotoSet]:
    """With each one's `size`, and how many `poses` its photos have."""
    kept = Q(members__photo__deleted_at=None)
    return sets.with_sizes().annotate(poses=Count("members__photo__hand_pose", filter=kept))


def add_upload(path: str, data: bytes) -> None:
    """`path` is the set's folder, the label's subfolder, and the file."""
    parts = path_of(path.replace("\0", "")).parts
    if len(parts) < 3:
        raise ValidationError(f"It is in no label's subfolder. {LAYOUT}")
    photo = _photo(parts[-1], data)
    _file(set_named(parts[0]), photo, parts[1:])


def add_labelled(photo_set: PhotoSet, label: str, name: str, data: bytes) -> Photo:
    """As if the file had come in a subfolder with that label."""
    if not label:
        raise ValidationError("Give a model's name, or “other”, as the label.")
    photo = _photo(name, data)
    _file(photo_set, photo, (label, name))
    return photo


def read_folder(folder: Path, report: Progress) -> tuple[PhotoSet, list[str]]:
    """Make the set of that name hold the folder's photos. Also says which files were left out."""
    paths = natsorted(_pictures_in(folder))
    if not any(len(path.parts) > 1 for path in paths):
        raise ValidationError(f"{folder} is not a folder of labelled photos. {LAYOUT}")
    photo_set, problems = set_named(folder.resolve().name), []
    filed: dict[int, Path] = {}
    settled = _settled(photo_set)
    for path in reported("reading photos", paths, report):
        try:
            if len(path.parts) < 2:
                raise ImageError("It is in no label's subfolder.")
            check_file_size((folder / path).stat().st_size)
            data = (folder / path).read_bytes()
            known = settled.get((path.as_posix(), files.digest_of(data)))
            photo = known or _photo(path.name, data)
            first = filed.setdefault(photo.pk, path)
            if first.parts[0] != path.parts[0]:
                raise ImageError(f"It is the same file as {first}, under another label.")
            if not known:
                _file(photo_set, photo, first.parts)
        except ImageError as error:
            problems.append(f"{path}: {error}")
        except OSError as error:
            problems.append(f"{path}: The file cannot be read: {error.strerror}.")
    photo_set.members.exclude(photo__in=filed).delete()
    return photo_set, problems


def _settled(photo_set: PhotoSet) -> dict[tuple[str, str], Photo]:
    """By path and digest, the photos that filing again would leave as they are."""
    members = photo_set.members.filter(photo__in=inputs.photos_of(None)).select_related("photo")
    return {(member.path, member.photo.digest): member.photo for member in members}


def _pictures_in(folder: Path) -> Iterator[Path]:
    # `rglob` follows no link, and a label's subfolder may well be one.
    tops = list(folder.glob("*"))
    for path in [*tops, *(inner for top in tops for inner in top.rglob("*"))]:
        inside = path.relative_to(folder)
        if is_picture_name(inside.as_posix()) and not path.is_dir():
            yield inside


def _photo(name: str, data: bytes) -> Photo:
    known = Photo.objects.filter(digest=files.digest_of(data)).first()
    return known or photos.add_photo(name, data)[0]


@transaction.atomic
def _file(photo_set: PhotoSet, photo: Photo, parts: tuple[str, ...]) -> None:
    """The subfolder also labels the photo, unless a person has said otherwise."""
    label = storable_name(parts[0])
    before = Member.objects.filter(photo_set=photo_set, photo=photo).first()
    follows = not photo.label or (
        before and names.name_key(before.label) == names.name_key(photo.label)
    )
    if follows:
        known = names.name_key(label) == OTHER or find_model(label)
        photos.set_label(photo, label if known else "")
    fields = {"path": storable_name("/".join(parts)), "label": label}
    Member.objects.update_or_create(photo_set=photo_set, photo=photo, defaults=fields)
