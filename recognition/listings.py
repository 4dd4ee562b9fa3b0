"""Listings: photos that should show one car, and perhaps a claim of its model."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction

from recognition import rulings, services
from recognition.models import LISTING_NAME_LENGTH, Listing, Photo, in_parts
from reconstruction import names
from reconstruction.geometry.file_names import path_of
from reconstruction.models import CarModel
from reconstruction.pictures import storable_name


def check_name(name: str) -> None:
    if not 0 < len(names.name_key(name)) <= LISTING_NAME_LENGTH:
        raise ValidationError(f"A listing needs a name of 1 to {LISTING_NAME_LENGTH} characters.")


def folder_of(path: str) -> str:
    """The listing that a photo's relative path names, which is blank outside any folder."""
    return "/".join(path_of(path).parent.parts)


def listing_named(name: str) -> Listing:
    check_name(name)
    name = names.tidy(storable_name(name))
    return Listing.objects.get_or_create(key=names.name_key(name), defaults={"name": name})[0]


@transaction.atomic
def file_under(photo: Photo, name: str, claim: CarModel | None = None) -> Listing:
    """Add a photo that is about to be recognised. A claim becomes the whole listing's."""
    listing = listing_named(name)
    if claim and claim.pk != listing.claim_id:
        set_claim(listing, claim)
    _add(listing, [photo])
    if listing.claim_id and listing.claim_id != photo.claim_id:
        photo.claim_id = listing.claim_id
        photo.save(update_fields=["claim"])
    return listing


@transaction.atomic
def group(photos: Iterable[Photo], name: str, claim: CarModel | None) -> Listing:
    """Like `file_under`, for photos that have their answers: a claim queues them again."""
    listing = listing_named(name)
    _add(listing, list(photos))
    if claim or listing.claim_id:
        set_claim(listing, claim or listing.claim)
    return listing


def _add(listing: Listing, photos: list[Photo]) -> None:
    listing.photos.add(*photos)
    for some in in_parts([photo.pk for photo in photos]):
        rulings.forget(Photo.with_deleted.filter(pk__in=some))


@transaction.atomic
def set_claim(listing: Listing, claim: CarModel | None) -> None:
    """Its photos take the claim too, since a claimed model is always aligned."""
    rulings.forget(Photo.with_deleted.filter(listings=listing))
    listing.claim = claim
    listing.save(update_fields=["claim"])
    if listing.photos.update(claim=claim):
        services.request_claim_checks()


@transaction.atomic
def remove_photo(listing: Listing, photo: Photo) -> None:
    """The photo stays on the site, without the listing's claim."""
    if listing.photos.filter(pk=photo.pk).exists():
        rulings.forget(Photo.objects.filter(pk=photo.pk))
        rulings.forget_listings(Listing.objects.filter(pk=listing.pk))
        listing.photos.remove(photo)
        if photo.claim_id and photo.claim_id == listing.claim_id and not photo.listings.exists():
            services.set_claim(photo, "")


@transaction.atomic
def ungroup(listing: Listing) -> None:
    """Its photos stay on the site, each with its claim."""
    rulings.forget(Photo.with_deleted.filter(listings=listing))
    listing.delete()
