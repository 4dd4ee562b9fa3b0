"""What workers run."""

from carsite.jobs.runner import JobError, Run
from carsite.vision.images import ImageError
from carsite.vision.progress import Progress, reported
from carsite.vision.weights import WeightsError, downloads_reported
from recognition.evaluation.keypoints.pairs import StudyError
from recognition.evaluation.methods import ALIGNED, CAR, METHODS, RECOGNITION
from recognition.evaluation.results import score_photos, summarise
from recognition.studies import aligning, measurements, services, stored, verifiers
from recognition.studies.models import Kind, Refinement, Study
from reconstruction.geometry.archive import ArchiveError


def perform_study(run: Run) -> None:
    study = Study.objects.filter(pk=run.subject).first()
    if study is None:
        raise JobError("The study has been deleted.")
    if obstacle := services.obstacle_to(study):
        raise JobError(obstacle)
    run.take_turns_in(measurements.STAGE)
    work = _study_keypoints if study.kind == Kind.KEYPOINTS else _score
    try:
        with downloads_reported(run.report):
            results, headline = work(study, run.report)
    except (ArchiveError, ImageError, StudyError, WeightsError) as error:
        raise JobError(str(error)) from error
    with run.commit():
        Study.objects.filter(pk=study.pk).update(results=results, headline=headline)


def refine_pose(run: Run) -> None:
    refinement = Refinement.objects.filter(pk=run.subject).first()
    if refinement is None:
        raise JobError("A later refinement of the photo has replaced this one.")
    try:
        with downloads_reported(run.report):
            result = aligning.refined(refinement)
    except (ArchiveError, ImageError, WeightsError) as error:
        raise JobError(str(error)) from error
    with run.commit():
        Refinement.objects.filter(pk=refinement.pk).update(result=result)


def _study_keypoints(study: Study, report: Progress) -> tuple[str, str]:
    from recognition.studies.keypoint_job import study_keypoints  # a cached study needs no numba

    return study_keypoints(study, report)


def _score(study: Study, report: Progress) -> tuple[str, str]:
    methods, trains = study.settings["methods"], study.kind == Kind.TRAINING
    needed = [METHODS[name].measurement for name in methods if not (trains and name in RECOGNITION)]
    results = score_photos(
        measurements.measure(study, list(dict.fromkeys([CAR, ALIGNED, *needed])), report),
        [case.label for case in study.cases],
        list(study.model_names.values()),
        methods,
        None if trains else verifiers.verifier_of(study.trained_verifier, study.model_names),
        study.settings["recall"],
        report,
    )
    lines = [summarise(results, method) for method in reported("resampling", methods, report)]
    headline = f"{methods[0]}: mean AP {lines[0]['mean_ap']:.3f}"
    return stored.write(study, lines, results), headline
