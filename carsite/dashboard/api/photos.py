"""Photos and their answers."""

import time
from datetime import datetime
from threading import BoundedSemaphore
from typing import Any, Literal

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from carsite.dashboard.api.jobs import JobOut
from carsite.dashboard.api.shapes import NO_CONTENT, Body, Id, Page, Paging, Problem, Text, replies
from carsite.jobs.models import Queue, State, unserved_queues
from recognition import cards, listings, services
from recognition.filters import PhotoFilter
from recognition.matching.answers import Method
from recognition.models import Photo
from recognition.predictions import NoModelsError
from recognition.verdicts import ClaimVerdict
from reconstruction.models import Build
from reconstruction.web import sent_picture

PATIENCE_S = 55  # under the minute after which proxies hang up
MOST_WAITING = 6  # of the server's eight threads, so that pages still load
BATCH = "api"

router = Router(tags=["Photos"])
waiting_room = BoundedSemaphore(MOST_WAITING)


class CameraOut(Schema):
    K: list[list[float]]
    R: list[list[float]]
    t: list[float]


class CandidateOut(Schema):
    model: str
    probability: float
    scores: dict[str, float]
    chamfer: float | None
    orientation: float | None
    azimuth_deg: float | None
    camera: CameraOut | None
    start: str | None
    frame: str | None


class ClaimOut(Schema):
    model: str
    verdict: ClaimVerdict
    probability: float


class CarOut(Schema):
    label: str | None = Field(description="A model's name, “other”, or null with an `error`")
    error: str | None
    box: list[int] | None
    close_call: bool
    claim: ClaimOut | None
    candidates: list[CandidateOut]


class AnswerOut(CarOut):
    others: list[CarOut]


class Named(Schema):
    photo: str


class Recognition(AnswerOut, Named):
    seconds: float


class PhotoOut(Schema):
    id: int
    name: str
    width: int
    height: int
    created_at: datetime
    method: Method
    label: str | None = Field(description="What a person says it is")
    claim: str | None
    job: JobOut | None
    answer: AnswerOut | None


class PhotoIn(Schema):
    method: Method = "fused"
    claim: Text = Field("", description="Check that the car is this model")
    listing: Text = Field("", description="Add the photo to the listing of this name")


class PhotoChanges(Body):
    label: Text | None = None
    claim: Text | None = None


class RerunIn(Schema):
    method: Method = "fused"


class PhotoQuery(Paging):
    show: Literal[tuple(cards.FILTERS)] | None = None  # type: ignore[valid-type]
    q: Text = Field("", description="Words in the file's name or the answer")
    answer: Text = ""
    label: Text = ""
    folder: Text = ""
    least: float | None = Field(None, ge=0, le=100, description="Probability, in percent")
    most: float | None = Field(None, ge=0, le=100, description="Probability, in percent")


def _photos_json(photos: QuerySet[Photo] | list[Photo]) -> list[dict[str, Any]]:
    return [
        vars(photo := card.photo)
        | {
            "label": photo.label,
            "claim": photo.claim and photo.claim.name,
            "job": photo.job,
            "answer": cards.card_json(card) if card.cars or photo.error else None,
        }
        for card in cards.photo_cards(photos, best_only=False)
    ]


def _take(request: HttpRequest, fields: PhotoIn, batch: str) -> Photo:
    if not Build.objects.serving().exists():
        raise HttpError(409, str(NoModelsError()))
    claim = services.claimable(fields.claim) if fields.claim else None
    if fields.listing:
        listings.check_name(fields.listing)
    photo, _ = services.add_photo(*sent_picture(request), fields.method, claim)
    if fields.listing:
        listings.file_under(photo, fields.listing, claim)
    services.request_recognition(photo, batch)
    return photo


@router.post("/recognize", response=replies(Recognition) | {frozenset({409, 429, 503}): Problem})
def recognize(
    request: HttpRequest, response: HttpResponse, file: File[UploadedFile], fields: Form[PhotoIn]
) -> Any:
    """Waits for the answer, which is a line of `recognize --json`. `Location` is the photo."""
    started = time.perf_counter()
    if Queue.INTERACTIVE in unserved_queues():
        raise HttpError(503, "No worker is running. Start the site with `serve`, and try again.")
    if not waiting_room.acquire(blocking=False):
        raise HttpError(429, f"{MOST_WAITING} photos are waiting already. Queue more at /photos.")
    try:
        asked = _take(request, fields, batch="")
        photo = services.await_answer(asked, PATIENCE_S)
    finally:
        waiting_room.release()
    response["Location"] = url = reverse("api:get_photo", args=[photo.pk])
    if photo.job and photo.job.state != State.DONE:
        reason = photo.job.error or f"Its job is {photo.job.state}."
        return Status(503, {"detail": f"{url} has no new answer. {reason}"})
    if (photo.method, photo.claim_id) != (asked.method, asked.claim_id):
        return Status(409, {"detail": "The photo was given another method or claim meanwhile."})
    return cards.photo_line(str(file.name), cards.answer_json(photo), started)


@router.post("/photos", response=replies(PhotoOut, 202) | {409: Problem})
def queue_photo(request: HttpRequest, file: File[UploadedFile], fields: Form[PhotoIn]) -> Any:
    """Stores a photo and returns at once. The batch worker answers it."""
    return Status(202, get_photo(request, _take(request, fields, BATCH).pk))


@router.get("/photos", response=replies(Page[PhotoOut]))
def list_photos(request: HttpRequest, query: Query[PhotoQuery]) -> Any:
    """The newest first."""
    return query.page(PhotoFilter(query.model_dump()).photos(), _photos_json)


@router.get("/photos/{id}", response=replies(PhotoOut))
def get_photo(request: HttpRequest, id: Id) -> dict[str, Any]:
    return _photos_json([get_object_or_404(cards.photos(), pk=id)])[0]


@router.patch("/photos/{id}", response=replies(PhotoOut))
def change_photo(request: HttpRequest, id: Id, changes: PhotoChanges) -> Any:
    """Null takes a label or claim away. A claim queues the photo again."""
    photo = get_object_or_404(Photo, pk=id)
    with transaction.atomic():
        if "label" in changes.model_fields_set:
            services.set_label(photo, changes.label or "")
        if "claim" in changes.model_fields_set:
            services.set_claim(photo, changes.claim or "")
    return get_photo(request, id)


@router.post("/photos/{id}/rerun", response=replies(PhotoOut, 202))
def rerun_photo(request: HttpRequest, id: Id, fields: Query[RerunIn]) -> Any:
    services.rerun(get_object_or_404(Photo, pk=id), fields.method)
    return Status(202, get_photo(request, id))


@router.delete("/photos/{id}", response=replies(None, 204))
def delete_photo(request: HttpRequest, id: Id) -> Any:
    """Moves it to the bin."""
    services.delete_photo(get_object_or_404(Photo, pk=id))
    return NO_CONTENT
