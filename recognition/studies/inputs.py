"""What a study runs on, pinned when it is asked for, and how that has changed since."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize

from recognition import predictions
from recognition.evaluation.methods import RECOGNITION
from recognition.matching.answers import OTHER
from recognition.matching.verifier import default_verifier
from recognition.models import DrawnBox, Photo
from recognition.predictions import Serving
from recognition.studies import verifiers
from recognition.studies.models import Case, HandPose, Kind, Member, PhotoSet, Study
from reconstruction import files, names

MEASURING_PACKAGES = ("carsite.vision", "recognition.matching", "recognition.evaluation")


def pin(
    kind: str, photo_set: PhotoSet | None, settings: dict[str, Any], by_folder: bool = False
) -> Study:
    """An unsaved study of today's builds, photos and verifier.

    A photo's own label wins over its subfolder's name, unless `by_folder`. A photo with neither
    is left out.
    """
    chosen = settings.get("models")
    serving = [each for each in predictions.serving_builds() if not chosen or each.model in chosen]
    serving.sort(key=lambda each: (names.name_key(each.name), each.build))
    cases = _cases(photo_set, serving, settings.get("hand_poses", False), by_folder)
    judged = kind == Kind.EVALUATION and set(settings["methods"]) & set(RECOGNITION)
    return Study(
        kind=kind,
        photo_set=photo_set,
        source=photo_set.name if photo_set else "",
        settings=settings,
        builds=list(map(list, serving)),
        photos=list(map(list, cases)),
        bench=bench_digest(serving),
        default_verifier=default_verifier().version,
        trained_verifier=verifiers.active_training() if judged else None,
    )


def photos_of(photo_set: PhotoSet | None) -> QuerySet[Photo]:
    """With no set, all labelled photos."""
    labelled = Q(label_other=True) | Q(label_model__isnull=False)
    return Photo.objects.filter(Q(memberships__photo_set=photo_set) if photo_set else labelled)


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


def _cases(
    photo_set: PhotoSet | None, serving: list[Serving], hand_poses: bool, by_folder: bool
) -> list[Case]:
    members = Member.objects.filter(photo_set=photo_set).values_list("photo", "path", "label")
    filed = {photo: (path, label) for photo, path, label in members}
    boxes = dict(DrawnBox.objects.order_by("pk").values_list("photo", "box"))
    poses = dict(HandPose.objects.values_list("photo", "camera")) if hand_poses else {}
    spelt = {names.name_key(each.name): each.name for each in serving} | {OTHER: OTHER}
    cases = []
    for photo in photos_of(photo_set).select_related("label_model").order_by("pk"):
        path, folder = filed.get(photo.pk, (photo.name, ""))
        label = (by_folder and folder) or photo.label or folder
        label = spelt.get(names.name_key(label), label)
        cases.append(Case(photo.pk, path, label, boxes.get(photo.pk), poses.get(photo.pk)))
    return [case for case in cases if case.label]


def changes_since(study: Study) -> list[str]:
    """How a study of today's inputs would differ, as phrases."""
    if study.source and not study.photo_set:
        return ["its photo set deleted"]
    now = pin(study.kind, study.photo_set, study.settings)
    old, new = ({case.photo: case for case in each.cases} for each in (study, now))
    kept = [(old[photo], new[photo]) for photo in old.keys() & new.keys()]
    differing = set(builds_of(study)) ^ set(builds_of(now))
    counts = [
        (len(new.keys() - old.keys()), "photo", "added"),
        (len(old.keys() - new.keys()), "photo", "removed"),
        (sum(a.label != b.label for a, b in kept), "label", "changed"),
        (sum((a.box, a.pose) != (b.box, b.pose) for a, b in kept), "car", "boxed or posed anew"),
        (len({each.model for each in differing}), "model", "added, rebuilt, renamed or deleted"),
    ]
    phrases = [f"{count} {noun}{pluralize(count)} {verb}" for count, noun, verb in counts if count]
    if now.trained_verifier != study.trained_verifier:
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
