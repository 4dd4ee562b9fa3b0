"""The verdicts on listings and on lone claimed photos.

These are worked out when asked for. `rulings` stores them, for lists to count and filter.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from carsite.jobs.models import ACTIVE
from recognition.matching.answers import OTHER
from recognition.models import Candidate, Listing, Photo
from recognition.sheets import write_sheet
from recognition.verdicts import Consensus, Vote, judge_group
from reconstruction.models import CarModel

TITLES = {
    "mismatch": "Claim fails",
    "mixed": "Mixed cars",
    "unsure": "Claim unsure",
    "match": "Claim holds",
    "consistent": "Photos agree",
    "unusable": "No usable photo",
    "waiting": "Waiting",
}
FLAGGED = ("mismatch", "mixed")
NEGLIGIBLE = 0.001  # most candidates are less probable, and no verdict turns on them
COLUMNS = "listing,verdict,claimed model,answer,probability,photos,usable photos,stray photos,page"
COVERING = Listing.objects.filter(photos=OuterRef("pk"), claim=OuterRef("claim"))
LONE = Q(~Exists(COVERING), claim__isnull=False, deleted_at=None)  # no listing makes its claim


class Shot(NamedTuple):
    photo: int
    name: str
    digest: str
    waiting: bool
    vote: Vote


@dataclass(frozen=True)
class Check:
    listing: Listing | None  # none for a photo with a claim of its own
    claim: str | None
    shots: list[Shot]

    @cached_property
    def consensus(self) -> Consensus:
        return judge_group([shot.vote for shot in self.shots], self.claim)

    @property
    def verdict(self) -> str:
        return "waiting" if any(shot.waiting for shot in self.shots) else self.consensus.verdict

    @property
    def title(self) -> str:
        return TITLES[self.verdict]

    @property
    def pk(self) -> int:
        return self.listing.pk if self.listing else self.shots[0].photo

    @property
    def name(self) -> str:
        return self.listing.name if self.listing else self.shots[0].name

    @property
    def url(self) -> str:
        if self.listing:
            return self.listing.get_absolute_url()
        return reverse("recognition:photo", args=[self.pk])

    @property
    def usable(self) -> int:
        return sum(shot.vote.label is not None for shot in self.shots)

    @property
    def strays(self) -> list[Shot]:
        return [self.shots[place] for place in self.consensus.strays]

    @property
    def agreeing(self) -> list[Shot]:
        return [shot for shot in self.shots if shot.vote.label and shot not in self.strays]


def check_listing(listing: Listing) -> Check:
    (check,) = check_listings(Listing.objects.filter(pk=listing.pk))
    return check


def check_listings(listings: QuerySet[Listing]) -> list[Check]:
    members = Listing.photos.through.objects.filter(listing__in=listings.values("pk"))
    shots, models = _shots(Photo.objects.filter(pk__in=members.values("photo"))), _model_names()
    by_listing = defaultdict(list)
    for listing, photo in members.order_by("pk").values_list("listing", "photo"):
        if photo in shots:  # it is not in the bin
            by_listing[listing].append(shots[photo])
    return [Check(each, models.get(each.claim_id), by_listing[each.pk]) for each in listings]


def check_photo(photo: Photo) -> Check:
    (check,) = check_each(Photo.objects.filter(pk=photo.pk))
    return check


def check_each(photos: QuerySet[Photo]) -> list[Check]:
    claims = dict(photos.values_list("pk", "claim__name"))
    return [Check(None, claims[pk], [shot]) for pk, shot in _shots(photos).items() if pk in claims]


def _model_names() -> dict[int | None, str]:
    return dict(CarModel.with_deleted.values_list("pk", "name"))


def _shots(photos: QuerySet[Photo]) -> dict[int, Shot]:
    """A person's label outweighs the answer."""
    models = _model_names()
    probabilities: dict[int, dict[str, float]] = defaultdict(dict)
    for answer, model, probability in Candidate.objects.filter(
        prediction__in=photos.values("answer"), probability__gte=NEGLIGIBLE
    ).values_list("prediction", "build__sequence__car_model", "probability"):
        probabilities[answer][models[model]] = probability

    def shot(row: Any) -> Shot:
        label = OTHER if row.label_other else models.get(row.label_model)
        answer = OTHER if row.answer__other else models.get(row.answer__car_model)
        vote = Vote.certain(label) if label else Vote(answer, probabilities[row.answer])
        return Shot(row.pk, row.name, row.digest, row.job__state in ACTIVE, vote)

    columns = ["pk", "name", "digest", "job__state", "label_model", "label_other", "answer"]
    rows: Any = photos.values_list(*columns, "answer__car_model", "answer__other", named=True)
    return {row.pk: shot(row) for row in rows}


def check_json(check: Check) -> dict[str, Any]:
    return {
        "listing": check.listing and check.listing.name,
        "verdict": check.verdict,
        "claim": check.claim,
        "label": check.consensus.label,
        "probability": check.consensus.probability,
        "usable": check.usable,
    }


def checks_csv(checks: Iterable[Check], site_url: str) -> bytes:
    rows = [
        [
            check.name,
            check.verdict,
            check.claim or "",
            check.consensus.label or "",
            round(check.consensus.probability or 0, 3) if check.usable else "",
            len(check.shots),
            check.usable,
            " | ".join(f"{shot.name} ({shot.vote.label})" for shot in check.strays),
            site_url.rstrip("/") + check.url,
        ]
        for check in checks
    ]
    return write_sheet([COLUMNS.split(","), *rows])
