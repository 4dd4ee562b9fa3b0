"""Matches a sheet's rows, or folders' names, to photos and models, and then applies them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from typing import Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from recognition import listings, services
from recognition.cards import LABELLED
from recognition.matching.answers import OTHER
from recognition.models import Arrival, Photo, in_parts
from recognition.sheets import PathIndex, Row, SheetError
from reconstruction import names
from reconstruction.geometry.file_names import path_of
from reconstruction.models import CarModel

T = TypeVar("T")
Locate = Callable[[Row], tuple[str, Sequence[T]]]  # a row's listing and photos, or SheetError


@dataclass(frozen=True)
class Match(Generic[T]):
    row: Row
    photos: Sequence[T]  # ids on the site, or paths for the command
    listing: str
    claim: CarModel | None
    label: str


@dataclass
class Plan(Generic[T]):
    matches: list[Match[T]] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)  # skipped places, and why

    @cached_property
    def photo_count(self) -> int:
        return len({photo for match in self.matches for photo in match.photos})

    @property
    def match_count(self) -> int:
        """A photo counts once for each row that names it."""
        return sum(len(match.photos) for match in self.matches)

    @property
    def listing_count(self) -> int:
        return len({names.name_key(match.listing) for match in self.matches} - {""})

    @cached_property
    def reasons(self) -> list[tuple[str, list[str]]]:
        """Each problem once, with the places that have it."""
        places = defaultdict(list)
        for place, reason in self.problems:
            places[reason].append(place)
        return list(places.items())

    @property
    def readings(self) -> list[tuple[tuple[str, str, str], int]]:
        """How often each claim and label is written, and the model that it was taken for."""
        counts: Counter[tuple[str, str, str]] = Counter()
        for match in self.matches:
            if match.claim:
                counts["Claim", match.row.claim, match.claim.name] += len(match.photos)
            if match.label:
                counts["Label", match.row.label, match.label] += len(match.photos)
        return sorted(counts.items())


def match_rows(rows: Iterable[Row], locate: Locate[T]) -> Plan[T]:
    """Changes nothing."""
    plan: Plan[T] = Plan()
    claimable, spellings = cache(services.claimable), services.label_spellings()
    said: dict[Hashable, tuple[str, Row]] = {}

    def agree(subject: Hashable, value: str, row: Row) -> None:
        if not value:
            return
        earlier, where = said.setdefault(subject, (value, row))
        if earlier != value:
            raise SheetError(_contradiction(where.place, earlier, value))

    for row in rows:
        try:
            row.check()
            listing, photos = locate(row)
            claim = claimable(row.claim) if row.claim else None
            label = services.label_named(row.label, spellings)
            if listing:
                listings.check_name(listing)
            for photo in photos:
                agree(("claim", names.name_key(listing) or (photo,)), str(claim or ""), row)
                agree(("label", photo), label, row)
            plan.matches.append(Match(row, photos, listing, claim, label))
        except SheetError as error:
            plan.problems.append((row.place, str(error)))
        except ValidationError as error:
            plan.problems.append((row.place, error.messages[0]))
    return plan


def _contradiction(place: str, earlier: str, value: str) -> str:
    return f"{place} says {earlier}, and this says {value}. Keep one."


def match_sheet(rows: Iterable[Row]) -> Plan[int]:
    return match_rows(rows, SiteIndex().locate)


class SiteIndex:
    """Photos go by the paths that they were uploaded under, and “A17” may mean “lot/A17”."""

    def __init__(self) -> None:
        arrivals = Arrival.objects.filter(photo__deleted_at=None)
        self._photos = PathIndex(arrivals.values_list("path", "photo"))
        self._members: dict[str, list[int]] = defaultdict(list)
        self._joined: dict[int, list[str]] = defaultdict(list)
        for key, photo in Photo.objects.exclude(listings=None).values_list("listings__key", "pk"):
            self._members[key].append(photo)
            self._joined[photo].append(key)
        self._listings = PathIndex(((key, key) for key in self._members), "listing")

    def locate(self, row: Row) -> tuple[str, list[int]]:
        key = names.name_key(row.listing)
        if key and not row.photo:
            key = key if key in self._members else self._listings.find(row.listing)
            return key, self._members[key]
        photo = self._photos.find(row.photo)
        longer = (each for each in self._joined[photo] if key and each.endswith(f"/{key}"))
        return next(longer, row.listing), [photo]


def match_folders() -> Plan[int]:
    """Labels for the unlabelled photos, from the names of the folders that they came in."""
    plan: Plan[int] = Plan()
    spellings, by_folder = services.label_spellings(), defaultdict(list)
    said: dict[int, tuple[str, str]] = {}  # a photo's first label, and the path that gave it

    @cache  # thousands of files share a folder
    def read(parent: str) -> tuple[str, str | None, str]:
        folder = path_of(parent).name
        return folder, spellings.get(names.name_key(folder)), services.no_such_model(folder)

    unlabelled = Photo.objects.exclude(LABELLED).filter(arrivals__isnull=False)
    for path, photo in unlabelled.order_by("pk", "arrivals").values_list("arrivals__path", "pk"):
        folder, label, unknown = read(path.replace("\\", "/").rpartition("/")[0])
        if label is None:
            plan.problems.append((path, unknown))
        elif label:
            earlier, where = said.setdefault(photo, (label, path))
            if earlier == label:
                by_folder[folder, label].append(photo)
            else:
                plan.problems.append((path, _contradiction(where, earlier, label)))
    for (folder, label), photos in by_folder.items():
        plan.matches.append(Match(Row(folder, label=folder), photos, "", None, label))
    return plan


def replaced_labels(plan: Plan[int]) -> int:
    """How many photos have another label than the one that the plan gives them."""
    planned = {photo: each.label for each in plan.matches if each.label for photo in each.photos}
    labelled = Photo.objects.filter(LABELLED).values_list("pk", "label_model__name")
    return sum(pk in planned and planned[pk] != (name or OTHER) for pk, name in labelled)


def apply(plan: Plan[int], seen: datetime | None = None) -> int:
    """Returns how many photos keep a label that they were given after the preview was `seen`.

    A blank cell changes nothing. The writes are short, so that workers are not held up.
    """
    spared = sum(
        services.label_photos(photos, match.label, seen).spared
        for match, photos in _alike(plan, lambda match: match.label)
    )
    for match, photos in _alike(plan, lambda match: None if match.listing else match.claim):
        photos.update(claim=match.claim)
    for match, photos in _alike(plan, lambda match: match.listing and (match.listing, match.claim)):
        listings.group(photos, match.listing, match.claim)
    if any(match.claim for match in plan.matches):
        services.request_claim_checks()
    return spared


def _alike(
    plan: Plan[int], says: Callable[[Match[int]], Hashable]
) -> Iterator[tuple[Match[int], QuerySet[Photo]]]:
    """The photos of the matches that say the same, with one of those matches."""
    groups = defaultdict(list)
    for match in filter(says, plan.matches):
        groups[says(match)].append(match)
    for group in groups.values():
        for some in in_parts([photo for match in group for photo in match.photos]):
            yield group[0], Photo.objects.filter(pk__in=some)
