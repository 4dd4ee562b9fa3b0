"""Which verifier recognition uses: the default, or a training that a curator made active."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from recognition.evaluation.methods import RECOGNITION
from recognition.evaluation.training import TrainedVerifier
from recognition.matching.verifier import Verifier, default_verifier
from recognition.studies.models import Activation, Kind, Study
from recognition.studies.stored import results_of
from reconstruction.models import CarModel


def activations() -> QuerySet[Activation]:
    """Newest first. A training that corrects an earlier release's default no longer counts."""
    usable = Activation.objects.filter(training__default_verifier=default_verifier().version)
    return usable.select_related("training").defer("training__photos")


def active_training(besides: Study | None = None) -> Study | None:
    newest = (activations().exclude(training=besides) if besides else activations()).first()
    return newest.training if newest else None


def active_verifier() -> Verifier:
    return verifier_of(active_training())


def verifier_of(training: Study | None, names: dict[int, str] | None = None) -> Verifier:
    """Lessons follow a model's id, so they outlive a new name. `names` are today's by default."""
    if training is None:
        return default_verifier()
    names = names or dict(CarModel.objects.values_list("pk", "name"))
    learnt = results_of(training).lessons
    lessons = {
        (method, names[model]): lesson
        for method in RECOGNITION
        for model, lesson in zip(training.model_names, learnt[method], strict=True)
        if lesson and model in names
    }
    return TrainedVerifier(default_verifier().regressions, f"training {training.pk}", lessons)


def is_outdated(study: Study) -> bool:
    return study.default_verifier != default_verifier().version


@transaction.atomic
def activate(training: Study) -> None:
    if training.kind != Kind.TRAINING or not training.results:
        raise ValidationError("Only a finished training can be made active.")
    if is_outdated(training):
        raise ValidationError("This was trained by an earlier release. Train again.")
    if training != active_training():
        Activation.objects.create(training=training)


@transaction.atomic
def roll_back(training: Study) -> None:
    """Return to the verifier before this one, if this one is still active."""
    newest = activations().first()
    if newest and newest.training == training:
        newest.delete()
