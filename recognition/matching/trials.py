"""Try catalogue entries on one car: their looks, their fit, and the scores of both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from recognition.matching import starts
from recognition.matching.catalogue import Catalogue, Entry
from recognition.matching.evidence import evidence
from recognition.matching.fitting import Fit, best_of, fit_model
from recognition.matching.scene import Scene
from recognition.matching.starts import Initialiser

POOR_FIT = 0.1  # true models rarely fit worse than this, unless the pose is wrong


@dataclass(frozen=True, eq=False)
class Trial:
    entry: Entry
    scores: dict[str, float]
    fit: Fit | None = None


def look_over(scene: Scene, catalogue: Catalogue, indices: Sequence[int]) -> list[Trial]:
    """Trials by appearance alone."""
    looks = catalogue.appearance(scene.description.vector)
    return [
        Trial(
            catalogue.entries[index], {name: float(values[index]) for name, values in looks.items()}
        )
        for index in indices
    ]


def align_all(
    scene: Scene,
    catalogue: Catalogue,
    trials: Sequence[Trial],
    initialisers: Mapping[str, Initialiser] = starts.QUICK,
) -> list[Trial]:
    """Add a fit and its scores to each trial. If no fit is good, the first gets the costly starts."""
    fits = [fit_model(scene, catalogue.templates(trial.entry), initialisers) for trial in trials]
    best = best_of(fits)
    if initialisers is starts.QUICK and best and best.quality < POOR_FIT:
        fits[0] = best_of(
            [fits[0], fit_model(scene, catalogue.templates(trials[0].entry), starts.COSTLY)]
        )
    return [
        Trial(
            trial.entry, trial.scores | evidence(scene, fit, catalogue.templates(trial.entry)), fit
        )
        if fit
        else trial
        for trial, fit in zip(trials, fits, strict=True)
    ]
