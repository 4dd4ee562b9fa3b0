"""Takes in an uploaded photo, or a zip of them, and queues each for recognition."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from carsite.jobs import scraps
from carsite.jobs import services as jobs
from carsite.jobs.models import Queue
from carsite.jobs.runner import JobError, Run
from carsite.vision.images import ImageError
from carsite.vision.progress import reported
from recognition import listings, services, sets
from recognition.matching.answers import Method
from recognition.models import Photo, PhotoZip
from recognition.studies.models import PhotoSet
from reconstruction.geometry.file_names import is_picture_name, natural_key, path_of
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.listing import Member, zip_members
from reconstruction.models import CarModel
from reconstruction.pictures import check_file_size, storable_name

ZIP_SIGN = b"PK"
MAX_UNPACKED_GB = 4  # photos hardly shrink, so this is far above any zip that a server takes
ZIPS_SHOWN = 5
REPORT_LIFE = timedelta(days=2)  # by then, whoever sent the zip has seen how it went


@dataclass(frozen=True)
class Filing:
    """What the sender says of a photo, or of all in a zip. It is stored as JSON."""

    method: Method = "fused"
    batch: str = ""
    claim: int | None = None  # a model's id
    listing: str = ""
    by_folder: bool = False  # each folder is a listing
    photo_set: int | None = None


def take_photo(path: str, data: bytes, filing: Filing) -> Photo:
    """Raises ImageError or ValidationError before anything is stored."""
    listing = listings.folder_of(path) if filing.by_folder else filing.listing
    if listing:
        listings.check_name(listing)
    claim = CarModel.objects.filter(pk=filing.claim).first() if filing.claim else None
    photo, _ = services.add_photo(path, data, filing.method, claim)
    if listing:
        listings.file_under(photo, listing, claim)
    if filing.photo_set and (photo_set := PhotoSet.objects.filter(pk=filing.photo_set).first()):
        sets.add(Photo.objects.filter(pk=photo.pk), photo_set)
    services.request_recognition(photo, filing.batch)
    return photo


def is_zip(file: "UploadedFile[bytes]") -> bool:
    """By the content, as for pictures."""
    start = file.read(len(ZIP_SIGN))
    file.seek(0)
    return start == ZIP_SIGN


def take_zip(path: str, file: "UploadedFile[bytes]", filing: Filing) -> PhotoZip:
    """Its index is checked now, and a job unpacks it."""
    try:
        with _pictures_in(file):
            pass
    except SequenceError as error:
        raise ValidationError(str(error)) from error
    forget_old_zips()
    folder = f"photo-zips/{uuid4().hex}"
    with scraps.new_folder(folder) as keep:
        stored = default_storage.save(f"{folder}/photos.zip", file)
        with transaction.atomic():
            keep()
            return _queue_zip(path, stored, filing)


def _queue_zip(path: str, stored: str, filing: Filing) -> PhotoZip:
    row = PhotoZip.objects.create(name=storable_name(path), file=stored, settings=asdict(filing))
    row.job = jobs.enqueue(
        services.ZIP_HANDLER,
        row.pk,
        title=f"Unpack {row}",
        queue=Queue.BATCH,
        url=reverse("recognition:listings" if filing.by_folder else "recognition:photos"),
    )
    row.save(update_fields=["job"])
    return row


def unpack_zip(run: Run) -> None:
    """A bad picture is reported and left out. To run again is safe, as a file is stored once."""
    row = PhotoZip.objects.filter(pk=run.subject).first()
    if row is None:
        raise JobError("The zip has been dismissed. Upload it again.")
    filing, problems = replace(Filing(**row.settings), batch=f"zip-{row.pk}"), []
    try:
        with default_storage.open(str(row.file)) as stream, _pictures_in(stream) as members:
            folder = _folder_for(row.name, members)
            for member in reported("unpacking photos", members, run.report):
                if reason := _take_member(f"{folder}{member.path}", member, filing):
                    problems.append(f"{member.path}: {reason}")
    except SequenceError as error:
        raise JobError(str(error)) from error
    with scraps.deleting() as free, run.commit():
        outcome = {"added": len(members) - len(problems), "problems": problems}
        PhotoZip.objects.filter(pk=row.pk).update(file="", **outcome)
        free(row.folder)


def _take_member(path: str, member: Member, filing: Filing) -> str:
    """Returns why it was left out, if it was."""
    try:
        check_file_size(member.size)
        with member.open() as stream:
            take_photo(path, stream.read(), filing)
    except ImageError as error:
        return str(error)
    except ValidationError as error:
        return error.messages[0]
    return ""


def _folder_for(name: str, members: list[Member]) -> str:
    """The zip stands for a folder of its name, unless it wraps one."""
    wraps = len({member.path.parts[0] for member in members}) == 1 and members[0].path.parent.parts
    outer = [*path_of(name).parent.parts, *([] if wraps else [path_of(name).stem])]
    return "".join(f"{part}/" for part in outer)


@contextmanager
def _pictures_in(stream: IO[bytes]) -> Iterator[list[Member]]:
    with NamedTemporaryFile() as copy:  # the storage may be on another machine
        shutil.copyfileobj(stream, copy)
        copy.flush()
        with zip_members(Path(copy.name)) as members:
            pictures = [member for member in members if is_picture_name(str(member.path))]
            if not pictures:
                raise SequenceError("There are no pictures in the zip.")
            if sum(member.size for member in pictures) > MAX_UNPACKED_GB * 10**9:
                raise SequenceError(f"The zip unpacks to over {MAX_UNPACKED_GB} GB. Split it.")
            pictures[0].open().close()  # which refuses a password or an unusual compression
            yield sorted(pictures, key=lambda member: natural_key(str(member.path)))


def recent_zips() -> list[PhotoZip]:
    return list(PhotoZip.objects.select_related("job").reverse()[:ZIPS_SHOWN])


def forget(row: PhotoZip) -> None:
    """Stop unpacking it. The photos that came out of it stay."""
    with scraps.deleting() as free:
        if row.job:
            jobs.cancel(row.job)
        if row.file:
            free(row.folder)
        row.delete()


def forget_old_zips() -> None:
    for old in PhotoZip.objects.filter(job__finished_at__lt=timezone.now() - REPORT_LIFE):
        forget(old)
