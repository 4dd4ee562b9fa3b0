"""A study as files."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from math import ceil

import numpy as np
from django.template.loader import render_to_string

from recognition.evaluation.methods import ALIGNED
from recognition.evaluation.results import best_alignment
from recognition.models import Photo
from recognition.sheets import write_sheet
from recognition.studies import charts, inputs, measurements
from recognition.studies.matrix import Matrix
from recognition.studies.models import Kind, Study
from recognition.studies.poses import dump_poses
from recognition.studies.stored import keypoints_of, results_of, summary_of

PANEL_PX = (310, 250)
PANELS_ACROSS = 4
LEGEND_PX = 34
CELL_PX, LETTER_PX = 34, 7


def scores_csv(study: Study) -> bytes:
    """A row for each method and photo, with a column of probabilities for each model."""
    results = results_of(study)

    def rows() -> Iterator[list[object]]:
        yield ["method", "photo", "group", "label", "answer", *results.models]
        for method, outcome in results.outcomes.items():
            for row, case in enumerate(study.cases):
                label, answer = results.truth[row], outcome.own_answers[row]
                about = [case.name, int(results.groups[row])]
                names = [results.labels[label], results.labels[answer]]
                yield [method, *about, *names, *outcome.probability[row].tolist()]

    return write_sheet(rows())


def keypoints_csv(study: Study) -> bytes:
    columns = ["photos", "p_at_1", "p_at_3", "vote"]
    rows = [
        [name, model, *(figures[column] for column in columns)]
        for name, pair in summary_of(study)["pairs"].items()
        for model, figures in pair["per_model"].items()
    ]
    return write_sheet([["pair", "model", *columns], *rows])


def record_json(study: Study) -> bytes:
    record = {
        "kind": study.kind,
        "created": study.created_at.isoformat(),
        "settings": study.settings,
        "verifier": str(study.trained_verifier or study.default_verifier),
        "builds": [{"model": b.name, "build": b.build} for b in inputs.builds_of(study)],
        "photos": [case._asdict() for case in study.cases],
        "results": keypoints_of(study) if study.kind == Kind.KEYPOINTS else summary_of(study),
    }
    if study.kind != Kind.KEYPOINTS:
        results = results_of(study)
        record["regressions"] = {
            method: {m: asdict(it) for m, it in zip(results.models, lessons, strict=True) if it}
            for method, lessons in results.lessons.items()
        }
    return json.dumps(record, default=np.ndarray.tolist).encode()


def fitted_poses(study: Study) -> bytes:
    """The labelled models' fitted poses, in the form that hand poses are imported in."""
    photos, poses = Photo.objects.in_bulk(case.photo for case in study.cases), []
    records = measurements.cached(study, study.cases, [ALIGNED])
    for case in study.cases:
        aligned = records[case.photo].get(ALIGNED)
        if aligned and case.photo in photos and (laid := best_alignment(aligned, case.label)):
            poses.append((photos[case.photo], laid["camera"]))
    return dump_poses(poses)


def curves_svg(study: Study) -> bytes:
    """The paper's Figure 6."""
    results = results_of(study)
    methods, (width, height) = list(results.outcomes), PANEL_PX
    models = [model for model in range(len(results.models)) if model in results.truth]
    panels = [
        (
            place % PANELS_ACROSS * width,
            place // PANELS_ACROSS * height + LEGEND_PX,
            charts.precision_recall_chart(results, model, methods),
        )
        for place, model in enumerate(models)
    ]
    size = PANELS_ACROSS * width, ceil(len(models) / PANELS_ACROSS) * height + LEGEND_PX
    context = {"panels": panels, "size": size, "legend": charts.legend(methods)}
    return render_to_string("studies/curves.svg", context).encode()


def matrix_svg(matrix: Matrix, shares: bool) -> bytes:
    """`matrix` must show every label."""
    margin = LETTER_PX * max(map(len, matrix.columns)) + CELL_PX
    side = CELL_PX * len(matrix.columns)
    context = {"matrix": matrix, "shares": shares, "margin": margin, "side": side}
    context |= {"size": margin + side + 1, "cell_px": CELL_PX}
    return render_to_string("studies/matrix.svg", context).encode()
