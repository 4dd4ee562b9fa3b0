"""What studies run on: photo sets, and poses set by hand."""

from typing import Any

from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from carsite.dashboard.api.listings import MOST_PHOTOS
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
from recognition import services, sets
from recognition.models import Photo
from recognition.studies import photo_sets, poses
from recognition.studies.models import PhotoSet
from reconstruction import files
from reconstruction.web import sent_picture

router = Router(tags=["Sets and poses"])


class SetOut(Schema):
    id: int
    name: str
    photos: int = Field(validation_alias="size")
    hand_poses: int = Field(validation_alias="poses")


class SetIn(Body):
    name: Text
    photos: list[Id] = Field([], max_length=MOST_PHOTOS)


class MemberOut(Schema):
    photo: int = Field(validation_alias="photo_id")
    path: str
    subfolder: str = Field(validation_alias="label", description="Blank if it came in none")


class CameraShape(Body):
    """From the frame of a car of length 1 to the upright photo's pixels, by K (R X + t)."""

    K: list[list[float]]
    R: list[list[float]]
    t: list[float]


class PoseOut(Schema):
    photo: int = Field(validation_alias="photo_id")
    camera: CameraShape


class Imported(Schema):
    poses: int


@router.get("/sets", response=replies(Page[SetOut]))
def list_sets(request: HttpRequest, query: Query[Paging]) -> Any:
    return query.page(photo_sets.counted_sets())


@router.post("/sets", response=replies(SetOut))
def add_to_set(request: HttpRequest, asked: SetIn) -> Any:
    """Makes the set of that name, or adds stored photos to it."""
    found = [get_object_or_404(Photo, pk=pk).pk for pk in asked.photos]
    photo_set = sets.named(asked.name)
    sets.add(Photo.objects.filter(pk__in=found), photo_set)
    return get_set(request, photo_set.pk)


@router.get("/sets/{id}", response=replies(SetOut))
def get_set(request: HttpRequest, id: Id) -> Any:
    return get_object_or_404(photo_sets.counted_sets(), pk=id)


@router.delete("/sets/{id}", response=replies(None, 204))
def delete_set(request: HttpRequest, id: Id) -> Any:
    """Its photos, labels and studies stay."""
    get_object_or_404(PhotoSet, pk=id).delete()
    return NO_CONTENT


@router.get("/sets/{id}/photos", response=replies(Page[MemberOut]))
def list_members(request: HttpRequest, id: Id, query: Query[Paging]) -> Any:
    members = get_object_or_404(PhotoSet, pk=id).members
    return query.page(members.filter(photo__deleted_at=None).order_by("photo_id"))


@router.post("/sets/{id}/photos", response=replies(MemberOut, 201))
def upload_to_set(request: HttpRequest, id: Id, file: File[UploadedFile], label: Form[Text]) -> Any:
    """Stores a photo, labelled with a model's name or "other", without recognising it."""
    photo_set = get_object_or_404(PhotoSet, pk=id)
    photo = photo_sets.add_labelled(photo_set, services.label_named(label), *sent_picture(request))
    return Status(201, photo_set.members.get(photo=photo))


@router.delete("/sets/{id}/photos/{photo}", response=replies(None, 204))
def remove_from_set(request: HttpRequest, id: Id, photo: Id) -> Any:
    """The photo stays on the site."""
    sets.remove(Photo.objects.filter(pk=photo), get_object_or_404(PhotoSet, pk=id))
    return NO_CONTENT


@router.get("/poses", response=replies(Page[PoseOut]))
def list_poses(request: HttpRequest, query: Query[Paging]) -> Any:
    return query.page(poses.kept_poses())


@router.get("/poses.jsonl", response=replies(None), openapi_extra=file_reply("application/jsonl"))
def export_poses(request: HttpRequest) -> FileResponse:
    return files.download(poses.export_poses(), "poses.jsonl")


@router.post("/poses", response=replies(Imported))
def import_poses(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Sets every pose in a file like /poses.jsonl, or none."""
    return {"poses": poses.import_poses(file.open())}


@router.get("/photos/{id}/pose", response=replies(PoseOut))
def get_pose(request: HttpRequest, id: Id) -> Any:
    return get_object_or_404(poses.kept_poses(), photo=id)


@router.put("/photos/{id}/pose", response=replies(PoseOut))
def set_pose(request: HttpRequest, id: Id, camera: CameraShape) -> Any:
    poses.set_pose(get_object_or_404(Photo, pk=id), camera.model_dump())
    return get_pose(request, id)


@router.delete("/photos/{id}/pose", response=replies(None, 204))
def remove_pose(request: HttpRequest, id: Id) -> Any:
    poses.remove_pose(get_object_or_404(Photo, pk=id))
    return NO_CONTENT
