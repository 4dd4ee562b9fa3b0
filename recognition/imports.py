"""Matches a sheet's rows, or folders' names, to photos and models, and then applies them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db import transaction

from recognition import listings, services
from recognition.models import Arrival, Photo
from recognition.sheets import PathIndex, Row, SheetError
from reconstruction import names
from reconstruction.geometry.file_names import path_of
from reconstruction.models import CarModel

T = TypeVar("T")


@dataclass(frozen=True)
class Match(Generic[T]):
    row: Row
    photo: T  # an id on the site, or a path for the command
    claim: CarModel | None
    label: str


@dataclass
class Plan(Generic[T]):
    matches: list[Match[T]] = field(default_factory=list)
    problems: list[tuple[Row, str]] = field(default_factory=list)  # the rows that are skipped

    @property
    def listing_count(self) -> int:
        return len({names.name_key(match.row.listing) for match in self.matches} - {""})

    @property
    def reasons(self) -> list[tuple[str, list[str]]]:
        """Each problem once, with the places that have it."""
        places = defaultdict(list)
        for row, reason in self.problems:
            places[reason].append(row.place)
        return list(places.items())

    @property
    def readings(self) -> list[tuple[tuple[str, str, str], int]]:
        """How often each claim and label is written, and the model that it was taken for."""
        claims = [("Claim", m.row.claim, m.claim.name) for m in self.matches if m.claim]
        labels = [("Label", m.row.label, m.label) for m in self.matches if m.label]
        return sorted(Counter(claims + labels).items())


def match_rows(rows: Iterable[Row], find: Callable[[str], T]) -> Plan[T]:
    """Changes nothing. `find` turns a cell into a photo, or raises SheetError."""
    plan: Plan[T] = Plan()
    claimable, label_named = cache(services.claimable), cache(services.label_named)
    said: dict[Hashable, tuple[str, Row]] = {}

    def agree(subject: Hashable, value: str, row: Row) -> None:
        earlier, where = said.setdefault(subject, (value, row))
        if earlier != value:
            raise SheetError(f"{where.place} says {earlier}, and this says {value}. Keep one.")

    for row in rows:
        try:
            photo = find(row.photo)
            claim = claimable(row.claim) if row.claim else None
            label = label_named(row.label)
            if row.listing:
                listings.check_name(row.listing)
            if claim:
                agree(("claim", names.name_key(row.listing) or (photo,)), claim.name, row)
            if label:
                agree(("label", photo), label, row)
            plan.matches.append(Match(row, photo, claim, label))
        except SheetError as error:
            plan.problems.append((row, str(error)))
        except ValidationError as error:
            plan.problems.append((row, error.messages[0]))
    return plan


def match_sheet(rows: Iterable[Row]) -> Plan[int]:
    """Cells name photos by the paths that they were uploaded under."""
    arrivals = Arrival.objects.filter(photo__deleted_at=None).values_list("path", "photo")
    return match_rows(rows, PathIndex(arrivals).find)


def match_folders() -> Plan[int]:
    """Labels for the unlabelled photos, from the names of the folders that they came in."""
    unlabelled = Photo.objects.filter(label_model=None, label_other=False)
    photos, rows = {}, []
    for path, photo in Arrival.objects.filter(photo__in=unlabelled).values_list("path", "photo"):
        if folder := path_of(path).parent.name:
            cell = f"{photo}/{path}"  # two photos may have come under one path
            photos[cell] = photo
            rows.append(Row(path, cell, label=folder))
    return match_rows(rows, photos.__getitem__)


@transaction.atomic
def apply(plan: Plan[int]) -> None:
    """A blank cell changes nothing."""
    photos = Photo.objects.in_bulk({match.photo for match in plan.matches})
    for match in plan.matches:
        photo = photos[match.photo]
        if match.label:
            services.set_label(photo, match.label)
        if match.row.listing:
            listings.file_under(photo, match.row.listing, match.claim)
        elif match.claim:
            Photo.objects.filter(pk=photo.pk).update(claim=match.claim)
    if any(match.claim or match.row.listing for match in plan.matches):
        services.request_claim_checks()
