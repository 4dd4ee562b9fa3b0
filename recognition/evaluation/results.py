"""From photos' measurements and labels to each method's results, and their stored form."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from io import BytesIO
from typing import Any

import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.camera import Camera
from carsite.vision.progress import Progress, reported, silent
from recognition.evaluation import metrics, training
from recognition.evaluation.copies import copy_groups
from recognition.evaluation.methods import ALIGNED, CAR, CHAMFER, METHODS, ORIENTATION, RECALL
from recognition.evaluation.metrics import Outcome
from recognition.evaluation.training import Lesson
from recognition.matching.answers import OTHER
from recognition.matching.verifier import Verifier, default_verifier

Json = dict[str, Any]
Measured = Mapping[str, Json]  # one photo's records, as `Bench` makes them


@dataclass(frozen=True, eq=False)
class Results:
    """P photos against M models."""

    models: list[str]
    truth: Array  # (P,) a model's index, or M for "other"
    groups: Array  # (P,) near-copies share a number
    boxes: Array  # (P, 4); NaN where no car was found
    azimuths_deg: Array  # (P,) NaN where nothing was aligned
    scores: dict[str, Array]  # (P, M) of our alignments, by name
    outcomes: dict[str, Outcome]  # by method
    lessons: dict[str, list[Lesson | None]]  # by method, where it has per-model regressions

    @property
    def labels(self) -> list[str]:
        return [*self.models, OTHER]


def score_photos(
    measured: Sequence[Measured],
    labels: Sequence[str],
    models: list[str],
    methods: Sequence[str],
    verifier: Verifier | None,
    recall: float = RECALL,
    report: Progress = silent,
) -> Results:
    """With no `verifier`, recognition's methods are trained here, and their scores held out."""
    column = {model: index for index, model in enumerate(models)}
    truth = np.array([column.get(label, len(models)) for label in labels])
    groups = copy_groups([photo[CAR]["fingerprint"] for photo in measured])

    def table(measurement: str, score: str) -> Array:
        values = np.full((len(measured), len(models)), np.nan)
        for row, photo in zip(values, measured, strict=True):
            for model, found in photo[measurement]["models"].items():
                row[column[model]] = found["scores"].get(score, np.nan)
        return values

    names = {name for each in default_verifier().regressions.values() for name in each.weights}
    scores = {name: table(ALIGNED, name) for name in sorted(names | {CHAMFER, ORIENTATION})}
    outcomes, lessons = {}, {}
    for name in reported("cross-validating", methods, report):
        method = METHODS[name]
        if method.features:
            used = {score: table(method.measurement, score) for score in method.features}
            outcomes[name], lessons[name] = training.cross_validate(used, truth, groups, recall)
        elif verifier is None:
            outcomes[name], lessons[name] = training.train(
                name, scores, models, truth, groups, recall
            )
        else:
            answers = [
                column.get(photo[name].get("label", OTHER), len(models)) for photo in measured
            ]
            thresholds = np.array([verifier.threshold(name, model) for model in models])
            outcomes[name] = training.with_held_out_thresholds(
                np.nan_to_num(table(name, "probability")),
                np.array(answers),
                truth,
                groups,
                thresholds,
            )
    boxes = np.array([photo[CAR]["box"] or [np.nan] * 4 for photo in measured])
    azimuths = np.array([_azimuth_deg(*pair) for pair in zip(measured, labels, strict=True)])
    return Results(models, truth, groups, boxes, azimuths, scores, outcomes, lessons)


def best_alignment(aligned: Json, label: str) -> Json | None:
    """Of an ALIGNED record: the labelled model's alignment, or else the closest."""
    laid = aligned["models"]
    closest = min(laid.values(), key=lambda each: each["scores"][ORIENTATION], default=None)
    return laid.get(label, closest)


def summarise(results: Results, method: str) -> Json:
    """A line of `evaluate --json`."""
    outcome, truth = results.outcomes[method], results.truth
    weights = metrics.resampled(results.groups)
    estimates = {
        name: metrics.estimate(values)
        for name, values in metrics.figures(outcome, truth, weights).items()
    }

    def about(model: int) -> Json:
        scores, positive = outcome.probability[:, model], truth == model
        value, interval = metrics.estimate(metrics.average_precision(scores, positive, weights))
        return {"ap": value, "interval": interval, "photos": int(positive.sum())}

    return {
        "method": method,
        **{name: value for name, (value, _) in estimates.items()},
        "intervals": {name: interval for name, (_, interval) in estimates.items()},
        "per_model": {
            results.models[m]: about(m) for m in np.unique(truth) if m < len(results.models)
        },
        "labels": results.labels,
        "confusion": metrics.confusion(truth, outcome.own_answers, len(results.labels)).tolist(),
    }


PER_PHOTO = ("truth", "groups", "boxes", "azimuths_deg")
OUTCOME_PARTS = [field.name for field in fields(Outcome)]


def dump_results(results: Results) -> bytes:
    header = {
        "models": results.models,
        "scores": list(results.scores),
        "methods": list(results.outcomes),
        "lessons": {
            method: [lesson and asdict(lesson) for lesson in lessons]
            for method, lessons in results.lessons.items()
        },
    }
    arrays = {name: getattr(results, name) for name in PER_PHOTO}
    arrays |= {
        part: [getattr(o, part) for o in results.outcomes.values()] for part in OUTCOME_PARTS
    }
    arrays |= {"scores": list(results.scores.values()), "header": json.dumps(header).encode()}
    out = BytesIO()
    np.savez_compressed(out, allow_pickle=False, **arrays)
    return out.getvalue()


def load_results(data: bytes) -> Results:
    arrays = np.load(BytesIO(data), allow_pickle=False)
    header = json.loads(arrays["header"].item())
    outcomes = map(Outcome, *(arrays[part] for part in OUTCOME_PARTS))
    return Results(
        models=header["models"],
        **{name: arrays[name] for name in PER_PHOTO},
        scores=dict(zip(header["scores"], arrays["scores"], strict=True)),
        outcomes=dict(zip(header["methods"], outcomes, strict=True)),
        lessons={
            method: [lesson and Lesson(**lesson) for lesson in lessons]
            for method, lessons in header["lessons"].items()
        },
    )


def _azimuth_deg(photo: Measured, label: str) -> float:
    laid = best_alignment(photo[ALIGNED], label)
    return Camera.from_json(laid["camera"]).azimuth_deg if laid else np.nan
