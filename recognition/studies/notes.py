"""What a reader should know before trusting a study's figures."""

import numpy as np

from recognition.evaluation.loocv import MAX_FOLDS
from recognition.evaluation.methods import MOST_ALIGNED
from recognition.studies import inputs
from recognition.studies.models import Kind, Study
from recognition.studies.stored import results_of
from reconstruction.geometry.selection import listed


def notes_on(study: Study) -> list[str]:
    results, photos = results_of(study), len(study.cases)
    groups = results.groups.max() + 1
    copies = np.sum(np.bincount(results.groups)[results.groups] > 1)
    unlabelled = [name for m, name in enumerate(results.models) if m not in results.truth]
    untaught = "keep the default verifier" if study.kind == Kind.TRAINING else "have no AP"
    seen, strangers = inputs.photos_trained_on(study), inputs.strangers(study)
    no_car = np.isnan(results.azimuths_deg).sum()
    notes = {
        f"The verifier was trained on {seen} of these {photos} photos, which flatters fused, "
        "appearance and curves. Its training has their held-out figures.": seen,
        f"Photos of models that take no part count as “other”: {listed(strangers)}.": strangers,
        f"Models with no photo {untaught}, and the paper's methods never answer with them: "
        f"{listed(unlabelled)}.": unlabelled,
        f"No car could be aligned in {no_car} of the photos. They score 0 and are answered "
        "“other”.": no_car,
        f"{copies} photos have a near-copy, and are held out with it.": copies,
        f"Each photo is aligned with the {MOST_ALIGNED} models that look most like it, whatever "
        "its label. The rest score 0.": len(results.models) > MOST_ALIGNED,
        f"The photos are held out in {MAX_FOLDS} folds, not one by one.": groups > MAX_FOLDS,
    }
    return [note for note, applies in notes.items() if applies]
