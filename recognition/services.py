"""What pages and commands do with photos."""

import time
from datetime import datetime
from io import BytesIO
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from carsite.jobs import scraps
from carsite.jobs import services as jobs
from carsite.jobs.models import ACTIVE, RETRIABLE, Job, Queue, State
from carsite.vision.box import Box
from carsite.vision.images import Picture, decode_image
from carsite.vision.progress import Progress, reported
from recognition import predictions, rulings
from recognition.matching.answers import OTHER, Method
from recognition.models import Photo
from reconstruction import files, names
from reconstruction.geometry.file_names import path_of
from reconstruction.models import Build, CarModel
from reconstruction.pictures import storable_name
from reconstruction.services import find_model

RECOGNISE_HANDLER = "recognition.handlers.recognize_photo"
RERUN_HANDLER = "recognition.handlers.rerun_stale"
CLAIMS_HANDLER = "recognition.handlers.check_claims"
ZIP_HANDLER = "recognition.intake.unpack_zip"
HANDLERS = (RECOGNISE_HANDLER, RERUN_HANDLER, CLAIMS_HANDLER, ZIP_HANDLER)
ANSWER_POLL_S = 0.01
MIN_BOX_PX = 16  # a smaller box is a slip of the hand
MAX_BOX_ASPECT = 6  # past a limousine's; in a sliver, any model's curves fit by chance


class LabelConflictError(ValidationError):
    """Someone changed a label after the person who would now replace it had looked."""

    def __init__(self, photo: Photo) -> None:
        did = f"labelled {photo} as {photo.label}" if photo.label else f"unlabelled {photo}"
        super().__init__(
            f"Someone {did} meanwhile, and that stands. To replace it, look and label again."
        )


class Labelled(NamedTuple):
    done: int  # photos that now have the label
    spared: int  # photos that keep the one that someone gave them meanwhile


def add_photo(
    path: str, data: bytes, method: Method = "fused", claim: CarModel | None = None
) -> tuple[Photo, Picture]:
    """Store a photo, or raise ImageError. A file that is known keeps its label and its boxes."""
    picture, digest = decode_image(BytesIO(data)), files.digest_of(data)
    name = path_of(path).name or path
    photo = Photo.objects.filter(digest=digest).first() or _new_photo(name, data, digest, picture)
    photo.arrivals.get_or_create(path=storable_name(path))
    asked = method, claim.pk if claim else photo.claim_id
    if asked != (photo.method, photo.claim_id):
        photo.method, photo.claim_id = asked
        photo.save(update_fields=["method", "claim"])
    return photo, picture


def _new_photo(name: str, data: bytes, digest: str, picture: Picture) -> Photo:
    draft = Photo()
    with scraps.new_folder(draft.folder) as keep:
        fields = {
            "name": storable_name(name),
            "token": draft.token,
            "file": files.write(f"{draft.folder}/original", data),
            "width": picture.size[0],
            "height": picture.size[1],
        }
        with transaction.atomic():
            photo, created = Photo.objects.get_or_create(digest=digest, defaults=fields)
            if created:  # or else its twin arrived in the same moment
                keep()
    return photo


def recognize_now(photo: Photo, picture: Picture) -> None:
    findings = predictions.find_cars(photo, picture, predictions.serving_builds())
    with transaction.atomic():
        if photo.job_id:
            _cancel_job(photo)
            Photo.objects.filter(pk=photo.pk).update(job=None)
        predictions.store_findings(photo, findings)


@transaction.atomic
def request_recognition(photo: Photo, batch: str = "") -> None:
    """Queue the photo, in place of any run that began before the latest change."""
    _cancel_job(photo)
    photo.job = jobs.enqueue(
        RECOGNISE_HANDLER,
        photo.pk,
        title=f"Recognise {photo.name}",
        queue=Queue.BATCH if batch else Queue.INTERACTIVE,
        url=photo.get_absolute_url(),
        batch=batch,
    )
    photo.save(update_fields=["job"])


def queue_photos(photos: QuerySet[Photo], batch: str, report: Progress) -> None:
    for photo in reported("queueing photos", list(photos), report):
        request_recognition(photo, batch)


def photos_are_queued() -> bool:
    return Job.objects.filter(state=State.QUEUED, handler=RECOGNISE_HANDLER).exists()


def count_active_jobs() -> int:
    """A page asks this before it reads its photos. Asked after, a job that ended in between would
    be shown as running, on a page that no longer refreshes."""
    return Job.objects.active().filter(handler__in=HANDLERS).count()


def await_answer(photo: Photo, patience_s: float) -> Photo:
    """The photo afresh, once its job has ended or the time is up."""
    deadline, rows = time.monotonic() + patience_s, Photo.with_deleted.filter(pk=photo.pk)
    while rows.filter(job__state__in=ACTIVE).exists() and time.monotonic() < deadline:
        time.sleep(ANSWER_POLL_S)
    return rows.select_related("job").get()


@transaction.atomic
def rerun(photo: Photo, method: Method) -> None:
    photo.method = method
    photo.save(update_fields=["method"])
    request_recognition(photo)


def _cancel_job(photo: Photo) -> None:
    jobs.cancel_all(Job.objects.filter(handler=RECOGNISE_HANDLER, subject=photo.pk))


def stale_photos() -> QuerySet[Photo]:
    """Those that are not queued, and lack an answer from today's builds and verifier."""
    serving = predictions.serving_builds()
    if not serving:
        return Photo.objects.none()
    current = {f"answer__{name}": value for name, value in predictions.versions(serving).items()}
    idle = Photo.objects.exclude(job__in=Job.objects.active())  # quicker than a join to all jobs
    stopped = Job.objects.filter(state__in=RETRIABLE)
    return idle.filter((~Q(**current) & Q(error="")) | Q(job__in=stopped))


