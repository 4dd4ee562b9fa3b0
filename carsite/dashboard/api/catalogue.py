"""Models, their sequences and their builds."""

from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.forms import model_to_dict
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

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
from reconstruction import exports, services, uploads
from reconstruction.builds import build_json
from reconstruction.forms import DetailsForm, UploadForm
from reconstruction.listing import models_with_sequences
from reconstruction.models import Build, CarModel, Sequence, Upload
from reconstruction.views.catalogue import kept_sequence
from reconstruction.web import cleaned

router = Router(tags=["Models"])


class SequenceOut(Schema):
    id: int
    model: int = Field(alias="car_model_id")
    name: str
    flip_front: bool
    build: int | None = Field(alias="build_id", description="The build that serves")
    job: JobOut | None = Field(description="The latest attempt at a build")


class ModelOut(Schema):
    id: int
    name: str
    make: str
    body_style: str
    first_year: int | None
    last_year: int | None
    length_m: float | None
    wheelbase_m: float | None
    sequences: list[SequenceOut]


class ModelChanges(Body):
    name: Text | None = None
    make: Text | None = None
    body_style: Text | None = None
    first_year: int | None = None
    last_year: int | None = None
    length_m: float | None = None
    wheelbase_m: float | None = None


class UploadIn(Schema):
    name: Text = Field(description="The model's. A known name gains a sequence")
    length_m: float | None = None
    wheelbase_m: float | None = None


class UploadOut(Schema):
    id: int
    name: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    error: str
    job: JobOut = Field(alias="current_job", description="The unpacking, and then the build")
    sequence: SequenceOut | None

    @staticmethod
    def resolve_state(upload: Upload) -> str:
        return upload.current_job.state

    @staticmethod
    def resolve_error(upload: Upload) -> str:
        return upload.current_job.error


class BuildOut(Schema):
    id: int
    sequence: int = Field(alias="sequence_id")
    number: int
    created_at: datetime
    length_m: float | None
    focal_px: float
    tangency_px: float
    curves_kept: float
    curve_points: int
    warnings: list[str]


class BuildWithFrames(BuildOut):
    frames: list[str]
    angles_deg: list[float]


class ModelQuery(Paging):
    q: Text = Field("", description="Words in the name, make or body style")


class SequenceQuery(Paging):
    model: Id | None = None


class BuildQuery(Paging):
    sequence: Id | None = None


@router.get("/models", response=replies(Page[ModelOut]))
def list_models(request: HttpRequest, query: Query[ModelQuery]) -> Any:
    return query.page(models_with_sequences(query.q.split()))


@router.get("/models/{id}", response=replies(ModelOut))
def get_model(request: HttpRequest, id: Id) -> CarModel:
    return get_object_or_404(models_with_sequences(), pk=id)


@router.patch("/models/{id}", response=replies(ModelOut))
def change_model(request: HttpRequest, id: Id, changes: ModelChanges) -> CarModel:
    """Keys that are left out stay as they are. A new size starts a rebuild."""
    model = get_model(request, id)
    before = model_to_dict(model)
    given = changes.model_dump(exclude_unset=True)
    after = cleaned(DetailsForm(before | given, model))
    services.save_details(model, [key for key in given if after[key] != before[key]])
    return get_model(request, id)


@router.delete("/models/{id}", response=replies(None, 204))
def delete_model(request: HttpRequest, id: Id) -> Any:
    """Moves it to the bin."""
    services.delete_model(get_model(request, id))
    return NO_CONTENT


@router.post("/uploads", response=replies(UploadOut, 202))
def upload_and_build(
    request: HttpRequest, fields: Form[UploadIn], file: File[list[UploadedFile]]
) -> Any:
    """`file` is one zip, video or bundle, or up to 100 frames. Poll the upload until it ends."""
    return Status(202, uploads.receive(cleaned(UploadForm(fields.model_dump())), file))


@router.get("/uploads/{id}", response=replies(UploadOut))
def get_upload(request: HttpRequest, id: Id) -> Upload:
    """An upload is forgotten after two days. Its sequence stays."""
    return get_object_or_404(uploads.committed(), pk=id)


@router.get("/sequences", response=replies(Page[SequenceOut]))
def list_sequences(request: HttpRequest, query: Query[SequenceQuery]) -> Any:
    sequences = Sequence.objects.filter(car_model__deleted_at=None).select_related("job")
    return query.page(sequences.filter(car_model=query.model) if query.model else sequences)


@router.get("/sequences/{id}", response=replies(SequenceOut))
def get_sequence(request: HttpRequest, id: Id) -> Sequence:
    return kept_sequence(id)


@router.post("/sequences/{id}/build", response=replies(JobOut, 202))
def rebuild(request: HttpRequest, id: Id) -> Any:
    services.request_build(sequence := kept_sequence(id))
    return Status(202, sequence.job)


@router.delete("/sequences/{id}", response=replies(None, 204))
def delete_sequence(request: HttpRequest, id: Id) -> Any:
    """Moves it to the bin."""
    services.delete_sequence(kept_sequence(id))
    return NO_CONTENT


@router.get("/builds", response=replies(Page[BuildOut]))
def list_builds(request: HttpRequest, query: Query[BuildQuery]) -> Any:
    """The newest first."""
    builds: QuerySet[Build] = Build.objects.kept().order_by("-pk")
    return query.page(builds.filter(sequence=query.sequence) if query.sequence else builds)


@router.get("/builds/{id}", response=replies(BuildWithFrames))
def get_build(request: HttpRequest, id: Id) -> Any:
    build = get_object_or_404(Build.objects.kept(), pk=id)
    return vars(build) | build_json("", build)


@router.get(
    "/builds/{id}/export/{format}",
    response=replies(None),
    openapi_extra=file_reply("application/octet-stream"),
)
def export_build(
    request: HttpRequest, id: Id, format: Literal["glb", "ply", "colmap.zip", "zip"]
) -> FileResponse:
    """`zip` is a bundle of the whole model, which another Carsite can import."""
    return exports.download(get_object_or_404(Build.objects.kept(), pk=id), format)
