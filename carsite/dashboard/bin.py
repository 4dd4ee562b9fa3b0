"""Deleted models, sequences and photos: listing them, restoring them and removing them for good."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from carsite.dashboard.merging import undo_merge
from carsite.dashboard.models import Merge
from recognition import rulings
from recognition import services as photos
from recognition.intake import forget_old_zips
from recognition.models import Photo
from reconstruction import services as models
from reconstruction.builds import free_unused_builds
from reconstruction.models import CarModel, Deletable, Sequence
from reconstruction.uploads import forget_old_uploads

TABLES: dict[str, type[Any]] = {"model": CarModel, "sequence": Sequence, "photo": Photo}
ROWS_SHOWN = 200  # of each kind


@dataclass(frozen=True)
class Entry:
    kind: str
    row: Deletable
    merged_into: CarModel | None


def entries() -> list[Entry]:
    """The latest of each kind."""
    merges = Merge.objects.select_related("target").defer("moves")
    targets = {("model", merge.source_id): merge.target for merge in merges}
    found = []
    for kind, table in TABLES.items():
        rows = table.with_deleted.exclude(deleted_at=None).order_by("-deleted_at", "-pk")
        rows = rows.select_related("car_model") if table is Sequence else rows
        found += [Entry(kind, row, targets.get((kind, row.pk))) for row in rows[:ROWS_SHOWN]]
    return found


def count() -> int:
    return sum(table.with_deleted.exclude(deleted_at=None).count() for table in TABLES.values())


def restore(row: Deletable) -> None:
    """To restore a model that was merged is to undo the merge."""
    if isinstance(row, Sequence) and row.car_model.deleted_at:
        raise ValidationError(f"Its model, {row.car_model}, is in the bin. Restore that first.")
    try:
        with transaction.atomic():
            _bring_back(row)
    except IntegrityError as error:
        reason = f"{row} has been added again since. Rename or delete the newer one first."
        raise ValidationError(reason) from error


def _bring_back(row: Deletable) -> None:
    if row.deleted_at is None:
        return
    if isinstance(row, CarModel) and (merge := Merge.objects.filter(source=row).first()):
        undo_merge(merge)
    type(row).with_deleted.filter(pk=row.pk).update(deleted_at=None)
    if isinstance(row, CarModel):
        models.resume_builds(row.sequences.all(), row.deleted_at)
    if isinstance(row, Sequence):
        models.resume_builds(Sequence.objects.filter(pk=row.pk), row.deleted_at)


def empty() -> None:
    photos.purge_deleted()
    models.purge_deleted(lambda losers: rulings.forget(rulings.resting_on(losers)))
    free_unused_builds()
    forget_abandoned()


def forget_abandoned() -> None:
    forget_old_uploads()
    forget_old_zips()
