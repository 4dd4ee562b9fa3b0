"""The verdict on every listing and lone claimed photo, for lists that count and filter them.

Judging 5,000 listings takes a second. So each verdict is remembered, beside a checksum of what it
rests on, and only those whose checksum has moved are judged again.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, F, IntegerField, Max, QuerySet, Sum
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast

from carsite.jobs.models import Job
from recognition import checks
from recognition.models import Listing, Photo, in_parts
from reconstruction.models import Sequence

Key = tuple[bool, int]  # whether it is a listing, and its id or else its one photo's


class Entry(NamedTuple):
    key: Key
    name: str
    claim: str | None
    verdict: str


def entries(listings: QuerySet[Listing] | None = None) -> list[Entry]:
    """Those listings, or else all, the newest first, and then the photos with their own claim."""
    known = _verdicts(tuple(Sequence.with_deleted.values_list("token", "car_model")))
    rows = {(True, row[0]): row for row in _listing_rows(listings)}
    if listings is None:
        rows |= {(False, row[0]): row for row in _photo_rows()}
    changed = [key for key, row in rows.items() if known.get(key, (None,))[0] != row]
    for part in in_parts(changed):
        for key, check in _checks(part).items():
            known[key] = rows[key], check.consensus.verdict
    waiting = _waiting()
    return [
        Entry(key, row[1], row[2], "waiting" if key in waiting else known[key][1])
        for key, row in rows.items()
        if key in known  # unless it was deleted meanwhile
    ]


def having(verdict: str, found: Iterable[Entry]) -> list[Entry]:
    """`verdict` is one of `checks.TITLES`, "flagged" or "all"."""
    wanted = {"flagged": checks.FLAGGED, "all": checks.TITLES}.get(verdict, [verdict])
    return [entry for entry in found if entry.verdict in wanted]


def checks_of(shown: Iterable[Entry]) -> list[checks.Check]:
    keys = [entry.key for entry in shown]
    found = {key: check for part in in_parts(keys) for key, check in _checks(part).items()}
    return [found[key] for key in keys if key in found]


@lru_cache(maxsize=1)
def _verdicts(owners: object) -> dict[Key, tuple[Any, str]]:
    """Forgets them all when a sequence changes its model, as the answers change with it."""
    return {}


def _listing_rows(listings: QuerySet[Listing] | None) -> list[tuple[Any, ...]]:
    """An answer never changes, so its id stands for it. Each term is tied to its photo's id."""
    members = Listing.photos.through.objects.filter(photo__deleted_at=None)
    other = Cast("photo__label_other", IntegerField())
    terms: list[Combinable] = [F("photo__answer"), F("photo__label_model"), other]
    weighted = {
        f"sum_{place}": Sum(F("photo") * term, output_field=BigIntegerField())
        for place, term in enumerate(terms)
    }
    if listings is None:
        listings = Listing.objects.all()
    else:
        members = members.filter(listing__in=listings.values("pk"))
    grouped = members.values_list("listing")
    sums = {row[0]: row for row in grouped.annotate(Max("photo__labelled_at"), **weighted)}
    return [(*row, sums.get(row[0])) for row in listings.values_list("pk", "name", "claim__name")]


def _photo_rows() -> QuerySet[Any]:
    columns = "pk", "name", "claim__name", "answer", "label_model", "label_other"
    return checks.lone_photos().values_list(*columns)


def _waiting() -> set[Key]:
    photos = Photo.objects.filter(job__in=Job.objects.active()).order_by()
    pairs = photos.values_list("pk", "listings")
    return {key for photo, listing in pairs for key in ((False, photo), (True, listing))}


def _checks(keys: list[Key]) -> dict[Key, checks.Check]:
    listings = Listing.objects.filter(pk__in=[pk for is_listing, pk in keys if is_listing])
    photos = Photo.objects.filter(pk__in=[pk for is_listing, pk in keys if not is_listing])
    return {
        (True, check.listing.pk) if check.listing else (False, check.shots[0].photo): check
        for check in checks.check_listings(listings) + checks.check_each(photos)
    }
