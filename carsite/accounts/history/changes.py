"""Storing changes, and finding them again."""

from datetime import timedelta
from uuid import UUID

from django.apps import apps
from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from carsite.accounts.history.things import TABLES, Thing
from carsite.accounts.models import Change, User

RUN_GAP = timedelta(minutes=1)  # the files of an upload come closer together than this


@transaction.atomic
def record(person: User, action: str, deed: str, thing: Thing, detail: str = "") -> Change:
    """The same action again, by the same person and soon after, lengthens a run."""
    change = Change(
        person=person,
        action=action,
        deed=deed,
        kind=thing.kind,
        thing=thing.id,
        name=thing.name,
        url=thing.url,
        detail=detail,
    )
    recent = Change.objects.filter(made_at__gt=timezone.now() - RUN_GAP, ends_run=True)
    previous = recent.filter(person=person, action=action).first()
    if previous and previous.around_name == change.around_name:
        previous.ends_run = False
        previous.save(update_fields=["ends_run"])
        change.run, change.earlier = previous.run, previous.earlier + 1
    change.save()
    return change


def find(
    reader: User,
    *,
    person: str = "",
    kind: str = "",
    thing: int | None = None,
    q: str = "",
    run: UUID | None = None,
) -> QuerySet[Change]:
    """The newest first. Its last change stands for a run, unless a thing or a run is asked for."""
    wanted = {"person__username": person, "kind": kind, "thing": thing, "run": run}
    changes = Change.objects.filter(**{key: value for key, value in wanted.items() if value})
    if not reader.is_admin:
        changes = changes.filter(~Q(action__startswith="accounts:") | Q(person=reader))
    for word in q.split():
        changes = changes.filter(Q(deed__icontains=word) | Q(detail__icontains=word))
    changes = changes.select_related("person").annotate(is_there=_is_there())
    if thing or q or run:
        return changes.annotate(more=Value(0))
    return changes.filter(ends_run=True).annotate(more=F("earlier"))


def _is_there() -> Case:
    """Whether a link to the thing would still lead to it."""
    rows = {
        table.kind: apps.get_model(table.model)._default_manager.filter(pk=OuterRef("thing"))
        for table in TABLES.values()
        if table.owner == "pk"
    }
    return Case(*(When(kind=kind, then=Exists(row)) for kind, row in rows.items()), default=False)