def count_stale() -> int:
    return 0 if _rerun_is_queued() else stale_photos().count()


def _rerun_is_queued() -> bool:
    return Job.objects.active().filter(handler=RERUN_HANDLER).exists()


@transaction.atomic
def request_rerun() -> None:
    """A worker queues the stale photos, as there may be thousands."""
    if not _rerun_is_queued():
        jobs.enqueue(RERUN_HANDLER, 0, title="Queue the stale photos", queue=Queue.BATCH)


def unchecked_claims() -> QuerySet[Photo]:
    """Photos whose claim has changed since their answer, or since their running job read it."""
    same = Q(claim=F("answer__claim")) | Q(claim=None, answer__claim=None)
    checked = Photo.objects.filter(same | Q(job__state=State.QUEUED) | ~Q(error=""))
    return Photo.objects.exclude(pk__in=checked)


@transaction.atomic
def request_claim_checks() -> None:
    """A worker queues the photos, as there may be thousands."""
    if not Job.objects.filter(handler=CLAIMS_HANDLER, state=State.QUEUED).exists():
        jobs.enqueue(CLAIMS_HANDLER, 0, title="Queue the new claims", queue=Queue.BATCH)


def label_spellings() -> dict[str, str]:
    """Every label, by its `name_key`."""
    return dict(CarModel.objects.values_list("key", "name")) | {"": "", OTHER: OTHER}


def label_named(label: str, spellings: dict[str, str] | None = None) -> str:
    """A label as the site spells it. A caller with many labels reads the `spellings` once."""
    spelt = (spellings or label_spellings()).get(names.name_key(label))
    if spelt is None:
        raise ValidationError(no_such_model(label))
    return spelt


def set_label(photo: Photo, label: str, seen: datetime | None = None) -> None:
    spared = label_photos(Photo.objects.filter(pk=photo.pk), label, seen).spared
    photo.refresh_from_db(fields=["label_model", "label_other", "labelled_at"])
    if spared:
        raise LabelConflictError(photo)


@transaction.atomic
def label_photos(photos: QuerySet[Photo], label: str, seen: datetime | None = None) -> Labelled:
    """`label` is a model's name, "other", or blank for none.

    `seen` is when the person looked at the photos. A label that is newer than that stays.
    """
    key = names.name_key(label)
    car_model = None if key in ("", OTHER) else _known_model(label)
    fields = {"label_model": car_model, "label_other": key == OTHER}
    differing = photos.exclude(**fields)
    total, wanted = photos.count(), differing.count()
    free = differing.exclude(labelled_at__gt=seen) if seen else differing
    spared = wanted - free.update(**fields, labelled_at=timezone.now())
    return Labelled(total - spared, spared)


def claimable(name: str) -> CarModel:
    car_model = _known_model(name)
    if car_model.archived_at:
        raise ValidationError(f"{car_model} is archived, so a claim cannot be checked.")
    if not Build.objects.serving().filter(sequence__car_model=car_model).exists():
        raise ValidationError(f"{car_model} has no build yet, so a claim cannot be checked.")
    return car_model


@transaction.atomic
def set_claim(photo: Photo, name: str) -> None:
    photo.claim = claimable(name) if name.strip() else None
    photo.save(update_fields=["claim"])
    request_recognition(photo)


def _known_model(name: str) -> CarModel:
    if car_model := find_model(name):
        return car_model
    raise ValidationError(no_such_model(name))


def no_such_model(name: str) -> str:
    return f"No model is named “{names.tidy(name)}”. Check the list of models."


@transaction.atomic
def draw_box(photo: Photo, box: Box) -> None:
    inside = box.intersection(photo.box)
    short, long = sorted([inside.width, inside.height])
    if short < max(MIN_BOX_PX, long / MAX_BOX_ASPECT):
        raise ValidationError("That box is too small or too narrow. Drag it around the whole car.")
    photo.drawn_boxes.create(box=list(inside))
    request_recognition(photo)


@transaction.atomic
def erase_last_box(photo: Photo) -> None:
    if drawn := photo.drawn_boxes.first():
        drawn.delete()
        request_recognition(photo)


def delete_photo(photo: Photo, now: datetime | None = None) -> None:
    delete_photos(Photo.objects.filter(pk=photo.pk), now)


@transaction.atomic
def delete_photos(photos: QuerySet[Photo], now: datetime | None = None) -> int:
    """A caller that gives the time can undo this with `restore_photos`."""
    now = now or timezone.now()
    count = photos.update(deleted_at=now)  # first, as a cancelled job changes what filters select
    binned = Photo.with_deleted.filter(deleted_at=now).values("pk")
    jobs.cancel_all(Job.objects.filter(handler=RECOGNISE_HANDLER, subject__in=binned))
    return count


def restore_photos(deleted_at: datetime) -> int:
    """Those that were deleted together, except any whose file has been uploaded again."""
    binned = Photo.with_deleted.filter(deleted_at=deleted_at)
    return binned.exclude(digest__in=Photo.objects.values("digest")).update(deleted_at=None)


def purge_deleted() -> None:
    """Remove deleted photos for good, with their files."""
    binned = Photo.with_deleted.exclude(deleted_at=None)
    for pk in binned.values_list("pk", flat=True):
        with scraps.deleting() as free:
            if photo := binned.filter(pk=pk).first():  # unless it was restored meanwhile
                free(photo.folder)
                rulings.forget_listings(photo.listings.all())
                photo.delete()
