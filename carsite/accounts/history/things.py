"""The thing that an address stands for: /photos/7/label/ and /api/photos/7 are both photo 7."""

import re
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from django.apps import apps

from carsite.accounts.models import ThingKind


@dataclass(frozen=True)
class Table:
    model: str  # by name, since those apps import this one
    kind: ThingKind
    name: str = "{0}"
    owner: str = "pk"  # the id that it is filed under: a frame's changes are its model's
    watched: tuple[str, ...] = ()  # the only values that the history ever stores


DETAILS = "name", "make", "body_style", "first_year", "last_year", "length_m", "wheelbase_m"
TABLES = {
    "model": Table("reconstruction.CarModel", ThingKind.MODEL, watched=DETAILS),
    "sequence": Table(
        "reconstruction.Sequence",
        ThingKind.MODEL,
        "{0.car_model}",
        owner="car_model_id",
        watched=("flip_front",),
    ),
    "build": Table(
        "reconstruction.Build", ThingKind.MODEL, "{0.sequence.car_model}", "sequence.car_model_id"
    ),
    "frame": Table(
        "reconstruction.Frame",
        ThingKind.MODEL,
        "{0} of {0.sequence.car_model}",
        owner="sequence.car_model_id",
        watched=("excluded",),
    ),
    "upload": Table("reconstruction.Upload", ThingKind.UPLOAD),
    "photo": Table("recognition.Photo", ThingKind.PHOTO, watched=("label", "claim", "method")),
    "listing": Table("recognition.Listing", ThingKind.LISTING, watched=("claim",)),
    "set": Table("studies.PhotoSet", ThingKind.SET),
    **dict.fromkeys(
        ["studies", "evaluation", "training", "keypoint-studies"],
        Table("studies.Study", ThingKind.STUDY),
    ),
    "job": Table("jobs.Job", ThingKind.JOB, "“{0}”"),
    "people": Table("accounts.User", ThingKind.PERSON, watched=("role", "is_active")),
    "invitation": Table("accounts.Invitation", ThingKind.INVITATION, "“{0}”"),
    "token": Table("accounts.ApiToken", ThingKind.TOKEN, "“{0}”"),
}
STEP = re.compile(rf"/({'|'.join(TABLES)})s?(?:/([0-9]{{1,18}}))?(?=[/?#]|$)")


@dataclass(frozen=True)
class Thing:
    """As it was at one moment. With no id, the address names only a kind of thing."""

    kind: str = ""
    id: int | None = None
    name: str = ""
    url: str = ""
    values: dict[str, str] = field(default_factory=dict)

    def differences(self, later: "Thing") -> str:
        return "; ".join(
            f"{key}: {old} → {new}"
            for key, old in self.values.items()
            if (new := later.values.get(key, old)) != old
        )


def thing_at(address: str) -> Thing:
    kind = ""
    for word, pk in STEP.findall(address):
        table = TABLES[word]
        kind = table.kind
        if pk and (row := apps.get_model(table.model)._base_manager.filter(pk=pk).first()):
            return _describe(table, row)
    return Thing(kind)


def _describe(table: Table, row: Any) -> Thing:
    return Thing(
        table.kind,
        attrgetter(table.owner)(row),
        table.name.format(row),
        row.get_absolute_url() if hasattr(row, "get_absolute_url") else "",
        {_title(key): _said(getattr(row, key)) for key in table.watched},
    )


def _title(key: str) -> str:
    return re.sub("^is_|_m$", "", key).replace("_", " ")


def _said(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "") else str(value)
