"""What workers run."""

from functools import partial
from typing import Any

from carsite.jobs.runner import JobError, Run
from carsite.vision.box import Box
from carsite.vision.images import ImageError
from carsite.vision.progress import Progress, reported
from carsite.vision.weights import WeightsError, downloads_reported
from recognition.evaluation.keypoints.pairs import StudyError
from recognition.evaluation.keypoints.study import Query, Turn, run_study
from recognition.evaluation.methods import ALIGNED, CAR, METHODS, RECOGNITION
from recognition.evaluation.results import score_photos, summarise
from recognition.models import Photo
from recognition.studies import inputs, measurements, services, stored, verifiers
from recognition.studies.models import Kind, Study
from reconstruction.builds import load_build
from reconstruction.geometry.archive import ArchiveError


def perform_study(run: Run) -> None:
    study = Study.objects.filter(pk=run.subject).first()
    if study is None:
        raise JobError("The study has been deleted.")
    if obstacle := services.obstacle_to(study):
        raise JobError(obstacle)
    work = _study_keypoints if study.kind == Kind.KEYPOINTS else _score
    try:
        with downloads_reported(run.report):
            results, headline = work(study, run.report)
    except (ArchiveError, ImageError, StudyError, WeightsError) as error:
        raise JobError(str(error)) from error
    with run.commit():
        Study.objects.filter(pk=study.pk).update(results=results, headline=headline)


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


def _study_keypoints(study: Study, report: Progress) -> tuple[str, str]:
    cars = [records[CAR] for records in measurements.measure(study, [CAR], report)]
    photos = Photo.with_deleted.in_bulk(case.photo for case in study.cases)
    turns = [
        Turn(b.name, partial(load_build, b.archive), partial(measurements.load_frame, b.build))
        for b in inputs.builds_of(study)
    ]
    queries, about = [], []
    for case, car in zip(study.cases, cars, strict=True):
        if case.label in study.model_names.values():
            box = Box(*car["box"]) if car["box"] else None
            queries.append(Query(case.name, case.label, photos[case.photo].load, box))
            about.append({"id": case.photo, "box": car["box"]})
    found: dict[str, Any] = run_study(turns, queries, services.keypoint_settings(study), report)
    found["photos"] = [a | b for a, b in zip(found["photos"], about, strict=True)]
    best, pair = max(found["pairs"].items(), key=lambda item: item[1]["p_at_1"])
    return stored.write(study, found), f"{best}: P@1 {pair['p_at_1']:.3f}"
