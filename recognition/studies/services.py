"""What pages and commands do with studies."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import ProtectedError

from carsite.jobs import scraps
from carsite.jobs import services as jobs
from carsite.jobs.models import Job, Queue
from carsite.vision.progress import Progress
from recognition.evaluation.keypoints.pairs import Settings, StudyError
from recognition.evaluation.methods import METHODS, RECALL, RECOGNITION
from recognition.matching.verifier import default_verifier
from recognition.models import Photo
from recognition.predictions import NoModelsError
from recognition.studies import inputs, measurements, verifiers
from recognition.studies.models import Kind, Study
from reconstruction.models import Build

HANDLER = "recognition.studies.handlers.perform_study"
PAPER_VERIFIER = "combined_3d"  # trained beside recognition's, for the plot of Dc against Dθ
RECALL_RANGE = (0.5, 1.0)


def evaluation_settings(
    methods: list[str] | None = None, hand_poses: bool = False, recall: float = RECALL
) -> dict[str, Any]:
    if not RECALL_RANGE[0] <= recall <= RECALL_RANGE[1]:
        raise ValidationError("Give a recall from {} to {}.".format(*RECALL_RANGE))
    if unknown := sorted(set(methods or []) - set(METHODS)):
        raise ValidationError(
            f"There is no method “{unknown[0]}”. Choose from {', '.join(METHODS)}."
        )
    chosen = [name for name in METHODS if not methods or name in methods]
    return {"methods": chosen, "hand_poses": hand_poses, "recall": recall}


def training_settings(recall: float = RECALL) -> dict[str, Any]:
    return evaluation_settings([*RECOGNITION, PAPER_VERIFIER], recall=recall)


def keypoint_settings(study: Study) -> Settings:
    return Settings(tuple(study.settings["pairs"]), study.settings["mask_rims"])


@transaction.atomic
def request(study: Study) -> Study:
    """Save a pinned study, and queue it."""
    _save(study)
    url = study.get_absolute_url()
    jobs.enqueue(HANDLER, study.pk, queue=Queue.BATCH, title=_title(study), url=url)
    return study


def run_now(study: Study, report: Progress) -> Job:
    """Its job has no link: importing every page to make one takes longer than a cached study."""
    _save(study)
    job = jobs.run_now(HANDLER, study.pk, report=report, title=_title(study))
    study.refresh_from_db()
    return job


def jobs_of(studies: Iterable[Study]) -> dict[int, Job]:
    """By the study's id."""
    found = Job.objects.filter(handler=HANDLER, subject__in=[study.pk for study in studies])
    return {job.subject: job for job in found}


def job_of(study: Study) -> Job | None:
    return jobs_of([study]).get(study.pk)


def rerun(study: Study) -> Study:
    """The same settings on today's builds, photos, labels and verifier."""
    if study.source and not study.photo_set:
        raise ValidationError(f"The set “{study.source}” has been deleted. Start a new run.")
    return request(inputs.pin(study.kind, study.photo_set, study.settings))


def repeat(study: Study) -> Study:
    """The same settings on the builds, photos, labels and verifier that the study pinned."""
    pinned = ("kind", "photo_set", "source", "settings", "builds", "photos", "trained_verifier")
    copy = Study(**{name: getattr(study, name) for name in pinned})
    copy.bench = inputs.bench_digest(inputs.builds_of(study))
    copy.default_verifier = default_verifier().version
    return request(copy)


def obstacle_to(study: Study) -> str | None:
    """Why the study cannot run as it was pinned."""
    builds = [each.build for each in inputs.builds_of(study)]
    photos = set(Photo.with_deleted.values_list("pk", flat=True))
    if not builds:
        return str(NoModelsError())
    if not {case.label for case in study.cases} & set(study.model_names.values()):
        return "No photo is labelled with one of the built models. Label some first."
    if Build.objects.filter(pk__in=builds).count() < len(builds):
        return "One of its builds has been purged. Run it on today's inputs instead."
    if any(case.photo not in photos for case in study.cases):
        return "One of its photos has been purged. Run it on today's inputs instead."
    if study.bench != inputs.bench_digest(inputs.builds_of(study)) or (
        study.trained_verifier and verifiers.is_outdated(study.trained_verifier)
    ):
        return "It dates from an earlier release. Run it on today's inputs instead."
    return None


def delete(study: Study) -> None:
    if study == verifiers.active_training():
        raise ValidationError("This is the active verifier. Roll it back first.")
    try:
        with scraps.deleting() as free:
            if job := job_of(study):
                jobs.cancel(job)
            free(study.folder)
            study.delete()
    except ProtectedError as error:
        raise ValidationError("Evaluations have used this verifier. Delete those first.") from error
    measurements.forget_unused()


def _save(study: Study) -> None:
    if obstacle := obstacle_to(study):
        raise ValidationError(obstacle)
    if study.kind == Kind.KEYPOINTS:
        try:
            keypoint_settings(study).check()
        except StudyError as error:
            raise ValidationError(str(error)) from error
    study.save()


def _title(study: Study) -> str:
    return f"{study} on {study.source or 'all labelled photos'}"
