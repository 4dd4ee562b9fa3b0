"""Cross-validate the default verifier over car models, with the models in the data folder.

python -m benchmarks.verifier PHOTOS [ABSENT.txt]

No photo is scored by a fit that saw its model, as a label or as a rival. ABSENT.txt lists models
to leave out for a second, open-set row. The reference, two mean vectors, is not refitted by fold.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.metrics import average_precision_score

from benchmarks.built import built_catalogue
from carsite.vision.arrays import Array
from carsite.vision.images import decode_image
from carsite.vision.progress import silent
from recognition.evaluation.default_fit import Case, LabelledPhoto, fit_regressions, gather_cases
from recognition.matching.verifier import THRESHOLD

FOLDS = 5


def main(folder: Path, absent: Path | None = None) -> None:
    entries = built_catalogue().entries
    photos = [
        LabelledPhoto(partial(decode_image, p), p.parent.name) for p in sorted(folder.glob("*/*"))
    ]
    _, cases = gather_cases(photos, entries, silent)
    models = sorted({entry.model for entry in entries})
    truth = np.array([[photo.label == model for model in models] for photo in photos])
    present = ~np.isin(models, absent.read_text().splitlines() if absent else [])
    for (method, look_alikes), table in _held_out(cases, models, len(photos)).items():
        print(f"{method}, {look_alikes} look-alikes:", _figures(table, truth))
        if absent:
            print("    open:", _figures(table[:, present], truth[:, present]))


def _held_out(cases: list[Case], models: list[str], photos: int) -> dict[tuple[str, str], Array]:
    def fold_of(case: Case) -> int:
        return (models.index(case.label) if case.label in models else case.photo) % FOLDS

    fits = [
        fit_regressions(
            [c for c in cases if fold not in (fold_of(c), models.index(c.model) % FOLDS)]
        )
        for fold in range(FOLDS)
    ]
    tables = {}
    for case in cases:
        for method in "fused", "curves":
            table = tables.setdefault((method, case.look_alikes), np.zeros((photos, len(models))))
            logit = fits[fold_of(case)][method].logit(case.scores)
            table[case.photo, models.index(case.model)] = expit(logit)
    return tables


def _figures(table: Array, truth: Array) -> str:
    known, best = truth.any(axis=1), table.max(axis=1)
    first = table.argmax(axis=1) == truth.argmax(axis=1)
    columns = np.flatnonzero(truth.any(axis=0))
    figures = {
        "mean_ap": np.mean([average_precision_score(truth[:, m], table[:, m]) for m in columns]),
        "top1": first[known].mean(),
        "other_rejected_at_95": np.mean(best[~known] < np.quantile(table[truth], 0.05)),
        "known_named": np.mean((first & (best >= THRESHOLD))[known]),
        "other_refused": np.mean(best[~known] < THRESHOLD),
    }
    return " ".join(f"{name}={value:.4f}" for name, value in figures.items())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
