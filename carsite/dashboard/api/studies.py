"""Evaluations, trainings and keypoint studies, and the verifier in use."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from carsite.dashboard.api.jobs import JobOut
from carsite.dashboard.api.shapes import (
    NO_CONTENT,
    Body,
    Id,
    Page,
    Paging,
    Text,
    file_reply,
    replies,
)
from recognition.evaluation.keypoints.pairs import PAIRS, available_pairs
from recognition.evaluation.methods import METHODS, RECALL
from recognition.studies import inputs, services, verifiers
from recognition.studies.contest import against_active
from recognition.studies.models import Kind, PhotoSet, Study
from recognition.studies.notes import notes_on
from recognition.studies.stored import summary_of
from recognition.studies.views.results import export
from reconstruction.models import Build

MOST_MODELS = 10_000

router = Router(tags=["Studies"])


class StudyOut(Schema):
    id: int
    kind: Kind
    created_at: datetime
    set: int | None = Field(description="Null for all labelled photos, or a deleted set")
    settings: dict[str, Any]
    photos: int
    models: int
    hand_poses: int
    headline: str
    job: JobOut | None


class Contest(Schema):
    verdict: str
    gaps: dict[str, dict[str, float]] = Field(
        description="With the 95% interval of ours less theirs"
    )


class StudyDetail(StudyOut):
    changes: list[str] = Field(description="How its inputs have changed since")
    notes: list[str] = Field(description="What to know before trusting its figures")
    results: list[dict[str, Any]] | dict[str, Any] | None = Field(
        description="Once finished: the lines of `evaluate --json`, or a keypoint study's findings"
    )
    contest: Contest | None = Field(description="A training against the active verifier")


class StudyQuery(Paging):
    kind: Kind | None = None


class StudyIn(Body):
    set: Id | None = Field(None, description="By default, all labelled photos")
    models: list[Id] = Field([], max_length=MOST_MODELS, description="By default, all")


class TrainingIn(StudyIn):
    recall: float = RECALL


class EvaluationIn(TrainingIn):
    methods: list[Text] = Field([], description=f"By default, all: {', '.join(METHODS)}")
    hand_poses: bool = False


class KeypointsIn(StudyIn):
    pairs: list[Text] = Field([], description=f"By default, all that can run: {', '.join(PAIRS)}")
    mask_rims: bool = True


class VerifierOut(Schema):
    version: str
    training: int | None = Field(description="Null for the default verifier")


def _listed(studies: Sequence[Study]) -> list[dict[str, Any]]:
    jobs = services.jobs_of(studies)
    return [
        {
            "id": study.pk,
            "kind": study.kind,
            "created_at": study.created_at,
            "set": study.photo_set_id,
            "settings": study.settings,
            "photos": len(study.cases),
            "models": len(study.model_names),
            "hand_poses": study.hand_poses,
            "headline": study.headline,
            "job": jobs.get(study.pk),
        }
        for study in studies
    ]


def _contest(training: Study) -> dict[str, Any]:
    contest, parts = against_active(training), ("ours", "theirs", "low", "high")
    gaps = {gap.name: {part: getattr(gap, part) for part in parts} for gap in contest.gaps}
    return {"verdict": contest.verdict, "gaps": gaps}


def _start(kind: Kind, asked: StudyIn, settings: dict[str, Any]) -> Any:
    photo_set = get_object_or_404(PhotoSet, pk=asked.set) if asked.set else None
    built = Build.objects.serving().values_list("sequence__car_model", flat=True)
    if missing := set(asked.models) - set(built):
        raise ValidationError(f"No built model has the id {min(missing)}. Check /models.")
    return _queued(
        services.request(inputs.pin(kind, photo_set, settings | {"models": asked.models}))
    )


def _queued(study: Study) -> Any:
    return Status(202, _listed([study])[0])


@router.post("/evaluations", response=replies(StudyOut, 202))
def evaluate(request: HttpRequest, asked: EvaluationIn) -> Any:
    """Queues an evaluation. Poll /studies/{id} until its job has ended."""
    settings = services.evaluation_settings(asked.methods, asked.hand_poses, asked.recall)
    return _start(Kind.EVALUATION, asked, settings)


@router.post("/trainings", response=replies(StudyOut, 202))
def train(request: HttpRequest, asked: TrainingIn) -> Any:
    """Queues a training. Nothing changes until it is activated."""
    return _start(Kind.TRAINING, asked, services.training_settings(asked.recall))


@router.post("/keypoint-studies", response=replies(StudyOut, 202))
def study_keypoints(request: HttpRequest, asked: KeypointsIn) -> Any:
    pairs = list(dict.fromkeys(asked.pairs or available_pairs()))
    return _start(Kind.KEYPOINTS, asked, {"pairs": pairs, "mask_rims": asked.mask_rims})


@router.get("/studies", response=replies(Page[StudyOut]))
def list_studies(request: HttpRequest, query: Query[StudyQuery]) -> Any:
    """The newest first."""
    wanted = query.model_dump(include={"kind"}, exclude_none=True)
    return query.page(Study.objects.filter(**wanted), _listed)


@router.get("/studies/{id}", response=replies(StudyDetail))
def get_study(request: HttpRequest, id: Id) -> Any:
    study = get_object_or_404(Study, pk=id)
    scored = study.results and study.kind != Kind.KEYPOINTS
    contested = scored and study.kind == Kind.TRAINING and not verifiers.is_outdated(study)
    return _listed([study])[0] | {
        "changes": inputs.changes_since(study),
        "notes": notes_on(study) if scored else [],
        "results": summary_of(study) if study.results else None,
        "contest": _contest(study) if contested else None,
    }


@router.get(
    "/studies/{id}/export/{name}",
    response=replies(None),
    openapi_extra=file_reply("text/csv", "application/json", "image/svg+xml"),
)
def export_study(request: HttpRequest, id: Id, name: str, method: Text = "") -> FileResponse:
    """scores.csv, record.json, curves.svg, poses.jsonl, or one `method`'s confusion.svg."""
    return export(request, id, name)


@router.post("/studies/{id}/rerun", response=replies(StudyOut, 202))
def rerun_study(request: HttpRequest, id: Id, on: Literal["today", "pinned"] = "today") -> Any:
    """A new study with the same settings, on today's inputs or on those that this one pinned."""
    again = services.rerun if on == "today" else services.repeat
    return _queued(again(get_object_or_404(Study, pk=id)))


@router.delete("/studies/{id}", response=replies(None, 204))
def delete_study(request: HttpRequest, id: Id) -> Any:
    services.delete(get_object_or_404(Study, pk=id))
    return NO_CONTENT


@router.get("/verifier", response=replies(VerifierOut))
def get_verifier(request: HttpRequest) -> Any:
    """The one that recognition uses."""
    training = verifiers.active_training()
    return {
        "version": verifiers.verifier_of(training).version,
        "training": training and training.pk,
    }


@router.post("/studies/{id}/activate", response=replies(VerifierOut))
def activate_training(request: HttpRequest, id: Id) -> Any:
    """Recognition uses this training's verifier from now on. Earlier answers become stale."""
    verifiers.activate(get_object_or_404(Study, pk=id))
    return get_verifier(request)


@router.post("/studies/{id}/roll-back", response=replies(VerifierOut))
def roll_back_training(request: HttpRequest, id: Id) -> Any:
    """Returns to the verifier before this one, if this one is still active."""
    verifiers.roll_back(get_object_or_404(Study, pk=id))
    return get_verifier(request)
