"""One model's logistic regression (section 5), fitted once for every fold at the same time.

A fold's standardisation is folded into its penalty, so all folds share one matrix of raw features
and a Newton step for all of them is a few matrix products.
"""

from dataclasses import dataclass, replace

import numpy as np

from carsite.vision.arrays import Array, Mask
from recognition.matching.verifier import expit

LAMBDAS = np.geomspace(1000, 0.01, 6)  # falling, so that each fit starts the next
FREE_INTERCEPT = 1e-6  # the penalty that only keeps a fold with no negatives finite
MIN_SPREAD = 1e-6  # below it, a feature is constant and is left unscaled
MAX_FOLDS = 500  # time and memory go by folds times photos; beyond this, groups share folds
MAX_STEPS = 100
TOLERANCE = 1e-4  # logits, in a step whose error is about its square


@dataclass(frozen=True, eq=False)
class Folds:
    """G fits of F features on P photos. Coefficients are for raw features, intercept first."""

    coefficients: Array  # (G, 1 + F)
    spreads: Array  # (G, F)
    losses: Array  # (G, len(LAMBDAS)) mean inner leave-one-out log loss
    logits: Array  # (G, P) inner leave-one-out for the photos that a fold trains on


def folds_of(groups: Array) -> tuple[Array, Mask]:
    """The fold that holds out each photo (P,), and who trains (G, P). All train in the last."""
    fold = groups % MAX_FOLDS
    return fold, np.arange(fold.max() + 2)[:, None] != fold


def fit_folds(features: Array, positive: Mask, trains: Mask, prior: Array | None = None) -> Folds:
    """Fit features (P, F) in each fold, at the λ with the least inner leave-one-out loss.

    With `prior` logits (P,), the fit is a correction to them, which λ shrinks towards none.
    """
    origin = features.mean(axis=0)  # no fit depends on it; about 0, a narrow score loses its digits
    features = features - origin
    design = np.column_stack([np.ones(len(features)), features])
    offset = np.zeros(len(design)) if prior is None else prior
    counts = trains.sum(axis=1, keepdims=True)
    means = trains @ features / counts
    variances = trains @ features**2 / counts - means**2
    spreads = np.sqrt(np.where(variances > MIN_SPREAD**2, variances, 1))
    penalty = _penalty(means, spreads, FREE_INTERCEPT if prior is None else 1.0)
    coefficients = np.zeros(penalty.shape[:2])
    best, best_logits = coefficients.copy(), np.zeros(trains.shape)
    losses = np.full((len(trains), len(LAMBDAS)), np.inf)
    for index, strength in enumerate(LAMBDAS):
        problem = _Problem(design, offset, positive, trains, strength * penalty)
        coefficients = problem.solve(coefficients)
        logits = problem.left_out_logits(coefficients)
        surprise = np.logaddexp(0, np.where(positive, -logits, logits))
        losses[:, index] = np.sum(surprise * trains, axis=1) / counts[:, 0]
        better = losses.argmin(axis=1) == index
        best[better], best_logits[better] = coefficients[better], logits[better]
    best[:, 0] -= best[:, 1:] @ origin
    return Folds(best, spreads, losses, best_logits)


def at_odds(folds: Folds, positive: Mask, trains: Mask, odds: float) -> Folds:
    """The same fits for cars that are positive at these odds, whatever each fold's were.

    A fold that holds out a positive has one fewer, which would lower the intercept against that
    very photo. A weak score cannot make up for that, and would rank below chance.
    """
    counts = trains.sum(axis=1, keepdims=True)
    share = (trains & positive).sum(axis=1, keepdims=True) / counts
    shift = np.log(odds * (1 - share) / share)
    # The inner step has the same tilt: this is what it comes to with an intercept alone.
    tilt = trains * (share - positive) / ((counts - 1) * share * (1 - share))
    coefficients = folds.coefficients + shift * np.eye(1, folds.coefficients.shape[1])
    return replace(folds, coefficients=coefficients, logits=folds.logits + shift - tilt)


def _penalty(means: Array, spreads: Array, on_intercept: float) -> Array:
    """(G, 1 + F, 1 + F): the squared length of the standardised coefficients, given raw ones."""
    centre = np.column_stack([np.ones(len(means)), means])
    penalty = on_intercept * centre[:, :, None] * centre[:, None, :]
    penalty[:, 1:, 1:] += spreads[:, :, None] ** 2 * np.eye(spreads.shape[1])
    return penalty


class _Problem:
    """Equation 5 in every fold, at one λ."""

    def __init__(
        self, design: Array, offset: Array, positive: Mask, trains: Mask, penalty: Array
    ) -> None:
        self.design, self.offset, self.positive = design, offset, positive
        self.trains, self.penalty = trains, penalty
        self.squares = np.einsum("pi,pj->pij", design, design).reshape(len(design), -1)

    def solve(self, start: Array) -> Array:
        coefficients, folds = start.copy(), np.arange(len(start))
        for _ in range(MAX_STEPS):
            _, errors, _, curvature = self._at(coefficients[folds], folds)
            pull = np.einsum("gij,gj->gi", self.penalty[folds], coefficients[folds])
            steps = np.linalg.solve(curvature, (errors @ self.design + pull)[..., None])[..., 0]
            reach = np.abs(steps @ self.design.T * self.trains[folds]).max(axis=1) + 1e-12
            # The log loss bends by at most e^reach over a step, so this share never overshoots.
            coefficients[folds] -= steps * (np.log1p(reach) / reach)[:, None]
            folds = folds[reach > TOLERANCE]
            if not len(folds):
                break
        return coefficients

    def left_out_logits(self, coefficients: Array) -> Array:
        """(G, P): each logit after the one Newton step that takes its own photo out."""
        logits, errors, weights, curvature = self._at(coefficients, np.arange(len(coefficients)))
        leverage = np.linalg.inv(curvature).reshape(len(curvature), -1) @ self.squares.T
        return logits + errors * leverage / np.maximum(1 - weights * leverage, 1e-9)

    def _at(self, coefficients: Array, folds: Array) -> tuple[Array, Array, Array, Array]:
        logits = coefficients @ self.design.T + self.offset
        chance, trains, penalty = expit(logits), self.trains[folds], self.penalty[folds]
        weights = chance * (1 - chance) * trains
        curvature = (weights @ self.squares).reshape(penalty.shape) + penalty
        return logits, (chance - self.positive) * trains, weights, curvature
