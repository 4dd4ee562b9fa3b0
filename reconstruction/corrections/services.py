"""What pages do to correct a frame. Each correction starts a rebuild."""

from collections.abc import Sequence
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from carsite.jobs import services as jobs
from reconstruction import files
from reconstruction.builds import load_build
from reconstruction.corrections.models import Erasure, MaskClick
from reconstruction.corrections.regions import Region
from reconstruction.masks import check_mask, decode_mask, mask_png, silhouette_png
from reconstruction.models import Frame, View
from reconstruction.services import add_mask, remove_masks, request_build

NO_MASK = 0  # the version of a frame that has no mask of its own
CLICK_HANDLER = "reconstruction.corrections.handlers.answer_click"
CLICKS_KEPT = timedelta(hours=1)  # nobody waits longer for an answer
MAX_CLICK_BYTES = 5 * 10**6  # a hundred times an editor's mask


class MaskChangedError(Exception):
    """The frame's mask is no longer the one that this person saw. Nothing has been changed."""


def serving_view(frame: Frame) -> View | None:
    return frame.views.filter(build__serves__isnull=False).select_related("build").first()


def mask_version(frame: Frame) -> int:
    return mask.pk if (mask := frame.mask) else NO_MASK


def present_mask(frame: Frame) -> bytes | None:
    """A PNG of the frame's own mask, which may not be built yet, or else of the serving build's."""
    if mask := frame.mask:
        return mask_png(decode_mask(files.read(mask.file)))
    if view := serving_view(frame):
        return silhouette_png(load_build(str(view.build.archive)).views[view.position])
    return None


def correct_frame(
    frame: Frame, mask: bytes | None, regions: Sequence[Region] = (), *, seen: int | None = None
) -> None:
    """Store a mask and lassos, or neither. `seen` is the version that the mask was made from."""
    if mask is not None:
        check_mask(mask, frame.load().size)
    with transaction.atomic():
        if mask is not None:
            _hold(frame, seen)
            add_mask(frame, mask, corrected=True)
        for region in regions:
            add_erasure(frame, region)
        request_build(frame.sequence)


@transaction.atomic
def undo_mask(frame: Frame, *, seen: int | None = None) -> None:
    _hold(frame, seen)
    if mask := frame.mask:
        request_build(frame.sequence)
        remove_masks([mask])


def add_erasure(frame: Frame, region: Region) -> None:
    """A lasso that is sent twice counts once."""
    if region not in frame.erasures.values_list("region", flat=True):
        frame.erasures.create(region=region)


@transaction.atomic
def undo_erasure(erasure: Erasure) -> None:
    erasure.delete()
    request_build(erasure.frame.sequence)


def ask_about_click(frame: Frame, mask: bytes, x: int, y: int) -> MaskClick:
    if len(mask) > MAX_CLICK_BYTES:
        raise ValidationError(f"The mask is over {MAX_CLICK_BYTES // 10**6} MB. Send a plain PNG.")
    height, width = decode_mask(mask).shape
    if x >= width or y >= height:
        raise ValidationError("The click is outside the frame.")
    with transaction.atomic():
        MaskClick.objects.filter(created_at__lt=timezone.now() - CLICKS_KEPT).delete()
        click = MaskClick.objects.create(frame=frame, mask=mask, x=x, y=y)
        click.job = jobs.enqueue(
            CLICK_HANDLER,
            click.pk,
            title=f"Outline a click in {frame} of {frame.sequence.car_model}",
            queue=jobs.Queue.INTERACTIVE,
            url=frame.get_absolute_url(),
            batch=f"clicks-{frame.pk}",
        )
        click.save(update_fields=["job"])
    return click


def _hold(frame: Frame, seen: int | None) -> None:
    """Lock the frame until the transaction ends, and check that its mask is the one seen."""
    Frame.objects.filter(pk=frame.pk).update(position=F("position"))
    if seen is not None and seen != mask_version(frame):
        raise MaskChangedError
