"""Try catalogue entries on one car: their looks, their fit, and the scores of both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from carsite.vision.arrays import Array
from carsite.vision.parallel import in_parallel
from recognition.matching import starts
from recognition.matching.catalogue import Catalogue, Entry
from recognition.matching.evidence import evidence
from recognition.matching.fitting import Fit, best_of, fit_model
from recognition.matching.scene import Scene
from recognition.matching.starts import Initialiser

POOR_FIT = 0.16  # one true model in twenty fits worse, and then the pose may be to blame
GOOD_LOOKS = 0.55  # a model that looks less like the car would not be named in any pose


@dataclass(frozen=True, eq=False)
class Trial:
    entry: Entry
    scores: dict[str, float]
    fit: Fit | None = None


def trials_of(catalogue: Catalogue, looks: dict[str, Array], indices: Sequence[int]) -> list[Trial]:
    """Trials by appearance alone."""
    return [
        Trial(catalogue.entries[i], {name: float(looks[name][i]) for name in looks})
        for i in indices
    ]


def align_all(
    scene: Scene,
    catalogue: Catalogue,
    trials: Sequence[Trial],
    initialisers: Mapping[str, Initialiser] = starts.QUICK,
    fallback: Mapping[str, Initialiser] = starts.COSTLY,
) -> list[Trial]:
    """Add a fit and its scores to each trial. A poor fit of good looks gets the `fallback` too."""
    if trials:
        scene.prepare()
    return in_parallel(partial(_aligned, scene, catalogue, initialisers, fallback), trials)


def _aligned(
    scene: Scene,
    catalogue: Catalogue,
    initialisers: Mapping[str, Initialiser],
    fallback: Mapping[str, Initialiser],
    trial: Trial,
) -> Trial:
    templates = catalogue.templates(trial.entry)
    fit = fit_model(scene, templates, initialisers)
    if fit and fit.quality < POOR_FIT and trial.scores.get("looks", 0) > GOOD_LOOKS:
        fit = best_of([fit, fit_model(scene, templates, fallback)])
    if fit is None:
        return trial
    scores = evidence(scene, templates, fit, catalogue.telling(trial.entry, fit.view))
    return Trial(trial.entry, trial.scores | scores, fit)
