"""A study's measurements: from the cache where it has them, and else from the bench."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.images import Picture
from carsite.vision.parallel import as_ready
from carsite.vision.progress import Progress
from recognition import predictions
from recognition.evaluation.methods import CAR, RECOGNITION
from recognition.models import Photo, in_parts
from recognition.studies import inputs, verifiers
from recognition.studies.models import Case, Measurement, Study
from reconstruction import files
from reconstruction.models import View

if TYPE_CHECKING:
    from recognition.evaluation.measuring import Bench

Records = dict[str, dict[str, Any]]

STAGE = "measuring photos"


def measure(study: Study, wanted: Sequence[str], report: Progress) -> list[Records]:
    """Each case's records. They are stored photo by photo, so an interrupted study resumes."""
    records = cached(study, study.cases, wanted)
    if lacking := [case for case in study.cases if len(records[case.photo]) < len(wanted)]:
        bench = _bench(study)  # a study that is all cached loads no network and no build
        photos = Photo.with_deleted.in_bulk(case.photo for case in lacking)

        def measured(case: Case) -> Records:
            box = Box(*case.box) if case.box else None
            pose = Camera.from_json(case.pose) if case.pose else None
            return bench.measure(photos[case.photo].load(), wanted, records[case.photo], box, pose)

        results = as_ready(measured, [(case,) for case in lacking], STAGE, report)
        for case, fresh in zip(lacking, results, strict=True):
            _store(study, case, fresh)
            records[case.photo] |= fresh
    return list(records.values())


def cached(study: Study, cases: Sequence[Case], wanted: Sequence[str]) -> dict[int, Records]:
    """By photo, in the order of the cases."""
    records: dict[int, Records] = {case.photo: {} for case in cases}
    keys = {case.photo: {_key(study, case, name): name for name in wanted} for case in cases}
    for photos in in_parts(list(records)):
        asked = {key for photo in photos for key in keys[photo]}
        rows = Measurement.objects.filter(photo__in=photos, key__in=asked)
        for photo, key, record in rows.values_list("photo", "key", "record"):
            if key in keys[photo]:
                records[photo][keys[photo][key]] = record
    return records


def load_frame(build: int, name: str) -> Picture:
    return View.objects.get(build=build, name=name).frame.load()


def forget_unused() -> None:
    Measurement.objects.exclude(bench__in=Study.objects.values("bench")).delete()


def _key(study: Study, case: Case, name: str) -> str:
    verifier = study.trained_verifier_id if name in RECOGNITION else None
    pose = None if name == CAR else case.pose and [case.pose[part] for part in "KRt"]
    return files.digest_of(repr((name, study.bench, verifier, case.box, pose)).encode())


def _store(study: Study, case: Case, records: Records) -> None:
    rows = [
        Measurement(photo_id=case.photo, key=_key(study, case, name), bench=study.bench, record=r)
        for name, r in records.items()
    ]
    Measurement.objects.bulk_create(rows, ignore_conflicts=True)  # two studies may race


def _bench(study: Study) -> "Bench":
    from recognition.evaluation.measuring import Bench  # numba stays out of the web process

    verifier = verifiers.verifier_of(study.trained_verifier, study.model_names)
    serving = inputs.builds_of(study)
    views = View.objects.filter(build__in=[each.build for each in serving]).defer("outline")
    # Looked up here, as the bench's threads have no connection to the database.
    frames = {(view.build_id, view.name): view.frame for view in views.select_related("frame")}
    return Bench(predictions.catalogue_of(serving), verifier, lambda *key: frames[key].load())
