"""Listings and their verdicts, and sheets that describe photos."""

from typing import Any, Literal

from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Query, Router, Schema, UploadedFile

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
from recognition import checks, imports, listing_index, listings, services
from recognition.models import Listing, Photo
from recognition.sheets import read_sheet
from recognition.verdicts import GroupVerdict
from reconstruction import files

MOST_PHOTOS = 500  # in one request; a listing has a few dozen

router = Router(tags=["Listings"])
Wanted = Literal[GroupVerdict, "waiting", "flagged", "all"]


class ShotOut(Schema):
    id: int
    name: str
    label: str | None = Field(description="Null for a photo that does not count")
    stray: bool = Field(description="It shows another car than the rest")


class ListingOut(Schema):
    id: int | None = Field(description="Null for a photo with a claim of its own")
    listing: str | None
    verdict: Literal[GroupVerdict, "waiting"]
    claim: str | None
    label: str | None
    probability: float | None
    usable: int
    photos: list[ShotOut]


class ListingIn(Body):
    listing: Text
    claim: Text | None = None
    photos: list[Id] = Field([], max_length=MOST_PHOTOS)


class ListingChanges(Body):
    claim: Text | None


class ListingQuery(Paging):
    verdict: Wanted = Field("all", description="“flagged” is a mismatch or mixed cars")
    listing: Text = Field("", description="Only the listing of this name")


class SkippedRow(Schema):
    place: str
    reason: str


class SheetOut(Schema):
    applied: bool
    matched: int
    listings: int
    skipped: list[SkippedRow]


def _json(check: checks.Check) -> dict[str, Any]:
    strays = check.strays
    photos = [
        {"id": shot.photo, "name": shot.name, "label": shot.vote.label, "stray": shot in strays}
        for shot in check.shots
    ]
    return {"id": check.listing and check.listing.pk, **checks.check_json(check), "photos": photos}


@router.get("/listings", response=replies(Page[ListingOut]))
def list_listings(request: HttpRequest, query: Query[ListingQuery]) -> Any:
    """The newest first, and then the photos with a claim of their own."""
    found = listing_index.current().having(query.verdict)
    return query.page(
        found.named(query.listing) if query.listing else found,
        lambda shown: list(map(_json, shown)),
    )


@router.get("/listings.csv", response=replies(None), openapi_extra=file_reply("text/csv"))
def export_listings(request: HttpRequest, verdict: Wanted = "all") -> FileResponse:
    shown = listing_index.current().having(verdict)
    return files.download(checks.checks_csv(shown, request.build_absolute_uri("/")), "listings.csv")


@router.post("/listings", response=replies(ListingOut))
def group_photos(request: HttpRequest, group: ListingIn) -> Any:
    """Makes the listing of that name, or adds to it."""
    photos = [get_object_or_404(Photo, pk=pk) for pk in group.photos]
    claim = services.claimable(group.claim) if group.claim else None
    return _json(checks.check_listing(listings.group(photos, group.listing, claim)))


@router.get("/listings/{id}", response=replies(ListingOut))
def get_listing(request: HttpRequest, id: Id) -> Any:
    return _json(checks.check_listing(get_object_or_404(Listing, pk=id)))


@router.patch("/listings/{id}", response=replies(ListingOut))
def change_claim(request: HttpRequest, id: Id, changes: ListingChanges) -> Any:
    """Null takes the claim away."""
    claim = services.claimable(changes.claim) if changes.claim else None
    listings.set_claim(get_object_or_404(Listing, pk=id), claim)
    return get_listing(request, id)


@router.delete("/listings/{id}/photos/{photo}", response=replies(None, 204))
def remove_photo(request: HttpRequest, id: Id, photo: Id) -> Any:
    """The photo stays on the site."""
    listings.remove_photo(get_object_or_404(Listing, pk=id), get_object_or_404(Photo, pk=photo))
    return NO_CONTENT


@router.delete("/listings/{id}", response=replies(None, 204))
def ungroup(request: HttpRequest, id: Id) -> Any:
    """Its photos stay on the site, each with its claim."""
    listings.ungroup(get_object_or_404(Listing, pk=id))
    return NO_CONTENT


@router.post("/sheets", response=replies(SheetOut))
def import_sheet(request: HttpRequest, file: File[UploadedFile], preview: bool = False) -> Any:
    """Gives uploaded photos their listings, claims and labels from a CSV."""
    return carry_out(imports.match_sheet(read_sheet(file)), preview)


def carry_out(plan: imports.Plan[int], preview: bool) -> dict[str, Any]:
    if not preview:
        imports.apply(plan)
    return {
        "applied": not preview,
        "matched": plan.match_count,
        "listings": plan.listing_count,
        "skipped": [{"place": place, "reason": reason} for place, reason in plan.problems],
    }
