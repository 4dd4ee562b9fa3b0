"""From scores to the probability that a car is a model (section 5). This needs no torch."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from carsite.vision.arrays import Array

DEFAULT_FILE = Path(__file__).with_name("verifier.json")


@dataclass(frozen=True)
class Regression:
    """A logistic regression on named scores."""

    weights: dict[str, float]
    intercept: float

    def probability(self, scores: Mapping[str, Any]) -> Array:
        logit = self.intercept + sum(weight * scores[name] for name, weight in self.weights.items())
        return np.asarray(expit(logit))


@dataclass(frozen=True)
class Verifier:
    regressions: dict[str, Regression]  # by method
    version: str


@cache
def default_verifier() -> Verifier:
    text = DEFAULT_FILE.read_bytes()
    regressions = {method: Regression(**fields) for method, fields in json.loads(text).items()}
    return Verifier(regressions, hashlib.sha256(text).hexdigest()[:12])
