"""What pages and commands read about photos, in a fixed number of queries."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Prefetch, Q, QuerySet

from carsite.jobs.models import RETRIABLE
from recognition import duplicates
from recognition.matching.answers import NO_CAR, UNUSABLE_VIEW
from recognition.models import Alignment, Candidate, Photo, Prediction, Verdict
from reconstruction.models import Build

NAMED = Q(answer__car_model__isnull=False)
LABELLED = Q(label_model__isnull=False) | Q(label_other=True)
AGREED = Q(label_model=F("answer__car_model")) | Q(label_other=True, answer__other=True)
# Given `answer__error=""`, SQLite would start from the answers, which takes three times as long.
USABLE = Q(answer__error__lte="")
DISPUTED = LABELLED & USABLE & ~AGREED
UNKNOWN = Q(label_other=True) | Q(label_model=None, answer__other=True)  # a car with no model
FILTERS = {  # key: the title of its tab, and the photos under it
    "named": ("Named", NAMED),
    "other": ("Other", Q(answer__other=True)),
    "close": ("Close calls", Q(answer__close_call=True) & ~LABELLED),
    "disputed": ("Label differs", DISPUTED),
    "claims": ("Failed claims", Q(answer__verdict=Verdict.MISMATCH)),
    "unlabelled": ("No label", ~LABELLED),
    "unanswered": ("No answer", Q(answer=None) | Q(answer__error__gt="")),
}
ERRORS = {  # as FILTERS
    "wrong": ("Wrong answer", DISPUTED),
    "confused": ("Taken for another model", DISPUTED & NAMED & Q(label_other=False)),
    "missed": ("A model taken for other", Q(label_model__isnull=False, answer__other=True)),
    "invented": ("Other taken for a model", NAMED & Q(label_other=True)),
    "no-car": ("No car found", Q(error=NO_CAR)),
    "unusable": ("Unusable view", Q(answer__error=UNUSABLE_VIEW)),
    "failed": ("Job failed or cancelled", Q(job__state__in=RETRIABLE)),
    "none": ("Right answer", AGREED),
}


@dataclass(frozen=True)
class Car:
    prediction: Prediction
    candidates: list[Candidate]  # best first

    @property
    def best(self) -> Candidate | None:
        """The answer, or else the likeliest. Trained thresholds may pass over the likeliest."""
        return self._candidate_of(self.prediction.car_model_id) or next(iter(self.candidates), None)

    @property
    def drawn(self) -> list[Candidate]:
        return [each for each in self.candidates if each.alignment and each.alignment.strokes]

    @property
    def claimed(self) -> Candidate | None:
        return self._candidate_of(self.prediction.claim_id)

    def _candidate_of(self, model_id: int | None) -> Candidate | None:
        return next((each for each in self.candidates if each.car_model.pk == model_id), None)


@dataclass(frozen=True)
class PhotoCard:
    photo: Photo
    cars: list[Car]  # the main one first
    copies: duplicates.Tally | None  # of its group of near-duplicates, itself included

    @property
    def main(self) -> Car | None:
        return self.cars[0] if self.cars else None

    @property
    def waiting(self) -> bool:
        return self.photo.job is not None and self.photo.job.is_active


def photos() -> QuerySet[Photo]:
    return Photo.objects.select_related("job", "label_model", "claim")


def to_review(among: QuerySet[Photo]) -> QuerySet[Photo]:
    """Answered photos that nobody has labelled, the least certain first."""
    unlabelled = among.exclude(LABELLED)
    return unlabelled.filter(answer__margin__isnull=False).order_by("answer__margin", "pk")


def photo_cards(
    shown: Iterable[Photo], *, best_only: bool = True, drawn: bool = True
) -> list[PhotoCard]:
    """Cards that will not be `drawn` do without the strokes, which are most of their bulk."""
    by_id = {photo.pk: photo for photo in shown}
    found = Prediction.objects.filter(detection__photo__in=by_id).order_by("detection__rank")
    predictions = list(found.select_related("detection", "car_model", "claim"))
    rows = _candidates(drawn, framed=drawn and not best_only).filter(prediction__in=predictions)
    best = Q(rank=0) | Q(build__sequence__car_model=F("prediction__car_model"))
    candidates = defaultdict(list)
    for candidate in rows.filter(best) if best_only else rows:
        candidates[candidate.prediction_id].append(candidate)
    cars = defaultdict(list)
    for prediction in predictions:
        prediction.detection.photo = by_id[prediction.detection.photo_id]
        cars[prediction.detection.photo_id].append(Car(prediction, candidates[prediction.pk]))
    copies = duplicates.tallies_of(by_id.values())
    return [PhotoCard(photo, cars[pk], copies.get(photo.copy_group)) for pk, photo in by_id.items()]


def _candidates(drawn: bool, framed: bool) -> QuerySet[Candidate]:
    """Many candidates share a build, so builds are read once, and only what names them."""
    builds = Build.objects.select_related("sequence__car_model")
    named = builds.only("digest", "sequence__car_model__name")
    rows = Candidate.objects.prefetch_related(Prefetch("build", named))
    rows = rows.select_related("alignment__view__frame" if framed else "alignment__view")
    return rows.defer("alignment__view__outline", *([] if drawn else ["alignment__strokes"]))


def photo_line(given: str, answer: dict[str, Any], started: float) -> dict[str, Any]:
    """A line of `recognize --json`, for work begun at that `perf_counter`."""
    return {"photo": given, **answer, "seconds": round(time.perf_counter() - started, 3)}


def answer_json(photo: Photo) -> dict[str, Any]:
    return card_json(photo_cards([photo], best_only=False, drawn=False)[0])


def card_json(card: PhotoCard) -> dict[str, Any]:
    cars = [_car_json(car) for car in card.cars]
    return cars[0] | {"others": cars[1:]} if cars else no_answer_json(card.photo.error)


def no_answer_json(error: str) -> dict[str, Any]:
    return {
        "label": None,
        "error": error,
        "box": None,
        "close_call": False,
        "claim": None,
        "candidates": [],
        "others": [],
    }


def _car_json(car: Car) -> dict[str, Any]:
    prediction = car.prediction
    claim = car.claimed and {
        "model": car.claimed.car_model.name,
        "verdict": str(prediction.verdict),
        "probability": car.claimed.probability,
    }
    return {
        "label": prediction.label,
        "error": prediction.error or None,
        "box": [round(side) for side in prediction.detection.box],
        "close_call": prediction.close_call,
        "claim": claim,
        "candidates": [
            {
                "model": candidate.car_model.name,
                "probability": candidate.probability,
                "scores": candidate.scores,
                **_alignment_json(candidate.alignment),
            }
            for candidate in car.candidates
        ],
    }


def _alignment_json(alignment: Alignment | None) -> dict[str, Any]:
    columns = ("chamfer", "orientation", "azimuth_deg", "camera", "start")
    fields = {column: alignment and getattr(alignment, column) for column in columns}
    return fields | {"frame": alignment and alignment.view.name}
