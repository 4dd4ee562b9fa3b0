"""Photos and their answers."""

import time
from datetime import datetime
from threading import BoundedSemaphore
from typing import Any, Literal

from django.db import transaction
from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from carsite.dashboard.api.jobs import JobOut
from carsite.dashboard.api.shapes import NO_CONTENT, Body, Id, Page, Paging, Problem, Text, replies
from carsite.jobs.models import Queue, State, unserved_queues
from recognition import cards, intake, listings, services, sets
from recognition.filters import ORDERS, PhotoFilter
from recognition.matching.answers import Method
from recognition.models import Photo
from recognition.predictions import NoModelsError
from recognition.verdicts import ClaimVerdict
from reconstruction.models import Build
from reconstruction.names import name_key
from reconstruction.web import sent_file, sent_picture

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
    sets: list[int]
    copies: int | None = Field(description="Its group of near-duplicates")
    job: JobOut | None
    answer: AnswerOut | None


class PhotoIn(Schema):
    method: Method = "fused"
    claim: Text = Field("", description="Check that the car is this model")
    listing: Text = Field("", description="Add the photo to the listing of this name")
    set: Text = Field("", description="Add the photo to the set of this name")


class PhotoChanges(Body):
    label: Text | None = None
    label_was: Text | None = Field(None, description="If given, another label is a 409")
    claim: Text | None = None


class RerunIn(Schema):
    method: Method = "fused"


class PhotoFilters(Schema):
    show: Literal[tuple(cards.FILTERS)] | None = None  # type: ignore[valid-type]
    error: Literal[tuple(cards.ERRORS)] | None = None  # type: ignore[valid-type]
    sort: Literal[tuple(ORDERS)] = "newest"  # type: ignore[valid-type]
    set: Id | None = None
    cluster: Id | None = None
    copies: Id | None = None
    q: Text = Field("", description="Words in the file's name or the answer")
    answer: Text = ""
    label: Text = ""
    folder: Text = ""
    least: float | None = Field(None, ge=0, le=100, description="Probability, in percent")
    most: float | None = Field(None, ge=0, le=100, description="Probability, in percent")


class PhotoQuery(PhotoFilters, Paging):
    pass


def _photos_json(photos: QuerySet[Photo] | list[Photo]) -> list[dict[str, Any]]:
    prefetch_related_objects(shown := list(photos), "memberships")
    return [
        vars(photo := card.photo)
        | {
            "label": photo.label,
            "claim": photo.claim and photo.claim.name,
            "sets": sorted(member.photo_set_id for member in photo.memberships.all()),
            "copies": card.copies and card.copies.id,
            "job": photo.job,
            "answer": cards.card_json(card) if card.cars or photo.error else None,
        }
        for card in cards.photo_cards(shown, best_only=False, drawn=False)
    ]


def filing_of(fields: PhotoIn, batch: str = "") -> intake.Filing:
    if not Build.objects.serving().exists():
        raise HttpError(409, str(NoModelsError()))
    claim = services.claimable(fields.claim) if fields.claim else None
    if fields.listing:
        listings.check_name(fields.listing)
    return intake.Filing(
        method=fields.method,
        batch=batch,
        claim=claim.pk if claim else None,
        listing=fields.listing,
        photo_set=sets.named(fields.set).pk if fields.set else None,
    )


def _take(request: HttpRequest, fields: PhotoIn, batch: str) -> Photo:
    if intake.is_zip(sent_file(request)):
        raise HttpError(422, "That is a zip. Send it to /api/photo-zips.")
    return intake.take_photo(*sent_picture(request), filing_of(fields, batch))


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
    return query.page(PhotoFilter(query.model_dump()).paged(), _photos_json)


@router.get("/photos/{id}", response=replies(PhotoOut))
def get_photo(request: HttpRequest, id: Id) -> dict[str, Any]:
    return _photos_json([get_object_or_404(cards.photos(), pk=id)])[0]


@router.patch("/photos/{id}", response=replies(PhotoOut) | {409: Problem})
def change_photo(request: HttpRequest, id: Id, changes: PhotoChanges) -> Any:
    """Null takes a label or claim away. A claim queues the photo again."""
    with transaction.atomic():
        photo = get_object_or_404(Photo.objects.select_for_update(), pk=id)
        was, now = (name_key(label or "") for label in (changes.label_was, photo.label))
        if "label_was" in changes.model_fields_set and was != now:
            raise HttpError(409, services.LabelConflictError(photo).messages[0])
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
