"""Listings, and photos with a claim of their own, as one list to count, filter and page."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, F, Q, QuerySet, Value, When

from carsite.jobs.models import Job
from recognition import checks, rulings
from recognition.models import Listing, Photo, in_parts
from reconstruction.names import name_key

Key = tuple[bool, int]  # whether it is a listing, and its id or else its one photo's


@dataclass(frozen=True)
class Index:
    """The listings, the newest first, and then the photos. It yields their checks."""

    listings: QuerySet[Any]
    photos: QuerySet[Any]

    def named(self, name: str) -> "Index":
        return Index(self.listings.filter(key=name_key(name)), self.photos.none())

    def searched(self, words: list[str]) -> "Index":
        listings, photos = self.listings, self.photos
        for word in words:
            claimed = Q(claim__key__contains=name_key(word))
            listings = listings.filter(claimed | Q(key__contains=name_key(word)))
            named = Q(name__iregex=re.escape(word))  # SQLite's LIKE folds only ASCII
            photos = photos.filter(claimed | named)
        return Index(listings, photos)

    def having(self, verdict: str) -> "Index":
        wanted = Q(shown__in=meant_by(verdict))
        return Index(self.listings.filter(wanted), self.photos.filter(wanted))

    def tally(self) -> Counter[str]:
        """How many have each verdict."""
        tally: Counter[str] = Counter()
        for rows in (self.listings, self.photos):
            tally.update(dict(rows.values_list("shown").annotate(Count("pk"))))
        return tally

    def count(self) -> int:
        return self.listings.count() + self.photos.count()

    def __getitem__(self, page: slice) -> list[checks.Check]:
        return _checks(list(self._keys()[page]))

    def __iter__(self) -> Iterator[checks.Check]:
        return (check for some in in_parts(list(self._keys())) for check in _checks(some))

    def _keys(self) -> QuerySet[Any]:
        listings, photos = (
            rows.annotate(listed=Value(listed)).values_list("listed", "id")
            for rows, listed in [(self.listings, True), (self.photos, False)]
        )
        return listings.union(photos, all=True).order_by("-listed", "-id")


def current() -> Index:
    rulings.catch_up()
    queued = Q(job__in=Job.objects.active())
    members = Listing.photos.through.objects.filter(photo__in=Photo.objects.filter(queued))
    return Index(
        _shown(Listing.objects.all(), waiting=Q(pk__in=members.values("listing"))),
        _shown(Photo.objects.filter(verdict__in=checks.TITLES), waiting=queued),
    )


def meant_by(verdict: str) -> list[str]:
    """`verdict` is one of `checks.TITLES`, "flagged" or "all"."""
    return {"flagged": [*checks.FLAGGED], "all": [*checks.TITLES]}.get(verdict, [verdict])


def _shown(rows: QuerySet[Any], waiting: Q) -> QuerySet[Any]:
    shown = Case(When(waiting, then=Value("waiting")), default=F("verdict"))
    return rows.annotate(shown=shown).order_by()


def _checks(keys: list[Key]) -> list[checks.Check]:
    listings = Listing.objects.filter(pk__in=[pk for is_listing, pk in keys if is_listing])
    photos = Photo.objects.filter(pk__in=[pk for is_listing, pk in keys if not is_listing])
    return checks.check_listings(listings) + checks.check_each(photos)
