"""Work on many photos: zips, exports, bulk changes, near-duplicates and clusters."""

from typing import Any, Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError
from pydantic import AwareDatetime

from carsite.dashboard.api.jobs import JobOut
from carsite.dashboard.api.listings import MOST_PHOTOS, SheetOut, carry_out
from carsite.dashboard.api.photos import PhotoFilters, PhotoIn, filing_of
from carsite.dashboard.api.shapes import (
    Body,
    Id,
    Page,
    Paging,
    Problem,
    Text,
    file_reply,
    replies,
)
from recognition import clusters, duplicates, exports, imports, intake, prints, services, sets
from recognition.filters import PhotoFilter
from recognition.models import Photo, PhotoZip
from recognition.studies.models import PhotoSet

router = Router(tags=["Many photos"])


class ZipOut(Schema):
    id: int
    name: str
    job: JobOut | None
    added: int
    problems: list[str] = Field(description="A line for each file that was left out")


class Selection(Body):
    photos: list[Id] = Field(max_length=MOST_PHOTOS)


class BulkIn(Selection):
    label: Text | None = Field(description="Null takes the labels away")
    seen: AwareDatetime | None = Field(None, description="Labels newer than this stay")


class LabelledOut(Schema):
    done: int
    spared: int = Field(description="Photos that keep a label that is newer than `seen`")


class BinnedOut(Schema):
    deleted: int


class MoveIn(Selection):
    source: Id = Field(description="A set's id")
    target: Text = Field(description="A set's name, which may be new")


class MovedOut(Schema):
    moved: int
    set: int = Field(description="The target's id")


class CopyOut(Schema):
    id: int
    name: str
    label: str | None
    width: int
    height: int


class CopiesOut(Schema):
    id: int = Field(alias="tally.id", description="All its photos are at /photos?copies=ID")
    size: int = Field(alias="tally.size")
    conflict: bool = Field(alias="tally.conflict")
    labels: list[str]
    photos: list[CopyOut] = Field(description=f"The {duplicates.SHOWN} largest")


class CopiesQuery(Paging):
    show: Literal[tuple(duplicates.TABS)] = "all"  # type: ignore[valid-type]


class CopiesChanges(Body):
    label: Text | None = None
    accepted: bool | None = Field(None, description="Leave them as they are, unflagged")


class ClusterOut(Schema):
    id: int = Field(description="Its photos are at /photos?cluster=ID")
    size: int
    nearest: str | None = Field(None, alias="nearest.name", description="The closest known model")


def _selected(selection: Selection) -> QuerySet[Photo]:
    photos = Photo.objects.filter(pk__in=selection.photos)
    if lacking := {*selection.photos} - {*photos.values_list("pk", flat=True)}:
        raise HttpError(404, f"There is no photo {min(lacking)}. Nothing was changed.")
    return photos


@router.post("/photo-zips", response=replies(ZipOut, 202) | {409: Problem})
def queue_zip(request: HttpRequest, file: File[UploadedFile], fields: Form[PhotoIn]) -> Any:
    """Stores a zip of photos and returns at once. A job unpacks it and queues each photo."""
    return Status(202, intake.take_zip(str(file.name), file, filing_of(fields)))


@router.get("/photo-zips/{id}", response=replies(ZipOut))
def get_zip(request: HttpRequest, id: Id) -> Any:
    return get_object_or_404(PhotoZip, pk=id)


@router.post("/folder-labels", response=replies(SheetOut))
def label_by_folder(request: HttpRequest, preview: bool = False) -> Any:
    """Gives each unlabelled photo the name of the folder that it came in."""
    return carry_out(imports.match_folders(), preview)


@router.get("/photos.zip", response=replies(None), openapi_extra=file_reply("application/zip"))
def export_folders(request: HttpRequest, query: Query[PhotoFilters]) -> StreamingHttpResponse:
    """A folder for each label. No picture says where it was taken."""
    filters = PhotoFilter(query.model_dump())
    return exports.zip_response(filters.photos(), filters.photo_set())


@router.get("/photos.csv", response=replies(None), openapi_extra=file_reply("text/csv"))
def export_sheet(request: HttpRequest, query: Query[PhotoFilters]) -> StreamingHttpResponse:
    filters = PhotoFilter(query.model_dump())
    return exports.csv_response(filters.photos(), filters.photo_set())


@router.post("/bulk/label", response=replies(LabelledOut))
def label_photos(request: HttpRequest, changes: BulkIn) -> Any:
    return services.label_photos(_selected(changes), changes.label or "", changes.seen)._asdict()


@router.post("/bulk/delete", response=replies(BinnedOut))
def delete_photos(request: HttpRequest, selection: Selection) -> Any:
    """Moves them to the bin."""
    return {"deleted": services.delete_photos(_selected(selection))}


@router.post("/bulk/move", response=replies(MovedOut))
def move_photos(request: HttpRequest, asked: MoveIn) -> Any:
    """Takes them out of one set and into another. Photos that are not in the first stay put."""
    photos, source = _selected(asked), get_object_or_404(PhotoSet, pk=asked.source)
    target = sets.named(asked.target)
    return {"moved": sets.move(photos, source, target), "set": target.pk}


@router.get("/duplicates", response=replies(Page[CopiesOut]))
def list_duplicates(request: HttpRequest, query: Query[CopiesQuery]) -> Any:
    """Groups of photos that are one picture, the newest first."""
    return query.page(duplicates.tallies(query.show), duplicates.groups)


@router.post("/duplicates", response=replies(JobOut, 202))
def find_duplicates(request: HttpRequest) -> Any:
    """Compares the photos that have not been. Recognition does this by itself."""
    return Status(202, prints.request_comparison())


@router.patch("/duplicates/{id}", response=replies(CopiesOut))
def settle_duplicates(request: HttpRequest, id: Id, changes: CopiesChanges) -> Any:
    """The label goes to all of the group. Null takes it away."""
    group = duplicates.tallies().filter(copy_group=id)
    if not group.exists():
        raise HttpError(404, f"There is no group {id}.")
    with transaction.atomic():
        if "label" in changes.model_fields_set:
            services.label_photos(duplicates.photos_in(id), changes.label or "")
        if changes.accepted is not None:
            duplicates.accept(id, changes.accepted)
        return duplicates.groups(group)[0]


@router.delete("/photos/{id}/copies", response=replies(BinnedOut))
def keep_only(request: HttpRequest, id: Id) -> Any:
    """Moves its near-duplicates to the bin. With no label, it takes the one that they agree on."""
    return {"deleted": duplicates.keep_only(get_object_or_404(Photo, pk=id))}


@router.get("/clusters", response=replies(Page[ClusterOut]))
def list_clusters(request: HttpRequest, query: Query[Paging]) -> Any:
    """“Other” cars that look alike, as last clustered, the largest cluster first."""
    return query.page(clusters.sizes(), clusters.shown)


@router.post("/clusters", response=replies(JobOut, 202))
def cluster_again(request: HttpRequest) -> Any:
    """The new clusters replace the old, and have new ids."""
    return Status(202, clusters.request_sorting())
