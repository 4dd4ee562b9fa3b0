"""What a reader should know before trusting a study's figures."""

import numpy as np

from recognition.evaluation.loocv import MAX_FOLDS
from recognition.evaluation.methods import METHODS, MOST_ALIGNED
from recognition.evaluation.results import Results
from recognition.evaluation.training import MIN_EXAMPLES
from recognition.studies import inputs
from recognition.studies.models import Kind, Study
from recognition.studies.stored import results_of, summary_of
from reconstruction.geometry.selection import listed


def notes_on(study: Study) -> list[str]:
    results, photos = results_of(study), len(study.cases)
    groups = results.groups.max() + 1
    copies = np.sum(np.bincount(results.groups)[results.groups] > 1)
    unlabelled = [name for m, name in enumerate(results.models) if m not in results.truth]
    untaught = "keep the default verifier" if study.kind == Kind.TRAINING else "have no AP"
    seen, strangers = inputs.photos_trained_on(study), inputs.strangers(study)
    no_car = np.isnan(results.azimuths_deg).sum()
    few = _too_few_to_train(results) if study.kind == Kind.TRAINING else []
    worse = _below_chance(study)
    notes = {
        f"Models with fewer than {MIN_EXAMPLES} photos of their own, or of other cars, keep the "
        f"default verifier: {listed(few)}.": few,
        f"Below chance: {listed(worse)}. These scores tell so little that leaving a photo out "
        "can turn the fit against it. More photos lessen that.": worse,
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


def _too_few_to_train(results: Results) -> list[str]:
    own = np.bincount(results.truth, minlength=len(results.labels))
    few = (own > 0) & (np.minimum(own, own.sum() - own) < MIN_EXAMPLES)
    return [name for name, is_few in zip(results.models, few, strict=False) if is_few]


def _below_chance(study: Study) -> list[str]:
    """The cross-validated methods that rank worse than a model's share of the photos would."""
    lines = summary_of(study)
    chance = np.mean([each["photos"] for each in lines[0]["per_model"].values()]) / len(study.cases)
    fitted = (line for line in lines if METHODS[line["method"]].features)
    return [line["method"] for line in fitted if line["mean_ap"] < chance]
