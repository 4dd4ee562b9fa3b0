"""What a study runs on, pinned when it is asked for, and how that has changed since."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize

from recognition import predictions
from recognition.cards import LABELLED
from recognition.evaluation.methods import RECOGNITION
from recognition.matching.answers import OTHER
from recognition.matching.verifier import default_verifier
from recognition.models import DrawnBox, Photo
from recognition.predictions import Serving
from recognition.studies import verifiers
from recognition.studies.models import Case, HandPose, Kind, Member, PhotoSet, Study
from reconstruction import files, names
from reconstruction.models import CarModel

MEASURING_PACKAGES = ("carsite.vision", "recognition.matching", "recognition.evaluation")


def pin(
    kind: str, photo_set: PhotoSet | None, settings: dict[str, Any], by_folder: bool = False
) -> Study:
    """An unsaved study of today's builds, photos and verifier.

    A photo's own label wins over its subfolder's name, unless `by_folder`. A photo with neither
    is left out.
    """
    serving = _serving(settings)
    paths = dict(
        photos_of(photo_set).values_list("pk", "memberships__path" if photo_set else "name")
    )
    cases = [
        Case(photo, paths[photo], *said)
        for photo, said in _said(photo_set, serving, settings, by_folder).items()
        if photo in paths  # unless it came meanwhile
    ]
    return Study(
        kind=kind,
        photo_set=photo_set,
        source=photo_set.name if photo_set else "",
        settings=settings,
        builds=list(map(list, serving)),
        photos=list(map(list, cases)),
        bench=bench_digest(serving),
        default_verifier=default_verifier().version,
        trained_verifier=_verifier(kind, settings),
    )


def photos_of(photo_set: PhotoSet | None) -> QuerySet[Photo]:
    """With no set, all labelled photos."""
    return Photo.objects.filter(Q(memberships__photo_set=photo_set) if photo_set else LABELLED)


def builds_of(study: Study) -> tuple[Serving, ...]:
    return tuple(Serving(*row) for row in study.builds)


def bench_digest(serving: Iterable[Serving]) -> str:
    builds = [(each.build, each.name) for each in serving]
    return files.digest_of(repr((builds, code_digest())).encode())


@cache
def code_digest() -> str:
    """Changes with any release that might measure a photo differently."""
    folders = [Path(str(package_files(package))) for package in MEASURING_PACKAGES]
    parts = [p for folder in folders for p in folder.rglob("*") if "__pycache__" not in p.parts]
    digests = sorted(files.digest_of(part.read_bytes()) for part in parts if part.is_file())
    return files.digest_of("".join(digests).encode())


def _serving(settings: dict[str, Any]) -> list[Serving]:
    chosen = set(settings.get("models") or ())
    serving = [each for each in predictions.serving_builds() if not chosen or each.model in chosen]
    return sorted(serving, key=lambda each: (names.name_key(each.name), each.build))


def _verifier(kind: str, settings: dict[str, Any]) -> Study | None:
    judged = kind == Kind.EVALUATION and set(settings["methods"]) & set(RECOGNITION)
    return verifiers.active_training() if judged else None


def _said(
    photo_set: PhotoSet | None, serving: list[Serving], settings: dict[str, Any], by_folder: bool
) -> dict[int, tuple[str, Any, Any]]:
    """Each photo's label, box and pose. There may be 50,000, so only narrow columns are read."""
    folders = dict(Member.objects.filter(photo_set=photo_set).values_list("photo", "label"))
    boxes = dict(DrawnBox.objects.order_by("pk").values_list("photo", "box"))
    poses = (
        dict(HandPose.objects.values_list("photo", "camera")) if settings.get("hand_poses") else {}
    )
    models = dict(CarModel.with_deleted.values_list("pk", "name"))
    spellings = {names.name_key(each.name): each.name for each in serving} | {OTHER: OTHER}
    key_of = cache(names.name_key)
    rows = photos_of(photo_set).order_by("pk")
    said: dict[int, tuple[str, Any, Any]] = {}
    for photo, model, other in rows.values_list("pk", "label_model", "label_other"):
        own, folder = OTHER if other else models.get(model), folders.get(photo)
        if label := (by_folder and folder) or own or folder:
            said[photo] = spellings.get(key_of(label), label), boxes.get(photo), poses.get(photo)
    return said


def changes_since(study: Study) -> list[str]:
    """How a study of today's inputs would differ, as phrases."""
    if study.source and not study.photo_set:
        return ["its photo set deleted"]
    serving = _serving(study.settings)
    now = _said(study.photo_set, serving, study.settings, by_folder=False)
    kept = [
        (case, Case(case.photo, "", *now[case.photo])) for case in study.cases if case.photo in now
    ]
    differing = set(builds_of(study)) ^ set(serving)
    counts = [
        (len(now) - len(kept), "photo", "added"),
        (len(study.cases) - len(kept), "photo", "removed"),
        (sum(a.label != b.label for a, b in kept), "label", "changed"),
        (sum((a.box, a.pose) != (b.box, b.pose) for a, b in kept), "car", "boxed or posed anew"),
        (len({each.model for each in differing}), "model", "added, rebuilt, renamed or deleted"),
    ]
    phrases = [f"{count} {noun}{pluralize(count)} {verb}" for count, noun, verb in counts if count]
    if _verifier(study.kind, study.settings) != study.trained_verifier:
        phrases.append("another verifier made active")
    if study.bench != bench_digest(builds_of(study)):
        phrases.append("a new release of Carsite")
    return phrases


def photos_trained_on(study: Study) -> int:
    """How many of the study's photos its verifier had learnt from."""
    if not study.trained_verifier:
        return 0
    learnt = {case.photo for case in study.trained_verifier.cases}
    return sum(case.photo in learnt for case in study.cases)


def strangers(study: Study) -> list[str]:
    """The labels that name none of the study's models. Their photos count as "other"."""
    return sorted({case.label for case in study.cases} - {*study.model_names.values(), OTHER})
