"""Fit the default verifier: one regression for all models, so that a new model needs no photos."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from carsite.vision.arrays import Array
from carsite.vision.images import Picture
from carsite.vision.progress import Progress, reported
from recognition.matching.catalogue import LOOK_ALIKES, Catalogue, Entry
from recognition.matching.evidence import evidence
from recognition.matching.recognize import find_scenes
from recognition.matching.reference import Reference
from recognition.matching.scene import Scene
from recognition.matching.trials import align_all, trials_of
from recognition.matching.verifier import Regression

CURVE_SCORES = ("curves", "telling curves", "shared curves", "smallness")
SCORES = {
    "appearance": ("looks",),
    "curves": CURVE_SCORES,
    "fused": ("looks", "parts", *CURVE_SCORES),
}
RIVALS = 5  # the wrong models that matter are those that would be shortlisted
THINNING = 5  # every fifth look-alike stands for those of a catalogue a fifth of the size
INVERSE_PENALTY = 1.0  # scikit-learn's C, on standardised scores


@dataclass(frozen=True)
class LabelledPhoto:
    load: Callable[[], Picture]
    label: str


@dataclass(frozen=True)
class Case:
    """One model tried on one photo."""

    photo: int
    label: str
    model: str
    scores: dict[str, float]
    look_alikes: str  # "all", "few" or "none": the size of catalogue that this case stands for


def gather_cases(
    photos: Sequence[LabelledPhoto], entries: Sequence[Entry], report: Progress
) -> tuple[Reference, list[Case]]:
    cars = {}
    for index, photo in enumerate(reported("finding cars", photos, report)):
        for scene in find_scenes(photo.load())[:1]:
            cars[index] = scene.box, scene.description
    frames = np.concatenate([entry.signature for entry in entries], dtype=np.float32)
    reference = Reference.of(np.array([seen.vector for _, seen in cars.values()]), frames)
    catalogue = Catalogue(entries, reference)
    return reference, [
        case
        for index in reported("aligning", list(cars), report)
        for case in _cases(
            index, photos[index].label, Scene(photos[index].load(), *cars[index]), catalogue
        )
    ]


def fit_regressions(cases: Sequence[Case]) -> dict[str, Regression]:
    truth = np.array([case.label == case.model for case in cases])
    return {
        method: _fit(
            names, np.array([[case.scores[name] for name in names] for case in cases]), truth
        )
        for method, names in SCORES.items()
    }


def _cases(photo: int, label: str, scene: Scene, catalogue: Catalogue) -> list[Case]:
    looks = catalogue.appearance(scene.description.vector)
    order = np.argsort(-looks["looks"])
    chosen = [
        i for rank, i in enumerate(order) if rank < RIVALS or catalogue.entries[i].model == label
    ]
    cases = []
    for trial in align_all(scene, catalogue, trials_of(catalogue, looks, chosen)):
        if trial.fit is None:
            continue
        ranked = catalogue.look_alikes(trial.entry, THINNING * LOOK_ALIKES)
        sizes = {"all": ranked[:LOOK_ALIKES], "few": ranked[THINNING - 1 :: THINNING], "none": ()}
        for size, against in sizes.items():
            telling = catalogue.telling(trial.entry, trial.fit.view, against)
            scores = trial.scores | evidence(
                scene, catalogue.templates(trial.entry), trial.fit, telling
            )
            cases.append(Case(photo, label, trial.entry.model, scores, size))
    return cases


def _fit(names: Sequence[str], scores: Array, truth: Array) -> Regression:
    mean, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    fitted = LogisticRegression(C=INVERSE_PENALTY).fit((scores - mean) / spread, truth)
    weights = fitted.coef_[0] / spread
    intercept = float(fitted.intercept_[0] - weights @ mean)
    return Regression(dict(zip(names, weights.round(3).tolist(), strict=True)), round(intercept, 3))
