"""Makes two models one. Each change is noted, so that the merge can be undone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import ManyToOneRel, QuerySet
from django.utils import timezone

from carsite.dashboard.editing import filed_under
from carsite.dashboard.models import Merge
from recognition import rulings
from reconstruction.models import CarModel

DETAILS_THAT_GO_TOGETHER = (
    ("make",),
    ("body_style",),
    ("first_year", "last_year"),
    ("length_m", "wheelbase_m"),
)
FOLDER_LABEL = "label"  # the column of a photo set's members
ROWS_A_QUERY = 10_000  # SQLite takes 32,766 parameters


class Move(NamedTuple):
    """One column of some rows, changed from one value to another."""

    table: str
    column: str
    before: Any
    after: Any
    rows: list[int]

    def undo(self) -> None:
        """Rows that have been changed again since stay as they are."""
        moved = apps.get_model(self.table)._base_manager.filter(**{self.column: self.after})
        for first in range(0, len(self.rows), ROWS_A_QUERY):
            some = moved.filter(pk__in=self.rows[first : first + ROWS_A_QUERY])
            some.update(**{self.column: self.before})


def check_pair(source: CarModel, target: CarModel) -> None:
    if source == target:
        raise ValidationError("A model cannot be merged into itself. Choose another.")


@transaction.atomic
def merge_models(source: CarModel, target: CarModel) -> None:
    """Give `target` all that `source` has, and put the empty `source` in the bin."""
    check_pair(source, target)
    both = CarModel.objects.select_for_update().in_bulk([source.pk, target.pk])
    if len(both) < 2:
        raise ValidationError("Another curator has just deleted or merged one of the two models.")
    moves = list(_move_everything(both[source.pk], both[target.pk]))
    Merge.objects.create(source=source, target=target, moves=moves)
    rulings.forget(rulings.resting_on([target]))


@transaction.atomic
def undo_merge(merge: Merge) -> None:
    if not CarModel.objects.select_for_update().filter(pk=merge.target_id):
        raise ValidationError(
            f"{merge.source} was merged into {merge.target}, which is in the bin. "
            "Restore that first."
        )
    for move in map(Move._make, reversed(merge.moves)):
        if move.column == FOLDER_LABEL:  # it follows the target's name, which may have changed
            move = move._replace(after=merge.target.name)
        move.undo()
    rulings.forget(rulings.resting_on([merge.source, merge.target]))
    merge.delete()


def _move_everything(source: CarModel, target: CarModel) -> Iterator[Move]:
    now = timezone.now().isoformat()
    # A model holds the same frames once, so the second copy waits in the bin.
    repeated = source.sequences.filter(digest__in=target.sequences.values("digest"))
    yield from _move(repeated, "deleted_at", now)
    for link in CarModel._meta.get_fields(include_hidden=True):
        if isinstance(link, ManyToOneRel) and link.related_model is not Merge:
            rows = link.field.model._base_manager.filter(**{link.field.name: source})
            yield from _move(rows, link.field.attname, target.pk)
    yield from _move(filed_under(source.name), FOLDER_LABEL, target.name)
    for details in DETAILS_THAT_GO_TOGETHER:
        if not any(getattr(target, detail) for detail in details):
            for detail in details:
                yield from _move(_row_of(target), detail, getattr(source, detail))
    yield from _move(_row_of(source), "deleted_at", now)


def _row_of(model: CarModel) -> QuerySet[Any]:
    return CarModel.objects.filter(pk=model.pk)


def _move(rows: QuerySet[Any], column: str, after: object) -> list[Move]:
    moves: dict[object, Move] = {}
    for pk, before in rows.values_list("pk", column):
        move = moves.setdefault(before, Move(rows.model._meta.label, column, before, after, []))
        move.rows.append(pk)
    rows.update(**{column: after})
    return list(moves.values())
