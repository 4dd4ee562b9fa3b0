"""What pages and commands do with models, sequences and frames."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from datetime import datetime
from operator import attrgetter
from uuid import uuid4

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from carsite.jobs import scraps
from carsite.jobs import services as jobs
from carsite.jobs.models import Job, JobQuerySet, State
from carsite.vision.progress import Progress
from reconstruction import files, names
from reconstruction.geometry.model import RealSize
from reconstruction.geometry.sources import SourceFile
from reconstruction.models import CarModel, Frame, Mask, Sequence
from reconstruction.pictures import storable_name

BUILD_HANDLER = "reconstruction.handlers.build_sequence"
CONFLICT = "conflict"  # the code of a ValidationError that another curator's change caused


def find_model(name: str) -> CarModel | None:
    return CarModel.objects.filter(key=names.name_key(name)).first()


def model_named(name: str, **details: object) -> CarModel:
    """The model of that name. A new one takes `details`, or what its name says."""
    names.check_name(name)
    defaults = {"name": names.tidy(name), **(details or names.guess_details(name))}
    return CarModel.objects.get_or_create(key=names.name_key(name), defaults=defaults)[0]


def set_real_size(car_model: CarModel, size: RealSize) -> None:
    """Replace the model's size, if one is given. Its next builds use it."""
    if size != RealSize():
        CarModel.objects.filter(pk=car_model.pk).update(**asdict(size))
        car_model.refresh_from_db()


def add_sequence(car_model: CarModel, name: str, sources: list[SourceFile]) -> Sequence:
    """Store frames in turn order. If the model has them already, they take these names."""
    frames = _unsaved_frames(sources)
    digest = files.digest_of("".join(sorted(frame.digest for frame in frames)).encode())
    if known := car_model.sequences.filter(digest=digest).first():
        _rename_frames(known, frames)
        return known
    sequence = Sequence(car_model=car_model, name=storable_name(name), digest=digest)
    with scraps.new_folder(sequence.folder) as keep:
        for frame, source in zip(frames, sources, strict=True):
            frame.sequence = sequence
            frame.file = files.write(f"{sequence.folder}/frames/{frame.position}", source.data)
        with transaction.atomic():
            sequence.save()
            Frame.objects.bulk_create(frames)
            keep()
    return sequence


def stored_frames(sequence: Sequence, sources: list[SourceFile]) -> list[Frame]:
    """The frame that holds each of the sequence's sources, however they have been arranged."""
    return _frames_holding(sequence, _unsaved_frames(sources))


def _unsaved_frames(sources: list[SourceFile]) -> list[Frame]:
    return [
        Frame(name=storable_name(source.name), digest=files.digest_of(source.data), position=place)
        for place, source in enumerate(sources)
    ]


def _frames_holding(sequence: Sequence, arrivals: list[Frame]) -> list[Frame]:
    by_content = attrgetter("digest", "name")
    stored = sorted(sequence.frames.all(), key=by_content)
    pairs = zip(sorted(arrivals, key=by_content), stored, strict=True)
    by_position = {arrival.position: frame for arrival, frame in pairs}
    return [by_position[arrival.position] for arrival in arrivals]


def _rename_frames(sequence: Sequence, arrivals: list[Frame]) -> None:
    """New names bring their own order. Under the same names, a curator's order stands."""
    pairs = list(zip(_frames_holding(sequence, arrivals), arrivals, strict=True))
    if any(frame.name != arrival.name for frame, arrival in pairs):
        for frame, arrival in pairs:
            frame.name, frame.position = arrival.name, arrival.position
        Frame.objects.bulk_update([frame for frame, _ in pairs], ["name", "position"])


def add_mask(frame: Frame, data: bytes, *, corrected: bool) -> None:
    name = files.write(f"{frame.sequence.folder}/masks/{uuid4().hex}", data)
    frame.masks.create(file=name, digest=files.digest_of(data), corrected=corrected)


def remove_masks(masks: Iterable[Mask]) -> None:
    for mask in masks:
        mask.delete()
        default_storage.delete(str(mask.file))


def build_jobs(sequences: Iterable[Sequence]) -> JobQuerySet:
    return Job.objects.filter(handler=BUILD_HANDLER, subject__in=[each.pk for each in sequences])


@transaction.atomic
def request_build(sequence: Sequence) -> None:
    """Queue a build, in place of any that began before the latest change."""
    jobs.cancel_all(build_jobs([sequence]))
    sequence.job = jobs.enqueue(
        BUILD_HANDLER, sequence.pk, queue=jobs.Queue.BUILDS, **_job_labels(sequence)
    )
    sequence.save(update_fields=["job"])


def build_now(sequence: Sequence, report: Progress) -> Job:
    job = jobs.run_now(BUILD_HANDLER, sequence.pk, report=report, **_job_labels(sequence))
    sequence.refresh_from_db()
    return job


def _job_labels(sequence: Sequence) -> dict[str, str]:
    return {"title": f"Build {sequence.car_model}", "url": sequence.get_absolute_url()}


@transaction.atomic
def set_excluded(frame: Frame, excluded: bool) -> None:
    Frame.objects.filter(pk=frame.pk).update(excluded=excluded)
    request_build(frame.sequence)


@transaction.atomic
def set_flip_front(sequence: Sequence, flip_front: bool) -> None:
    Sequence.objects.filter(pk=sequence.pk).update(flip_front=flip_front)
    request_build(sequence)


@transaction.atomic
def save_details(car_model: CarModel, changed: list[str]) -> None:
    """Store the changed fields alone, so that two curators' edits both hold."""
    car_model.save(update_fields=[*changed, "key"] if "name" in changed else changed)
    if {"length_m", "wheelbase_m"} & set(changed):
        for sequence in car_model.sequences.all():
            request_build(sequence)


def set_archived(car_model: CarModel, archived: bool) -> None:
    """An archived model keeps all that it has, and takes no part in recognition."""
    car_model.archived_at = timezone.now() if archived else None
    car_model.save(update_fields=["archived_at"])


@transaction.atomic
def delete_model(car_model: CarModel) -> None:
    CarModel.objects.filter(pk=car_model.pk).update(deleted_at=timezone.now())
    jobs.cancel_all(build_jobs(car_model.sequences.all()))


@transaction.atomic
def delete_sequence(sequence: Sequence) -> None:
    Sequence.objects.filter(pk=sequence.pk).update(deleted_at=timezone.now())
    jobs.cancel_all(build_jobs([sequence]))


def resume_builds(sequences: QuerySet[Sequence], deleted_at: datetime) -> None:
    """Queue again the builds that a deletion cut short."""
    for sequence in sequences.filter(job__state=State.CANCELLED, job__finished_at__gte=deleted_at):
        request_build(sequence)


def purge_deleted(before: Callable[[Iterable[CarModel]], None] = lambda models: None) -> None:
    """Remove deleted models and sequences for good, with their files.

    `before` hears, within each transaction, which models are about to lose something.
    """
    deleted = Q(deleted_at__isnull=False)
    binned = Sequence.with_deleted.filter(deleted | Q(car_model__deleted_at__isnull=False))
    for pk in binned.values_list("pk", flat=True):
        with scraps.deleting() as free:
            if sequence := binned.filter(pk=pk).first():  # unless it was restored meanwhile
                free(sequence.folder)
                for upload in sequence.upload_set.all():
                    free(upload.folder)
                before([sequence.car_model])
                sequence.delete()
    with transaction.atomic():  # a model that was deleted meanwhile waits, with its files
        before(emptied := CarModel.with_deleted.filter(deleted, sequences=None))
        emptied.delete()
