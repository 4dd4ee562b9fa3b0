"""From scores to the probability that a car is a model (section 5). It runs no network."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from carsite.vision.arrays import Array

DEFAULT_FILE = Path(__file__).with_name("verifier.json")
THRESHOLD = 0.35  # under a half, as most photos sent in are of models in the catalogue


def expit(logit: Array) -> Array:
    """As scipy's, which takes the web process 20 MB to import."""
    return np.exp(-np.logaddexp(0, -logit))


@dataclass(frozen=True)
class Regression:
    """A logistic regression on named scores."""

    weights: dict[str, float]
    intercept: float

    def logit(self, scores: Mapping[str, Any]) -> Array:
        """Each score is a number, or an array with one for each case."""
        return np.asarray(
            self.intercept + sum(w * scores[name] for name, w in self.weights.items())
        )


@dataclass(frozen=True)
class Verifier:
    regressions: dict[str, Regression]  # by method
    version: str

    def probability(self, method: str, model: str, scores: Mapping[str, float]) -> float:
        return float(expit(self.regression(method, model).logit(scores)))

    def regression(self, method: str, model: str) -> Regression:
        return self.regressions[method]

    def threshold(self, method: str, model: str) -> float:
        """A car is "other" if no model's probability reaches that model's threshold."""
        return THRESHOLD


@cache
def default_verifier() -> Verifier:
    text = DEFAULT_FILE.read_bytes()
    regressions = {method: Regression(**fields) for method, fields in json.loads(text).items()}
    return Verifier(regressions, hashlib.sha256(text).hexdigest()[:12])


def save_default(regressions: Mapping[str, Regression]) -> None:
    fields = {method: asdict(regression) for method, regression in regressions.items()}
    DEFAULT_FILE.write_text(json.dumps(fields, indent=2) + "\n")
