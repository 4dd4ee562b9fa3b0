"""Photos as a CSV, and as a zip of label folders. Both are made while they are sent."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from io import BytesIO
from typing import NamedTuple

import PIL.Image
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from carsite.vision.images import FORMATS
from recognition.models import Arrival, Photo, in_parts
from recognition.sheets import stream_sheet, write_sheet
from recognition.studies.models import Member, PhotoSet
from recognition.zipping import Namer, safe_name, stream_zip
from reconstruction import files
from reconstruction.geometry.file_names import is_picture_name, path_of
from reconstruction.pictures import without_location

NO_LABEL = "No label"
SHEET = "photos.csv"
SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "HEIF": ".heic"}  # the others are as PIL names them


class Line(NamedTuple):
    """A row of the sheet. The headings `photo` and `label` let it be imported again."""

    photo: str
    label: str
    answer: str
    probability: float | None
    error: str
    sets: str
    width: int
    height: int
    id: int


def csv_response(photos: QuerySet[Photo], photo_set: PhotoSet | None) -> StreamingHttpResponse:
    def rows() -> Iterator[tuple[object, ...]]:
        yield Line._fields
        yield from (line for _, line in _lines(photos, photo_set))

    return _download(stream_sheet(rows()), photo_set, "csv", "text/csv; charset=utf-8")


def zip_response(photos: QuerySet[Photo], photo_set: PhotoSet | None) -> StreamingHttpResponse:
    return _download(stream_zip(_members(photos, photo_set)), photo_set, "zip", "application/zip")


def _download(
    chunks: Iterator[bytes], photo_set: PhotoSet | None, suffix: str, content_type: str
) -> StreamingHttpResponse:
    name = f"{safe_name(photo_set.name) if photo_set else 'photos'}.{suffix}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


def _members(photos: QuerySet[Photo], photo_set: PhotoSet | None) -> Iterator[tuple[str, bytes]]:
    """The pictures, and then a sheet with their labels as the site spells them."""
    namer, listed = Namer(), []
    namer.unique(SHEET)
    folder_of = cache(lambda label: namer.unique(safe_name(label or NO_LABEL)))
    for photo, line in _lines(photos, photo_set):
        with suppress(FileNotFoundError):  # purged since the download began
            data = without_location(files.read(photo.file))
            stem = path_of(photo.name).stem if is_picture_name(photo.name) else photo.name
            path = namer.unique(f"{folder_of(line.label)}/{safe_name(stem)}", _suffix(data))
            listed.append(line._replace(photo=path))
            yield path, data
    yield SHEET, write_sheet([Line._fields, *listed])


def _suffix(data: bytes) -> str:
    """By the content, as the upload's may be wrong and a cleaned copy may be of another kind."""
    with PIL.Image.open(BytesIO(data), formats=FORMATS) as image:
        return SUFFIXES.get(str(image.format), f".{image.format}".lower())


def _lines(photos: QuerySet[Photo], photo_set: PhotoSet | None) -> Iterator[tuple[Photo, Line]]:
    """In short reads, so that a slow download holds no cursor open.

    In a set, a photo with no label has that of its subfolder, as it does in a study.
    """
    for some in in_parts(list(photos.values_list("pk", flat=True))):
        arrivals = Arrival.objects.filter(photo__in=some).order_by("-pk")
        paths = dict(arrivals.values_list("photo", "path"))  # the first wins
        sets, subfolders = defaultdict(list), {}
        members = Member.objects.filter(photo__in=some).order_by("photo_set__name")
        for pk, name, label in members.values_list("photo", "photo_set__name", "label"):
            sets[pk].append(name)
            if photo_set and name == photo_set.name:
                subfolders[pk] = label
        found = Photo.objects.select_related("label_model", "answer__car_model").in_bulk(some)
        for photo in (found[pk] for pk in some if pk in found):
            label = photo.label or subfolders.get(photo.pk, "")
            yield photo, _line(photo, paths.get(photo.pk, photo.name), label, sets[photo.pk])


def _line(photo: Photo, path: str, label: str, sets: list[str]) -> Line:
    answer = photo.answer
    probability = answer.probability if answer else None
    return Line(
        photo=path,
        label=label,
        answer=(answer.label if answer else None) or "",
        probability=None if probability is None else round(probability, 4),
        error=answer.error if answer else photo.error,
        sets="; ".join(sets),
        width=photo.width,
        height=photo.height,
        id=photo.pk,
    )
