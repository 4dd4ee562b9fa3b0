"""Keeps each photo's fingerprint, and gives near-duplicates one `copy_group`."""

from collections import defaultdict
from contextlib import suppress

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from carsite.jobs import services as jobs
from carsite.jobs.models import Job, Queue, State
from carsite.jobs.runner import Run
from carsite.vision.box import Box
from carsite.vision.images import ImageError, Picture
from carsite.vision.progress import Progress, reported, silent
from recognition.evaluation.copies import copy_groups, fingerprint
from recognition.models import Photo, Print, in_parts

HANDLER = "recognition.prints.compare_job"
FEW_NEW, FEW_IN_ALL = 20, 2000  # photos; so few are compared sooner than a job could start


def print_of(picture: Picture, main_car: Box | None) -> str:
    return fingerprint(picture, main_car or picture.box)


def store(photo: Photo, pixels: str) -> None:
    """A new print may have been all that held its group together, so that is compared again."""
    if Print.objects.filter(photo=photo, pixels=pixels).exists():
        return
    Print.objects.update_or_create(photo=photo, defaults={"pixels": pixels, "compared": False})
    if group := Photo.with_deleted.values_list("copy_group", flat=True).get(pk=photo.pk):
        Print.objects.filter(photo__copy_group=group).update(compared=False)
        Photo.with_deleted.filter(copy_group=group).update(copy_group=None)


def uncompared() -> QuerySet[Photo]:
    return Photo.objects.exclude(print__compared=True)


def catch_up() -> None:
    """Compare the new photos here and now if that is quick, or else in a job."""
    new = uncompared().count()
    if new > FEW_NEW or (new and Print.objects.count() > FEW_IN_ALL):
        request_comparison()
    else:
        compare(silent)


@transaction.atomic
def request_comparison() -> Job:
    queued = Job.objects.filter(handler=HANDLER, state=State.QUEUED).first()
    return queued or jobs.enqueue(
        HANDLER,
        0,
        title="Find near-duplicates",
        queue=Queue.BATCH,
        url=reverse("recognition:duplicates"),
    )


def compare_job(run: Run) -> None:
    compare(run.report)


def compare(report: Progress) -> None:
    """Compare the new photos with all. It may be stopped, repeated or run twice at once."""
    _print_the_unrecognised(report)
    prints = Print.objects.values_list("photo", "pixels")  # the bin's too, which may be restored
    new = dict(prints.filter(compared=False))
    if not new:
        return
    report("comparing photos", 0, len(new))
    everything = new | dict(prints.filter(compared=True))
    members = defaultdict(list)
    for photo, group in zip(everything, copy_groups([*everything.values()], len(new)), strict=True):
        members[group].append(photo)
    for photos in members.values():
        if len(photos) > 1:
            _join(photos)
    _mark_compared(new)
    report("comparing photos", len(new), len(new))


def _print_the_unrecognised(report: Progress) -> None:
    """Those that have no answer yet, or got theirs before prints were kept."""
    lacking = Photo.objects.filter(print=None).select_related("answer__detection")
    for photo in reported("reading photos", list(lacking), report):
        with suppress(ImageError, FileNotFoundError):  # its own job says what is wrong with it
            pixels = print_of(photo.load(), photo.answer and photo.answer.detection.rectangle)
            Print.objects.get_or_create(photo=photo, defaults={"pixels": pixels})


@transaction.atomic
def _join(photos: list[int]) -> None:
    """Merge them, and the groups that they are in, under the oldest photo's id."""
    known = Photo.with_deleted.filter(pk__in=photos).values_list("copy_group", flat=True)
    groups = set(filter(None, known))
    joined = Photo.with_deleted.filter(Q(pk__in=photos) | Q(copy_group__in=groups))
    joined.update(copy_group=min(*photos, *groups))


def _mark_compared(prints: dict[int, str]) -> None:
    """Not one that was replaced meanwhile."""
    for some in in_parts(list(prints)):
        same = Print.objects.filter(photo__in=some, pixels__in=[prints[each] for each in some])
        same.update(compared=True)
