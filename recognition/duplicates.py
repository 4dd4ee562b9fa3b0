"""Groups of near-duplicates, and what a curator does about them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, F, IntegerField, Max, Q, QuerySet, Window
from django.db.models.functions import Cast, RowNumber

from recognition import services
from recognition.matching.answers import OTHER
from recognition.models import Photo

SHOWN = 8  # photos of a group; the grid has them all
TABS = {  # key: the title of its tab, and the groups under it
    "conflicts": ("Labels conflict", Q(unseen__gt=0, labels__gt=1)),
    "all": ("All", Q(unseen__gt=0)),
    "accepted": ("Left as they are", Q(unseen=0)),
}


class Tally(NamedTuple):
    id: int
    size: int
    labels: int  # how many different ones its photos have
    unseen: int  # photos that no person has accepted as they are

    @property
    def conflict(self) -> bool:
        return self.labels > 1 and self.unseen > 0


@dataclass(frozen=True)
class Group:
    tally: Tally
    photos: list[Photo]  # the largest few
    said: set[str | None]  # the labels of all its photos, and None if one has none

    @property
    def labels(self) -> list[str]:
        return sorted(filter(None, self.said))

    @property
    def agreed(self) -> bool:
        return len(self.said) == 1


def tallies(tab: str | None = None) -> QuerySet[Any]:
    """Rows of `Tally`, the newest first. A photo whose copies are all in the bin is in none."""
    grouped = Photo.objects.filter(copy_group__gt=0).values("copy_group")
    counted = grouped.annotate(
        size=Count("pk"),
        labels=Count("label_model", distinct=True) + Max(Cast("label_other", IntegerField())),
        unseen=Count("pk", filter=Q(copies_accepted=False)),
    )
    found = counted.filter(TABS[tab][1] if tab else Q(), size__gt=1).order_by("-copy_group")
    return found.values_list("copy_group", "size", "labels", "unseen")


def tallies_of(photos: Iterable[Photo]) -> dict[int | None, Tally]:
    """By `copy_group`."""
    rows = tallies().filter(copy_group__in={photo.copy_group for photo in photos} - {None})
    return {row[0]: Tally(*row) for row in rows}


def groups(rows: Iterable[tuple[int, int, int, int]]) -> list[Group]:
    shown = [Tally(*row) for row in rows]
    order = [(F("width") * F("height")).desc(), F("pk").asc()]
    photos = Photo.objects.filter(copy_group__in=[tally.id for tally in shown])
    placed = photos.annotate(place=Window(RowNumber(), partition_by="copy_group", order_by=order))
    members, said = defaultdict(list), defaultdict(set)
    for photo in placed.filter(place__lte=SHOWN).select_related("label_model").order_by("place"):
        members[photo.copy_group].append(photo)
    labels = photos.order_by().values_list("copy_group", "label_model__name", "label_other")
    for group, name, other in labels.distinct():
        said[group].add(OTHER if other else name)
    return [Group(tally, members[tally.id], said[tally.id]) for tally in shown]


def photos_in(group: int) -> QuerySet[Photo]:
    return Photo.objects.filter(copy_group=group)


@transaction.atomic
def keep_only(photo: Photo, seen: datetime | None = None, now: datetime | None = None) -> int:
    """Move its copies to the bin. If it has no label and they agree on one, it takes theirs."""
    copies = Photo.objects.filter(copy_group__gt=0, copy_group=photo.copy_group)
    copies = copies.exclude(pk=photo.pk).select_related("label_model")
    if seen and (relabelled := copies.filter(labelled_at__gt=seen).first()):
        raise services.LabelConflictError(relabelled)
    labels = {label for copy in copies if (label := copy.label)}
    if not photo.label and len(labels) == 1:
        services.set_label(photo, labels.pop(), seen)
    return services.delete_photos(copies, now)


def accept(group: int, accepted: bool) -> int:
    """Stop flagging the group, until another copy joins it."""
    return photos_in(group).update(copies_accepted=accepted)
