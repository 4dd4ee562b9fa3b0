"""How good a method's scores are. A label is a model's column, or one past them for "other"."""

from dataclasses import dataclass

import numpy as np

from carsite.vision.arrays import Array, Mask
from recognition.evaluation.methods import RECALL

RESAMPLES = 400
INTERVAL = (0.025, 0.975)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one method made of P photos and M models."""

    probability: Array  # (P, M); 0 where the model was not tried
    recall_needed: Array  # (P, M): the model accepts the photo at any recall above this
    own_answers: Array  # (P,) at the method's own thresholds

    def answers(self, recall: float | None = None) -> Array:
        if recall is None:
            return self.own_answers
        return likeliest(self.probability, self.recall_needed < recall)


def likeliest(probability: Array, accepted: Mask) -> Array:
    """(P,): the likeliest model that accepts each photo. It is "other" only if none does."""
    offers = np.where(accepted, probability, 0)
    return np.where(offers.any(axis=1), offers.argmax(axis=1), probability.shape[1])


def precision_recall(scores: Array, positive: Mask) -> tuple[Array, Array]:
    """Precision and recall (T,) at each distinct score."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    found = np.cumsum(positive[order])[ends]
    return found / (ends + 1), _share(found, found[-1:])


def average_precision(scores: Array, positive: Mask, weights: Array | None = None) -> Array:
    """For each row of photo weights (..., P). NaN where there is no positive."""
    weights = np.ones(len(scores)) if weights is None else weights
    levels = np.unique(scores[positive])[::-1]  # recall rises only at these
    place = np.searchsorted(-levels, -scores)  # the first level that takes each photo
    gained = _sums(weights, np.flatnonzero(positive), place, len(levels))
    taken = _sums(weights, np.flatnonzero(place < len(levels)), place, len(levels))
    precision = np.cumsum(gained, axis=-1) / np.maximum(np.cumsum(taken, axis=-1), 1)
    return _share(np.sum(precision * gained, axis=-1), gained.sum(axis=-1))


def _sums(weights: Array, photos: Array, place: Array, places: int) -> Array:
    """(..., places): the weight of these photos in each place, none of which is empty."""
    photos = photos[np.argsort(place[photos], kind="stable")]
    starts = np.searchsorted(place[photos], np.arange(places))
    return np.add.reduceat(weights[..., photos], starts, axis=-1)


def confusion(truth: Array, answers: Array, labels: int) -> Array:
    """Counts, with a row for each true label."""
    return np.bincount(truth * labels + answers, minlength=labels**2).reshape(labels, labels)


def figures(outcome: Outcome, truth: Array, weights: Array) -> dict[str, Array]:
    """The headline figures (R,) under each row of photo weights (R, P). NaN where undefined."""
    probability, answers = outcome.probability, outcome.own_answers
    known = truth < probability.shape[1]
    first = likeliest(probability, probability > 0)

    def rate(hits: Mask, among: Mask) -> Array:
        return _share(weights @ (hits & among), weights @ among)

    precisions = np.reshape(
        [average_precision(probability[:, m], truth == m, weights) for m in set(truth[known])],
        (-1, len(weights)),
    )
    return {
        "mean_ap": _share(np.nansum(precisions, axis=0), np.isfinite(precisions).sum(axis=0)),
        "top1": rate(first == truth, known),
        "other_rejected_at_95": _rejected(probability, truth, weights),
        "known_named": rate(answers == truth, known),
        "other_refused": rate(answers == truth, ~known),
        "accuracy": rate(answers == truth, np.ones_like(known)),
    }


def resampled(groups: Array) -> Array:
    """Photo weights (1 + RESAMPLES, P): all ones, then bootstrap draws of whole groups."""
    count = groups.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), draws])[:, groups]


def estimate(values: Array) -> tuple[float | None, list[float] | None]:
    """A figure and its 95% interval, from its values under `resampled` weights."""
    if np.isnan(values[0]):
        return None, None
    return float(values[0]), np.nanquantile(values[1:], INTERVAL).tolist()


def _rejected(probability: Array, truth: Array, weights: Array) -> Array:
    """(R,): the share of other cars under the threshold that keeps RECALL of the true models."""
    known = truth < probability.shape[1]
    if not known.any():
        return np.full(len(weights), np.nan)
    thresholds = _quantile(probability[known, truth[known]], weights[:, known], 1 - RECALL)
    under = probability[~known].max(axis=1) < thresholds[:, None]
    others = weights[:, ~known] * np.isfinite(thresholds)[:, None]
    return _share(np.sum(others * under, axis=1), others.sum(axis=1))


def _quantile(values: Array, counts: Array, share: float) -> Array:
    """(R,): numpy's quantile of the values repeated by each row of counts; NaN of none."""
    order = np.argsort(values)
    ends, ranked = np.cumsum(counts[:, order], axis=1), np.r_[values[order], np.nan]
    place = share * np.maximum(ends[:, -1:] - 1, 0)
    low, high = (ranked[np.sum(ends <= at, axis=1)] for at in (np.floor(place), np.ceil(place)))
    return low + (high - low) * (place[:, 0] % 1)


def _share(part: Array, whole: Array) -> Array:
    return part / np.where(whole > 0, whole, np.nan)
