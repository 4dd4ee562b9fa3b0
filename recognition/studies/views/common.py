"""What the pages of studies share."""

from dataclasses import dataclass
from typing import Any, Self

from django.http import FileResponse, Http404, HttpRequest
from django.shortcuts import get_object_or_404

from carsite.vision.arrays import Array
from recognition.evaluation.metrics import Outcome
from recognition.evaluation.results import Results
from recognition.studies.models import Kind, Study
from recognition.studies.stored import results_of
from reconstruction import files
from reconstruction.web import query_id

SCORED = (Kind.EVALUATION, Kind.TRAINING)


def finished(pk: int | None, *kinds: str) -> Study:
    return get_object_or_404(Study.objects.exclude(results=""), pk=pk, kind__in=kinds)


def item(sequence: Any, index: Any) -> Any:
    """One that a URL names."""
    try:
        return sequence[index]
    except (LookupError, TypeError) as error:
        raise Http404 from error


def download(study: Study | None, name: str, data: bytes) -> FileResponse:
    prefix = f"{study.kind}-{study.pk}-" if study else ""
    return files.download(data, prefix + name)


@dataclass(frozen=True)
class Reading:
    """A study, at the method and the recall that a URL asks for."""

    study: Study
    results: Results
    method: str
    recall_percent: int | None  # None is the method's own thresholds

    def __str__(self) -> str:
        return f"{self.study}, {self.method}"

    @classmethod
    def of(cls, request: HttpRequest, study: Study, parameter: str = "method") -> Self:
        results, asked = results_of(study), request.GET.get(parameter, "")
        method = asked if asked in results.outcomes else next(iter(results.outcomes))
        recall = None if "own" in request.GET else query_id(request, "recall")
        return cls(study, results, method, min(recall, 100) if recall else None)

    @property
    def outcome(self) -> Outcome:
        return self.results.outcomes[self.method]

    @property
    def answers(self) -> Array:
        return self.outcome.answers(self.recall_percent and self.recall_percent / 100)
