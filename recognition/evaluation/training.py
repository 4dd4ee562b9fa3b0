"""Per-model regressions and thresholds, and scores that no photo had a part in (section 5)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from carsite.vision.arrays import Array, Mask
from recognition.evaluation.loocv import LAMBDAS, at_odds, fit_folds, folds_of
from recognition.evaluation.metrics import Outcome, likeliest
from recognition.matching.verifier import Regression, Verifier, default_verifier, expit

MIN_EXAMPLES = 5  # of each kind; with fewer, a model keeps the default verifier's judgement

Scores = Mapping[str, Array]  # (P, M) by name; NaN where the model was not tried


@dataclass(frozen=True)
class Lesson:
    """What one model learnt from all the photos."""

    weights: dict[str, float]  # for raw scores
    intercept: float
    threshold: float
    standardised: dict[str, float]  # the weights, for one standard deviation of each score
    strength: float  # λ
    losses: list[float]  # for each of LAMBDAS


@dataclass(frozen=True)
class TrainedVerifier(Verifier):
    """Judges a model by its lesson, and by the default regression if it has none."""

    lessons: Mapping[tuple[str, str], Lesson]  # by method and model

    def regression(self, method: str, model: str) -> Regression:
        lesson = self.lessons.get((method, model))
        if lesson is None:
            return super().regression(method, model)
        return Regression(lesson.weights, lesson.intercept)

    def threshold(self, method: str, model: str) -> float:
        lesson = self.lessons.get((method, model))
        return lesson.threshold if lesson else super().threshold(method, model)


def cross_validate(
    scores: Scores,
    truth: Array,
    groups: Array,
    recall: float,
    default: tuple[Regression, Outcome] | None = None,
) -> tuple[Outcome, list[Lesson | None]]:
    """Held-out results, and each model's lesson. Photos of one group are held out together.

    `default` is a regression to lean on, with its own outcome for models that have few photos.
    """
    features = np.stack(list(scores.values()), axis=-1)
    prior, fallback = default or (None, None)
    probability = fallback.probability.copy() if fallback else np.zeros(features.shape[:2])
    needed = fallback.recall_needed.copy() if fallback else np.ones(probability.shape)
    scored = np.isfinite(features).all(axis=2)
    odds = 1 / max(scored.sum(axis=1).max(), 1)  # each model tried is as likely as "other"
    lessons: list[Lesson | None] = []
    for model in range(features.shape[1]):
        tried = np.flatnonzero(scored[:, model])
        named = dict(zip(scores, features[tried, model].T, strict=True))
        positive = truth[tried] == model
        rows, held_out, lesson = _learn(named, positive, groups[tried], recall, prior, odds)
        probability[tried[rows], model], needed[tried[rows], model] = held_out
        lessons.append(lesson)
    return Outcome(probability, needed, likeliest(probability, needed < recall)), lessons


def train(
    method: str, scores: Scores, models: Sequence[str], truth: Array, groups: Array, recall: float
) -> tuple[Outcome, list[Lesson | None]]:
    """Cross-validate one of recognition's methods, leaning on the default verifier."""
    default = default_verifier()
    prior = default.regressions[method]
    used = {name: scores[name] for name in prior.weights}
    return cross_validate(
        used, truth, groups, recall, (prior, judge(default, method, used, models))
    )


def judge(verifier: Verifier, method: str, scores: Scores, models: Sequence[str]) -> Outcome:
    """What a verifier makes of these scores. Its thresholds hold at any recall."""
    used = {name: scores[name] for name in verifier.regressions[method].weights}
    tried = np.asarray(np.isfinite(list(used.values())).all(axis=0))
    probability = np.zeros(tried.shape)
    for column, model in enumerate(models):
        cells = tried[:, column], column
        cases = {name: values[cells] for name, values in used.items()}
        probability[cells] = expit(verifier.regression(method, model).logit(cases))
    accepted = probability >= [verifier.threshold(method, model) for model in models]
    return Outcome(probability, 1.0 - accepted, likeliest(probability, accepted))


def with_held_out_thresholds(
    probability: Array, answers: Array, truth: Array, groups: Array, thresholds: Array
) -> Outcome:
    """A fixed verifier's results, with thresholds by recall that other groups' photos set."""
    needed = 1.0 - (probability >= thresholds)
    for model, column in enumerate(probability.T):
        positives = np.flatnonzero((truth == model) & (column > 0))
        peers = groups[:, None] != groups[positives]
        enough = peers.sum(axis=1) >= MIN_EXAMPLES
        needed[enough, model] = _share_above(column[positives], peers[enough], column[enough])
    return Outcome(probability, needed, answers)


def _learn(
    scores: Scores,
    positive: Mask,
    groups: Array,
    recall: float,
    prior: Regression | None,
    odds: float,
) -> tuple[Array, Any, Lesson | None]:
    """The rows whose folds have enough examples, their probabilities and the recall they need."""
    fewest = MIN_EXAMPLES if prior else 1
    if min(positive.sum(), (~positive).sum()) < fewest:
        return np.empty(0, int), (0, 1), None
    fold, trains = folds_of(groups)
    able = np.minimum(trains @ (positive * 1), trains @ (~positive * 1)) >= fewest
    features, trains = np.column_stack(list(scores.values())), trains[able]
    folds = fit_folds(features, positive, trains, prior.logit(scores) if prior else None)
    if not prior:  # with one, λ holds the intercept to the prior's, and not to the fold's odds
        folds = at_odds(folds, positive, trains, odds)
    rows = np.flatnonzero(able[fold])
    own = (np.cumsum(able) - 1)[fold[rows]]
    logits = folds.logits[own, rows]
    needed = _share_above(folds.logits[:, positive][own], trains[:, positive][own], logits)

    total = folds.coefficients[-1] + ([prior.intercept, *prior.weights.values()] if prior else 0)
    ranked = np.sort(folds.logits[-1, positive])[::-1]
    lesson = Lesson(
        weights=dict(zip(scores, total[1:].tolist(), strict=True)),
        intercept=float(total[0]),
        threshold=float(expit(ranked[ceil(recall * len(ranked) - 1e-9) - 1])),
        standardised=dict(zip(scores, (total[1:] * folds.spreads[-1]).tolist(), strict=True)),
        strength=float(LAMBDAS[folds.losses[-1].argmin()]),
        losses=folds.losses[-1].tolist(),
    )
    return rows, (expit(logits), needed), lesson


def _share_above(positives: Array, counted: Mask, scores: Array) -> Array:
    """(P,): a threshold that keeps more than this share of the positives keeps the photo too."""
    return np.sum((positives > scores[:, None]) & counted, axis=1) / counted.sum(axis=1)
