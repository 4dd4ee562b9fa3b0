"""The ways to narrow and order the photos, which the grid, its actions and the API share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce, Lower

from carsite.converters import MAX_ID
from recognition import cards
from recognition.matching.answers import OTHER
from recognition.models import Arrival, Photo
from recognition.studies.models import Member, PhotoSet
from reconstruction import names
from reconstruction.web import cleaned

LAST = Value(2.0)  # beyond any probability, for photos that have none
ORDERS = {  # key: its title, and what rises along it
    "newest": ("Newest first", None),
    "oldest": ("Oldest first", F("pk")),
    "name": ("By name", Lower("name")),
    "unsure": ("Least certain first", Coalesce("answer__margin", LAST)),
    "sure": ("Most probable first", Coalesce(-F("answer__probability"), LAST)),
}
BY_ID = {"model": "answer__car_model", "copies": "copy_group"}


def _id_field() -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)


def _choice_field(keys: dict[str, Any]) -> forms.ChoiceField:
    return forms.ChoiceField(required=False, choices={key: key for key in keys})


@dataclass(frozen=True)
class Paged:
    """Photos for a paginator. The rows that a page skips are not joined to other tables."""

    passing: QuerySet[Photo]
    in_order: QuerySet[Photo]

    def count(self) -> int:
        return self.passing.count()

    def __getitem__(self, page: slice) -> list[Photo]:
        ids = list(self.in_order.values_list("pk", flat=True)[page])
        found = cards.photos().in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]


class PhotoFilter(forms.Form):
    show = _choice_field(cards.FILTERS)
    error = _choice_field(cards.ERRORS)
    sort = _choice_field(ORDERS)
    q = forms.CharField(required=False, max_length=200)
    set = _id_field()
    model = _id_field()  # the answer's
    cluster = _id_field()
    copies = _id_field()
    answer = forms.CharField(required=False, max_length=200)
    label = forms.CharField(required=False, max_length=200)
    folder = forms.CharField(required=False, max_length=200)
    least = forms.FloatField(required=False, min_value=0, max_value=100)  # probability, in percent
    most = forms.FloatField(required=False, min_value=0, max_value=100)

    def photos(self) -> QuerySet[Photo]:
        """Raises ValidationError: a filter that was ignored would widen a bulk action."""
        found, rising = self._passing(), ORDERS[self.cleaned_data["sort"] or "newest"][1]
        return found if rising is None else found.annotate(place=rising).order_by("place", "-pk")

    def paged(self) -> Paged:
        return Paged(self._passing(), self.photos())

    def _passing(self) -> QuerySet[Photo]:
        asked = cleaned(self)
        return cards.photos().filter(*_by_kind(asked), *_by_name(asked), *_by_probability(asked))

    def photo_set(self) -> PhotoSet | None:
        chosen = self.cleaned_data["set"] if self.is_valid() else None
        return PhotoSet.objects.filter(pk=chosen).first() if chosen else None

    def neighbours(self, photo: Photo) -> tuple[Photo | None, Photo | None]:
        """The photos before and after it, even if it no longer passes the filters itself."""
        if not self.is_valid():
            return None, None
        photos, before, after = self.photos(), Q(pk__gt=photo.pk), Q(pk__lt=photo.pk)
        if (rising := ORDERS[self.cleaned_data["sort"] or "newest"][1]) is not None:
            place = Photo.objects.values_list(rising, flat=True).get(pk=photo.pk)
            before = Q(place__lt=place) | Q(before, place=place)
            after = Q(place__gt=place) | Q(after, place=place)
        return photos.filter(before).last(), photos.filter(after).first()


def _by_kind(asked: dict[str, Any]) -> Iterator[Q]:
    if asked["show"]:
        yield cards.FILTERS[asked["show"]][1]
    if asked["error"]:
        yield cards.ERRORS[asked["error"]][1]
    if asked["set"]:
        yield Q(pk__in=Member.objects.filter(photo_set=asked["set"]).values("photo"))
    if asked["cluster"]:
        yield Q(cards.UNKNOWN, cluster=asked["cluster"])
    yield from (Q((column, asked[field])) for field, column in BY_ID.items() if asked[field])


def _by_name(asked: dict[str, Any]) -> Iterator[Q]:
    for word in asked["q"].split():
        yield Q(name__icontains=word) | Q(answer__car_model__name__icontains=word)
    if key := names.name_key(asked["answer"]):
        yield Q(answer__other=True) if key == OTHER else Q(answer__car_model__key=key)
    if key := names.name_key(asked["label"]):
        yield Q(label_other=True) if key == OTHER else Q(label_model__key=key)
    if folder := asked["folder"].strip("/"):
        inside = Q(path__istartswith=f"{folder}/") | Q(path__icontains=f"/{folder}/")
        yield Q(pk__in=Arrival.objects.filter(inside).values("photo"))


def _by_probability(asked: dict[str, Any]) -> Iterator[Q]:
    if asked["least"] is not None:
        yield Q(answer__probability__gte=asked["least"] / 100)
    if asked["most"] is not None:
        yield Q(answer__probability__lte=asked["most"] / 100)
