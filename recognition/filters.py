"""The ways to narrow the photos, which the grid, its bulk actions and the API share."""

from django import forms
from django.db.models import Q, QuerySet

from recognition import cards
from recognition.matching.answers import OTHER
from recognition.models import Arrival, Photo
from reconstruction import names
from reconstruction.web import MAX_ID, cleaned


class PhotoFilter(forms.Form):
    show = forms.ChoiceField(required=False, choices={key: key for key in cards.FILTERS})
    q = forms.CharField(required=False, max_length=200)
    model = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)  # the answer's id
    answer = forms.CharField(required=False, max_length=200)
    label = forms.CharField(required=False, max_length=200)
    folder = forms.CharField(required=False, max_length=200)
    least = forms.FloatField(required=False, min_value=0, max_value=100)  # probability, in percent
    most = forms.FloatField(required=False, min_value=0, max_value=100)

    def photos(self) -> QuerySet[Photo]:
        """Raises ValidationError: a filter that was ignored would widen a bulk action."""
        asked = cleaned(self)
        tests = [
            Q(name__icontains=word) | Q(answer__car_model__name__icontains=word)
            for word in asked["q"].split()
        ]
        if asked["show"]:
            tests.append(cards.FILTERS[asked["show"]][1])
        if asked["model"]:
            tests.append(Q(answer__car_model=asked["model"]))
        if key := names.name_key(asked["answer"]):
            tests.append(Q(answer__other=True) if key == OTHER else Q(answer__car_model__key=key))
        if key := names.name_key(asked["label"]):
            tests.append(Q(label_other=True) if key == OTHER else Q(label_model__key=key))
        if folder := asked["folder"].strip("/"):
            inside = Q(path__istartswith=f"{folder}/") | Q(path__icontains=f"/{folder}/")
            tests.append(Q(pk__in=Arrival.objects.filter(inside).values("photo")))
        if asked["least"] is not None:
            tests.append(Q(answer__probability__gte=asked["least"] / 100))
        if asked["most"] is not None:
            tests.append(Q(answer__probability__lte=asked["most"] / 100))
        return cards.photos().filter(*tests)
