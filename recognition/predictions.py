"""Runs recognition on a stored photo, and stores what it finds."""

from dataclasses import dataclass
from functools import lru_cache, partial
from math import isfinite
from typing import TYPE_CHECKING, NamedTuple, cast

from django.db import transaction

from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.images import Picture
from recognition import looks, prints
from recognition.matching import answers
from recognition.matching.answers import NO_CAR, OTHER, Answer, Method
from recognition.models import Alignment, Candidate, Detection, DrawnBox, Photo, Prediction
from recognition.studies.models import HandPose
from recognition.studies.verifiers import active_verifier
from recognition.verdicts import Vote, judge_claim
from reconstruction import files
from reconstruction.builds import load_build
from reconstruction.geometry.archive import load_signature
from reconstruction.geometry.revisions import check_networks
from reconstruction.models import Build, View
from reconstruction.pictures import svg_path

if TYPE_CHECKING:
    from recognition.matching.catalogue import Catalogue

DRAWN_CANDIDATES = 3  # strokes are bulky, so only these, the answer and a claim keep theirs
SAME_CAR_IOU = 0.5
STROKE_TOLERANCE = 0.0006  # of the car's width: under a pixel on any screen


class NoModelsError(Exception):
    def __init__(self) -> None:
        super().__init__("No model has been built yet. Build one first.")


class Serving(NamedTuple):
    build: int
    model: int
    name: str
    archive: str
    signature: str


@dataclass(frozen=True)
class Findings:
    cars: list[tuple[DrawnBox | None, Answer]]
    serving: tuple[Serving, ...]
    verifier: str  # its version
    fingerprint: str


def serving_builds() -> tuple[Serving, ...]:
    columns = ["pk", "sequence__car_model", "sequence__car_model__name", "archive", "signature"]
    return tuple(map(Serving._make, Build.objects.serving().order_by("pk").values_list(*columns)))


def versions(serving: tuple[Serving, ...], verifier: str = "") -> dict[str, str]:
    """What a prediction depends on. It is stale once either differs."""
    catalogue = files.digest_of(repr([(each.build, each.model) for each in serving]).encode())
    return {"catalogue": catalogue, "verifier": verifier or active_verifier().version}


@lru_cache(maxsize=1)
def catalogue_of(serving: tuple[Serving, ...]) -> "Catalogue":
    from recognition.matching.catalogue import Catalogue, Entry

    builds = Build.objects.filter(pk__in=[each.build for each in serving])
    check_networks(*builds.values_list("sequence__car_model__name", "networks"))
    return Catalogue(
        [
            Entry(
                each.name,
                each.build,
                load_signature(files.read(each.signature)),
                partial(load_build, each.archive),
            )
            for each in serving
        ]
    )


def _claimed_name(photo: Photo, serving: tuple[Serving, ...]) -> str | None:
    return next((each.name for each in serving if each.model == photo.claim_id), None)


def _hand_pose(photo: Photo) -> Camera | None:
    row = HandPose.objects.filter(photo=photo).first()
    return Camera.from_json(row.camera) if row else None


def find_cars(photo: Photo, picture: Picture, serving: tuple[Serving, ...]) -> Findings:
    from recognition.matching.recognize import recognize  # numba stays out of the web process

    if not serving:
        raise NoModelsError
    claim, verifier = _claimed_name(photo, serving), active_verifier()
    method = cast(Method, photo.method)
    look = partial(
        recognize, picture, catalogue_of(serving), method, claim=claim, verifier=verifier
    )
    pose = _hand_pose(photo)  # of the main car: the one in the newest box, or else the largest
    drawn = [
        (row, car)
        for rank, row in enumerate(photo.drawn_boxes.all())
        for car in look(box=Box(*row.box), pose=None if rank else pose)
    ]
    detected = [
        (None, car)
        for car in look(pose=None if drawn else pose)
        if all(car.box.iou(known.box) < SAME_CAR_IOU for _, known in drawn)
    ]
    cars = [*drawn, *detected]
    fingerprint = prints.print_of(picture, cars[0][1].box if cars else None)
    return Findings(cars, serving, verifier.version, fingerprint)


@transaction.atomic
def store_findings(photo: Photo, findings: Findings) -> None:
    """Replace the photo's answers."""
    photo.detections.all().delete()
    stored = [
        _store_answer(
            photo.detections.create(rank=rank, box=list(map(float, answer.box)), drawn=drawn),
            answer,
            findings,
        )
        for rank, (drawn, answer) in enumerate(findings.cars)
    ]
    photo.answer, photo.error = (stored[0], "") if stored else (None, NO_CAR)
    photo.save(update_fields=["answer", "error"])
    prints.store(photo, findings.fingerprint)


def _store_answer(detection: Detection, answer: Answer, findings: Findings) -> Prediction:
    photo, serving = detection.photo, findings.serving
    claim = _claimed_name(photo, serving)
    vote = Vote(answer.label, {each.model: each.probability for each in answer.candidates})
    prediction = Prediction.objects.create(
        detection=detection,
        method=photo.method,
        car_model_id=next((each.model for each in serving if each.name == answer.label), None),
        other=answer.label == OTHER,
        error=answer.error or "",
        close_call=answer.close_call,
        probability=answer.candidates[0].probability if answer.candidates else None,
        margin=vote.margin if vote.label else None,
        claim_id=photo.claim_id if claim else None,
        verdict=judge_claim(vote, claim) if claim else "",
        **versions(serving, findings.verifier),
    )
    looks.store(detection, answer)
    alignments = _store_alignments(detection, answer, claim)
    Candidate.objects.bulk_create(
        Candidate(
            prediction=prediction,
            rank=rank,
            build_id=candidate.build,
            probability=candidate.probability,
            scores={name: float(v) for name, v in candidate.scores.items() if isfinite(v)},
            alignment=alignments.get(rank),
        )
        for rank, candidate in enumerate(answer.candidates)
    )
    return prediction


def _store_alignments(
    detection: Detection, answer: Answer, claim: str | None
) -> dict[int, Alignment]:
    """By the candidate's rank."""
    aligned = [
        (rank, each, each.alignment)
        for rank, each in enumerate(answer.candidates)
        if each.alignment
    ]
    views = View.objects.filter(
        build__in={candidate.build for _, candidate, _ in aligned},
        name__in={alignment.frame for _, _, alignment in aligned},
    )
    view_ids = {(build, name): pk for pk, build, name in views.values_list("pk", "build", "name")}
    tolerance_px = STROKE_TOLERANCE * detection.rectangle.width
    rows = {
        rank: Alignment(
            detection=detection,
            view_id=view_ids[candidate.build, alignment.frame],
            camera=alignment.camera.to_json(),
            azimuth_deg=alignment.camera.azimuth_deg,
            start=alignment.start,
            chamfer=alignment.chamfer,
            orientation=alignment.orientation,
            strokes=_packed(alignment.strokes, tolerance_px)
            if rank < DRAWN_CANDIDATES or candidate.model in (answer.label, claim)
            else [],
        )
        for rank, candidate, alignment in aligned
    }
    Alignment.objects.bulk_create(rows.values())
    return rows


def _packed(strokes: tuple[answers.Stroke, ...], tolerance_px: float) -> list[list[object]]:
    return [
        [round(float(stroke.fit), 2), bool(stroke.telling), svg_path(stroke.pixels, tolerance_px)]
        for stroke in strokes
        if len(stroke.pixels) > 1
    ]
