"""Keeps the stored verdicts of listings and of lone claimed photos up to date.

Judging 5,000 listings takes seconds, so only what has changed is judged again. The database
notices a photo's own changes, through `UNJUDGED`. Any other change must call `forget`.
A release that changes the rules in `verdicts` or `checks` needs a migration that forgets them all.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Case, Q, QuerySet, Value, When

from recognition import checks
from recognition.models import DUE, IDS_A_QUERY, STANDING, UNJUDGED, Candidate, Listing, Photo
from reconstruction.models import CarModel


def forget(photos: QuerySet[Photo]) -> None:
    """Have these photos and their listings judged again."""
    photos.update(judged="")


def forget_listings(listings: QuerySet[Listing]) -> None:
    """For those that lose a photo, which then no longer leads to them."""
    listings.update(verdict=DUE)


def resting_on(models: Iterable[CarModel]) -> QuerySet[Photo]:
    """The photos whose verdicts may change when these models are merged, renamed or purged."""
    answers = Candidate.objects.filter(build__sequence__car_model__in=models).values("prediction")
    members = Listing.photos.through.objects.filter(listing__claim__in=models).values("photo")
    answered = Q(answer__in=answers) | Q(answer__car_model__in=models)
    return Photo.with_deleted.filter(
        answered | Q(pk__in=members) | Q(label_model__in=models) | Q(claim__in=models)
    )


def catch_up() -> None:
    """In short transactions, so that workers are not held up."""
    pending = [Photo.with_deleted.filter(UNJUDGED), _due(Photo), _due(Listing)]
    while any(rows.exists() for rows in pending):
        with transaction.atomic():
            _note_changes()
            listings, photos = _take_due(Listing), _take_due(Photo)
            _store(listings, checks.check_listings(listings))
            _store(photos, checks.check_each(photos))


def _due(table: type[Any]) -> QuerySet[Any]:
    return table._base_manager.filter(verdict=DUE).order_by()


def _note_changes() -> None:
    if Photo.with_deleted.filter(UNJUDGED).update(judged=STANDING, verdict=DUE):
        members = Listing.photos.through.objects.filter(photo__verdict=DUE)
        forget_listings(Listing.objects.filter(pk__in=members.values("listing")))
        _due(Photo).exclude(checks.LONE).update(verdict="")


def _take_due(table: type[Any]) -> QuerySet[Any]:
    """Transactions take turns, so nothing changes between this and the storing."""
    ids = _due(table).values_list("pk", flat=True)[:IDS_A_QUERY]
    return table._base_manager.filter(pk__in=list(ids))


def _store(rows: QuerySet[Any], found: list[checks.Check]) -> None:
    ids = defaultdict(list)
    for check in found:
        ids[check.consensus.verdict].append(check.pk)
    cases = [When(pk__in=some, then=Value(verdict)) for verdict, some in ids.items()]
    rows.update(verdict=Case(*cases, default=Value("")))
