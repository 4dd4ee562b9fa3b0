"""Two sets of results on the same photos: which is better, and whether by more than chance."""

from dataclasses import dataclass
from functools import lru_cache

from carsite.vision.arrays import Array
from recognition.evaluation import metrics
from recognition.evaluation.metrics import Outcome
from recognition.evaluation.training import judge
from recognition.studies import verifiers
from recognition.studies.models import Study
from recognition.studies.stored import STUDIES_KEPT, results_of

FIGURES = {
    "mean_ap": "Mean AP",
    "top1": "Top-1",
    "other_rejected_at_95": "Others rejected at 95%",
    "known_named": "Known cars named",
    "other_refused": "Others refused",
    "accuracy": "Right answers",
}
DECIDING = ("mean_ap", "accuracy")


@dataclass(frozen=True)
class Gap:
    name: str
    ours: float
    theirs: float
    low: float  # the 95% interval of ours less theirs, by a paired bootstrap
    high: float

    @property
    def title(self) -> str:
        return FIGURES[self.name]

    @property
    def tone(self) -> str:
        return "good" if self.low > 0 else "bad" if self.high < 0 else ""

    @property
    def words(self) -> str:
        return f"{self.ours - self.theirs:+.3f} ({self.low:+.3f} to {self.high:+.3f})"


@dataclass(frozen=True)
class Contest:
    """A training's held-out results against another verifier's, on the same alignments."""

    rival: Study | None  # None is the default verifier
    gaps: list[Gap]
    rival_saw: int  # of these photos, in its own training

    @property
    def tone(self) -> str:
        tones = {gap.tone for gap in self.gaps if gap.name in DECIDING} - {""}
        return tones.pop() if len(tones) == 1 else "warn"

    @property
    def verdict(self) -> str:
        words = {"good": "Better than", "bad": "Worse than", "warn": "Not clearly better than"}
        return f"{words[self.tone]} {str(self.rival or 'the default verifier').lower()}"


def gaps_between(
    ours: tuple[Outcome, Array], theirs: tuple[Outcome, Array], groups: Array
) -> list[Gap]:
    """Each side is an outcome and its labels, for the same photos in the same order."""
    weights = metrics.resampled(groups)
    first, second = metrics.figures(*ours, weights), metrics.figures(*theirs, weights)
    return [
        Gap(name, first[name][0], second[name][0], *interval)
        for name in FIGURES
        if (interval := metrics.estimate(first[name] - second[name])[1])
    ]


def against_active(training: Study) -> Contest:
    """The active training itself is set against the one that it replaced."""
    rival = verifiers.active_training(besides=training)
    return _contest(training, rival, str(training.results))


@lru_cache(STUDIES_KEPT)
def _contest(training: Study, rival: Study | None, _file: str) -> Contest:
    """Finished studies never change. The file's name tells apart those of different sites."""
    results = results_of(training)
    verifier = verifiers.verifier_of(rival, training.model_names)
    theirs = judge(verifier, "fused", results.scores, results.models)
    seen = {case.photo for case in rival.cases} if rival else set()
    return Contest(
        rival,
        gaps_between(
            (results.outcomes["fused"], results.truth), (theirs, results.truth), results.groups
        ),
        sum(case.photo in seen for case in training.cases),
    )
