"""Searching, filtering and sorting the models, which the page and the API share."""

from collections.abc import Iterable
from dataclasses import dataclass

from django import forms
from django.db.models import Count, Exists, F, Max, OuterRef, Q

from carsite.dashboard.accuracy import Accuracy, accuracies
from carsite.jobs.models import RETRIABLE
from carsite.vision.weights import EMBEDDER
from reconstruction.listing import ModelCard, mentioning, models_with_sequences
from reconstruction.models import BODY_STYLES, CarModel, Sequence
from reconstruction.web import cleaned

_SEQUENCES = Sequence.objects.filter(car_model=OuterRef("pk"))
_BUILT = Exists(_SEQUENCES.filter(build__isnull=False))
_WARNED = Q(build__warnings__0__isnull=False)
_OUTDATED = Q(build__isnull=False) & ~Q(**{f"build__networks__{EMBEDDER.repo}": EMBEDDER.revision})
_FAILED = Q(job__state__in=RETRIABLE)
_TROUBLED = Exists(_SEQUENCES.filter(Q(build=None) | _FAILED | _WARNED | _OUTDATED))
TABS = {  # key: the title of its tab, and the models under it
    "serving": ("In recognition", Q(_BUILT, archived_at=None)),
    "attention": ("Need attention", Q(~_BUILT | _TROUBLED, archived_at=None)),
    "archived": ("Archived", Q(archived_at__isnull=False)),
}
ORDERS = {
    "name": "By name",
    "newest": "Newest first",
    "residual": "Largest residual first",
    "accuracy": "Least accurate first",
    "photos": "Fewest photos first",
}


@dataclass(frozen=True)
class Tile(ModelCard):
    accuracy: Accuracy


class ModelFilter(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    show = forms.ChoiceField(required=False, choices={key: key for key in TABS})
    make = forms.CharField(required=False, max_length=200)
    body_style = forms.ChoiceField(required=False, choices={"": "Any body", **BODY_STYLES})
    order = forms.ChoiceField(required=False, choices=ORDERS)

    def ids(self) -> list[int]:
        """Of the models that pass, in the order asked for. Raises ValidationError."""
        asked = cleaned(self)
        models = CarModel.objects.filter(*self._tests(), TABS.get(asked["show"], ("", Q()))[1])
        if asked["order"] == "newest":
            models = models.order_by("-pk")
        if asked["order"] == "residual":
            worst = Max("sequences__build__tangency_px", filter=Q(sequences__deleted_at=None))
            models = models.alias(worst=worst).order_by(F("worst").desc(nulls_last=True), "key")
        ids = list(models.values_list("pk", flat=True))
        return _by_photos(ids, asked["order"]) if asked["order"] in ("accuracy", "photos") else ids

    def tab_counts(self) -> dict[str, int]:
        counts = {key: Count("pk", filter=test) for key, (_, test) in TABS.items()}
        return CarModel.objects.filter(*self._tests()).aggregate(all=Count("pk"), **counts)

    def _tests(self) -> list[Q]:
        asked = cleaned(self)
        tests = [mentioning(word) for word in asked["q"].split()]
        return tests + [Q(**{key: asked[key]}) for key in ("make", "body_style") if asked[key]]


def _by_photos(ids: list[int], order: str) -> list[int]:
    known = accuracies()
    if order == "photos":
        return sorted(ids, key=lambda pk: known.get(pk, Accuracy()).answered)
    tested = sorted((pk for pk in ids if pk in known), key=lambda pk: known[pk].percent)
    return tested + [pk for pk in ids if pk not in known]


def tiles(ids: Iterable[int]) -> list[Tile]:
    """In the order given, without those that have been deleted."""
    ids = list(ids)
    models, known = models_with_sequences().in_bulk(ids), accuracies(ids)
    return [
        Tile(models[pk], list(models[pk].sequences.all()), known.get(pk, Accuracy()))
        for pk in ids
        if pk in models
    ]


def makes() -> list[str]:
    named = CarModel.objects.exclude(make="").order_by().values_list("make", flat=True)
    return sorted(named.distinct(), key=str.casefold)
