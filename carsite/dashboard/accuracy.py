"""How each model fares on the photos that people have labelled with it."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Count, F, Q

from recognition.models import Photo

GOOD_PERCENT, FAIR_PERCENT = 90, 70  # they only colour a badge


class Accuracy(NamedTuple):
    answered: int = 0  # the photos that have the model's label and an answer
    right: int = 0  # those of them whose answer is the model

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means no miss."""
        return 100 * self.right // max(self.answered, 1)

    @property
    def grade(self) -> str:
        if self.percent >= GOOD_PERCENT:
            return "good"
        return "warn" if self.percent >= FAIR_PERCENT else "bad"

    @property
    def missed(self) -> int:
        return self.answered - self.right


def accuracies(models: Collection[int] | None = None) -> dict[int, Accuracy]:
    """By the model's id, for these models or for all. Those with no such photo are left out."""
    chosen = Q(label_model__isnull=False) if models is None else Q(label_model__in=models)
    right = Count("pk", filter=Q(answer__car_model=F("label_model")))
    photos = Photo.objects.filter(chosen, answer__error="").order_by()
    counts = photos.values_list("label_model").annotate(answered=Count("pk"), right=right)
    return {model: Accuracy(*tally) for model, *tally in counts}
