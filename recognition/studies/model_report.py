"""What a study found out about one model."""

from typing import Any

import numpy as np

from recognition.evaluation.metrics import confusion
from recognition.studies import charts
from recognition.studies.models import Study
from recognition.studies.overlays import Exhibit, Side, exhibits
from recognition.studies.services import PAPER_VERIFIER
from recognition.studies.stored import results_of, summary_of

HARDEST = 4  # a row of tiles


def model_report(study: Study, model: int, method: str) -> dict[str, Any]:
    results = results_of(study)
    outcome, own = results.outcomes[method], results.truth == model
    lesson, paper_lesson = (
        results.lessons[name][model] if name in results.lessons else None
        for name in (method, PAPER_VERIFIER)
    )
    line = next(line for line in summary_of(study) if line["method"] == method)
    counts = confusion(results.truth, outcome.own_answers, len(results.labels))
    mix_ups = counts[model] + counts[:, model]
    mix_ups[model] = 0
    easiest_last = np.argsort(outcome.probability[:, model] * np.where(own, 1, -1))

    def hardest(positive: bool) -> list[tuple[Exhibit, list[Side]]]:
        rows = easiest_last[own[easiest_last] == positive][:HARDEST]
        shown = exhibits(study, method, rows)
        return [(e, [e.side(f"Label: {study.cases[e.row].label}", model)]) for e in shown]

    methods = list(results.outcomes)
    return {
        "study": study,
        "method": method,
        "column": model,
        "name": results.models[model],
        "figures": line["per_model"].get(results.models[model]),
        "lesson": lesson,
        "learns": method in results.lessons,
        "curve_chart": own.any() and charts.precision_recall_chart(results, model, methods),
        "lambda_chart": lesson and charts.lambda_chart(lesson),
        "distance_chart": paper_lesson and charts.distance_chart(results, model, paper_lesson),
        "legend": charts.legend(methods),
        "mix_ups": [
            (rival, results.labels[rival], counts[model, rival], counts[rival, model])
            for rival in np.argsort(-mix_ups)[:HARDEST]
            if mix_ups[rival]
        ],
        "hardest": {"Its hardest photos": hardest(True), "The likest other cars": hardest(False)},
    }
