"""Moves photos into, between and out of sets."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet

from recognition.models import Photo, in_parts
from recognition.studies.models import Member, PhotoSet
from reconstruction import names
from reconstruction.pictures import storable_name


def with_sizes() -> QuerySet[PhotoSet]:
    kept = Q(members__photo__deleted_at=None)
    return PhotoSet.objects.annotate(size=Count("members", filter=kept)).order_by("name")


def named(name: str) -> PhotoSet:
    """The set of that name in any case, which is made if there is none."""
    name = names.tidy(storable_name(name))
    if not name:
        raise ValidationError("Type a set's name. A new name makes a new set.")
    alike = [each for each in PhotoSet.objects.all() if each.name.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else PhotoSet.objects.get_or_create(name=name)[0]


@transaction.atomic
def add(photos: QuerySet[Photo], target: PhotoSet) -> int:
    """They stay in their other sets."""
    members = [
        Member(photo_set=target, photo_id=pk, path=name, label="")
        for pk, name in photos.values_list("pk", "name")
    ]
    Member.objects.bulk_create(members, ignore_conflicts=True)
    return len(members)


@transaction.atomic
def move(photos: QuerySet[Photo], source: PhotoSet, target: PhotoSet) -> int:
    """Those that are in `source` take along the subfolder that they came in."""
    if source == target:
        raise ValidationError(f"They are in {target} already. Name another set.")
    leaving = list(source.members.filter(photo__in=photos))
    Member.objects.bulk_create(
        [
            Member(photo_set=target, photo_id=m.photo_id, path=m.path, label=m.label)
            for m in leaving
        ],
        ignore_conflicts=True,
    )
    for some in in_parts([member.pk for member in leaving]):
        Member.objects.filter(pk__in=some).delete()
    return len(leaving)


def remove(photos: QuerySet[Photo], source: PhotoSet) -> int:
    """The photos stay on the site."""
    return source.members.filter(photo__in=photos).delete()[0]
