"""The results of an evaluation or a training."""

from typing import Any

import numpy as np
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render

from carsite.vision.arrays import Mask
from recognition.evaluation.methods import METHODS
from recognition.evaluation.metrics import confusion
from recognition.studies import charts, exports, inputs, slices, verifiers
from recognition.studies.contest import FIGURES, against_active
from recognition.studies.matrix import Matrix
from recognition.studies.model_report import model_report
from recognition.studies.models import Kind, Study
from recognition.studies.notes import notes_on
from recognition.studies.stored import summary_of
from recognition.studies.views.common import SCORED, Reading, download, finished, item

CHARTS_SHOWN = 12
STUDIES_OFFERED = 50  # to compare with
EXPORTS = {
    "scores.csv": exports.scores_csv,
    "record.json": exports.record_json,
    "curves.svg": exports.curves_svg,
    "poses.jsonl": exports.fitted_poses,
}


def page(request: HttpRequest, study: Study) -> HttpResponse:
    reading, lines = Reading.of(request, study), summary_of(study)
    results, methods = reading.results, [line["method"] for line in lines]
    chosen = lines[methods.index(reading.method)]["per_model"]
    weakest_first = [results.models.index(m) for m in sorted(chosen, key=lambda m: chosen[m]["ap"])]
    others = Study.objects.filter(kind__in=SCORED).exclude(results="").exclude(pk=study.pk)
    rivals = [] if others.exists() else [name for name in methods if name != reading.method]
    context = _answers(request, reading) | {
        "against": next(iter(rivals), reading.method),
        "changes": inputs.changes_since(study),
        "notes": notes_on(study),
        "titles": FIGURES.values(),
        "lines": [
            (line["method"], METHODS[line["method"]].about, _figures(line)) for line in lines
        ],
        "methods": methods,
        "all_methods": METHODS,
        "models": [
            (m, results.models[m], [line["per_model"][results.models[m]] for line in lines])
            for m in weakest_first
        ],
        "means": [line["mean_ap"] for line in lines],
        "charts": [
            (m, charts.precision_recall_chart(results, m, methods))
            for m in weakest_first[:CHARTS_SHOWN]
        ],
        "legend": charts.legend(methods),
        "others": others.only("kind", "source")[:STUDIES_OFFERED],
    }
    if study.kind == Kind.TRAINING:
        context["active"] = study == verifiers.active_training()
        context["contest"] = None if verifiers.is_outdated(study) else against_active(study)
    return render(request, "studies/results.html", context)


def answers(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of the page that the recall slider changes."""
    reading = Reading.of(request, finished(pk, *SCORED))
    return render(request, "studies/_answers.html", _answers(request, reading))


def model(request: HttpRequest, pk: int, column: int) -> HttpResponse:
    reading = Reading.of(request, finished(pk, *SCORED))
    item(reading.results.models, column)
    context = model_report(reading.study, column, reading.method)
    return render(request, "studies/model.html", context | {"methods": reading.results.outcomes})


def export(request: HttpRequest, pk: int, name: str) -> FileResponse:
    study = finished(pk, *Kind)
    if study.kind == Kind.KEYPOINTS:
        makers = {"scores.csv": exports.keypoints_csv, "record.json": exports.record_json}
        return download(study, name, item(makers, name)(study))
    if name == "confusion.svg":
        reading = Reading.of(request, study)
        data = exports.matrix_svg(_matrix(reading, False), "shares" in request.GET)
        return download(study, f"{reading.method}-{name}", data)
    return download(study, name, item(EXPORTS, name)(study))


def _answers(request: HttpRequest, reading: Reading) -> dict[str, Any]:
    results, right = reading.results, reading.answers == reading.results.truth

    def accuracies(groups: dict[str, Mask]) -> list[tuple[str, int, float]]:
        return [
            (name, group.sum(), right[group].mean())
            for name, group in groups.items()
            if group.any()
        ]

    return {
        "study": reading.study,
        "reading": reading,
        "matrix": _matrix(reading, "confused" in request.GET),
        "shares": "shares" in request.GET,
        "wrong": np.sum(~right),
        "suspects": slices.suspects(results, reading.outcome).sum(),
        "slices": {
            "Viewpoint": accuracies(slices.by_viewpoint(results)),
            "Car's width": accuracies(slices.by_size(results)),
        },
        "fixed_thresholds": reading.method not in results.lessons,
        "recall": reading.recall_percent or round(100 * reading.study.settings["recall"]),
    }


def _matrix(reading: Reading, only_confused: bool) -> Matrix:
    labels = reading.results.labels
    counts = confusion(reading.results.truth, reading.answers, len(labels))
    return Matrix(counts, labels, only_confused)


def _figures(line: dict[str, Any]) -> list[tuple[float | None, list[float] | None]]:
    return [(line[name], line["intervals"][name]) for name in FIGURES]
