"""A sequence arrives from a browser one file a request, and is then committed."""

import shutil
from collections.abc import Collection
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from carsite.jobs import scraps
from carsite.jobs import services as jobs
from carsite.jobs.models import ACTIVE, Job
from reconstruction.geometry.sources import is_picture_name
from reconstruction.intake import Intake, take_in
from reconstruction.models import Upload

MAX_PARTS = 1000  # room for the longest sequence, so that its own limit is the one reported
UPLOAD_LIFE = timedelta(days=2)  # an upload left this long has been abandoned


def committed() -> QuerySet[Upload]:
    kept = Upload.objects.filter(sequence__deleted_at=None, sequence__car_model__deleted_at=None)
    related = ["job", "sequence__job", "sequence__build", "sequence__car_model"]
    return kept.exclude(job=None).select_related(*related)


def start(fields: dict[str, Any], token: UUID | None = None) -> Upload:
    """Under a known token, this takes an upload up again with the parts that it has."""
    forget_old_uploads()
    upload, _ = Upload.objects.get_or_create(token=token or uuid4(), defaults=fields)
    Upload.objects.filter(pk=upload.pk, job=None).update(**fields, created_at=timezone.now())
    upload.refresh_from_db()
    return upload


def receive(fields: dict[str, Any], parts: "Collection[UploadedFile[bytes]]") -> Upload:
    """A whole upload that came in one request."""
    if len({part.name for part in parts}) < len(parts):
        raise ValidationError("Two of the files have the same name. Rename one.")
    upload = start(fields)
    for part in parts:
        add_part(upload, part)
    commit(upload)
    return upload


def forget_old_uploads() -> None:
    old = Upload.objects.filter(created_at__lt=timezone.now() - UPLOAD_LIFE)
    for upload in old.exclude(job__state__in=ACTIVE):
        forget(upload)


def forget(upload: Upload) -> None:
    """Free what has arrived. A sequence that was made of it stays."""
    jobs.cancel_all(Job.objects.filter(pk=upload.job_id or 0))
    discard_parts(upload)
    upload.delete()
    scraps.delete_folder(upload.folder)  # of a part that was stored meanwhile


def add_part(upload: Upload, file: "UploadedFile[bytes]") -> None:
    """Sending a file again, as a retry does, replaces it."""
    if upload.job_id:
        raise ValidationError("This upload is complete. Start a new one.")
    if upload.parts.count() >= MAX_PARTS:
        raise ValidationError(f"An upload can hold {MAX_PARTS} files. Use fewer frames.")
    stored = default_storage.save(f"{upload.folder}/{uuid4().hex}", file)
    try:
        upload.parts.update_or_create(name=file.name, defaults={"file": stored})
    except IntegrityError as error:
        scraps.delete_folder(upload.folder)
        raise ValidationError("This upload was cancelled. Start a new one.") from error


@transaction.atomic
def commit(upload: Upload) -> None:
    upload.refresh_from_db()
    if upload.job_id:
        return
    if not upload.parts.exists():
        raise ValidationError("No file has arrived. Upload the frames first.")
    upload.job = jobs.enqueue(
        "reconstruction.handlers.unpack_upload",
        upload.pk,
        title=f"Unpack {upload.name}",
        queue=jobs.Queue.BUILDS,
        url=reverse("reconstruction:add"),
    )
    upload.save(update_fields=["job"])


def unpack(upload: Upload) -> Intake:
    """Lay the files out as the command would find them: one zip or video, or a folder."""
    parts = list(upload.parts.all())
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for part in parts:
            with part.file.open() as source, (folder / Path(part.name).name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
        packed = len(parts) == 1 and not is_picture_name(parts[0].name)
        return take_in(next(folder.iterdir()) if packed else folder, upload.name, upload.real_size)


def discard_parts(upload: Upload) -> None:
    upload.parts.all().delete()
    scraps.delete_folder(upload.folder)
