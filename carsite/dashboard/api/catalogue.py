"""Models, their sequences and their builds."""

from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from carsite.dashboard import bin, catalogue, editing, merging
from carsite.dashboard.api.jobs import JobOut
from carsite.dashboard.api.shapes import (
    NO_CONTENT,
    Body,
    Id,
    Page,
    Paging,
    Problem,
    Text,
    file_reply,
    replies,
)
from reconstruction import arranging, exports, services, uploads
from reconstruction.builds import build_json
from reconstruction.forms import UploadForm
from reconstruction.models import Build, CarModel, Sequence, Upload
from reconstruction.views.catalogue import kept_sequence
from reconstruction.web import cleaned

router = Router(tags=["Models"])
Kind = Literal["model", "sequence", "photo"]


class SequenceOut(Schema):
    id: int
    model: int = Field(alias="car_model_id")
    name: str
    flip_front: bool
    build: int | None = Field(alias="build_id", description="The build that serves")
    job: JobOut | None = Field(description="The latest attempt at a build")


class AccuracyOut(Schema):
    answered: int = Field(description="The photos that have this model's label and an answer")
    right: int = Field(description="Those of them whose answer is this model")


class ModelOut(Schema):
    id: int
    name: str
    make: str
    body_style: str
    first_year: int | None
    last_year: int | None
    length_m: float | None
    wheelbase_m: float | None
    archived: bool
    accuracy: AccuracyOut
    sequences: list[SequenceOut]


class ModelDetails(Body):
    name: Text | None = None
    make: Text | None = None
    body_style: Text | None = None
    first_year: int | None = None
    last_year: int | None = None
    length_m: float | None = None
    wheelbase_m: float | None = None


class ModelChanges(ModelDetails):
    seen: ModelDetails | None = Field(
        None, description="The values that you are replacing. If one differs by now, you get 409"
    )


class MergeIn(Body):
    into: Id = Field(description="The model that stays")


class FrameOut(Schema):
    id: int
    name: str
    excluded: bool


class Arrangement(Body):
    order: list[Id] = Field(description="Each of the sequence's frames, once")
    excluded: list[Id] = Field([], description="Those of them that builds leave out")


class BinEntryOut(Schema):
    kind: Kind
    id: int = Field(alias="row.pk")
    name: str = Field(alias="row.name")
    deleted_at: datetime = Field(alias="row.deleted_at")
    merged_into: int | None = Field(None, alias="merged_into.pk")


class UploadIn(Schema):
    name: Text = Field(description="The model's. A known name gains a sequence")
    length_m: float | None = None
    wheelbase_m: float | None = None
    preview: bool = Field(False, description="Only unpack, so that the frames can be arranged")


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
    show: Literal["serving", "attention", "archived"] | None = None
    make: Text = ""
    body_style: Text = ""
    order: Literal["name", "newest", "residual", "accuracy", "photos"] = "name"


class SequenceQuery(Paging):
    model: Id | None = None


class BuildQuery(Paging):
    sequence: Id | None = None


@router.get("/models", response=replies(Page[ModelOut]))
def list_models(request: HttpRequest, query: Query[ModelQuery]) -> Any:
    return query.page(catalogue.ModelFilter(query.model_dump()).ids(), _models_out)


def _models_out(ids: list[int]) -> list[dict[str, Any]]:
    return [
        vars(tile.model)
        | {
            "archived": tile.model.archived_at is not None,
            "accuracy": tile.accuracy._asdict(),
            "sequences": tile.sequences,
        }
        for tile in catalogue.tiles(ids)
    ]


def _kept_model(id: int) -> CarModel:
    return get_object_or_404(CarModel, pk=id)


@router.get("/models/{id}", response=replies(ModelOut))
def get_model(request: HttpRequest, id: Id) -> Any:
    for model in _models_out([id]):
        return model
    raise Http404


@router.patch("/models/{id}", response=replies(ModelOut) | {409: Problem})
def change_model(request: HttpRequest, id: Id, changes: ModelChanges) -> Any:
    """Keys that are left out stay as they are. A new size starts a rebuild."""
    given = changes.model_dump(exclude_unset=True)
    seen = {key: value for key, value in (given.pop("seen", None) or {}).items() if key in given}
    form = editing.edit_some(_kept_model(id), editing.as_typed(given, seen))
    if form.contested:
        raise HttpError(409, " ".join(ValidationError(form.errors.as_data()).messages))
    cleaned(form)
    return get_model(request, id)


@router.put("/models/{id}/archive", response=replies(ModelOut))
def archive_model(request: HttpRequest, id: Id) -> Any:
    """Keeps it, and leaves it out of recognition."""
    services.set_archived(_kept_model(id), True)
    return get_model(request, id)


@router.delete("/models/{id}/archive", response=replies(ModelOut))
def unarchive_model(request: HttpRequest, id: Id) -> Any:
    services.set_archived(_kept_model(id), False)
    return get_model(request, id)


@router.post("/models/{id}/merge", response=replies(ModelOut))
def merge_model(request: HttpRequest, id: Id, merge: MergeIn) -> Any:
    """Returns the model that stays. To undo the merge, restore the other from the bin."""
    merging.merge_models(_kept_model(id), _kept_model(merge.into))
    return get_model(request, merge.into)


@router.delete("/models/{id}", response=replies(None, 204))
def delete_model(request: HttpRequest, id: Id) -> Any:
    """Moves it to the bin."""
    services.delete_model(_kept_model(id))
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


@router.delete("/uploads/{id}", response=replies(None, 204))
def discard_upload(request: HttpRequest, id: Id) -> Any:
    """Frees its files. A sequence that was made of it stays."""
    uploads.forget(get_upload(request, id))
    return NO_CONTENT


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


@router.get("/sequences/{id}/frames", response=replies(list[FrameOut]))
def list_frames(request: HttpRequest, id: Id) -> Any:
    """In the order of the turn."""
    return kept_sequence(id).frames.all()


@router.put("/sequences/{id}/frames", response=replies(JobOut, 202))
def arrange_frames(request: HttpRequest, id: Id, wanted: Arrangement) -> Any:
    """Reorders and drops frames, and starts a build."""
    arranging.arrange_and_build(sequence := kept_sequence(id), wanted.order, wanted.excluded)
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


@router.get("/bin", response=replies(Page[BinEntryOut]), tags=["Bin"])
def list_bin(request: HttpRequest, query: Query[Paging]) -> Any:
    """The latest 200 of each kind."""
    return query.page(bin.entries())


@router.post("/bin/{kind}/{id}/restore", response=replies(None, 204), tags=["Bin"])
def restore_from_bin(request: HttpRequest, kind: Kind, id: Id) -> Any:
    """For a model that was merged, this undoes the merge."""
    bin.restore(get_object_or_404(bin.TABLES[kind].with_deleted, pk=id))
    return NO_CONTENT


@router.delete("/bin", response=replies(None, 204), tags=["Bin"])
def empty_bin(request: HttpRequest) -> Any:
    """Removes everything in it for good, with its files."""
    bin.empty()
    return NO_CONTENT
